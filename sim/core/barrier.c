#include "sim/core/barrier.h"

#include "traces/lib/alloc.h"
#include "traces/lib/bits.h"

static uint64_t release_if_met(block_barriers *block, uint64_t number) {
    const barrier *gate = &block->gates[number];
    if (gate->expected ? gate->arrivals < gate->expected : (block->live & ~gate->waiting) != 0)
        return 0;
    block->in_use &= ~bit(number);
    return gate->waiting;
}

uint64_t barriers_arrive(block_barriers *block, unsigned slot, const op *instruction) {
    barrier *gate = &block->gates[instruction->barrier];
    if (!(block->in_use & bit(instruction->barrier)))
        *gate = (barrier){0};
    block->in_use |= bit(instruction->barrier);
    gate->arrivals++;
    gate->expected = instruction->limit;
    if (instruction->kind == OP_BARRIER_WAIT) {
        gate->waiting |= bit(slot);
        gate->pc = lowest_bit(gate->waiting) == slot ? instruction->pc : gate->pc;
    }
    return release_if_met(block, instruction->barrier);
}

uint64_t barriers_leave(block_barriers *block, unsigned slot) {
    uint64_t released = 0;
    block->live &= ~bit(slot);
    FOR_EACH_BIT (number, block->in_use)
        released |= release_if_met(block, number);
    return released;
}

const barrier *barriers_holding(const block_barriers *block) {
    FOR_EACH_BIT (number, block->in_use)
        if (block->gates[number].waiting)
            return &block->gates[number];
    return NULL;
}

char *barriers_describe(const block_barriers *block, uint64_t slots, unsigned first_warp,
                        const uint32_t position[3]) {
    const barrier *gate = barriers_holding(block);
    unsigned nth = count_bits(slots & low_bits(lowest_bit(gate->waiting)));
    return wl_format("warp %u of block (%u,%u,%u) waits at PC %04x for barrier %u, which %u of %u "
                     "warps have reached",
                     (first_warp + nth) % count_bits(slots), position[0], position[1], position[2],
                     gate->pc, (unsigned)(gate - block->gates), gate->arrivals,
                     gate->expected ? gate->expected : count_bits(block->live));
}
