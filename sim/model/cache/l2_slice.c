#include "sim/model/cache/l2_slice.h"

#include <inttypes.h>

static unsigned home_part(const l2_slice *slice, const message *about) {
    const address_map *map = slice->map;
    return map->parts > 1 ? part_of_slice(map, home_slice_of(map, message_address(about))) : 0;
}

// `links` is one of the arrays of links to the peers.
static link_queue *link_to(const l2_slice *slice, link_queue *links, uint64_t part) {
    return &links[(part > slice->part ? part : part + slice->map->parts) - slice->part - 1];
}

// Only data holds the wires between two parts. Modules have links of their own.
static void send_across(l2_slice *slice, link_queue *link, const message *sent, direction way,
                        uint64_t leaves_at) {
    uint64_t sectors = count_sectors(sent->sectors), width = slice->config->l2_partition_width;
    if (width != CONFIG_AUTO && slice->config->chiplets.count == 1) {
        uint64_t *free_at = &slice->across_free_at[way];
        leaves_at = max64(leaves_at, *free_at);
        uint64_t bytes = carries_data(sent->type, way) ? sectors * SECTOR_BYTES : 0;
        *free_at = leaves_at + bytes * slice->period / width;
    }
    link_send(link, sent, leaves_at, sectors);
}

static void request_from_peer(l2_slice *slice, link_queue *link, const message *request) {
    count_crossing(request);
    send_across(slice, link, request, TO_MEMORY, slice->now);
}

// The link is as long as it needs to be: the peer slice always takes what comes.
static void reply_to_peer(l2_slice *slice, const message *answer, uint64_t leaves_at) {
    link_queue *link = link_to(slice, slice->links.to_peer.replies,
                               part_of_sm(slice->map, warpline_sm_of(answer)));
    link_room_at(link, slice->now);
    send_across(slice, link, answer, FROM_MEMORY, leaves_at);
}

static void send_onward(void *owner, const message *request) {
    l2_slice *slice = owner;
    if (slice->copying && !is_write(request->type)) {
        message marked = *request;
        marked.peer |= FOR_COPY;
        request_from_peer(slice, slice->copying, &marked);
        return;
    }
    uint64_t sectors = count_sectors(request->sectors);
    request->counts->in_flight += sectors;
    link_send(slice->links.to_dram, request, slice->now, sectors);
}

static void reply_to_sm(l2_slice *slice, const message *answer, uint64_t leaves_at) {
    link_send(slice->links.replies, answer, leaves_at,
              count_sectors(answer->sectors) * slice->reply_flits[answer->type]);
}

// The copy engine always takes what comes.
static void reply_to_copy_engine(l2_slice *slice, const message *answer, uint64_t leaves_at) {
    link_queue *link = slice->links.to_copy_engine;
    link_room_at(link, slice->now);
    link_send(link, answer, leaves_at, 0);
}

// The first sector can start across the network while the banks read the rest.
static void reply(void *owner, const message *request) {
    l2_slice *slice = owner;
    const gpu_config *config = slice->config;
    uint64_t cycles =
        config->l2.latency + (is_atomic(request->type) ? config->l2_atomic_latency : 0);
    uint64_t leaves_at = slice->now + cycles * slice->period;
    if (request->peer < MAX_SMS &&
        (slice->map->parts == 1 || part_of_sm(slice->map, request->peer) == slice->part))
        reply_to_sm(slice, request, leaves_at);
    else if (request->peer == WARPLINE_COPY_ENGINE)
        reply_to_copy_engine(slice, request, leaves_at);
    else
        reply_to_peer(slice, request, leaves_at);
}

