// The sub-cores' issue stage: in each cycle, each one's scheduler picks one of its ready warps.
//
// Models: a scheduler for each sub-core; the cost of jumps and of divergence; dual issue from one
// warp to two pipes. waits.h decides when a warp is ready, execute.h carries out its instruction,
// and stalls.h counts the cycles between issues.
#include "sim/model/sm/execute.h"
#include "sim/model/sm/profiler.h"
#include "sim/model/sm/stalls.h"

static inline bool can_dual_issue(const sm_state *sm, const subcore_state *subcore,
                                  const decoded_op *first, const decoded_op *second,
                                  uint64_t operands) {
    return wait_end(operands) <= sm->now && first->unit != WLT_UNIT_BRANCH && first->hold == 1 &&
           second->kind != OP_END && subcore->free_at[second->pipe] <= sm->now &&
           !(second->pipe == PIPE_MEMORY && sm->queue_full & subcore->scheduler.members);
}

// Moves the warp on from the last instruction of a run. Returns the cycles until it may issue
// again, which are more after a jump, and more still if the jump leads to other lanes.
static inline uint64_t leave_run(sm_state *sm, warp_state *warp, const decoded_op *last) {
    uint32_t mask = warp->mask;
    warp_next_run(sm, warp);
    bool other_lanes = (last->unit == WLT_UNIT_BRANCH) & (mask != 0) & ((warp->mask & ~mask) != 0);
    return hold_between(last, warp->next) + other_lanes * sm->config->sm.divergence_latency;
}

// Tells the profiler and the policies of an issue, and of the stall cycles that it ends.
static __attribute__((noinline)) void report_issue(sm_state *sm, const warp_state *warp,
                                                   uint64_t waiting, uint64_t ready) {
    if (sm->profiling)
        profiler_count_stall(warp, waiting, ready);
    if (sm->caches[L1_CACHE].subscribers.count)
        notify_issue(sm, warp);
}

static inline void set_next_wait(sm_state *sm, subcore_state *subcore, warp_state *warp,
                                 uint64_t hold, uint64_t operands) {
    warp_set_wait(sm, subcore, warp, bit(slot_of(sm, warp)), wait_until(sm->now + hold, FOR_RESULT),
                  operands);
}

// Moves the warp past the instruction that it has issued. Returns the cycles until it may issue
// again.
static inline uint64_t advance(sm_state *sm, warp_state *warp) {
    const decoded_op *issued = warp->next++;
    return --warp->left_in_run ? issued->step_hold : leave_run(sm, warp, issued);
}

// Finishes any instruction that has begun, and issues a second if it can.
static __attribute__((noinline)) void finish_issue(sm_state *sm, subcore_state *subcore,
                                                   warp_state *warp, uint64_t late_cycles,
                                                   bool issued_last) {
    for (bool may_issue_again = sm->dual_issues;; may_issue_again = false) {
        const decoded_op *instruction = warp->next;
        bool suspends = finish_execution(sm, subcore, warp, late_cycles);
        uint64_t hold = advance(sm, warp);
        if (suspends) {
            warp_suspend(sm, warp, instruction);
            return;
        }
        uint64_t operands = operand_wait_after_issue(sm, subcore, warp);
        if (!may_issue_again || !can_dual_issue(sm, subcore, instruction, warp->next, operands)) {
            set_next_wait(sm, subcore, warp, hold, operands);
            return;
        }
        warp->counts->count[COUNT_DUAL_ISSUES]++;
        if (sm->issue_extras & REPORTS_ISSUES)
            report_issue(sm, warp, 0, 0);
        late_cycles =
            begin_execution(sm, subcore, warp, bit(slot_of(sm, warp)), issued_last, sm->now);
    }
}

static inline void count_issue(sm_state *sm, subcore_state *subcore, const warp_state *warp,
                               uint64_t now, bool is_usual) {
    uint64_t from = subcore->accounted, ready = max64(wait_end(warp->wait), from);
    count_stall(warp, from, ready, now);
    if (!is_usual && sm->issue_extras) {
        if (subcore->served != warp->counts)
            subcore_serve(subcore, warp->counts, from);
        if (sm->issue_extras & REPORTS_ISSUES)
            report_issue(sm, warp, ready - from, now - ready);
    }
    subcore->accounted = now + 1;
}

