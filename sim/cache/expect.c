#include "sim/cache/expect.h"

#include "sim/cache/l2_slice.h"
#include "sim/cache/mshrs.h"
#include "sim/network/expect.h"

void cache_expect(const cache *self) {
    pool_expect(&self->mshrs);
    __builtin_prefetch(self->tags.used);
}

void cache_expect_misses(const cache *self, uint32_t count) {
    pool_expect_takes(&self->mshrs, count, sizeof(mshr));
}

static inline void expect_tag(const tag_array *tags, uint32_t line) {
    expect_item(tags->lines, line, sizeof *tags->lines);
    expect_item(tags->pinned, line, sizeof *tags->pinned);
}

void cache_expect_fill(const cache *self, const message *reply) {
    const mshr *entry = mshr_at(self, mshr_of(reply));
    __builtin_prefetch(entry);
    __builtin_prefetch(&entry->first.lacking);
    expect_tag(&self->tags, reply->token >> MSHR_BITS);
}

uint32_t cache_expect_waiters(const cache *self, const message *reply) {
    const mshr *entry = mshr_at(self, mshr_of(reply));
    expect_item(self->waiters.records, entry->first.next, sizeof(waiter));
    expect_item(self->waiters.records, entry->last_waiter, sizeof(waiter));
    return entry->first.token;
}

static inline void expect_set(const tag_array *tags, uint32_t set) {
    size_t bytes = tags->stride * sizeof *tags->prints;
    expect_bytes(tags->prints, set * bytes, max64(bytes, HOST_LINE));
    expect_item(tags->view.per_set, set, tags->view.set_stride);
}

void cache_expect_every_set(const cache *self, uint32_t lookups) {
    for (uint32_t set = 0; self->tags.sets <= lookups + 4 && set < self->tags.sets; set++)
        expect_set(&self->tags, set);
}

void cache_expect_set(const cache *self, uint64_t place) {
    const tag_array *tags = &self->tags;
    uint32_t set = tags_set_of(tags, place);
    expect_set(tags, set);
    expect_item(tags->pinned, (size_t)set * tags->stride, sizeof *tags->pinned);
    __builtin_prefetch(tags->used + set);
}

void cache_expect_line(const cache *self, const message *request, uint64_t place) {
    const tag_array *tags = &self->tags;
    if (!tags->line_count)
        return;
    uint32_t set = tags_set_of(tags, place), first = set * tags->stride;
    uint16_t print = tag_print(message_address(request) >> self->line_bits);
    // A cache that only misses is spared the search.
    unsigned found = tags->recent_finds ? last_print(tags->prints + first, tags->stride, print) : 0;
    uint32_t line = found ? first + found - 1 : tags_choose(tags, set);
    expect_tag(tags, line);
    expect_item(state_of_set(&tags->view, set),
                tags->policy->set_bytes + (line - first) * tags->policy->way_bytes, 1);
    if (self->written)
        expect_item(self->written, line, self->config->line / SECTOR_BYTES * sizeof *self->written);
}

// An L2 slice

static void expect_links(const slice_links *links) {
    const link_queue *all[] = {
        links->requests,           links->replies,          links->to_dram,
        links->from_dram,          links->to_twin.requests, links->to_twin.replies,
        links->from_twin.requests, links->from_twin.replies};
    for (size_t i = 0; i < WL_COUNT_OF(all) && all[i]; i++)
        link_expect(all[i]);
}

static void expect_messages(const slice_links *links, const cache *store) {
    link_expect_takes(links->requests);
    link_expect_takes(links->from_dram);
    link_expect_sends(links->replies);
    uint32_t misses = link_expect_sends(links->to_dram);
    if (links->to_twin.requests) {
        link_expect_takes(links->from_twin.requests);
        link_expect_takes(links->from_twin.replies);
        link_expect_sends(links->to_twin.replies);
        misses += link_expect_sends(links->to_twin.requests);
    }
    cache_expect_misses(store, misses);
}

static void expect_sets(const l2_slice *slice, const link_queue *requests) {
    FOR_EACH_EXPECTED(request, requests)
    cache_expect_set(&slice->store, place_in_slice(slice, request));
}

static void expect_lines(const l2_slice *slice, const link_queue *requests) {
    FOR_EACH_EXPECTED(request, requests)
    cache_expect_line(&slice->store, request, place_in_slice(slice, request));
}

void l2_slice_expect(l2_slice *slice, size_t stage) {
    if (stage == 0) {
        expect_bytes(slice, 0, sizeof *slice);
    } else if (stage == 1) {
        expect_links(&slice->links);
        cache_expect(&slice->store);
    } else if (stage == 2) {
        expect_messages(&slice->links, &slice->store);
    } else if (stage == 3) {
        FOR_EACH_EXPECTED(data, slice->links.from_dram)
        cache_expect_fill(&slice->store, data);
        expect_sets(slice, slice->near.link);
        if (slice->far.link)
            expect_sets(slice, slice->far.link);
    } else {
        expect_lines(slice, slice->near.link);
        if (slice->far.link)
            expect_lines(slice, slice->far.link);
    }
}
