// Inside the cache: the fetches under way, and the requests that wait for them.
#pragma once

#include "sim/model/cache/lines.h"

// A request that waits for a fetch, with all that is needed to answer it later.
typedef struct {
    kernel_stats *counts;
    uint32_t token : 26, warp : 6;
    uint32_t next;
    uint16_t peer, pc;
    uint8_t sectors, type;
    uint8_t lacking; // 0 once answered
} waiter;

// An MSHR tracks the fetches for one line. Most have one waiter, which saves a host cache miss by
// living here.
typedef struct {
    uint64_t tag;
    uint32_t set, line; // line is NO_LINE until one is reserved
    uint32_t last_waiter;
    uint32_t waiters_added; // some may have been answered since
    uint8_t pending;
    uint8_t prefetched; // pending for a prefetch, and not yet requested
    bool bypass;
    uint8_t eviction; // the hint of its latest fetch, for a line that is taken on the fill
    waiter first;
} mshr;

static inline mshr *mshr_at(const cache *self, uint32_t index) {
    return (mshr *)self->mshrs.records + index;
}

static inline waiter *waiter_at(const cache *self, uint32_t index) {
    return (waiter *)self->waiters.records + index;
}

static inline uint32_t find_mshr(const cache *self, const lookup *at) {
    if (self->config->allocate == ALLOCATE_ON_MISS)
        return at->present ? self->tags.reserved[at->line] : 0;
    uint16_t wanted = partial_tag_of(at->tag);
    for (unsigned found = last_partial_tag(self->mshr_partial_tags, self->mshrs.used + 1, wanted);
         found--;)
        if (self->mshr_partial_tags[found] == wanted && mshr_at(self, found)->tag == at->tag)
            return found;
    return 0;
}

static inline bool has_free_mshr(const cache *self) {
    return self->fetching < self->config->mshrs;
}

static inline bool has_spare_mshr(const cache *self) {
    return self->fetching < self->spare_mshrs;
}

static inline bool has_unreserved_ways(const cache *self, uint32_t set, unsigned wanted) {
    const uint16_t *reserved = self->tags.reserved + set * self->tags.stride;
    for (unsigned way = 0, ways = warpline_ways(&self->tags.view, set); way < ways && wanted; way++)
        wanted -= !reserved[way];
    return !wanted;
}

// With no `at`, the MSHR serves one request that bypasses the cache.
static inline uint32_t open_mshr(cache *self, const lookup *at) {
    uint32_t index = pool_take(&self->mshrs, sizeof(mshr));
    mshr *entry = mshr_at(self, index);
    *entry = (mshr){.line = NO_LINE, .bypass = !at};
    self->fetching++;
    if (!at)
        return index;
    entry->tag = at->tag;
    entry->set = at->set;
    if (self->config->allocate == ALLOCATE_ON_MISS) {
        entry->line = at->line;
        self->tags.reserved[at->line] = (uint16_t)index;
    } else {
        self->mshr_partial_tags[index] = partial_tag_of(at->tag);
    }
    return index;
}

static inline void close_mshr(cache *self, uint32_t index) {
    if (mshr_at(self, index)->line != NO_LINE)
        self->tags.reserved[mshr_at(self, index)->line] = 0;
    else
        self->mshr_partial_tags[index] = 0;
    pool_give(&self->mshrs, index);
    self->fetching--;
}

static inline void fetch(cache *self, uint32_t index, const message *cause, unsigned sectors,
                         traffic_type type) {
    mshr_at(self, index)->pending |= sectors;
    mshr_at(self, index)->eviction = cause->eviction;
    message request = *cause;
    request.token = index;
    request.sectors = (uint8_t)sectors;
    request.type = type;
    cause->counts->in_flight += count_sectors(sectors);
    self->wiring.send(self->wiring.owner, &request);
}

static inline waiter waiter_for(const message *request, unsigned lacking) {
    return (waiter){request->counts, request->token, request->warp,    0,
                    request->peer,   request->pc,    request->sectors, request->type,
                    (uint8_t)lacking};
}

static inline void add_first_waiter(cache *self, uint32_t index, const message *request,
                                    unsigned lacking) {
    mshr_at(self, index)->waiters_added = 1;
    mshr_at(self, index)->first = waiter_for(request, lacking);
}

static inline void add_waiter(cache *self, uint32_t index, const message *request,
                              unsigned lacking) {
    mshr *entry = mshr_at(self, index);
    waiter *added = &entry->first;
    entry->waiters_added++;
    if (added->lacking || added->next) {
        uint32_t taken = pool_take(&self->waiters, sizeof(waiter));
        (added->next ? waiter_at(self, entry->last_waiter) : added)->next = taken;
        entry->last_waiter = taken;
        added = waiter_at(self, taken);
    }
    *added = waiter_for(request, lacking);
}

static inline bool can_merge(const cache *self, uint32_t index, unsigned sectors) {
    if (mshr_at(self, index)->waiters_added < self->config->mshr_merges)
        return true;
    const waiter *first = &mshr_at(self, index)->first;
    uint64_t waiting = (first->lacking & sectors) != 0;
    for (uint32_t at = first->next; at; at = waiter_at(self, at)->next)
        waiting += (waiter_at(self, at)->lacking & sectors) != 0;
    return waiting < self->config->mshr_merges;
}
