// One SM's cycle: replies arrive, the load/store unit takes its turn, and then warps issue.
#include "sim/model/sm/sm.h"

#include "sim/model/sm/async/units.h"

static void init_caches(sm_state *sm) {
    const gpu_config *config = sm->config;
    policy_home home = {config, (unsigned)sm->index, .clock = &sm->now};
    const struct {
        const cache_config *config;
        cache_wiring wiring;
    } caches[SM_CACHE_COUNT] = {
        [L1_CACHE] = {&config->l1,
                      {sm, port_send, lsu_data_arrived, COUNT_L1_READS, LEVEL_L1, home}},
        [CONSTANT_CACHE] = {&config->constant_cache,
                            {sm, fetch_send, fetch_arrived, COUNT_CCACHE_READS, LEVEL_L1, home}},
        [TEXTURE_CACHE] = {&config->texture_cache,
                           {sm, port_send, lsu_data_arrived, COUNT_TCACHE_READS, LEVEL_L1, home}},
        [INSTRUCTION_CACHE] = {&config->instruction_cache,
                               {sm, fetch_send, fetch_arrived, COUNT_ICACHE_READS, LEVEL_L1, home}},
    };
    for (int i = 0; i < SM_CACHE_COUNT; i++) {
        // The L1 gets its size with the first block, and the texture cache with its first use.
        uint64_t lines = i == L1_CACHE || i == TEXTURE_CACHE
                             ? 0
                             : caches[i].config->size / caches[i].config->line;
        cache_init(&sm->caches[i], caches[i].config, lines, caches[i].wiring);
    }
}

static void init_schedulers(sm_state *sm) {
    const gpu_config *config = sm->config;
    cache *l1 = &sm->caches[L1_CACHE];
    warpline_instance *policy =
        instance_of(WARPLINE_WARP_SCHEDULER, config->sm.scheduler, l1->wiring.home);
    subscribe(&l1->subscribers, policy);
    sm->pick = policy->policy->pick_warp;
    for (unsigned i = 0; i < config->sm.subcores; i++)
        sm->subcores[i].scheduler =
            (warpline_subcore){.younger = sm->younger,
                               .awake = &sm->awake,
                               .running = &sm->running,
                               .last = MAX_WARPS - 1,
                               .index = i,
                               .self = policy,
                               .next_instruction = describe_next_instruction};
    for (unsigned i = 0; i < config->sm.subcores; i++) {
        for (size_t slot = i; slot < config_warp_slots(config); slot += config->sm.subcores) {
            sm->subcore_by_slot[slot] = (uint8_t)i;
            sm->subcores[i].scheduler.members |= bit(slot);
        }
    }
}

void sm_init(sm_state *sm, const gpu_config *config, size_t index, size_t scoreboard_size,
             link_queue *out, link_queue *in, const address_map *map) {
    size_t slots = config_warp_slots(config);
    scoreboard_size = round_up(max64(scoreboard_size, 1), HOST_LINE / sizeof(uint64_t));
    *sm = (sm_state){
        .config = config,
        .index = index,
        .dual_issues = config->sm.issue_width > 1,
        .register_window = config->sm.register_window,
        .subcore_count = (uint8_t)config->sm.subcores,
        .warps = alloc_cache_aligned(slots, sizeof(warp_state)),
        .blocks = wl_resize(NULL, config->sm.max_blocks, sizeof(block_state)),
        .scoreboards =
            wl_allocated(aligned_alloc(HOST_LINE, slots * scoreboard_size * sizeof(uint64_t))),
        .scoreboard_size = scoreboard_size,
        .lsu.stalled_since = NEVER,
        .lsu.head_arrival = NEVER,
    };
    port_init(sm, out, in, map);
    init_caches(sm);
    fetch_init(sm);
    prefetch_init(sm);
    init_schedulers(sm);
}

