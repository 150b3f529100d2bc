// What the two ends of a link are likely to use in a window; see sim/engine/host_prefetch.h.
#pragma once

#include "sim/engine/component.h"
#include "sim/host_prefetch/containers.h"
#include "sim/model/link.h"

enum { MOST_PREFETCHED = 256 };

// Runs the body for each message that host_prefetch_link_takes chose and that is still there.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_PREFETCHED(name, link)                                                            \
    for (uint32_t name##_at = (link)->next;                                                        \
         (link)->prefetched_end - name##_at - 1 < MOST_PREFETCHED; name##_at++)                    \
        for (const message *name = link_slot(link, name##_at); name; name = NULL)
// NOLINTEND(bugprone-macro-parentheses)

static inline void host_prefetch_link(const link_queue *link) {
    host_prefetch_bytes(link, 0, sizeof *link);
}

// A window is taken to move somewhat more messages than the last one did.
static inline uint32_t estimate_moves(uint32_t *position_before, uint32_t position, uint32_t more) {
    uint32_t moved = position - *position_before;
    *position_before = position;
    return (uint32_t)min64((uint64_t)moved + moved / 4 + more, MOST_PREFETCHED);
}

static inline void prefetch_slots(const link_queue *link, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i <= count; i++)
        host_prefetch_ring(&link->slots, first + i, sizeof(message));
}

// Returns how many.
static inline uint32_t host_prefetch_link_sends(link_queue *link) {
    uint32_t count = estimate_moves(&link->tail_before, link->slots.tail, 0);
    prefetch_slots(link, link->slots.tail, count + 2);
    return count;
}

static inline void host_prefetch_link_takes(link_queue *link) {
    uint32_t most = estimate_moves(&link->next_before, link->next, 4);
    uint32_t count = WL_MIN(link->slots.tail - link->next, most);
    link->prefetched_end = link->next + count;
    prefetch_slots(link, link->next, count);
}

// Of the messages that host_prefetch_link_takes chose, keeps those that arrive within the window.
static inline void host_prefetch_link_arrivals(link_queue *link, const time_window *window) {
    while (link->prefetched_end - link->next - 1 < MOST_PREFETCHED &&
           link_slot(link, link->prefetched_end - 1)->time >= ticks_of(window->end))
        link->prefetched_end--;
}
