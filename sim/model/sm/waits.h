// What a warp's next instruction waits for.
//
// Models: the scoreboard or the dependence counters, as dependences.c decodes them; fetches of
// instructions and constants; fences; waits for asynchronous copies; barriers; sleeps; and
// what the units of sim/model/sm/async hold a warp for.
//
// A wait is worked out once, when the instruction before it issues. If its end is known, the warp
// goes on the timing wheel. Otherwise the warp is at a barrier or waits on memory, and its wait is
// worked out again when the barrier opens or a reply comes.
#pragma once

#include "sim/model/sm/wheel.h"

// Gives a new warp its first instruction, which it may issue from `cycle`.
void warp_start(sm_state *sm, warp_state *warp, uint64_t cycle);
// Moves the warp to the next run of instructions in its trace, or past its end.
void warp_next_run(sm_state *sm, warp_state *warp);
// Lets the warp go on once `wait` is over and its next instruction has its operands.
void warp_release(sm_state *sm, warp_state *warp, uint64_t wait);
// The warp has just issued this barrier instruction, sleep, poll or test of an mbarrier.
void warp_suspend(sm_state *sm, warp_state *warp, const decoded_op *instruction);
// Works out again the waits of these warps, which are all waiting on memory.
void warps_resume(sm_state *sm, uint64_t warps);

// Makes the instruction's results last until `wait`, and adds `pending` to the number of accesses
// that each of them waits for.
static inline void warp_set_results(const warp_state *warp, const decoded_op *instruction,
                                    uint64_t wait, int pending) {
    uint64_t *entry = &warp->scoreboard[instruction->result];
    *entry = wait_extended(*entry, wait) + (uint64_t)pending * ONE_PENDING;
    for (unsigned i = 0; i < instruction->more_results; i++) {
        const uint16_t *more = warp->block->kernel->code->more + instruction->more;
        entry = &warp->scoreboard[more[instruction->more_waits + i]];
        *entry = wait_extended(*entry, wait) + (uint64_t)pending * ONE_PENDING;
    }
}

static inline uint64_t scoreboard_wait(const warp_state *warp) {
    const uint16_t *waits = warp->next->waits;
    const uint64_t *scoreboard = warp->scoreboard;
    return max64(max64(scoreboard[waits[0]], scoreboard[waits[1]]),
                 max64(scoreboard[waits[2]], scoreboard[waits[3]]));
}

// All that the warp's next instruction waits for.
uint64_t operand_wait(sm_state *sm, warp_state *warp);

static inline bool is_settled_line(const subcore_state *subcore, uint32_t fetch_line) {
    return fetch_line - subcore->first_settled_line < subcore->settled_lines;
}

// The same, more quickly, for a warp that has just issued.
static inline uint64_t operand_wait_after_issue(sm_state *sm, const subcore_state *subcore,
                                                warp_state *warp) {
    const decoded_op *next = warp->next;
    bool has_line =
        is_settled_line(subcore, next->fetch_line) | (next->fetch_line == warp->fetched_line);
    if (UNLIKELY((next->checks & ~warp->constant_lines) | !has_line))
        return operand_wait(sm, warp);
    warp->fetched_line = next->fetch_line;
    return scoreboard_wait(warp);
}

// The warp waits for the later of `earliest` and `operands`.
static inline void warp_set_wait(sm_state *sm, subcore_state *subcore, warp_state *warp,
                                 uint64_t warp_bit, uint64_t earliest, uint64_t operands) {
    warp->wait = max64(earliest, operands);
    if (UNLIKELY(!has_known_end(warp->wait))) {
        // A scoreboard entry with accesses pending still holds the cause of an earlier wait.
        if (wait_end(warp->wait) != OPEN_ENDED || cause_of(warp->wait) < FOR_FETCH)
            warp->wait = wait_until(OPEN_ENDED, FOR_MEMORY);
        warp->earliest = earliest;
        sm->waiting_on_memory |= warp_bit;
        sm->awake &= ~warp_bit;
        return;
    }
    uint64_t cycle = ready_at(subcore, warp);
    subcore->wants[warp->next->pipe] |= warp_bit;
    wheel_add(sm, warp_bit, cycle);
}
