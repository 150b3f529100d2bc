// Instruction fetch and constant operands.
//
// Models: an L0 for code and one for constants in each sub-core, direct-mapped, behind them the
// SM's instruction and constant caches, and behind those the L2 or a cluster's cache; a stream of
// lines fetched ahead after a miss in the code L0. A miss stops the warp. A cluster's SMs start a
// kernel together, so each waits for the cluster's miss the first time that it asks for a line of
// code. Leaves out: fetch and decode bandwidth, and the traffic of the cluster's misses. While all
// of a kernel's constant lines fit in the L0, a warp that has used one is taken never to lose it.
#include "sim/model/sm/sm_state.h"

// A request's token says whether a warp waits for it or it is fetched ahead. A request with any
// other token is a constant load from the load/store unit.
enum { DEMAND_TOKEN = 1 << 25, AHEAD_TOKEN = 1 << 24 };

static void l0_init(l0_cache *l0, uint64_t size, const cache_config *next_level) {
    l0->count = next_level->perfect ? 0 : size / next_level->line;
    l0->lines = l0->count ? wl_alloc(l0->count, sizeof *l0->lines) : NULL;
}

void fetch_init(sm_state *sm) {
    const gpu_config *config = sm->config;
    for (subcore_state *subcore = sm->subcores; subcore < sm->subcores + config->sm.subcores;
         subcore++) {
        l0_init(&subcore->code, config->fetch.l0_code_size, &config->instruction_cache);
        l0_init(&subcore->constants, config->fetch.l0_constant_size, &config->constant_cache);
    }
}

void fetch_free(sm_state *sm) {
    for (subcore_state *subcore = sm->subcores; subcore < sm->subcores + sm->config->sm.subcores;
         subcore++) {
        free(subcore->code.lines);
        free(subcore->constants.lines);
    }
    ring_free(&sm->cluster.replies);
}

// With a perfect cache, every instruction has line 0.
static void forget_settled_lines(const sm_state *sm, subcore_state *subcore) {
    subcore->first_settled_line = subcore->settled_constants = 0;
    subcore->settled_lines = sm->config->instruction_cache.perfect;
}

void fetch_forget_settled_lines(sm_state *sm) {
    for (unsigned i = 0; i < sm->subcore_count; i++)
        forget_settled_lines(sm, &sm->subcores[i]);
}

static void flush(sm_state *sm, cache_id id) {
    cache_reset(&sm->caches[id], sm->caches[id].tags.line_count);
    for (subcore_state *subcore = sm->subcores; subcore < sm->subcores + sm->config->sm.subcores;
         subcore++) {
        l0_cache *l0 = id == INSTRUCTION_CACHE ? &subcore->code : &subcore->constants;
        if (l0->used)
            memset(l0->lines, 0, l0->count * sizeof *l0->lines);
        l0->used = false;
        l0->stream_end = 0;
        forget_settled_lines(sm, subcore);
    }
}

void fetch_new_kernel(sm_state *sm, const sm_kernel *kernel) {
    sm->cluster.interval = kernel->line_interval;
    // Constants may have been rewritten since the last launch.
    flush(sm, CONSTANT_CACHE);
    if (sm->config->fetch.cold_code) {
        flush(sm, INSTRUCTION_CACHE);
        memset(sm->cluster.has_line, 0, sizeof sm->cluster.has_line);
    }
}

static bool cluster_has(const sm_state *sm, uint64_t line) {
    return sm->cluster.has_line[line % CLUSTER_CODE_LINES / 64] & bit(line);
}

// Returns the time that a miss in the cluster's cache adds.
static uint64_t fetch_into_cluster(sm_state *sm, const message *request) {
    uint64_t line = message_address(request) >> sm->caches[INSTRUCTION_CACHE].line_bits;
    if (request->type != INST_ACC_R || cluster_has(sm, line))
        return 0;
    sm->cluster.has_line[line % CLUSTER_CODE_LINES / 64] |= bit(line);
    return sm->config->fetch.miss_latency;
}

void fetch_send(void *owner, const message *request) {
    sm_state *sm = owner;
    const fetch_config *config = &sm->config->fetch;
    if (!config->cluster_latency) {
        port_send(owner, request);
        return;
    }
    cluster_link *link = &sm->cluster;
    message *reply = ring_append(&link->replies, sizeof *reply);
    *reply = *request;
    reply->time =
        max64(sm->now + config->cluster_latency + fetch_into_cluster(sm, request), link->free_at);
    link->free_at = reply->time + link->interval;
}

uint64_t fetch_step(sm_state *sm) {
    for (ring *replies = &sm->cluster.replies; ring_count(replies); replies->head++) {
        const message *reply = ring_at(replies, replies->head, sizeof *reply);
        if (reply->time > sm->now)
            return reply->time;
        sm_fill(sm, reply);
    }
    return NEVER;
}

