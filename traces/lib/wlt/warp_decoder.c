// The replay's hot path. A warp holds a copy of one page of its stream, so warps can advance in any
// order. Zeros follow the copy, so an item is decoded first and checked against the end once.
#include "traces/lib/wlt/warp_decoder.h"

#include <endian.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "traces/lib/util/alloc.h"
#include "traces/lib/util/bits.h"
#include "traces/lib/util/hash.h"
#include "traces/lib/wlt/access.h"
#include "traces/lib/wlt/operand_words.h"

_Static_assert(+WLT_MAX_STARTS == +WLT_TRACKS, "a warp's starts are its slots");

struct wlt_warp {
    // Decoding needs only one of the host's cache lines, and the slots.
    _Alignas(HOST_LINE) const uint8_t *at;
    const uint8_t *end;
    uint64_t remaining;
    uint32_t next_instruction, code_size;
    uint32_t mask, other_mask;
    uint16_t slot_count, next_slot; // the one after the last used
    uint32_t capacity;
    wlt_shared_page *page;
    wlt_warp_pool *pool;

    wl_cursor page_list;
    uint64_t page_offset;
    wlt_warp *next_spare;
    uint64_t slots[]; // and then the page list: `capacity` bytes in all
};

static wlt_warp *take_warp(wlt_warp_pool *pool, size_t capacity) {
    wlt_warp *warp = pool->spare;
    if (warp)
        pool->spare = warp->next_spare;
    if (!warp || warp->capacity < capacity) {
        size_t size = round_up(offsetof(wlt_warp, slots) + capacity, HOST_LINE);
        free(warp);
        warp = wl_allocated(aligned_alloc(HOST_LINE, size));
        warp->capacity = (uint32_t)(size - offsetof(wlt_warp, slots));
        warp->pool = pool;
    }
    return warp;
}

static uint8_t *copy_out(uint8_t *to, wl_cursor from) {
    return wl_cursor_left(&from) ? mempcpy(to, from.at, wl_cursor_left(&from)) : to;
}

static void load_page(wlt_warp *warp, wl_cursor stream) {
    warp->page = wlt_hold_page(&warp->pool->pages, stream);
    warp->at = warp->page->bytes;
    warp->end = warp->at + warp->page->size;
}

static wl_cursor find_head(wlt_group_cursor *group) {
    uint64_t start_plus_one = wl_get_varint(&group->directory);
    uint64_t size = wl_get_at_most(&group->directory, WLT_PAGE_SIZE);
    wl_cursor heads = group->heads;
    wl_get_bytes(&heads, start_plus_one ? start_plus_one - 1 : group->new_head);
    if (!start_plus_one)
        group->new_head += size;
    wl_cursor head = wl_get_bytes(&heads, size);
    wl_cursor_fail(&group->directory, head.fault);
    return head;
}

wlt_warp *wlt_warp_open(wlt_warp_pool *pool, wlt_group_cursor *group, uint32_t code_size) {
    wl_cursor *directory = &group->directory;
    uint64_t length = wl_get_varint(directory);
    wl_cursor head = find_head(group);
    wl_cursor pages = wl_get_sized(directory);
    size_t slot_count = wl_get_at_most(directory, WLT_TRACKS);

    wlt_warp *warp = take_warp(pool, slot_count * sizeof(uint64_t) + wl_cursor_left(&pages));
    warp->remaining = length;
    warp->next_instruction = 0;
    warp->code_size = code_size;
    warp->mask = warp->other_mask = UINT32_MAX;
    warp->slot_count = (uint16_t)slot_count;
    warp->next_slot = 0;
    warp->page_offset = 0;
    uint8_t *list = (uint8_t *)(warp->slots + slot_count);
    warp->page_list = (wl_cursor){.at = list, .end = copy_out(list, pages)};
    load_page(warp, head);
    for (size_t i = 0; i < slot_count; i++) {
        uint8_t track = (uint8_t)wl_get_at_most(directory, WLT_TRACKS - 1);
        warp->slots[i] = wlt_predict_anchor(&group->anchors, track) + wl_get_signed(directory);
        wlt_remember_anchor(&group->anchors, track, warp->slots[i]);
    }
    return warp;
}

