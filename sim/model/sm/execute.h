// A sub-core's execution units: what happens to an instruction once it has issued.
//
// Models: pipes with a latency and an issue interval; register banks and the reuse cache; the
// queue of memory instructions. Leaves out: operand collectors, result-bus conflicts, and the
// queues of the other units whose latency varies.
//
// Only issue.c includes this. It is a header so that it compiles into the loop that issues.
#pragma once

#include "sim/model/sm/async/units.h"
#include "sim/model/sm/waits.h"

// The whole sub-core waits for that many cycles while the warp's operands are read.
static inline void hold_operand_stage(sm_state *sm, subcore_state *subcore, const warp_state *warp,
                                      unsigned cycles) {
    uint64_t free_at = sm->now + 1 + cycles;
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        subcore->free_at[pipe] = max64(subcore->free_at[pipe], free_at);
    wheel_postpone(sm, subcore->scheduler.members & ~sm->ending, free_at);
    warp->counts->count[COUNT_REGISTER_CONFLICTS] += cycles;
}

// Returns by how many cycles the operands take longer to read than sm.register_window allows.
// `issued_last` says that the sub-core's previous instruction was this warp's too, so that the
// reuse cache holds its operands.
static inline uint64_t read_banks(const sm_state *sm, subcore_state *subcore,
                                  const decoded_op *instruction, bool issued_last, uint64_t now) {
    const uint8_t *cycles = instruction->bank_cycles[issued_last];
    uint64_t even =
        max64(subcore->banks_free_at[0], now) + ((uint64_t)cycles[0] << sm->halves_banks);
    uint64_t odd =
        max64(subcore->banks_free_at[1], now) + ((uint64_t)cycles[1] << sm->halves_banks);
    subcore->banks_free_at[0] = even;
    subcore->banks_free_at[1] = odd;
    uint64_t due = now + sm->register_window;
    return max64(max64(even, odd), due) - due;
}

// Everything that an instruction does besides computing. Returns whether it suspends the warp.
static inline bool apply_side_effects(sm_state *sm, subcore_state *subcore, warp_state *warp,
                                      const decoded_op *instruction) {
    if (instruction->bank_conflicts)
        hold_operand_stage(sm, subcore, warp, instruction->bank_conflicts);
    warp->constant_lines &= ~ANY_OTHER_LINE;
    if (instruction->sources_read) {
        uint64_t *entry = &warp->scoreboard[instruction->sources_read];
        uint64_t time = min64(instruction->latency, sm->config->lsu.release_latency);
        *entry = wait_extended(*entry, wait_until(sm->now + time, FOR_RESULT));
    }
    if (!warp->mask)
        return false;
    wlt_access access;
    if (instruction->width && !wlt_warp_next_compact(warp->stream, &access))
        return false;
    if (instruction->is_async)
        return async_execute(sm, warp, instruction, &access);
    if (instruction->kind == OP_ACCESS)
        lsu_accept(sm, warp, instruction, &access);
    else if (instruction->kind == OP_UNADDRESSED)
        warp->counts->count[COUNT_UNADDRESSED]++;
    else if (instruction->kind == OP_ASYNC_COMMIT)
        async_commit(warp);
    return instruction->kind == OP_BARRIER_WAIT || instruction->kind == OP_BARRIER_ARRIVE ||
           instruction->kind == OP_SLEEP;
}

// The sub-core's other warps that want this pipe must wait until it is free. Most pipes are busy
// for just one more cycle, and it is then cheaper to mask those warps than to move them.
static inline void occupy_pipe(sm_state *sm, subcore_state *subcore, const decoded_op *instruction,
                               uint64_t warp_bit, uint64_t now) {
    uint64_t interval = instruction->interval;
    uint64_t rivals = subcore->wants[instruction->pipe] &= ~warp_bit;
    sm->blocked |= rivals & -(uint64_t)(interval == 2);
    subcore->free_at[instruction->pipe] = now + interval;
}

// Memory instructions issue into a queue, from which their registers leave the sub-core in order.
// Warps are thus served in the order of their issue, whichever of them the scheduler favours.
// Returns the cycles for which this one waits there.
static inline uint64_t join_memory_queue(sm_state *sm, subcore_state *subcore,
                                         const decoded_op *instruction, uint64_t now) {
    const gpu_config *config = sm->config;
    uint64_t start = max64(subcore->queue_free_at, now);
    subcore->queue_free_at = start + instruction->queue_cycles;
    uint64_t depth = (config->lsu.queue - 1) * config->units[WLT_UNIT_MEMORY].interval;
    if (subcore->queue_free_at > now + 1 + depth) {
        subcore->free_at[PIPE_MEMORY] = subcore->queue_free_at - depth;
        wheel_postpone(sm, subcore->wants[PIPE_MEMORY], subcore->free_at[PIPE_MEMORY]);
    }
    return start - now;
}

// The instruction's computation starts at `start`. Returns the wait for its results.
static inline uint64_t write_results(const warp_state *warp, const decoded_op *instruction,
                                     uint64_t start) {
    uint64_t written = wait_until(start + instruction->latency, FOR_RESULT);
    warp->scoreboard[instruction->overwritten[0]] = written;
    warp->scoreboard[instruction->overwritten[1]] = written;
    return written;
}

// The first part of every instruction. Returns the cycles by which its operands come late.
static inline uint64_t begin_execution(sm_state *sm, subcore_state *subcore, const warp_state *warp,
                                       uint64_t warp_bit, bool issued_last, uint64_t now) {
    const decoded_op *instruction = warp->next;
    uint64_t lanes = warp->lanes;
    kernel_stats *counts = warp->counts;
    counts->by_active_lanes[lanes]++;
    counts->count[COUNT_UNIT_LANES + instruction->unit] += lanes;
    counts->count[COUNT_REGISTER_LANES] += lanes * instruction->register_accesses;
    occupy_pipe(sm, subcore, instruction, warp_bit, now);
    return sm->register_window ? read_banks(sm, subcore, instruction, issued_last, now) : 0;
}

// The rest. Of an instruction that `is_simple` and not late, that is only write_results. Returns
// whether the warp goes to a barrier or to sleep.
static inline bool finish_execution(sm_state *sm, subcore_state *subcore, warp_state *warp,
                                    uint64_t late_cycles) {
    const decoded_op *instruction = warp->next;
    uint64_t now = sm->now, start = now + late_cycles;
    if (instruction->interval > 2)
        wheel_postpone(sm, subcore->wants[instruction->pipe], now + instruction->interval);
    if (late_cycles)
        hold_operand_stage(sm, subcore, warp, (unsigned)late_cycles);
    else if (instruction->queue_cycles)
        start += join_memory_queue(sm, subcore, instruction, now);
    uint64_t written = write_results(warp, instruction, start);
    if (!instruction->has_side_effects)
        return false;
    if (instruction->merges_results)
        warp_set_results(warp, instruction, written, 0);
    return apply_side_effects(sm, subcore, warp, instruction);
}