static l0_cache *l0_for(sm_state *sm, uint64_t slot, traffic_type type) {
    subcore_state *subcore = subcore_of(sm, slot);
    return type == INST_ACC_R ? &subcore->code : &subcore->constants;
}

static cache *cache_behind(sm_state *sm, traffic_type type) {
    return &sm->caches[type == INST_ACC_R ? INSTRUCTION_CACHE : CONSTANT_CACHE];
}

// Copies a line that the cache behind the L0 now has. Returns when warps can use it.
static uint64_t fill_l0(sm_state *sm, uint64_t slot, traffic_type type, uint64_t line) {
    l0_cache *l0 = l0_for(sm, slot, type);
    if (!l0->count)
        return 0;
    l0->used = true;
    l0_line *entry = &l0->lines[(uint32_t)line % l0->count];
    if (entry->line == line)
        return entry->ready_at;
    forget_settled_lines(sm, subcore_of(sm, slot));
    *entry = (l0_line){line, sm->now + cache_behind(sm, type)->config->latency};
    return entry->ready_at;
}

static const l0_line *find_in_l0(const l0_cache *l0, uint64_t line) {
    const l0_line *entry = l0->count ? &l0->lines[(uint32_t)line % l0->count] : NULL;
    return entry && entry->line == line ? entry : NULL;
}

// These requests are few, so they do not wait for room in the network.
static cache_result request_line(sm_state *sm, const warp_state *warp, uint32_t token,
                                 traffic_type type, uint64_t address) {
    cache *target = cache_behind(sm, type);
    message request = {.chunk = address >> CHUNK_BITS,
                       .counts = warp->counts,
                       .token = token,
                       .warp = slot_of(sm, warp),
                       .peer = (uint16_t)sm->index,
                       .sectors = (uint8_t)bit(address % CHUNK_BYTES / SECTOR_BYTES),
                       .type = type};
    if (type == INST_ACC_R || l0_for(sm, slot_of(sm, warp), type)->count)
        request.sectors = (uint8_t)sector_group(request.sectors, target->config->line);
    sm->port.delay = target->config->latency;
    cache_result result = cache_access(target, &request, address >> target->line_bits, true);
    // The memory side must run again: it has a reply to watch for, and a constant load that had a
    // reservation fail may be able to merge with this fetch.
    if (result == CACHE_WAITING)
        sm->memory_due = min64(sm->memory_due, sm->now + 1);
    return result;
}

// Returns false on a reservation fail. Otherwise the warp is either `fetching`, or its `fetched_at`
// says when it has the line.
static bool look_up(sm_state *sm, warp_state *warp, traffic_type type, uint64_t address) {
    unsigned slot = slot_of(sm, warp);
    uint64_t line = address >> cache_behind(sm, type)->line_bits;
    l0_cache *l0 = l0_for(sm, slot, type);
    const l0_line *entry = find_in_l0(l0, line);
    if (entry) {
        warp->fetched_at = max64(warp->fetched_at, entry->ready_at);
        return true;
    }
    cache_result result = request_line(sm, warp, DEMAND_TOKEN, type, address);
    if (is_reservation_fail(result)) {
        sm->refused |= bit(slot);
        return false;
    }
    warp->fetching = result == CACHE_WAITING;
    if (!warp->fetching)
        warp->fetched_at = max64(warp->fetched_at, fill_l0(sm, slot, type, line));
    warp->counts->count[type == INST_ACC_R ? COUNT_L0_CODE_MISSES : COUNT_L0_CONSTANT_MISSES] +=
        l0->count != 0;
    // A miss outside the stream starts a new one.
    if (l0->stream_end - line - 1 > sm->config->fetch.stream_lines)
        l0->stream_end = line + 1;
    if (type == INST_ACC_R)
        forget_settled_lines(sm, subcore_of(sm, slot));
    return true;
}

static uint64_t line_of_code(const sm_state *sm, const program *code, uint32_t pc) {
    return (code->address + pc) >> sm->caches[INSTRUCTION_CACHE].line_bits;
}

// Whether the stream of prefetched code is less than fetch.stream_lines past this line, and has
// code left to fetch.
static bool stream_is_short(const sm_state *sm, const l0_cache *l0, const program *code,
                            uint64_t line) {
    uint64_t reach = sm->config->fetch.stream_lines;
    return l0->stream_end - line - 1 < reach && l0->count > reach &&
           l0->stream_end <= line_of_code(sm, code, code->last_pc);
}

