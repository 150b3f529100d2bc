// What a channel is likely to use in its next window; see sim/engine/host_prefetch.h.
#include "sim/host_prefetch/link.h"

#include "sim/host_prefetch/prefetchers.h"
#include "sim/model/dram/channel.h"

static void prefetch_banks(const dram_channel *channel) {
    size_t links = channel->config->slices * sizeof(link_queue);
    host_prefetch_bytes(channel->from_slices, 0, links);
    host_prefetch_bytes(channel->to_slices, 0, links);
    host_prefetch_bytes(channel->banks, 0, bank_count(channel->map) * sizeof(dram_bank));
    __builtin_prefetch(channel->column_banks.banks);
    __builtin_prefetch(channel->row_banks.banks);
}

static void prefetch_requests(dram_channel *channel) {
    for (size_t i = 0; i < channel->config->slices; i++) {
        host_prefetch_link_takes(&channel->from_slices[i]);
        host_prefetch_link_sends(&channel->to_slices[i]);
    }
    // Those in use gather at the start, and most have several sectors.
    host_prefetch_bytes(channel->requests, 0,
                        min64(channel->queued_sectors / 2, 64) * sizeof(dram_request));
}

static void prefetch_stage(void *component, size_t stage, const time_window *window) {
    (void)window;
    dram_channel *channel = component;
    if (stage == 0)
        host_prefetch_bytes(channel, 0, offsetof(dram_channel, limits[GROUP_LIMIT + 8]));
    else if (stage == 1)
        prefetch_banks(channel);
    else
        prefetch_requests(channel);
}

const host_prefetcher dram_channel_host_prefetcher = {prefetch_stage, .stages = 3};