wlt_warp *wlt_warp_copy(const wlt_warp *warp) {
    size_t slot_bytes = warp->slot_count * sizeof(uint64_t);
    wlt_warp *copy = take_warp(warp->pool, slot_bytes + wl_cursor_left(&warp->page_list));
    uint32_t capacity = copy->capacity;
    *copy = *warp;
    copy->capacity = capacity;
    uint8_t *list = mempcpy(copy->slots, warp->slots, slot_bytes);
    copy->page_list.at = list;
    copy->page_list.end = copy_out(list, warp->page_list);
    copy->page->holders++;
    return copy;
}

void wlt_warp_close(wlt_warp *warp) {
    if (!warp)
        return;
    wlt_release_page(&warp->pool->pages, warp->page);
    warp->next_spare = warp->pool->spare;
    warp->pool->spare = warp;
}

void wlt_warp_pool_free(wlt_warp_pool *pool) {
    while (pool->spare) {
        wlt_warp *warp = pool->spare;
        pool->spare = warp->next_spare;
        free(warp);
    }
    wlt_shared_pages_free(&pool->pages);
}

uint64_t wlt_warp_remaining(const wlt_warp *warp) {
    return warp->remaining;
}

void wlt_warp_prefetch(const wlt_warp *warp) {
    __builtin_prefetch(warp->at);
    __builtin_prefetch(warp->slots + warp->next_slot);
    __builtin_prefetch(warp->slots + warp->next_slot + 3);
}

// The wait is for one page at most, which is too short to sleep for.
static wlt_store *take_store(wlt_warp_pool *pool) {
    while (atomic_exchange_explicit(&pool->store_in_use, true, memory_order_acquire))
        sched_yield();
    return pool->store;
}

static void give_store(wlt_warp_pool *pool) {
    atomic_store_explicit(&pool->store_in_use, false, memory_order_release);
}

// Ends the warp at a fault.
__attribute__((cold)) static bool stop(wlt_warp *warp, const char *fault) {
    warp->at = warp->end;
    warp->page_list.at = warp->page_list.end;
    wlt_store_accept(take_store(warp->pool), fault);
    give_store(warp->pool);
    return false;
}

