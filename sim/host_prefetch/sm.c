// What an SM is likely to use in its next window; see sim/engine/host_prefetch.h.
#include "sim/host_prefetch/link.h"

#include "sim/host_prefetch/cache.h"
#include "sim/host_prefetch/prefetchers.h"
#include "sim/model/sm/coalescer.h"
#include "sim/model/sm/sm.h"

static void prefetch_self(sm_state *sm) {
    enum { USUAL_SUBCORES = 4 };
    host_prefetch_bytes(sm, 0, offsetof(sm_state, subcores[USUAL_SUBCORES]));
    host_prefetch_bytes(&sm->lsu, 0,
                        offsetof(sm_state, caches[L1_CACHE + 1]) - offsetof(sm_state, lsu));
    host_prefetch_bytes(&sm->blocks, 0, offsetof(sm_state, younger) - offsetof(sm_state, blocks));
}

static void prefetch_queues(sm_state *sm) {
    const load_store_unit *lsu = &sm->lsu;
    host_prefetch_link(sm->port.in);
    host_prefetch_link(sm->port.out);
    host_prefetch_ring(&lsu->order, lsu->order.head, sizeof(uint32_t));
    host_prefetch_ring(&lsu->requests, lsu->requests.head, sizeof(line_request));
    host_prefetch_ring(&lsu->requests, lsu->requests.head + HOST_LINE / sizeof(line_request),
                       sizeof(line_request));
    host_prefetch_pool(&lsu->accesses);
    host_prefetch_cache(&sm->caches[L1_CACHE]);
}

static void prefetch_access(const sm_state *sm, uint32_t index) {
    host_prefetch_bytes(sm->lsu.accesses.records, index * sizeof(memory_access),
                        sizeof(memory_access));
}

static void prefetch_messages(sm_state *sm) {
    enum { NEW_ACCESSES = 4 };
    const load_store_unit *lsu = &sm->lsu;
    host_prefetch_link_takes(sm->port.in);
    uint32_t sends = host_prefetch_link_sends(sm->port.out);
    host_prefetch_cache_misses(&sm->caches[L1_CACHE], sends);
    if (sends)
        host_prefetch_cache_every_set(&sm->caches[L1_CACHE], sends);
    host_prefetch_pool_takes(&lsu->accesses, NEW_ACCESSES, sizeof(memory_access));
    for (uint32_t at = lsu->order.head; at != lsu->order.tail; at++)
        prefetch_access(sm, queued_access(lsu, at));
}

// The cache that the reply fills, or NULL if its token names none of that cache's MSHRs. A
// component between the SM and the network may send replies of its own kind.
static const cache *cache_filled_by(sm_state *sm, const message *reply) {
    if (reply->type >= PAGE_TABLE_R || !returns_data(reply->type))
        return NULL;
    const cache *filled = cache_awaiting(sm, reply);
    return reply->token && reply->token <= filled->mshrs.used ? filled : NULL;
}

static void prefetch_fills(sm_state *sm) {
    FOR_EACH_PREFETCHED (reply, sm->port.in) {
        const cache *filled = cache_filled_by(sm, reply);
        if (filled)
            host_prefetch_cache_fill(filled, reply);
    }
}

// Most line requests are made within the window, so the stages cannot know them. The load/store
// unit calls this whenever its queue changes, and the L1's lines are fetched a few requests ahead.
static void prefetch_lines(void *owner) {
    enum { LINES_AHEAD = 6 };
    sm_state *sm = owner;
    const ring *requests = &sm->lsu.requests;
    const cache *l1 = &sm->caches[L1_CACHE];
    uint32_t end = requests->head + WL_MIN(ring_count(requests), LINES_AHEAD);
    uint32_t at = sm->host_notes.next_request;
    for (at = at - requests->head <= LINES_AHEAD ? at : requests->head; at != end; at++) {
        const line_request *line = ring_at(requests, at, sizeof *line);
        message request = {.chunk = line->chunk, .sectors = line->sectors};
        host_prefetch_cache_line(l1, &request, message_address(&request) >> l1->line_bits);
    }
    sm->host_notes.next_request = end;
}

// A warp that waits on memory runs only if a reply or the load/store unit wakes it.
static void prefetch_warps(sm_state *sm) {
    const load_store_unit *lsu = &sm->lsu;
    uint64_t warps = ~sm->waiting_on_memory | sm->answered;
    FOR_EACH_PREFETCHED (reply, sm->port.in) {
        const cache *filled = cache_filled_by(sm, reply);
        if (filled)
            prefetch_access(sm, host_prefetch_cache_waiters(filled, reply));
        warps |= bit(reply->warp);
    }
    for (uint32_t at = lsu->order.head; at != lsu->order.tail; at++)
        warps |= bit(slot_of(sm, access_at(sm, queued_access(lsu, at))->owner));
    sm->host_notes.warps = warps & sm->running;
    sm->lsu.observer = prefetch_lines;
    FOR_EACH_BIT (slot, sm->host_notes.warps)
        host_prefetch_bytes(sm->warps, slot * sizeof(warp_state), sizeof(warp_state));
}

static void prefetch_streams(sm_state *sm) {
    FOR_EACH_BIT (slot, sm->host_notes.warps)
        __builtin_prefetch(sm->warps[slot].stream);
    FOR_EACH_BIT (index, sm->resident_blocks)
        host_prefetch_bytes(&sm->blocks[index], 0, offsetof(block_state, barriers.by_number[1]));
}

static void prefetch_operands(sm_state *sm) {
    enum { MOST_REGISTERS = 64 };
    size_t bytes = WL_MIN(sm->scoreboard_size, MOST_REGISTERS) * sizeof *sm->scoreboards;
    FOR_EACH_BIT (slot, sm->host_notes.warps) {
        host_prefetch_bytes(sm->warps[slot].scoreboard, 0, bytes);
        wlt_warp_prefetch(sm->warps[slot].stream);
    }
}

static void (*const stages[])(sm_state *) = {prefetch_self,    prefetch_queues, prefetch_messages,
                                             prefetch_fills,   prefetch_warps,  prefetch_streams,
                                             prefetch_operands};

static void prefetch_stage(void *sm, size_t stage, const time_window *window) {
    if (stages[stage] == prefetch_fills)
        host_prefetch_link_arrivals(((sm_state *)sm)->port.in, window);
    stages[stage](sm);
}

static void prefetch_at_once(void *sm, const time_window *window) {
    if (window->end - window->start < SHORTEST_PREFETCHED_WINDOW)
        return;
    // The window's messages have been chosen already.
    for (size_t i = 0; i < WL_COUNT_OF(stages); i++)
        if (stages[i] != prefetch_messages)
            stages[i](sm);
}

const host_prefetcher sm_host_prefetcher = {prefetch_stage, WL_COUNT_OF(stages), prefetch_at_once};
