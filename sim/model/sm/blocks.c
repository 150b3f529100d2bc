// The blocks resident on an SM: what they hold, and how they come and go.
//
// Models: limits on warps, registers, shared memory and blocks; blocks of different kernels side by
// side; the L1 emptied and given its share of the unified storage when a kernel finds the SM idle.
// Leaves out: fragmentation of registers and shared memory, and pre-emption.
#include "sim/model/sm/async/units.h"
#include "sim/model/sm/profiler.h"
#include "sim/model/sm/sm.h"
#include "sim/model/sm/stalls.h"
#include "sim/model/sm/waits.h"

static uint64_t free_slots(const sm_state *sm) {
    return low_bits(config_warp_slots(sm->config)) & ~sm->occupied;
}

static uint64_t blocks_of(const sm_state *sm, const sm_kernel *kernel) {
    uint64_t blocks = 0;
    FOR_EACH_BIT (index, sm->resident_blocks)
        blocks |= sm->blocks[index].kernel == kernel ? bit(index) : 0;
    return blocks;
}

// A kernel's occupancy can be less than the SM's free resources would allow.
static bool is_within_occupancy(const sm_state *sm, const sm_kernel *kernel, uint64_t blocks) {
    return count_bits(sm->resident_blocks) + blocks <= kernel->blocks_per_sm ||
           count_bits(blocks_of(sm, kernel)) + blocks <= kernel->blocks_per_sm;
}

bool sm_has_room_for(const sm_state *sm, const sm_kernel *kernel, uint64_t blocks) {
    const sm_config *limits = &sm->config->sm;
    if (!sm->resident_blocks)
        return blocks <= kernel->blocks_per_sm;
    return count_bits(sm->resident_blocks) + blocks <= limits->max_blocks &&
           count_bits(free_slots(sm)) >= blocks * kernel->warps &&
           sm->registers_used + blocks * kernel->registers <= limits->registers &&
           sm->shared_used + blocks * kernel->shared_bytes <= sm->carve_out &&
           is_within_occupancy(sm, kernel, blocks);
}

void sm_count_activity(sm_state *sm, uint64_t now) {
    if (sm->resident_blocks) {
        kernel_stats *counts = counts_in(sm, lowest_bit(sm->resident_blocks));
        counts->count[COUNT_SM_ACTIVE_CYCLES] += now - sm->active_since;
    }
    sm->active_since = now;
}

static void prepare_for(sm_state *sm, const sm_kernel *kernel) {
    sm->carve_out = kernel->carve_out;
    sm->l1_kernel = kernel->serial;
    cache_reset(&sm->caches[L1_CACHE], kernel->l1_bytes / sm->config->l1.line);
    cache_reset(&sm->caches[TEXTURE_CACHE], sm->caches[TEXTURE_CACHE].tags.line_count);
    fetch_new_kernel(sm, kernel);
    if (sm->async)
        async_new_kernel(sm);
}

static void place_warp(sm_state *sm, block_state *block, unsigned slot, wlt_warp *stream) {
    sm_kernel *kernel = block->kernel;
    stalls_add_warp(sm, subcore_of(sm, slot), kernel->counts + sm->shard);
    sm->running |= bit(slot);

    warp_state *warp = &sm->warps[slot];
    *warp = (warp_state){.scoreboard = sm->scoreboards + slot * sm->scoreboard_size,
                         .counts = kernel->counts + sm->shard,
                         .stream = stream,
                         .ops = kernel->code->ops,
                         .block = block,
                         .unacknowledged = warp->unacknowledged,
                         .dynamic_id = (uint32_t)kernel->warps_seen[sm->index]++,
                         .copies = warp->copies};
    memset(warp->scoreboard, 0, kernel->code->scoreboard_size * sizeof *warp->scoreboard);
    async_reset(warp);
}