void l2_slice_init(l2_slice *slice, const gpu_config *config, const address_map *map,
                   const footprint *copied, size_t index, slice_links links) {
    *slice = (l2_slice){.links = links,
                        .config = config,
                        .map = map,
                        .copied = copied,
                        .period = clock_period(config->sm.mhz, config->l2_mhz),
                        .near = {links.requests},
                        .far = {links.from_peer.requests},
                        .index = (unsigned)index,
                        .part = part_of_slice(map, (unsigned)index)};
    for (int type = 0; type < TRAFFIC_TYPE_COUNT; type++)
        slice->reply_flits[type] = (uint16_t)packet_flits(&config->network, type, FROM_MEMORY);
    policy_home home = {config, (unsigned)index, &slice->now, .clock_shift = TICK_BITS};
    l2_cache_init(&slice->cache, (cache_wiring){slice, send_onward, reply, .home = home});
}

void l2_slice_free(l2_slice *slice) {
    cache_free(&slice->cache);
    footprint_free(&slice->seen);
    free(slice->log.items);
}

static void dump_queue(const request_queue *queue, const char *sender, FILE *file) {
    if (!queue->link || link_next_arrival(queue->link) == NEVER)
        return;
    const message *head = link_peek(queue->link);
    fprintf(file, "  the first request from %s, %s of %#" PRIx64 ", is %s\n", sender,
            traffic_names[head->type], message_address(head), cache_result_name(queue->refusal));
}

void l2_slice_dump(const l2_slice *slice, FILE *file) {
    dump_queue(&slice->near, "the SMs", file);
    dump_queue(&slice->far, "the peer slices", file);
    dump_queue(&slice->transfers, "the copy engine", file);
    cache_dump(&slice->cache, file);
}

static cache *cache_of_slice(void *slices, unsigned index) {
    return &((l2_slice *)slices)[index].cache;
}

void l2_warm_copy(l2_slice *slices, footprint *copied, uint64_t address, uint64_t bytes) {
    footprint_add_copy(copied, address, bytes);
    l2_caches_warm_range(&(l2_caches){slices->config, slices->map, slices, cache_of_slice}, address,
                         bytes);
}

static void drop_copy(l2_slice *slice, const message *stale) {
    cache_drop_copy(&slice->cache, stale, line_address_in_slice(slice->map, &slice->cache, stale));
}

// Fills

// The DRAM's link or the peer slice's, whichever has the older message.
static link_queue *next_source(const l2_slice *slice) {
    link_queue *dram = slice->links.from_dram, *peer = slice->links.from_peer.replies;
    return peer && link_next_arrival(peer) < link_next_arrival(dram) ? peer : dram;
}

static uint64_t next_fill(const l2_slice *slice) {
    return max64(link_next_arrival(next_source(slice)), slice->fill_free_at);
}

// Only data holds the fill port.
static void take_fill(l2_slice *slice) {
    link_queue *source = next_source(slice);
    const message *data = link_peek(source);
    bool is_fill = source == slice->links.from_dram || data->peer & FOR_COPY;
    if (is_fill) {
        cache_fill(&slice->cache, data);
    } else if (data->peer & STALE_COPY) {
        drop_copy(slice, data);
    } else {
        reply_to_sm(slice, data, slice->now);
    }
    if (is_fill || returns_data(data->type))
        slice->fill_free_at =
            slice->now + fill_cycles(&slice->config->l2, data->sectors) * slice->period;
    link_take(source, slice->now);
}

// Requests

static void count_cold_misses(l2_slice *slice, const message *request, uint64_t local) {
    unsigned missed = slice->cache.missed >> lowest_bit(request->sectors);
    if (missed)
        missed &= ~footprint_find(slice->copied, message_address(request) >> SECTOR_BITS);
    uint64_t cold = missed ? footprint_add(&slice->seen, local >> SECTOR_BITS, missed) : 0;
    if (cold && is_demand_read(request->type))
        request->counts->count[COUNT_L2_COLD_MISSES] += cold;
}

static void profile_misses(const l2_slice *slice, const message *request) {
    const kernel_stats *counts = request->counts;
    if ((1 << GLOBAL_ACC_R | ATOMIC_TYPES | 1 << LOCAL_ACC_R | 1 << TEXTURE_ACC_R) >>
            request->type &
        1)
        counts->l2_misses_by_pc[request->pc & counts->pc_mask] +=
            count_sectors(slice->cache.missed);
}

