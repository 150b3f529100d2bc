// A block's named barriers.
//
// Models: barriers for the whole block, which a warp that has ended no longer holds up; barriers
// that count a number of warps; arriving without waiting.
// Leaves out: threads of one warp arriving apart, mbarriers and cluster barriers.
#include "sim/core/sm_state.h"

static void release_if_met(sm *core, block *home, unsigned number) {
    barrier *gate = &home->barriers[number];
    if (gate->expected ? gate->arrivals < gate->expected : (home->live & ~gate->waiting) != 0)
        return;
    uint64_t waiting = gate->waiting;
    gate->waiting = 0;
    home->barriers_in_use &= ~bit(number);
    uint64_t resume = core->now + core->config->units[WLT_UNIT_BRANCH].latency;
    FOR_EACH_BIT (slot, waiting)
        warp_release(core, &core->warps[slot], wait_until(resume, FOR_BARRIER));
}

void barrier_arrive(sm *core, warp *arriving, const op *instruction) {
    block *home = arriving->home;
    barrier *gate = &home->barriers[instruction->barrier];
    if (!(home->barriers_in_use & bit(instruction->barrier)))
        *gate = (barrier){0};
    home->barriers_in_use |= bit(instruction->barrier);
    gate->arrivals++;
    gate->expected = instruction->limit;
    if (instruction->kind == OP_BARRIER_WAIT) {
        uint64_t self = bit(slot_of(core, arriving));
        gate->waiting |= self;
        core->awake &= ~self;
        arriving->wait = wait_until(OPEN_ENDED, FOR_BARRIER);
        arriving->barrier_pc = instruction->pc;
    } else {
        warp_release(core, arriving, wait_until(core->now + instruction->hold, FOR_RESULT));
    }
    release_if_met(core, home, instruction->barrier);
}

void barrier_leave(sm *core, const warp *ended) {
    ended->home->live &= ~bit(slot_of(core, ended));
    FOR_EACH_BIT (number, ended->home->barriers_in_use)
        release_if_met(core, ended->home, (unsigned)number);
}