void sm_start_block(sm_state *sm, sm_kernel *kernel, const uint32_t position[3], wlt_warp **streams,
                    uint64_t now, uint64_t arrival) {
    sm->now = now;
    sm_count_activity(sm, now);
    if (!sm->resident_blocks && sm->l1_kernel != kernel->serial)
        prepare_for(sm, kernel);
    if (sm->last_kernel != kernel->serial)
        fetch_forget_settled_lines(sm);
    sm->last_kernel = kernel->serial;
    unsigned index = lowest_bit(~sm->resident_blocks);
    sm->resident_blocks |= bit(index);
    sm->registers_used += kernel->registers;
    sm->shared_used += kernel->shared_bytes;

    block_state *block = &sm->blocks[index];
    block->kernel = kernel;
    block->placed_at = now;
    block->arrival = arrival;
    block->profile = profiler_rows(sm, kernel);
    sm->profiling = block->profile;
    sm->issue_extras =
        (sm->profiling || sm->caches[L1_CACHE].subscribers.count ? REPORTS_ISSUES : 0) |
        (blocks_of(sm, kernel) != sm->resident_blocks ? MIXES_KERNELS : 0);
    sm->is_usual = !sm->issue_extras && sm->subcore_count == 4 && !sm->dual_issues;
    uint64_t block_number = sm->config->sm.rotates_warps ? sm->block_count++ : 0;
    block->rotation = (uint32_t)(block_number % min64(kernel->warps, sm->config->sm.subcores));
    block->slots = block->barriers.in_use = 0;
    memcpy(block->position, position, sizeof block->position);
    for (uint64_t i = 0; i < kernel->warps; i++) {
        unsigned slot = lowest_bit(free_slots(sm));
        sm->occupied |= bit(slot);
        block->slots |= bit(slot);
        place_warp(sm, block, slot, streams[(i + block->rotation) % kernel->warps]);
    }
    block->barriers.live = block->slots;
    if (sm->async)
        async_start_block(sm, block);
    for (unsigned slot = 0; slot < MAX_WARPS; slot++)
        sm->younger[slot] |= block->slots;
    FOR_EACH_BIT (slot, block->slots)
        sm->younger[slot] = block->slots & ~low_bits(slot + 1);
    warpline_block started = describe_block(sm, block);
    NOTIFY(&sm->caches[L1_CACHE].subscribers, block_start, &started);
    // An SM takes one block a cycle.
    uint64_t start = max64(arrival, sm->next_start);
    sm->next_start = start + max64(1, kernel->warps * sm->config->launch.warp_interval);
    start += sm->config->launch.block_latency;
    FOR_EACH_BIT (slot, block->slots) {
        warp_start(sm, &sm->warps[slot], start);
        start += sm->config->launch.warp_interval;
    }
}

bool sm_stays_for_stores(sm_state *sm) {
    sm->awaits_stores =
        sm->finished_blocks == sm->resident_blocks && sm->port.unacknowledged_stores;
    return sm->awaits_stores;
}

static void count_issues(issue_histograms *issues, const warp_state *warp, unsigned slot) {
    histogram_add(&issues->by_slot, slot, warp->issued);
    histogram_add(&issues->by_dynamic_warp, warp->dynamic_id, warp->issued);
}

static void remove_warp(sm_state *sm, const warp_state *warp) {
    uint64_t now = sm->now;
    unsigned slot = slot_of(sm, warp);
    sm->running &= ~bit(slot);
    stalls_remove_warp(sm, subcore_of(sm, slot), warp);
    if (sm->profiling)
        profiler_count_run(warp, -1);
    warp->counts->count[COUNT_WARP_CYCLES] += now - min64(warp->block->arrival, now);
    count_issues(&warp->counts->issues, warp, slot);
    if (sm->index == 0)
        count_issues(&warp->counts->first_sm_issues, warp, slot);
}

void sm_count_unfinished(sm_state *sm, uint64_t now) {
    sm_count_activity(sm, now);
    sm->now = now;
    lsu_count_unfinished(sm);
    while (sm->running)
        remove_warp(sm, &sm->warps[lowest_bit(sm->running)]);
}

void warp_retire(sm_state *sm, warp_state *warp) {
    remove_warp(sm, warp);
    sm->ending &= ~bit(slot_of(sm, warp));
    if (!(sm->running & warp->block->slots)) {
        sm->finished_blocks |= bit((uint64_t)(warp->block - sm->blocks));
        warp->counts->count[COUNT_CTAS_COMPLETED]++;
    }
}

const block_state *sm_take_finished(sm_state *sm, uint64_t now) {
    if (!sm->finished_blocks)
        return NULL;
    sm_count_activity(sm, now);
    sm->awaits_stores = false;
    unsigned index = lowest_bit(sm->finished_blocks);
    const block_state *block = &sm->blocks[index];
    warpline_block ended = describe_block(sm, block);
    NOTIFY(&sm->caches[L1_CACHE].subscribers, block_end, &ended);
    sm->finished_blocks &= ~bit(index);
    sm->resident_blocks &= ~bit(index);
    sm->occupied &= ~block->slots;
    FOR_EACH_BIT (slot, block->slots) {
        wlt_warp_close(sm->warps[slot].stream);
        sm->warps[slot].stream = NULL;
    }
    sm->registers_used -= block->kernel->registers;
    sm->shared_used -= block->kernel->shared_bytes;
    return block;
}

// A warp that waits for something else is the likelier cause, and those at a barrier wait for it.
const sm_kernel *sm_describe_stuck(const sm_state *sm, char **description) {
    FOR_EACH_BIT (slot, sm->async ? sm->running : 0)
        if ((*description = async_describe_wait(sm, &sm->warps[slot])))
            return sm->warps[slot].block->kernel;
    FOR_EACH_BIT (index, sm->resident_blocks) {
        const block_state *block = &sm->blocks[index];
        if (!barriers_waiting(&block->barriers))
            continue;
        *description =
            barriers_describe(&block->barriers, block->slots, block->rotation, block->position);
        return block->kernel;
    }
    return NULL;
}
