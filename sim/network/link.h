// A timestamped queue with credits: the only way that two parts of the GPU meet.
//
// The sender may send while any of the buffer is free, so a message larger than the buffer still
// passes. Room comes back `credit_delay` after the receiver takes a message.
#pragma once

#include "sim/base/agenda.h"
#include "sim/base/ring.h"
#include "sim/network/message.h"

// There are too many links for the host's own prefetcher to follow.
enum { PREFETCH_AHEAD = 3 };

typedef struct {
    // From slots.head up to `next` are taken messages, whose `time` is when their credit arrives.
    ring slots;
    uint32_t next;
    bool starved; // the sender waits for a credit that is not yet on its way
    uint64_t used, capacity, credit_delay;
    wake_line sender, receiver;
} link_queue;

static inline message *link_slot(const link_queue *link, uint32_t position) {
    return ring_at(&link->slots, position, sizeof(message));
}

static inline void link_collect_credits(link_queue *link, uint64_t now) {
    for (; link->slots.head != link->next; link->slots.head++) {
        const message *credit = link_slot(link, link->slots.head);
        if (credit->time > now)
            break;
        link->used -= credit->size;
    }
}

// The first tick from `now` with room, or NEVER if that is up to the receiver, who will then wake
// the sender. `now` must never fall from one call to the next.
static inline uint64_t link_room_at(link_queue *link, uint64_t now) {
    link_collect_credits(link, now);
    uint64_t used = link->used;
    for (uint32_t position = link->slots.head; used >= link->capacity; position++) {
        if (position == link->next) {
            link->starved = true;
            return NEVER;
        }
        used -= link_slot(link, position)->size;
        now = link_slot(link, position)->time;
    }
    return now;
}

// Returns the link's copy, whose other fields the sender may still change.
static inline message *link_send(link_queue *link, const message *sent, uint64_t arrival,
                                 uint64_t size) {
    message *slot = ring_append(&link->slots, sizeof(message));
    *slot = *sent;
    slot->time = arrival;
    slot->size = (uint16_t)size;
    link->used += size;
    wake_by(link->receiver, arrival);
    __builtin_prefetch(link_slot(link, link->slots.tail + PREFETCH_AHEAD), 1);
    return slot;
}

static inline uint64_t link_next_arrival(const link_queue *link) {
    return link->next == link->slots.tail ? NEVER : link_slot(link, link->next)->time;
}

static inline const message *link_peek(const link_queue *link) {
    return link_slot(link, link->next);
}

// A message a little behind the next one, or NULL. It may not have arrived yet, so this is only for
// prefetching.
static inline const message *link_foresee(const link_queue *link) {
    return link->slots.tail - link->next > PREFETCH_AHEAD
               ? link_slot(link, link->next + PREFETCH_AHEAD)
               : NULL;
}

static inline void link_take(link_queue *link, uint64_t now) {
    uint64_t credit_time = now + link->credit_delay;
    link_slot(link, link->next++)->time = credit_time;
    __builtin_prefetch(link_slot(link, link->next + 2 * PREFETCH_AHEAD));
    if (link->starved) {
        link->starved = false;
        wake_by(link->sender, credit_time);
    }
}

static inline void link_free(link_queue *link) {
    ring_free(&link->slots);
}