// Never reads past the first zero byte.
static inline uint64_t take_varint(const uint8_t **at) {
    uint64_t byte = *(*at)++, value = byte & 0x7f;
    for (unsigned shift = 7; byte >= 0x80 && shift < 64; shift += 7) {
        byte = *(*at)++;
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

static inline uint64_t take_signed(const uint8_t **at) {
    return wl_unzigzag(take_varint(at));
}

static inline uint64_t load_word(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static bool turn_page(wlt_warp *warp) {
    if (!wl_cursor_left(&warp->page_list))
        return warp->remaining ? stop(warp, "a warp is shorter than it claims") : false;
    warp->page_offset += wl_get_signed(&warp->page_list);
    wl_cursor page = wlt_store_read_page(take_store(warp->pool), warp->page_offset);
    wl_cursor_fail(&page, warp->page_list.fault);
    if (!page.fault) {
        wlt_release_page(&warp->pool->pages, warp->page);
        load_page(warp, page);
    }
    give_store(warp->pool);
    return !page.fault || stop(warp, page.fault);
}

static const char *take_words(wlt_warp *warp, wl_cursor payload, wlt_operand_words *packed) {
    const uint8_t *at = payload.at;
    for (; at < payload.end && packed->count < WLT_MAX_OPERAND_WORDS; packed->count++) {
        uint64_t *word = &packed->words[packed->count];
        if (packed->count >= wlt_moving_words(packed->kind)) {
            *word = take_signed(&at);
            continue;
        }
        uint64_t slot = take_varint(&at);
        if (slot >= warp->slot_count)
            return "a step's operands lie outside their slots";
        *word = warp->slots[slot] += take_signed(&at);
    }
    return at == payload.end ? NULL : "a step's operands are malformed";
}

// An optional extension is of no kind.
static bool take_extension(wlt_warp *warp, wlt_operand_words *packed) {
    wl_cursor extension = {.at = warp->at + 1, .end = warp->end};
    uint64_t tag = wl_get_varint(&extension), kind = tag & WLT_TAG_OPTIONAL ? 0 : tag >> 1;
    if (!tag || kind > WLT_OPERANDS_SYNCHRONISATION)
        wl_cursor_fail(&extension, WLT_NEWER_FAULT);
    wl_cursor payload = wl_get_sized(&extension);
    packed->kind = (wlt_operands_kind)kind;
    packed->count = 0;
    if (kind && !extension.fault)
        wl_cursor_fail(&extension, take_words(warp, payload, packed));
    warp->at = extension.at;
    return extension.fault ? stop(warp, extension.fault) : true;
}

// Passes page ends and extensions. The padding makes both start with a zero byte.
__attribute__((noinline)) static bool find_run(wlt_warp *warp) {
    wlt_operand_words skipped;
    while (!*warp->at)
        if (!(warp->at == warp->end ? turn_page(warp) : take_extension(warp, &skipped)))
            return false;
    return true;
}

bool wlt_warp_next_operands(wlt_warp *warp, wlt_operands_kind kind, wlt_operands *operands) {
    wlt_operand_words packed;
    packed.kind = WLT_OPERANDS_NONE;
    while (!packed.kind && warp->at < warp->end && !*warp->at)
        if (!take_extension(warp, &packed))
            return false;
    const char *fault = packed.kind == kind ? wlt_unpack_operands(&packed, warp->mask, operands)
                                            : "a step lacks its instruction's operands";
    return !fault || stop(warp, fault);
}

inline __attribute__((always_inline)) bool wlt_warp_next_run(wlt_warp *warp, wlt_run *run) {
    if (UNLIKELY(!*warp->at) && !find_run(warp))
        return false;
    const uint8_t *at = warp->at;
    uint64_t start = take_varint(&at), count = start >> WLT_FORM_BITS;
    uint64_t first = warp->next_instruction + take_signed(&at);
    wlt_mask_form form = start & WLT_FORM_MASK;
    // Predication makes the form hard for the host to predict, so nothing branches on it.
    uint32_t masks[] = {[WLT_MASK_SAME] = warp->mask,
                        [WLT_MASK_EMPTY] = warp->mask,
                        [WLT_MASK_OTHER] = warp->other_mask,
                        [WLT_MASK_NEW] = (uint32_t)load_word(at)};
    warp->other_mask = masks[WLT_MASK_OTHER - (form & WLT_MASK_OTHER)];
    warp->mask = masks[form];
    at += (form == WLT_MASK_NEW) * sizeof *masks;
    if (UNLIKELY(at > warp->end || first >= warp->code_size ||
                 count - 1 >= warp->code_size - first || count > warp->remaining))
        return stop(warp, "a run lies outside its page, its code or its warp");
    warp->at = at;
    warp->next_instruction = (uint32_t)(first + count);
    warp->remaining -= count;
    *run = (wlt_run){(uint32_t)first, (uint32_t)count, warp->mask & -(form != WLT_MASK_EMPTY)};
    return true;
}

// Each bit of the lane's number doubles the addresses known, with no branch on the tile's shape.
static void fill_whole_tile(uint64_t *addresses, uint64_t origin, wlt_tile tile) {
    addresses[0] = origin;
#pragma GCC unroll 5
    for (unsigned known = 1; known < WLT_LANES; known *= 2) {
        uint64_t step = wlt_tile_offset(&tile, known);
        for (unsigned lane = 0; lane < known; lane++)
            addresses[known + lane] = addresses[lane] + step;
    }
}

void wlt_spread(wlt_access *access, uint32_t mask) {
    if (!access->tiled)
        return;
    access->tiled = false;
    wlt_tile tile = access->tile;
    uint64_t origin = access->base - wlt_tile_offset(&tile, (unsigned)__builtin_ctz(mask));
    if (mask == UINT32_MAX)
        fill_whole_tile(access->addresses, origin, tile);
    else
        for (uint64_t *address = access->addresses; mask; mask &= mask - 1)
            *address++ = origin + wlt_tile_offset(&tile, (unsigned)__builtin_ctz(mask));
}

static bool take_tile(wlt_warp *warp, wlt_access *access) {
    const uint8_t *at = warp->at;
    uint64_t row_bits = take_varint(&at), row_stride = take_signed(&at);
    if (!warp->mask || row_bits > WLT_MAX_ROW_BITS || at > warp->end)
        return stop(warp, "an access's tile is malformed");
    warp->at = at;
    access->tile = (wlt_tile){(uint64_t)access->stride, row_stride, (unsigned)row_bits};
    return true;
}

typedef struct {
    const uint8_t *values;
    uint64_t shift, bits;
} packed_lanes;

static inline bool take_packed(wlt_warp *warp, packed_lanes *packed) {
    const uint8_t *at = warp->at;
    uint64_t shift = take_varint(&at), bits = take_varint(&at);
    unsigned lanes = wlt_active_lanes(warp->mask);
    uint64_t size = ((lanes - 1) * bits + 7) / 8;
    *packed = (packed_lanes){at, shift, bits};
    if (!lanes || shift >= 64 || (bits > WLT_MAX_PACKED_BITS && bits != 64) || at > warp->end ||
        size > (uint64_t)(warp->end - at))
        return stop(warp, "an access's addresses are malformed");
    warp->at = at + size;
    return true;
}

// Arrives with the lowest packed value in access->stride.
__attribute__((noinline)) static bool unpack_lanes(wlt_warp *warp, wlt_access *access,
                                                   bool by_steps) {
    packed_lanes packed;
    if (!take_packed(warp, &packed))
        return false;
    const uint8_t *at = packed.values;
    uint64_t shift = packed.shift, bits = packed.bits, lanes = wlt_active_lanes(warp->mask);
    uint64_t low = (uint64_t)access->stride, origin = access->base;
    uint64_t value_mask = bits == 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
    uint64_t carry_mask = by_steps ? UINT64_MAX : 0;
    access->addresses[0] = origin;
    for (uint64_t lane = 1, bit = 0; lane < lanes; lane++, bit += bits) {
        uint64_t difference = low + ((load_word(at + bit / 8) >> bit % 8 & value_mask) << shift);
        access->addresses[lane] = origin + difference;
        origin += difference & carry_mask;
    }
    return true;
}

// Takes what all the forms start with, and fills in the base and the stride.
static inline __attribute__((always_inline)) bool
take_access_start(wlt_warp *warp, wlt_access *access, wlt_access_form *form, uint64_t *move) {
    const uint8_t *at = warp->at;
    uint64_t start = take_varint(&at), slot = start >> WLT_FORM_BITS;
    *form = start & WLT_FORM_MASK;
    *move = take_signed(&at);
    uint64_t stride = take_signed(&at);
    if (UNLIKELY(at > warp->end || slot >= warp->slot_count)) {
        stop(warp, "an access lies outside its page or its slots");
        return false;
    }
    warp->at = at;
    access->base = warp->slots[slot] += *move;
    warp->next_slot = (uint16_t)(slot + 1);
    access->stride = (int64_t)stride;
    return true;
}

inline __attribute__((always_inline)) bool wlt_warp_next_compact(wlt_warp *warp,
                                                                 wlt_access *access) {
    wlt_access_form form;
    uint64_t move;
    if (!take_access_start(warp, access, &form, &move))
        return false;
    access->strided = form == WLT_ACCESS_STRIDED;
    access->tiled = form == WLT_ACCESS_TILED;
    if (access->strided)
        return true;
    return access->tiled ? take_tile(warp, access)
                         : unpack_lanes(warp, access, form == WLT_ACCESS_STEPS);
}

bool wlt_warp_next_access(wlt_warp *warp, wlt_access *access) {
    if (!wlt_warp_next_compact(warp, access))
        return false;
    wlt_spread(access, warp->mask);
    return true;
}

// The bytes lie in a page, so a whole word can be read at any of them.
static uint64_t mix_page_bytes(uint64_t hash, const uint8_t *at, const uint8_t *end) {
    for (; at < end; at += sizeof hash)
        hash = wl_mix(hash, load_word(at) & low_bits(8 * min64(end - at, sizeof hash)));
    return hash;
}

bool wlt_warp_next_outline(wlt_warp *warp, wlt_outline *outline) {
    wlt_access access;
    wlt_access_form form;
    if (!take_access_start(warp, &access, &form, &outline->move))
        return false;
    outline->start = warp->next_slot - 1U;
    const uint8_t *rest = warp->at;
    packed_lanes packed;
    if (form != WLT_ACCESS_STRIDED &&
        !(form == WLT_ACCESS_TILED ? take_tile(warp, &access) : take_packed(warp, &packed)))
        return false;
    outline->shape =
        mix_page_bytes((uint64_t)access.stride << WLT_FORM_BITS | form, rest, warp->at);
    return true;
}

// Equal pages are stored once, so the list of the pages stands for what they hold.
uint64_t wlt_warp_signature(const wlt_warp *warp) {
    uint64_t hash = mix_page_bytes(warp->remaining, warp->at, warp->end);
    for (const uint8_t *at = warp->page_list.at; at < warp->page_list.end; at++)
        hash = wl_mix(hash, *at);
    return hash;
}

const uint64_t *wlt_warp_starts(const wlt_warp *warp, size_t *count) {
    *count = warp->slot_count;
    return warp->slots;
}