static inline __attribute__((always_inline)) void issue(sm_state *sm, subcore_state *subcore,
                                                        unsigned slot, bool is_usual) {
    warp_state *warp = &sm->warps[slot];
    const decoded_op *instruction = warp->next;
    uint64_t warp_bit = bit(slot), now = sm->now;
    sm->ready &= ~warp_bit;
    count_issue(sm, subcore, warp, now, is_usual);
    bool issued_last = subcore->scheduler.last == slot;
    subcore->scheduler.last = slot;
    uint64_t late_cycles = begin_execution(sm, subcore, warp, warp_bit, issued_last, now);
    if (UNLIKELY(!instruction->is_simple || late_cycles || (!is_usual && sm->dual_issues))) {
        finish_issue(sm, subcore, warp, late_cycles, issued_last);
        return;
    }
    write_results(warp, instruction, now);
    uint64_t hold = advance(sm, warp), operands = operand_wait_after_issue(sm, subcore, warp);
    warp_set_wait(sm, subcore, warp, warp_bit, wait_until(sm->now + hold, FOR_RESULT), operands);
}

// Some of the woken warps have ended, or have woken early. Returns those that are ready.
static __attribute__((noinline)) uint64_t wake_slowly(sm_state *sm, uint64_t woken) {
    woken = wheel_put_back_early(sm, woken);
    FOR_EACH_BIT (slot, woken & sm->ending)
        warp_retire(sm, &sm->warps[slot]);
    return woken & sm->awake;
}

static inline void wake_warps(sm_state *sm) {
    if (sm->answered) {
        uint64_t resumed = sm->answered & sm->waiting_on_memory;
        if (resumed)
            warps_resume(sm, resumed);
        sm->answered = 0;
    }
    uint64_t woken = wheel_take(sm);
    sm->ready |=
        UNLIKELY(woken & (sm->wheel_overflow | sm->ending)) ? wake_slowly(sm, woken) : woken;
}

// Returns a bit for each sub-core that has one of the warps.
static inline uint64_t subcores_with(const sm_state *sm, uint64_t warps, bool is_usual) {
    if (is_usual) {
        // Every fourth slot belongs to the same sub-core, so the mask folds onto its lowest bits.
        warps |= warps >> 32;
        warps |= warps >> 16;
        warps |= warps >> 8;
        return (warps | warps >> 4) & 15;
    }
    uint64_t found = 0;
    for (uint64_t i = 0; i < sm->subcore_count; i++)
        found |= (uint64_t)((warps & sm->subcores[i].scheduler.members) != 0) << i;
    return found;
}

static inline __attribute__((always_inline)) uint64_t issue_all(sm_state *sm, bool is_usual) {
    wake_warps(sm);
    if (!sm->ready) {
        sm->blocked = 0;
        return wheel_next_cycle(sm);
    }
    uint64_t ready = sm->ready;
    if (sm->queue_full)
        for (unsigned i = 0; i < (is_usual ? 4 : sm->subcore_count); i++)
            ready &= ~(sm->subcores[i].wants[PIPE_MEMORY] & sm->queue_full);
    uint64_t issuable = ready & ~sm->blocked;
    sm->blocked = 0;
    FOR_EACH_BIT (index, subcores_with(sm, issuable, is_usual)) {
        subcore_state *subcore = &sm->subcores[index];
        // Hiding where the pointer came from stops GCC from working it out again at each use.
        __asm__("" : "+r"(subcore));
        unsigned slot = sm->pick(&subcore->scheduler, issuable & subcore->scheduler.members);
        if (!UNLIKELY(slot >= WARPLINE_NO_WARP))
            issue(sm, subcore, slot, is_usual);
        else if (slot != WARPLINE_NO_WARP)
            stall_by_policy(sm, subcore,
                            &sm->warps[lowest_bit(issuable & subcore->scheduler.members)],
                            slot - WARPLINE_STALL(0));
    }
    // The next cycle may turn out to have no work. It is quicker to try it than to make sure.
    return ready ? sm->now + 1 : wheel_next_cycle(sm);
}

static __attribute__((noinline)) uint64_t issue_unusually(sm_state *sm) {
    return issue_all(sm, false);
}

// The stage is compiled a second time for the usual SM, which is then spared several tests.
uint64_t issue_step(sm_state *sm) {
    return UNLIKELY(!sm->is_usual) ? issue_unusually(sm) : issue_all(sm, true);
}