static uint64_t next_request(const l2_slice *slice, const request_queue *queue) {
    uint64_t arrival = link_next_arrival(queue->link);
    if (arrival > slice->now || link_peek(queue->link)->type == L2_PREFETCH_R)
        return arrival;
    return banks_free_at(&slice->banks, slice->config->l2.banks, link_peek(queue->link)->sectors,
                         slice->now);
}

static void use_banks(l2_slice *slice, const message *request, cache_result result) {
    const gpu_config *config = slice->config;
    bool computes = is_atomic(request->type);
    bool is_partial = is_write(request->type) && request->bytes != ALL_BYTES;
    uint64_t cycles = computes     ? config->l2_atomic_cycles
                      : is_partial ? config->l2_partial_write_cycles
                                   : 1;
    banks_occupy(&slice->banks, config->l2.banks, request->sectors, slice->now,
                 cycles * slice->period);
    if (computes)
        banks_occupy(&slice->banks, config->l2.banks, (unsigned)bit(lowest_bit(request->sectors)),
                     slice->now,
                     repeated_lanes(request) * config->l2_atomic_lane_cycles * slice->period);
    if (result == CACHE_DONE)
        reply(slice, request);
}

// Counts the time for which the queue's head has waited, and starts on its next wait, if any.
static void note_refusal(l2_slice *slice, request_queue *queue, cache_result refusal) {
    if (refusal == queue->refusal)
        return;
    if (queue->refusal)
        cache_count_retries(&slice->cache, link_peek(queue->link)->counts, queue->refusal,
                            (slice->now - queue->refused_at) / slice->period);
    queue->refusal = refusal;
    queue->refused_at = slice->now;
}

static uint64_t refuse(l2_slice *slice, request_queue *queue, cache_result why, uint64_t room_at) {
    note_refusal(slice, queue, why);
    return why == RESERVATION_FAIL_DOWNSTREAM ? room_at : NEVER;
}

// A notice finds its part as a reply does, by an SM there. The part that the change came through
// has seen to its own copy.
static void drop_peers_copies(l2_slice *slice, const message *change, bool is_from_peer) {
    const address_map *map = slice->map;
    unsigned passed = is_from_peer ? part_of_sm(map, warpline_sm_of(change)) : slice->part;
    for (unsigned part = 0; part < map->parts; part++) {
        message stale = {.chunk = change->chunk,
                         .counts = change->counts,
                         .peer = (uint16_t)(STALE_COPY | part),
                         .sectors = change->sectors,
                         .type = L2_WRBK_ACC};
        if (part != slice->part && part != passed)
            reply_to_peer(slice, &stale, slice->now);
    }
}

// These two return `now` if they took the queue's head, or else when to try again.
static uint64_t serve_at_home(l2_slice *slice, request_queue *queue, const message *request) {
    uint64_t now = slice->now, room_at = link_room_at(slice->links.to_dram, now);
    uint64_t local = address_in_slice(slice->map, message_address(request));
    uint64_t line_address = local >> slice->cache.line_bits;
    if (request->type == L2_PREFETCH_R) { // it needs only the tags, and has no reply
        cache_prefetch(&slice->cache, request, line_address, room_at == now);
        count_cold_misses(slice, request, local);
        request->counts->in_flight--;
        return now;
    }
    cache_result result = cache_access(&slice->cache, request, line_address, room_at == now);
    if (is_reservation_fail(result))
        return refuse(slice, queue, result, room_at);
    count_cold_misses(slice, request, local);
    if (request->counts->l2_misses_by_pc)
        profile_misses(slice, request);
    use_banks(slice, request, result);
    if (slice->map->keeps_copies && drops_copy(request->type, false))
        drop_peers_copies(slice, request, queue == &slice->far);
    return now;
}

