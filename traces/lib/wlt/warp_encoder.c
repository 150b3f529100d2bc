#include "traces/lib/wlt/warp_encoder.h"

#include "traces/lib/alloc.h"
#include "traces/lib/wlt/access.h"

enum {
    // A run and its accesses stay on one page, so a run ends when they take this much.
    FULL_RUN = WLT_PAGE_SIZE / 4,
    MAX_RUN_HEAD = 2 * WL_MAX_VARINT_SIZE + sizeof(uint32_t),
};

// Values stored as low + (bits-wide number << shift).
typedef struct {
    uint64_t values[WLT_LANES - 1];
    uint64_t low;
    unsigned shift, bits;
} packing;

static void fit_packing(packing *packed, unsigned count) {
    int64_t low = INT64_MAX;
    for (unsigned i = 0; i < count; i++)
        low = WL_MIN(low, (int64_t)packed->values[i]);
    packed->low = (uint64_t)low;
    uint64_t used = 0;
    for (unsigned i = 0; i < count; i++)
        used |= packed->values[i] - packed->low;
    packed->shift = used ? (unsigned)__builtin_ctzll(used) : 0;
    packed->bits = used ? 64 - (unsigned)__builtin_clzll(used) - packed->shift : 0;
    if (packed->bits > WLT_MAX_PACKED_BITS)
        packed->bits = 64;
}

static void put_packing(wl_bytes *bytes, const packing *packed, unsigned count) {
    wl_put_signed(bytes, packed->low);
    wl_put_varint(bytes, packed->shift);
    wl_put_varint(bytes, packed->bits);
    uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (unsigned i = 0; i < count; i++) {
        pending |= (packed->values[i] - packed->low) >> packed->shift << pending_bits;
        pending_bits += packed->bits;
        wl_put_fixed(bytes, pending, pending_bits / 8);
        pending = pending_bits < 64 ? pending >> (pending_bits & ~7U) : 0;
        pending_bits %= 8;
    }
    wl_put_fixed(bytes, pending, pending_bits > 0);
}

// For an access of at least two lanes.
static bool find_lane_stride(const uint64_t *addresses, uint32_t mask, uint64_t *stride) {
    int first_lane = __builtin_ctz(mask);
    mask &= mask - 1;
    *stride =
        (uint64_t)((int64_t)(addresses[1] - addresses[0]) / (__builtin_ctz(mask) - first_lane));
    for (unsigned i = 1; mask; mask &= mask - 1, i++)
        if (addresses[i] != addresses[0] + (uint64_t)(__builtin_ctz(mask) - first_lane) * *stride)
            return false;
    return true;
}

static void put_access_start(wlt_warp_encoder *warp, uint8_t track, uint64_t address,
                             wlt_access_form form) {
    if (!warp->slot_plus_one[track]) {
        unsigned added = warp->slot_count++;
        warp->slots[added].track = track;
        warp->slots[added].anchor = warp->slots[added].address = address;
        warp->slot_plus_one[track] = (uint16_t)warp->slot_count;
    }
    unsigned slot = warp->slot_plus_one[track] - 1U;
    wl_put_varint(&warp->accesses, slot << WLT_FORM_BITS | form);
    wl_put_signed(&warp->accesses, address - warp->slots[slot].address);
    warp->slots[slot].address = address;
}

static void put_access(wlt_warp_encoder *warp, uint32_t mask, const wlt_access *access,
                       uint8_t track) {
    unsigned lanes = wlt_active_lanes(mask);
    uint64_t first = wlt_access_address(access, 0), stride;
    bool strided = wlt_find_stride(access, lanes, &stride);
    if (strided || find_lane_stride(access->addresses, mask, &stride)) {
        put_access_start(warp, track, first,
                         strided ? WLT_ACCESS_STRIDED : WLT_ACCESS_LANE_STRIDED);
        wl_put_signed(&warp->accesses, stride);
        return;
    }
    packing steps, offsets;
    for (unsigned i = 0; i < lanes - 1; i++) {
        steps.values[i] = access->addresses[i + 1] - access->addresses[i];
        offsets.values[i] = access->addresses[i + 1] - first;
    }
    fit_packing(&steps, lanes - 1);
    fit_packing(&offsets, lanes - 1);
    bool by_steps = steps.bits <= offsets.bits;
    put_access_start(warp, track, first, by_steps ? WLT_ACCESS_STEPS : WLT_ACCESS_OFFSETS);
    put_packing(&warp->accesses, by_steps ? &steps : &offsets, lanes - 1);
}

