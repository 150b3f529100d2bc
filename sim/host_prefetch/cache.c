#include "sim/host_prefetch/cache.h"

#include "sim/model/cache/mshrs.h"

void host_prefetch_cache(const cache *self) {
    host_prefetch_pool(&self->mshrs);
    __builtin_prefetch(self->tags.used);
}

void host_prefetch_cache_misses(const cache *self, uint32_t count) {
    host_prefetch_pool_takes(&self->mshrs, count, sizeof(mshr));
}

static inline void prefetch_tag(const tag_array *tags, uint32_t line) {
    host_prefetch_item(tags->lines, line, sizeof *tags->lines);
    host_prefetch_item(tags->reserved, line, sizeof *tags->reserved);
}

void host_prefetch_cache_fill(const cache *self, const message *reply) {
    const mshr *entry = mshr_at(self, reply->token);
    __builtin_prefetch(entry);
    __builtin_prefetch(&entry->first.lacking);
}

uint32_t host_prefetch_cache_waiters(const cache *self, const message *reply) {
    const mshr *entry = mshr_at(self, reply->token);
    host_prefetch_item(self->waiters.records, entry->first.next, sizeof(waiter));
    host_prefetch_item(self->waiters.records, entry->last_waiter, sizeof(waiter));
    prefetch_tag(&self->tags, entry->line);
    return entry->first.token;
}

static inline void prefetch_set(const tag_array *tags, uint32_t set) {
    size_t bytes = tags->stride * sizeof *tags->partial_tags;
    host_prefetch_bytes(tags->partial_tags, set * bytes, max64(bytes, HOST_LINE));
    host_prefetch_item(tags->view.per_set, set, tags->view.set_stride);
}

void host_prefetch_cache_every_set(const cache *self, uint32_t lookups) {
    for (uint32_t set = 0; self->tags.sets <= lookups + 4 && set < self->tags.sets; set++)
        prefetch_set(&self->tags, set);
}

void host_prefetch_cache_set(const cache *self, uint64_t line_address) {
    enum { MOST_WAYS = 32 };
    const tag_array *tags = &self->tags;
    uint32_t set = tags_set_of(tags, line_address);
    prefetch_set(tags, set);
    size_t first = (size_t)set * tags->stride;
    host_prefetch_item(tags->reserved, first, sizeof *tags->reserved);
    // Fetching every line of the set is quicker than finding the one that will be used.
    host_prefetch_bytes(tags->lines, first * sizeof *tags->lines,
                        min64(tags->stride, MOST_WAYS) * sizeof *tags->lines);
    host_prefetch_item(warpline_set_state(&tags->view, set), 1, HOST_LINE);
    __builtin_prefetch(tags->used + set);
}

void host_prefetch_cache_line(const cache *self, const message *request, uint64_t line_address) {
    const tag_array *tags = &self->tags;
    if (!tags->line_count)
        return;
    uint32_t set = tags_set_of(tags, line_address), first = set * tags->stride;
    uint16_t wanted = partial_tag_of(message_address(request) >> self->line_bits);
    // A cache that only misses is spared the search.
    unsigned found =
        tags->recent_finds ? last_partial_tag(tags->partial_tags + first, tags->stride, wanted) : 0;
    uint32_t line = found ? first + found - 1 : tags_choose(tags, set);
    prefetch_tag(tags, line);
    host_prefetch_item(warpline_set_state(&tags->view, set),
                       tags->policy->set_bytes + (line - first) * tags->policy->way_bytes, 1);
    if (self->written)
        host_prefetch_item(self->written, line,
                           self->config->line / SECTOR_BYTES * sizeof *self->written);
}