static uint64_t serve_for_peer(l2_slice *slice, request_queue *queue, const message *request,
                               unsigned home) {
    link_queue *across = link_to(slice, slice->links.to_peer.requests, home);
    uint64_t now = slice->now, across_at = link_room_at(across, now);
    if (reads_copy(slice->map, request->type, request->eviction)) {
        // The copy may replace a dirty line.
        uint64_t room_at = max64(across_at, link_room_at(slice->links.to_dram, now));
        slice->copying = across;
        cache_result result = cache_read_copy(
            &slice->cache, request, line_address_in_slice(slice->map, &slice->cache, request),
            room_at == now);
        slice->copying = NULL;
        if (result == RESERVATION_FAIL_DOWNSTREAM)
            return refuse(slice, queue, result, room_at);
        if (!is_reservation_fail(result)) {
            use_banks(slice, request, result);
            return now;
        }
    }
    if (across_at > now)
        return refuse(slice, queue, RESERVATION_FAIL_DOWNSTREAM, across_at);
    if (slice->map->keeps_copies && drops_copy(request->type, true))
        drop_copy(slice, request);
    request_from_peer(slice, across, request);
    return now;
}

// Serves the queue's head if it can. Returns NEVER or a later tick if not, and 0 if it did.
static inline uint64_t serve(l2_slice *slice, request_queue *queue) {
    uint64_t now = slice->now, ready_at = next_request(slice, queue);
    if (ready_at > now)
        return ready_at;
    const message *request = link_peek(queue->link);
    bool is_from_peer = queue == &slice->far;
    unsigned home = is_from_peer ? slice->part : home_part(slice, request);
    uint64_t retry_at = home == slice->part ? serve_at_home(slice, queue, request)
                                            : serve_for_peer(slice, queue, request, home);
    if (retry_at > now)
        return retry_at;
    note_refusal(slice, queue, CACHE_DONE);
    if (!is_from_peer)
        log_request(&slice->log, request, request->peer, now);
    link_take(queue->link, now);
    return 0;
}

// The older head goes first, but neither queue holds up the other.
static uint64_t serve_either(l2_slice *slice) {
    if (!slice->far.link)
        return serve(slice, &slice->near);
    bool far_first = link_next_arrival(slice->far.link) <= link_next_arrival(slice->near.link);
    uint64_t first = serve(slice, far_first ? &slice->far : &slice->near);
    return first ? min64(first, serve(slice, far_first ? &slice->near : &slice->far)) : 0;
}

// The same, between the copy engine's queue and the others.
static __attribute__((noinline)) uint64_t serve_with_transfers(l2_slice *slice) {
    uint64_t others = min64(link_next_arrival(slice->near.link),
                            slice->far.link ? link_next_arrival(slice->far.link) : NEVER);
    bool is_transfers_turn = link_next_arrival(slice->transfers.link) < others;
    uint64_t retry_at = NEVER;
    for (int tried = 0; tried < 2 && retry_at; tried++, is_transfers_turn = !is_transfers_turn)
        retry_at = min64(retry_at,
                         is_transfers_turn ? serve(slice, &slice->transfers) : serve_either(slice));
    return retry_at;
}

uint64_t l2_slice_step(l2_slice *slice, uint64_t now) {
    slice->now = now;
    uint64_t room_at = link_room_at(slice->links.replies, now);
    if (room_at > now)
        return room_at;
    uint64_t fill_at;
    while ((fill_at = next_fill(slice)) <= now)
        take_fill(slice);
    for (uint64_t port = 0; port < slice->config->l2.ports; port++) {
        uint64_t retry_at =
            slice->transfers.link ? serve_with_transfers(slice) : serve_either(slice);
        if (retry_at)
            return min64(retry_at, fill_at);
    }
    uint64_t far_at = slice->far.link ? next_request(slice, &slice->far) : NEVER;
    if (slice->transfers.link)
        fill_at = min64(fill_at, next_request(slice, &slice->transfers));
    return min64(min64(next_request(slice, &slice->near), far_at), fill_at);
}
