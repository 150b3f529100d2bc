#include "sim/modes/sampling/slice_queues.h"

#include <criterion/criterion.h>

#include "test/support/presets.h"
#include "traces/lib/util/hash.h"

typedef struct {
    functional_l2 l2;
    kernel_stats counts;
    uint64_t dram_requests; // a sum of their hashes, which their order does not change
} watched_l2;

static void note_dram_request(void *owner, const message *request) {
    ((watched_l2 *)owner)->dram_requests +=
        wl_mix(wl_mix(wl_mix(0, request->chunk), request->sectors), request->type);
}

static void watch(watched_l2 *self, const gpu_config *config) {
    *self = (watched_l2){0};
    functional_l2_init(&self->l2, config,
                       (functional_l2_wiring){self, .to_dram = note_dram_request});
    for (unsigned i = 0; i < self->l2.map.part_slices; i++)
        functional_l2_add_slice(&self->l2, i);
}

// They spread over twice as much as the L2 holds.
static message random_request(watched_l2 *to, uint64_t nth) {
    static const traffic_type types[] = {GLOBAL_ACC_R, GLOBAL_ACC_R, GLOBAL_ACC_W, GLOBAL_ATOMIC};
    const gpu_config *config = to->l2.config;
    uint64_t random = wl_mix(wl_mix(wl_mix(nth, 1), 2), 3);
    return (message){.chunk = (random >> 32) % (2 * config->l2.size / CHUNK_BYTES),
                     .counts = &to->counts,
                     .bytes = ALL_BYTES,
                     .peer = (uint16_t)((random >> 16) % config->sm.count),
                     .sectors = (uint8_t)bit((random >> 12) % CHUNK_SECTORS),
                     .type = types[(random >> 8) % WL_COUNT_OF(types)]};
}

static void check_queues(const gpu_config *config) {
    enum { REQUESTS = 100003 };
    static watched_l2 direct, queued;
    watch(&direct, config);
    watch(&queued, config);
    slice_queues queues;
    slice_queues_init(&queues, &queued.l2);
    for (uint64_t nth = 0; nth < REQUESTS; nth++) {
        message first = random_request(&direct, nth), second = random_request(&queued, nth);
        functional_l2_access(&direct.l2, &first);
        slice_queues_add(&queues, &second);
    }
    slice_queues_flush(&queues);
    cr_assert(direct.counts.count[COUNT_L2_READ_HITS] && direct.counts.count[COUNT_L2_WRITEBACKS]);
    cr_assert_arr_eq(queued.counts.count, direct.counts.count, sizeof direct.counts.count);
    cr_assert_eq(queued.dram_requests, direct.dram_requests);
    slice_queues_free(&queues);
    functional_l2_free(&direct.l2);
    functional_l2_free(&queued.l2);
}

Test(slice_queues, the_l2_does_as_it_would_without_them) {
    check_queues(preset_with("qv100", "l2.size=768KiB"));
}

Test(slice_queues, copies_in_peer_slices_keep_their_order) {
    check_queues(preset_with("a100", "l2.size=1280KiB"));
}

Test(slice_queues, pages_go_to_the_module_that_touches_them_first) {
    check_queues(preset_with(
        "qv100",
        "l2.size=768KiB chiplets.count=4 mmu.page_size=4KiB chiplets.placement=first-touch"));
}
