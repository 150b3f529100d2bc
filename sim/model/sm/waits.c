#include "sim/model/sm/waits.h"

#include "sim/model/sm/async/units.h"
#include "sim/model/sm/profiler.h"

static const decoded_op end_of_warp = {
    .kind = OP_END, .pipe = PIPE_NONE, .checks = ALWAYS_CHECKED, .hold = 1};

void warp_release(sm_state *sm, warp_state *warp, uint64_t wait) {
    unsigned slot = slot_of(sm, warp);
    sm->awake |= bit(slot) & ~sm->ending;
    warp_set_wait(sm, subcore_of(sm, slot), warp, bit(slot), wait, operand_wait(sm, warp));
}

void warp_next_run(sm_state *sm, warp_state *warp) {
    wlt_run run = {0};
    if (wlt_warp_next_run(warp->stream, &run)) {
        warp->next = &warp->ops[run.first];
        warp->left_in_run = run.count;
        warp->mask = run.mask;
        warp->lanes = wlt_active_lanes(run.mask);
        warp->issued += run.count;
        sm->issued += run.count;
        sm->issued_lanes += (uint64_t)run.count * warp->lanes;
        if (sm->profiling)
            profiler_count_run(warp, 1);
        return;
    }
    warp->next = &end_of_warp;
    sm->ending |= bit(slot_of(sm, warp));
    sm->awake &= ~sm->ending;
    if (sm->async)
        async_warp_ends(sm, warp);
}

void warp_start(sm_state *sm, warp_state *warp, uint64_t cycle) {
    warp_next_run(sm, warp);
    warp_release(sm, warp, wait_until(cycle, FOR_FETCH));
}

void warps_resume(sm_state *sm, uint64_t warps) {
    sm->waiting_on_memory &= ~warps;
    FOR_EACH_BIT (slot, warps) {
        warp_state *warp = &sm->warps[slot];
        uint64_t earliest = max64(warp->earliest, wait_until(warp->fetched_at, FOR_FETCH));
        warp_release(sm, warp, max64(earliest, wait_until(sm->now, cause_of(warp->wait))));
    }
}

static void release_from_barrier(sm_state *sm, uint64_t warps) {
    uint64_t resume = max64(sm->now, sm->barrier_free_at) + sm->config->sm.barrier_latency +
                      sm->config->units[WLT_UNIT_BRANCH].latency;
    FOR_EACH_BIT (slot, warps)
        warp_release(sm, &sm->warps[slot], wait_until(resume, FOR_BARRIER));
}

static void arrive_at_barrier(sm_state *sm, warp_state *warp, const decoded_op *instruction) {
    unsigned slot = slot_of(sm, warp);
    uint64_t released = barriers_arrive(&warp->block->barriers, slot, instruction);
    sm->barrier_free_at = max64(sm->barrier_free_at, sm->now) + sm->config->sm.barrier_interval;
    if (instruction->kind == OP_BARRIER_WAIT) {
        sm->awake &= ~bit(slot);
        warp->wait = wait_until(OPEN_ENDED, FOR_BARRIER);
    } else {
        warp_release(sm, warp, wait_until(sm->now + instruction->hold, FOR_RESULT));
    }
    release_from_barrier(sm, released);
}

__attribute__((noinline)) void warp_suspend(sm_state *sm, warp_state *warp,
                                            const decoded_op *instruction) {
    if (instruction->is_async) {
        sm->awake &= ~bit(slot_of(sm, warp));
        warp->wait = wait_until(OPEN_ENDED, FOR_SYNC);
        return;
    }
    if (instruction->kind != OP_SLEEP) {
        arrive_at_barrier(sm, warp, instruction);
        return;
    }
    uint64_t wakes_at = sm->now + max64(instruction->sleep, instruction->hold);
    warp_release(sm, warp, wait_until(wakes_at, FOR_SLEEP));
}

static uint64_t wait_for_accesses(const warp_state *warp, bool with_stores) {
    bool busy = warp->accesses || (with_stores && warp->unacknowledged);
    return wait_until(busy ? OPEN_ENDED : warp->memory_done, FOR_MEMORY);
}

static uint64_t wait_for_all_results(const warp_state *warp) {
    uint64_t wait = 0;
    for (uint32_t i = FIRST_REGISTER; i < warp->block->kernel->code->scoreboard_size; i++)
        wait = max64(wait, warp->scoreboard[i]);
    return wait;
}

// What the next instruction waits for besides its first INLINE_WAITS scoreboard entries. This also
// starts any fetch that it needs, and takes a warp that has ended out of its block's barriers.
static __attribute__((noinline)) uint64_t slow_path_wait(sm_state *sm, warp_state *warp) {
    const decoded_op *next = warp->next;
    if (next->kind == OP_END) {
        release_from_barrier(sm, barriers_leave(&warp->block->barriers, slot_of(sm, warp)));
        uint64_t wait = max64(wait_for_accesses(warp, sm->config->sm.waits_for_stores),
                              wait_for_all_results(warp));
        return sm->async ? max64(wait, async_units_wait(sm, warp)) : wait;
    }
    uint64_t wait = wait_until(fetch_operands(sm, warp), FOR_FETCH);
    const uint16_t *more = warp->block->kernel->code->more + next->more;
    for (unsigned i = 0; i < next->more_waits; i++)
        wait = max64(wait, warp->scoreboard[more[i]]);
    if (!warp->mask)
        return wait;
    if (next->is_async)
        wait = max64(wait, async_units_wait(sm, warp));
    if (next->kind == OP_FENCE)
        return max64(wait, wait_for_accesses(warp, true));
    if (next->kind == OP_ASYNC_WAIT)
        return max64(wait, async_wait(warp, next->limit));
    // A commit reuses the record of the oldest group, so that group must have finished.
    if (next->kind == OP_ASYNC_COMMIT)
        return max64(wait, async_wait(warp, ASYNC_GROUPS - 2));
    return wait;
}

uint64_t operand_wait(sm_state *sm, warp_state *warp) {
    const decoded_op *next = warp->next;
    uint64_t wait = scoreboard_wait(warp);
    if (is_settled_line(subcore_of(sm, slot_of(sm, warp)), next->fetch_line) && !warp->fetching)
        warp->fetched_line = next->fetch_line;
    if (next->checks & ~warp->constant_lines || warp->fetching ||
        next->fetch_line != warp->fetched_line)
        wait = max64(wait, slow_path_wait(sm, warp));
    return wait;
}