void sm_free(sm_state *sm) {
    for (size_t slot = 0; slot < config_warp_slots(sm->config); slot++) {
        if (sm->warps[slot].stream)
            wlt_warp_close(sm->warps[slot].stream);
        async_free(&sm->warps[slot]);
    }
    for (int i = 0; i < SM_CACHE_COUNT; i++)
        cache_free(&sm->caches[i]);
    for (int level = 0; level < LEVEL_COUNT; level++)
        prefetcher_free(&sm->prefetch.levels[level]);
    instance_free(sm->subcores->scheduler.self);
    fetch_free(sm);
    async_units_free(sm);
    pool_free(&sm->lsu.accesses);
    ring_free(&sm->lsu.order);
    ring_free(&sm->lsu.requests);
    free(sm->warps);
    free(sm->blocks);
    free(sm->scoreboards);
}

void sm_fill(sm_state *sm, const message *reply) {
    sm->port.delay = 0;
    cache_fill(cache_awaiting(sm, reply), reply);
    sm->answered |= sm->refused;
    sm->refused = 0;
}

static bool awaits_replies(const sm_state *sm) {
    return sm->caches[L1_CACHE].fetching || sm->caches[INSTRUCTION_CACHE].fetching ||
           sm->port.unacknowledged_writebacks ||
           (sm->awaits_stores && sm->port.unacknowledged_stores);
}

// An SM's last blocks stay until its caches are clean and quiet, so that the next kernel can empty
// and resize them. Returns `now` once that is so, or else when to look again.
static uint64_t drain(sm_state *sm) {
    cache *l1 = &sm->caches[L1_CACHE];
    if (sm->prefetching)
        prefetch_cancel(sm);
    if (!l1->dirty_lines)
        return awaits_replies(sm) ? NEVER : sm->now;
    uint64_t room_at = cycle_at(link_room_at(sm->port.out, ticks_of(sm->now)));
    if (room_at > sm->now)
        return room_at;
    sm->port.delay = 0;
    cache_clean_one(l1, counts_in(sm, lowest_bit(sm->finished_blocks)));
    return sm->now + 1;
}

// All that comes before the issue stage. It is kept out of line, because most cycles skip it.
static __attribute__((noinline)) void memory_step(sm_state *sm, bool every_cycle) {
    // A warp that these steps let go on may start a fetch, which lowers this.
    sm->memory_due = NEVER;
    uint64_t next_reply = port_step(sm);
    if (ring_count(&sm->cluster.replies))
        fetch_step(sm);
    uint64_t next_work = min64(next_reply, lsu_step(sm));
    if (sm->async)
        next_work = min64(next_work, async_step(sm));
    sm->memory_due = min64(sm->memory_due, next_work);
    // A constant load may have just missed.
    if (ring_count(&sm->cluster.replies))
        sm->memory_due = min64(sm->memory_due, fetch_step(sm));
    if (sm->prefetching)
        sm->memory_due = min64(sm->memory_due, prefetch_step(sm));
    // The oracle simulates one cycle in each call, and so always comes here.
    if (every_cycle)
        sm->memory_due = min64(sm->memory_due, poll_warps(sm));
}

uint64_t sm_run(sm_state *sm, uint64_t *due, uint64_t end, bool every_cycle) {
    uint64_t now = every_cycle ? end - 1 : *due;
    // Replies and credits may have come since the last call.
    sm->memory_due = now;
    while (now < end) {
        sm->now = now;
        if (now >= sm->memory_due)
            memory_step(sm, every_cycle);
        uint64_t next = issue_step(sm);
        next = min64(next, sm->memory_due);
        if (UNLIKELY(sm->finished_blocks || sm->calls_dispatcher)) {
            uint64_t drained = sm->finished_blocks == sm->resident_blocks ? drain(sm) : now;
            if (drained == now) {
                *due = next;
                return now + 1;
            }
            next = min64(next, drained);
        }
        now = next;
    }
    sm->lsu.observer = NULL;
    *due = now;
    return NEVER;
}