static void end_page(wlt_warp_encoder *warp, wlt_store_writer *store) {
    if (!warp->head.size) {
        wl_put_bytes(&warp->head, warp->page.data, warp->page.size);
        warp->page.size = 0;
        return;
    }
    uint64_t offset = wlt_store_page(store, &warp->page);
    wl_put_signed(&warp->page_list, offset - warp->last_page);
    warp->last_page = offset;
}

static wlt_mask_form change_mask(wlt_warp_encoder *warp, uint32_t mask) {
    if (mask == warp->mask)
        return WLT_MASK_SAME;
    if (!mask)
        return WLT_MASK_EMPTY;
    wlt_mask_form form = mask == warp->other_mask ? WLT_MASK_OTHER : WLT_MASK_NEW;
    warp->other_mask = warp->mask;
    warp->mask = mask;
    return form;
}

static void end_run(wlt_warp_encoder *warp, wlt_store_writer *store) {
    const wlt_run *run = &warp->run;
    if (!run->count)
        return;
    if (warp->page.size + MAX_RUN_HEAD + warp->accesses.size > WLT_PAGE_SIZE)
        end_page(warp, store);
    wlt_mask_form form = change_mask(warp, run->mask);
    wl_put_varint(&warp->page, (uint64_t)run->count << WLT_FORM_BITS | form);
    wl_put_signed(&warp->page, (uint64_t)run->first - warp->next_instruction);
    if (form == WLT_MASK_NEW)
        wl_put_fixed(&warp->page, run->mask, sizeof run->mask);
    wl_put_bytes(&warp->page, warp->accesses.data, warp->accesses.size);
    warp->accesses.size = 0;
    warp->next_instruction = run->first + run->count;
    warp->instruction_count += run->count;
}

void wlt_encoder_start(wlt_warp_encoder *warp) {
    while (warp->slot_count)
        warp->slot_plus_one[warp->slots[--warp->slot_count].track] = 0;
    warp->head.size = warp->page_list.size = 0;
    warp->last_page = warp->instruction_count = 0;
    warp->run.count = warp->next_instruction = 0;
    warp->mask = warp->other_mask = UINT32_MAX;
}

void wlt_encoder_step(wlt_warp_encoder *warp, wlt_store_writer *store, uint32_t instruction,
                      uint32_t mask, const wlt_access *access, uint8_t track) {
    if (!wlt_run_continues(&warp->run, instruction, mask) || warp->accesses.size >= FULL_RUN) {
        end_run(warp, store);
        warp->run = (wlt_run){.first = instruction, .mask = mask};
    }
    warp->run.count++;
    if (access)
        put_access(warp, mask, access, track);
}

void wlt_encoder_finish(wlt_warp_encoder *warp, wlt_store_writer *store, wlt_group_encoder *group) {
    end_run(warp, store);
    end_page(warp, store);
    wl_bytes *directory = &group->directory;
    wl_put_varint(directory, warp->instruction_count);
    wl_put_varint(directory, warp->head.size);
    wl_put_bytes(&group->heads, warp->head.data, warp->head.size);
    wl_put_sized(directory, warp->page_list.data, warp->page_list.size);
    wl_put_varint(directory, warp->slot_count);
    for (unsigned i = 0; i < warp->slot_count; i++) {
        uint8_t track = warp->slots[i].track;
        uint64_t anchor = warp->slots[i].anchor;
        wl_put_varint(directory, track);
        wl_put_signed(directory, anchor - wlt_predict_anchor(&group->anchors, track));
        wlt_remember_anchor(&group->anchors, track, anchor);
    }
}

void wlt_encoder_free(wlt_warp_encoder *warp) {
    wl_bytes_free(&warp->accesses);
    wl_bytes_free(&warp->head);
    wl_bytes_free(&warp->page);
    wl_bytes_free(&warp->page_list);
}
