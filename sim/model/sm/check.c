// The invariants of an SM's state, which hold between any two cycles.
#include <assert.h>

#include "sim/model/sm/async/units.h"
#include "sim/model/sm/sm.h"

static void check_blocks(const sm_state *sm) {
    uint64_t slots = 0, registers = 0, shared_bytes = 0;
    FOR_EACH_BIT (index, sm->resident_blocks) {
        const block_state *block = &sm->blocks[index];
        assert(!(slots & block->slots));
        assert(count_bits(block->slots) == block->kernel->warps);
        assert(!(sm->finished_blocks & bit(index)) == !!(sm->running & block->slots));
        assert(!(block->barriers.live & ~block->slots));
        assert(!(block->slots & sm->running & ~sm->ending & ~block->barriers.live));
        FOR_EACH_BIT (slot, block->slots)
            assert(sm->warps[slot].block == block);
        slots |= block->slots;
        registers += block->kernel->registers;
        shared_bytes += block->kernel->shared_bytes;
    }
    assert(!(sm->finished_blocks & ~sm->resident_blocks));
    assert(sm->occupied == slots);
    assert(sm->registers_used == registers && registers <= sm->config->sm.registers);
    assert(sm->shared_used == shared_bytes && shared_bytes <= sm->carve_out);
}

// Each of the `timed` warps is either ready or in one slot of the wheel, and will not wake late.
static void check_wheel(const sm_state *sm, uint64_t timed) {
    uint64_t found = sm->ready;
    FOR_EACH_BIT (slot, sm->ready)
        assert(wait_end(sm->warps[slot].wait) <= sm->now);
    for (uint64_t cycle = sm->now; cycle < sm->now + WHEEL_SLOTS; cycle++) {
        uint64_t warps = sm->wheel[cycle % WHEEL_SLOTS];
        assert(!(found & warps));
        assert(!warps || sm->wheel_busy & bit(cycle));
        found |= warps;
        FOR_EACH_BIT (slot, warps)
            assert(cycle <= ready_at(&sm->subcores[slot % sm->subcore_count], &sm->warps[slot]));
    }
    assert(found == timed);
    assert(!(sm->wheel_overflow & ~timed));
}

// Each running warp waits for exactly one thing: a barrier, a reply, or a known cycle.
static void check_warps(const sm_state *sm) {
    uint64_t at_barriers = 0, timed = 0, ending = 0, wants[PIPE_COUNT + 1] = {0};
    FOR_EACH_BIT (index, sm->resident_blocks)
        at_barriers |= barriers_waiting(&sm->blocks[index].barriers);
    at_barriers |= sm->async ? async_suspended_warps(sm) : 0;
    assert(!(sm->running & ~sm->occupied));
    assert(!((at_barriers | sm->waiting_on_memory) & ~sm->running));
    FOR_EACH_BIT (slot, sm->running) {
        const warp_state *warp = &sm->warps[slot];
        bool is_timed = has_known_end(warp->wait);
        assert(is_timed + (at_barriers >> slot & 1) + (sm->waiting_on_memory >> slot & 1) == 1);
        timed |= is_timed ? bit(slot) : 0;
        ending |= warp->next->kind == OP_END ? bit(slot) : 0;
        wants[warp->next->pipe] |= timed & bit(slot);
    }
    assert(sm->ending == ending);
    assert(sm->awake == (timed & ~ending));
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        for (const subcore_state *subcore = sm->subcores;
             subcore < sm->subcores + sm->subcore_count; subcore++)
            assert(subcore->wants[pipe] == (wants[pipe] & subcore->scheduler.members));
    if (!sm->is_polled)
        check_wheel(sm, timed);
}

static void check_load_store_unit(const sm_state *sm) {
    const load_store_unit *lsu = &sm->lsu;
    uint64_t queued[MAX_SUBCORES] = {0}, unsent = 0, queue_full = 0;
    for (uint32_t at = lsu->order.head; at != lsu->order.tail; at++) {
        const memory_access *access = access_at(sm, queued_access(lsu, at));
        queued[slot_of(sm, access->owner) % sm->subcore_count] += !access->is_repeat;
        unsent += access->unsent;
    }
    assert(ring_count(&lsu->requests) == unsent);
    for (unsigned i = 0; i < sm->subcore_count; i++) {
        assert(sm->subcores[i].queued_accesses == queued[i] && queued[i] <= sm->config->lsu.queue);
        queue_full |= queued[i] == sm->config->lsu.queue ? sm->subcores[i].scheduler.members : 0;
    }
    assert(sm->queue_full == queue_full);

    uint64_t accesses = 0, unacknowledged = 0;
    for (size_t slot = 0; slot < config_warp_slots(sm->config); slot++) {
        assert(!sm->warps[slot].accesses || sm->running & bit(slot));
        accesses += sm->warps[slot].accesses;
        unacknowledged += sm->warps[slot].unacknowledged;
    }
    assert(lsu->accesses.used - lsu->accesses.spare_count == accesses);
    assert(sm->port.unacknowledged_stores == unacknowledged);
}

// A sub-core's cycles count for the kernel of one of its warps, and for none if it has no warp.
static void check_subcore(const sm_state *sm, const subcore_state *subcore) {
    uint64_t warps = sm->running & subcore->scheduler.members;
    bool serves_own_warp = false;
    FOR_EACH_BIT (slot, warps)
        serves_own_warp |= sm->warps[slot].counts == subcore->served;
    assert(warps ? serves_own_warp : !subcore->served);
    assert(subcore->served_since <= subcore->accounted && subcore->accounted <= sm->now + 1);
}

void sm_check(const sm_state *sm) {
    check_blocks(sm);
    check_warps(sm);
    check_load_store_unit(sm);
    for (unsigned i = 0; i < sm->subcore_count; i++)
        check_subcore(sm, &sm->subcores[i]);
}
