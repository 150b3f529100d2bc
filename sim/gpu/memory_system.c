#include "sim/gpu/memory_system.h"

static uint64_t *never_due(size_t count) {
    uint64_t *due = wl_alloc(count, sizeof *due);
    memset(due, 0xff, count * sizeof *due);
    return due;
}

static void connect_slice(memory_system *memory, size_t index) {
    const gpu_config *config = memory->config;
    uint64_t *due = &memory->slice_due[index];
    uint64_t *channel_due = &memory->channel_due[index / config->dram.slices];
    slice_links links = {&memory->requests.outputs[index].link, &memory->replies.inputs[index].link,
                         &memory->to_dram[index], &memory->from_dram[index]};
    links.requests->receiver_due = due;
    links.replies->sender_due = due;
    *links.to_dram = (link_queue){.capacity = config->dram.slice_queue,
                                  .credit_delay = ticks_of(config_look_ahead(config)),
                                  .sender_due = due,
                                  .receiver_due = channel_due};
    *links.from_dram =
        (link_queue){.capacity = UINT64_MAX, .sender_due = channel_due, .receiver_due = due};
    l2_slice_init(&memory->slices[index], config, &memory->map, index, links);
}

void memory_system_init(memory_system *memory, const gpu_config *config, uint64_t *sm_due) {
    size_t slices = config_slices(config), channels = config->dram.channels;
    *memory = (memory_system){
        .config = config,
        .map = address_map_of(config),
        .slices = wl_alloc(slices, sizeof(l2_slice)),
        .channels = wl_alloc(channels, sizeof(dram_channel)),
        .to_dram = wl_alloc(slices, sizeof(link_queue)),
        .from_dram = wl_alloc(slices, sizeof(link_queue)),
        .slice_due = never_due(slices),
        .channel_due = never_due(channels),
        .partitions_due = NEVER,
    };
    crossbar_init(&memory->requests, config, TO_MEMORY);
    crossbar_init(&memory->replies, config, FROM_MEMORY);
    for (size_t i = 0; i < config->sm.count; i++) {
        memory->requests.inputs[i].link.sender_due = &sm_due[i];
        memory->replies.outputs[i].link.receiver_due = &sm_due[i];
    }
    for (size_t i = 0; i < slices; i++)
        connect_slice(memory, i);
    for (size_t i = 0; i < channels; i++)
        dram_channel_init(&memory->channels[i], config, &memory->map,
                          &memory->to_dram[i * config->dram.slices],
                          &memory->from_dram[i * config->dram.slices]);
}

void memory_system_free(memory_system *memory) {
    for (size_t i = 0; i < config_slices(memory->config); i++) {
        l2_slice_free(&memory->slices[i]);
        link_free(&memory->to_dram[i]);
        link_free(&memory->from_dram[i]);
    }
    for (size_t i = 0; i < memory->config->dram.channels; i++)
        dram_channel_free(&memory->channels[i]);
    crossbar_free(&memory->requests);
    crossbar_free(&memory->replies);
    free(memory->slices);
    free(memory->channels);
    free(memory->to_dram);
    free(memory->from_dram);
    free(memory->slice_due);
    free(memory->channel_due);
}

// The ticks to simulate, and whether to visit the edges that have no work too.
typedef struct {
    uint64_t start, end;
    bool every_cycle;
} window;

static inline void run_part(void *part, uint64_t (*step)(void *, uint64_t), uint64_t period,
                            uint64_t *due, window span) {
    if (*due >= span.end && !span.every_cycle)
        return;
    uint64_t now = clock_edge(period, span.every_cycle ? span.start : max64(*due, span.start));
    while (now < span.end) {
        *due = max64(step(part, now), now + period);
        now = span.every_cycle || *due == now + period ? now + period : clock_edge(period, *due);
    }
}

static uint64_t step_slice(void *slice, uint64_t now) {
    return l2_slice_step(slice, now);
}

static uint64_t step_channel(void *channel, uint64_t now) {
    return dram_channel_step(channel, now);
}

static uint64_t earliest(const uint64_t *due, size_t count) {
    uint64_t first = NEVER;
    for (size_t i = 0; i < count; i++)
        first = min64(first, due[i]);
    return first;
}

static void run_partitions(memory_system *memory, window span) {
    const dram_config *dram = &memory->config->dram;
    for (size_t channel = 0, slice = 0; channel < dram->channels; channel++) {
        for (size_t i = 0; i < dram->slices; i++, slice++)
            run_part(&memory->slices[slice], step_slice, memory->slices->period,
                     &memory->slice_due[slice], span);
        run_part(&memory->channels[channel], step_channel, memory->channels->period,
                 &memory->channel_due[channel], span);
    }
}

// Requests flow forward through the parts within one window. Whatever flows against this order,
// replies to the SMs, fills to the slices and credits, takes at least the look-ahead.
void memory_system_run(memory_system *memory, uint64_t end, bool every_cycle) {
    if (end <= memory->cycle)
        return;
    window span = {ticks_of(memory->cycle), ticks_of(end), every_cycle};
    memory->cycle = end;
    if (!every_cycle && memory_system_due(memory) >= span.end)
        return;
    crossbar_run(&memory->requests, end, every_cycle);
    run_partitions(memory, span);
    crossbar_run(&memory->replies, end, every_cycle);
    memory->partitions_due = min64(earliest(memory->slice_due, config_slices(memory->config)),
                                   earliest(memory->channel_due, memory->config->dram.channels));
}

uint64_t memory_system_due(const memory_system *memory) {
    return min64(memory->partitions_due, min64(memory->requests.due, memory->replies.due));
}

void memory_system_warm(memory_system *memory, uint64_t address, uint64_t bytes) {
    const cache_config *l2 = &memory->config->l2;
    uint64_t end = address + min64(bytes, UINT64_MAX - address);
    // A long copy pushes its own start out again.
    address = end - min64(end - address, 2 * l2->size);
    while (address < end) {
        uint64_t line_end = min64(address | (l2->line - 1), end - 1) + 1;
        uint64_t first = address % CHUNK_BYTES / SECTOR_BYTES;
        uint64_t last = (line_end - 1) % CHUNK_BYTES / SECTOR_BYTES;
        message data = {.chunk = address >> CHUNK_BITS,
                        .sectors = (uint8_t)(low_bits(last + 1) & ~low_bits(first))};
        unsigned slice = slice_of(&memory->map, address);
        l2_slice_warm(&memory->slices[slice], &data);
        // A request that the slice had turned away may now hit.
        memory->slice_due[slice] = memory->partitions_due = ticks_of(memory->cycle);
        address = line_end;
    }
}
