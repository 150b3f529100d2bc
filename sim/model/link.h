// Sends and takes messages on links, which are the only way that two components meet.
//
// The sender may send while any of the buffer is free, so a message larger than the buffer still
// passes. Room comes back `credit_delay` after the receiver takes a message.
#pragma once

#include "sim/engine/link.h"
#include "sim/model/message.h"

static inline message *link_slot(const link_queue *link, uint32_t position) {
    return ring_at(&link->slots, position, sizeof(message));
}

static inline void link_collect_credits(link_queue *link) {
    uint32_t head = link->slots.head;
    uint64_t freed = 0;
    for (; head != link->next && link_slot(link, head)->time <= link->sender_at; head++)
        freed += link_slot(link, head)->size;
    link->slots.head = head;
    link->used -= freed;
}

static __attribute__((noinline, unused)) uint64_t link_wait_for_room(link_queue *link) {
    link_collect_credits(link);
    uint64_t used = link->used, room_at = link->sender_at;
    for (uint32_t position = link->slots.head; used >= link->capacity; position++) {
        if (position == link->next) {
            link->starved = true;
            return NEVER;
        }
        used -= link_slot(link, position)->size;
        room_at = link_slot(link, position)->time;
    }
    return room_at;
}

// The first tick from `now` with room, or NEVER if that is up to the receiver, who will then wake
// the sender. `now` must never fall from one call to the next. A sender that need not wait for room
// calls this all the same, so that slots are used again.
static inline uint64_t link_room_at(link_queue *link, uint64_t now) {
    link->sender_at = now;
    return link->used < link->capacity ? now : link_wait_for_room(link);
}

static __attribute__((noinline, unused)) void link_free_slots(link_queue *link) {
    link_collect_credits(link);
    if (ring_count(&link->slots) >= link->slots.capacity - link->slots.capacity / 8)
        ring_grow(&link->slots, sizeof(message));
}

// The message leaves at tick `departure`, takes `size` of the buffer, and has this `peer`.
static inline void link_send_with_peer(link_queue *link, const message *sent, uint64_t departure,
                                       uint64_t size, uint64_t peer) {
    uint64_t arrival = departure + link->latency;
    if (UNLIKELY(ring_count(&link->slots) == link->slots.capacity))
        link_free_slots(link);
    // A receiver takes messages in order, so only the first that waits need wake it.
    if (!link->after_arrival) {
        link->after_arrival = arrival + 1;
        wake_by(link->receiver, arrival);
    }
    link->used += size;
    // The sender has often just written the fields one by one, and the host would stall if they
    // were read back as a whole.
    message *slot = link_slot(link, link->slots.tail++);
    *slot = (message){.time = arrival,
                      .size = (uint16_t)size,
                      .eviction = sent->eviction,
                      .l2_fetch = sent->l2_fetch,
                      .peer = (uint16_t)peer,
                      .pc = sent->pc,
                      .sectors = sent->sectors,
                      .type = sent->type,
                      .chunk = sent->chunk,
                      // The receiver adds to its own shard's counters.
                      .counts = sent->counts + link->shard_step,
                      .bytes = sent->bytes,
                      .token = sent->token,
                      .warp = sent->warp};
}

static inline void link_send(link_queue *link, const message *sent, uint64_t departure,
                             uint64_t size) {
    link_send_with_peer(link, sent, departure, size, sent->peer);
}

// For a link whose messages take different times: the one that was sent last overtakes those that
// would arrive after it.
static inline void link_overtake(link_queue *link) {
    uint32_t position = link->slots.tail - 1;
    if (position == link->next ||
        link_slot(link, position - 1)->time <= link_slot(link, position)->time)
        return;
    message last = *link_slot(link, position);
    for (; position != link->next && link_slot(link, position - 1)->time > last.time; position--)
        *link_slot(link, position) = *link_slot(link, position - 1);
    *link_slot(link, position) = last;
    if (position == link->next) {
        link->after_arrival = last.time + 1;
        wake_by(link->receiver, last.time);
    }
}

static inline uint64_t link_next_arrival(const link_queue *link) {
    return link->after_arrival - 1;
}

static inline const message *link_peek(const link_queue *link) {
    return link_slot(link, link->next);
}

static inline void link_take(link_queue *link, uint64_t now) {
    uint64_t credit_time = now + link->credit_delay;
    link_slot(link, link->next++)->time = credit_time;
    link->after_arrival = link->next == link->slots.tail ? 0 : link_peek(link)->time + 1;
    if (link->starved) {
        link->starved = false;
        wake_by(link->sender, credit_time);
    }
}
