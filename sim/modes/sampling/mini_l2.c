#include "sim/modes/sampling/mini_l2.h"

// It keeps enough slices to see about so many instructions' worth of an average launch.
enum { SAMPLED_INSTRUCTIONS = 1024 };
// A few slices even out the chance of where data lies, unless fewer see this much already.
enum { FEW_SLICES = 4, PLENTY_OF_INSTRUCTIONS = 8 * SAMPLED_INSTRUCTIONS };

static void count_dram_traffic(void *owner, const message *request) {
    l2_traffic *traffic = owner;
    if (is_write(request->type)) {
        traffic->written_sectors += count_sectors(request->sectors);
    } else {
        traffic->read_sectors += count_sectors(request->sectors);
        traffic->fetches++;
    }
}

static void count_lookup(void *owner, const l2_lookup *done) {
    l2_traffic *traffic = owner;
    traffic->misses += done->missed != 0;
    traffic->far_fetches += done->is_from_peer && may_use_copy(done->request->type);
}

// In an L2 of two parts, a slice is kept together with its peer.
void mini_l2_init(mini_l2 *self, const gpu_config *config, uint64_t mean_work) {
    size_t parts = config_l2_parts(config), all = config_slices(config) / parts;
    uint64_t wanted = divide_up(all * SAMPLED_INSTRUCTIONS, mean_work + 1);
    uint64_t fewest = min64(divide_up(all * PLENTY_OF_INSTRUCTIONS, mean_work + 1), FEW_SLICES);
    size_t kept = min64(max64(wanted, fewest), all);
    *self = (mini_l2){config, .kept = kept * parts};
    functional_l2_init(&self->l2, config,
                       (functional_l2_wiring){&self->traffic, count_dram_traffic, count_lookup});
    // They are spread over the channels, and over the slices within one.
    for (size_t nth = 0; nth < kept; nth++)
        functional_l2_add_slice(&self->l2, (unsigned)(nth * all / kept + nth % (all / kept)));
}

void mini_l2_free(mini_l2 *self) {
    functional_l2_free(&self->l2);
}

unsigned mini_l2_sample(const mini_l2 *self, request_list *to, line_request line, size_t sm_index) {
    unsigned slice = slice_of(
        &self->l2.map, message_address(&(message){.chunk = line.chunk, .sectors = line.sectors}));
    if (self->l2.slices[slice].is_own) {
        to->items = wl_reserve(to->items, &to->capacity, to->count + 1, sizeof *to->items);
        to->items[to->count++] = (sampled_request){line, (uint16_t)slice, (uint16_t)sm_index};
    }
    return slice;
}

static void visit(mini_l2 *self, const sampled_request *sampled, bool swaps_parts) {
    const line_request *line = &sampled->line;
    size_t sender = sampled->sm;
    if (swaps_parts && sender != WARPLINE_COPY_ENGINE)
        sender = (sender + 1) % self->config->sm.count;
    message request = {.chunk = line->chunk,
                       .counts = &self->counts,
                       .bytes = line->bytes,
                       .peer = (uint16_t)sender,
                       .sectors = line->sectors,
                       .type = line->type};
    const cache *home = &self->l2.slices[sampled->slice].functional.cache;
    uint32_t dirty_lines = home->dirty_lines;
    functional_l2_access(&self->l2, &request);
    self->traffic.dirtied |= home->dirty_lines > dirty_lines;
}

l2_traffic mini_l2_run(mini_l2 *self, const request_list *requests, bool swaps_parts) {
    l2_traffic *traffic = &self->traffic;
    *traffic = (l2_traffic){0};
    self->counts.count[COUNT_L2_EVICTIONS] = 0;
    for (size_t i = 0; i < requests->count; i++)
        visit(self, &requests->items[i], swaps_parts);
    traffic->evictions = self->counts.count[COUNT_L2_EVICTIONS];
    uint64_t *counts[] = {&traffic->fetches,     &traffic->read_sectors, &traffic->written_sectors,
                          &traffic->far_fetches, &traffic->misses,       &traffic->evictions};
    for (size_t i = 0; i < WL_COUNT_OF(counts); i++)
        *counts[i] = *counts[i] * config_slices(self->config) / self->kept;
    return *traffic;
}

void mini_l2_warm(mini_l2 *self, uint64_t address, uint64_t bytes) {
    l2_caches caches = functional_l2_caches(&self->l2);
    l2_caches_warm_range(&caches, address, bytes);
}