static void stream_ahead(sm_state *sm, const warp_state *warp, uint64_t line) {
    unsigned slot = slot_of(sm, warp), line_bits = sm->caches[INSTRUCTION_CACHE].line_bits;
    l0_cache *l0 = &subcore_of(sm, slot)->code;
    const program *code = warp->block->kernel->code;
    forget_settled_lines(sm, subcore_of(sm, slot));
    for (; stream_is_short(sm, l0, code, line); l0->stream_end++) {
        if (find_in_l0(l0, l0->stream_end))
            continue;
        if (l0->stream_end - line > sm->config->fetch.miss_stream_lines &&
            sm->config->fetch.cluster_latency && !cluster_has(sm, l0->stream_end))
            return;
        cache_result result =
            request_line(sm, warp, AHEAD_TOKEN, INST_ACC_R, l0->stream_end << line_bits);
        if (is_reservation_fail(result))
            return;
        if (result == CACHE_DONE)
            fill_l0(sm, slot, INST_ACC_R, l0->stream_end);
    }
}

static bool is_ready_in(const sm_state *sm, const l0_cache *l0, uint64_t line) {
    const l0_line *entry = find_in_l0(l0, line);
    return entry && entry->ready_at < sm->now;
}

static bool is_settled(const sm_state *sm, const l0_cache *l0, const program *code,
                       uint32_t fetch_line) {
    uint64_t line = line_of_code(sm, code, 0) + fetch_line - 1;
    return is_ready_in(sm, l0, line) && !stream_is_short(sm, l0, code, line);
}

// Once a loop is in the L0, its look-ups do nothing, and the issue stage skips them. This widens
// the stretch of lines that it skips, towards the one that the warp has just looked up.
static void settle_lines(const sm_state *sm, subcore_state *subcore, const warp_state *warp) {
    const program *code = warp->block->kernel->code;
    uint32_t reached = warp->fetched_line;
    uint32_t first = subcore->settled_lines ? subcore->first_settled_line : reached;
    uint32_t end = first + subcore->settled_lines;
    while (end <= reached && is_settled(sm, &subcore->code, code, end))
        end++;
    while (first > reached && is_settled(sm, &subcore->code, code, first - 1))
        first--;
    subcore->first_settled_line = first;
    subcore->settled_lines = end - first;
}

// The oracle makes every look-up, and so checks that skipping some changes nothing.
static bool may_settle(const sm_state *sm) {
    return !(sm->issue_extras & MIXES_KERNELS) && !sm->is_polled;
}

// These two return false on a reservation fail.
static bool fetch_code(sm_state *sm, warp_state *warp) {
    subcore_state *subcore = subcore_of(sm, slot_of(sm, warp));
    const program *code = warp->block->kernel->code;
    if (!look_up(sm, warp, INST_ACC_R, code->address + warp->next->pc))
        return false;
    warp->fetched_line = warp->next->fetch_line;
    uint64_t line = line_of_code(sm, code, warp->next->pc);
    if (stream_is_short(sm, &subcore->code, code, line))
        stream_ahead(sm, warp, line);
    else if (may_settle(sm))
        settle_lines(sm, subcore, warp);
    return true;
}

static bool fetch_constant(sm_state *sm, warp_state *warp) {
    subcore_state *subcore = subcore_of(sm, slot_of(sm, warp));
    uint32_t line_bit = warp->next->constant_line;
    if (!(subcore->settled_constants & line_bit)) {
        uint64_t address = CONSTANT_BASE + warp->next->constant_offset;
        if (!look_up(sm, warp, CONST_ACC_R, address))
            return false;
        uint64_t line = address >> sm->caches[CONSTANT_CACHE].line_bits;
        if (may_settle(sm) && is_ready_in(sm, &subcore->constants, line))
            subcore->settled_constants |= line_bit & ~ANY_OTHER_LINE;
    }
    warp->constant_lines |= line_bit;
    return true;
}

uint64_t fetch_operands(sm_state *sm, warp_state *warp) {
    const decoded_op *next = warp->next;
    if (next->fetch_line != warp->fetched_line && !fetch_code(sm, warp))
        return OPEN_ENDED;
    if (next->constant_line & ~warp->constant_lines && !warp->fetching && !fetch_constant(sm, warp))
        return OPEN_ENDED;
    return warp->fetching ? OPEN_ENDED : warp->fetched_at;
}

void fetch_arrived(void *owner, const message *request) {
    sm_state *sm = owner;
    if (!(request->token & (DEMAND_TOKEN | AHEAD_TOKEN))) {
        lsu_data_arrived(owner, request);
        return;
    }
    uint64_t slot = request->warp;
    uint64_t usable_at =
        fill_l0(sm, slot, request->type,
                message_address(request) >> cache_behind(sm, request->type)->line_bits);
    if (request->token & AHEAD_TOKEN)
        return;
    warp_state *warp = &sm->warps[slot];
    warp->fetching = false;
    warp->fetched_at = max64(warp->fetched_at, usable_at);
    sm->answered |= bit(slot);
}
