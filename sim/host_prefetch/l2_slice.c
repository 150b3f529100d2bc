// What an L2 slice is likely to use in its next window; see sim/engine/host_prefetch.h.
#include "sim/model/cache/l2_slice.h"
#include "sim/host_prefetch/cache.h"
#include "sim/host_prefetch/link.h"
#include "sim/host_prefetch/prefetchers.h"

static void prefetch_links(const slice_links *links) {
    const link_queue *all[] = {
        links->requests,           links->replies,          links->to_dram,
        links->from_dram,          links->to_peer.requests, links->to_peer.replies,
        links->from_peer.requests, links->from_peer.replies};
    for (size_t i = 0; i < WL_COUNT_OF(all) && all[i]; i++)
        host_prefetch_link(all[i]);
}

static void prefetch_messages(const slice_links *links, const cache *store) {
    host_prefetch_link_takes(links->requests);
    host_prefetch_link_takes(links->from_dram);
    host_prefetch_link_sends(links->replies);
    uint32_t misses = host_prefetch_link_sends(links->to_dram);
    if (links->to_peer.requests) {
        host_prefetch_link_takes(links->from_peer.requests);
        host_prefetch_link_takes(links->from_peer.replies);
        host_prefetch_link_sends(links->to_peer.replies);
        misses += host_prefetch_link_sends(links->to_peer.requests);
    }
    host_prefetch_cache_misses(store, misses);
}

static void prefetch_sets(const l2_slice *slice, link_queue *requests, const time_window *window) {
    host_prefetch_link_arrivals(requests, window);
    FOR_EACH_PREFETCHED (request, requests)
        host_prefetch_cache_set(&slice->cache,
                                line_address_in_slice(slice->map, &slice->cache, request));
}

static void prefetch_stage(void *component, size_t stage, const time_window *window) {
    l2_slice *slice = component;
    if (stage == 0) {
        host_prefetch_bytes(slice, 0, sizeof *slice);
    } else if (stage == 1) {
        prefetch_links(&slice->links);
        host_prefetch_cache(&slice->cache);
    } else if (stage == 2) {
        prefetch_messages(&slice->links, &slice->cache);
    } else if (stage == 3) {
        host_prefetch_link_arrivals(slice->links.from_dram, window);
        FOR_EACH_PREFETCHED (data, slice->links.from_dram)
            host_prefetch_cache_fill(&slice->cache, data);
        prefetch_sets(slice, slice->near.link, window);
        if (slice->far.link)
            prefetch_sets(slice, slice->far.link, window);
    } else {
        FOR_EACH_PREFETCHED (data, slice->links.from_dram)
            host_prefetch_cache_waiters(&slice->cache, data);
    }
}

const host_prefetcher l2_slice_host_prefetcher = {prefetch_stage, .stages = 5};
