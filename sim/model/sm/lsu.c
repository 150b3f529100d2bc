// The load/store unit, shared by an SM's sub-cores.
//
// Models: one instruction at a time, in order, from finite queues; a pass for each shared-memory
// bank conflict, and for each address of a constant load; l1.ports look-ups a cycle over the L1's
// banks; a reservation fail in the cache, which holds up every later request. Leaves out:
// contention for the register file's write port.
#include "sim/model/sm/async/units.h"
#include "sim/model/sm/coalescer.h"
#include "sim/model/sm/profiler.h"
#include "sim/model/sm/waits.h"

enum { PASS_BYTES = 128 };

// Queues the instruction's line requests, and returns its passes through shared memory.
static inline unsigned coalesce_access(sm_state *sm, const warp_state *warp,
                                       const decoded_op *instruction, uint32_t mask,
                                       wlt_access *access) {
    const gpu_config *config = sm->config;
    if (instruction->space == WLT_SPACE_SHARED)
        return count_passes(&config->shared, &sm->lsu.known, instruction, mask, access);
    const sm_kernel *kernel = warp->block->kernel;
    uint64_t slots = config_warp_slots(config);
    coalescing_context context = {kernel->shared_base,
                                  kernel->local_base,
                                  sm->index * slots + slot_of(sm, warp),
                                  config->sm.count * slots,
                                  sm->caches[cache_id_for(instruction)].config->line,
                                  &config->shared,
                                  kernel->seat.blocks - (kernel->seat.blocks != 0)};
    return coalesce(&context, instruction, mask, access, &sm->lsu.requests);
}

static inline void requests_changed(sm_state *sm) {
    if (sm->lsu.observer)
        sm->lsu.observer(sm);
}

// Moves an instruction's new line requests into its program's address space. Constants need none,
// since each launch empties their cache. Returns whether the requests read from other memory.
static inline bool take_requests(sm_state *sm, const warp_state *warp, uint32_t first) {
    ring *requests = &sm->lsu.requests;
    traffic_type type =
        ((const line_request *)ring_at(requests, first, sizeof(line_request)))->type;
    unsigned space = type == CONST_ACC_R ? 0 : warp->block->kernel->space;
    for (uint32_t at = first; space && at != requests->tail; at++) {
        line_request *line = ring_at(requests, at, sizeof *line);
        line->chunk = in_space(line->chunk << CHUNK_BITS, space) >> CHUNK_BITS;
    }
    requests_changed(sm);
    return type != CONST_ACC_R && returns_data(type);
}

// Most kernels use no texture, and so never pay for its cache's memory.
static void open_texture_cache(cache *target) {
    if (!target->tags.line_count)
        cache_reset(target, target->config->size / target->config->line);
}

static inline __attribute__((always_inline)) memory_access *enqueue(sm_state *sm, warp_state *warp,
                                                                    const decoded_op *instruction,
                                                                    uint32_t mask, uint64_t lanes,
                                                                    wlt_access *access) {
    load_store_unit *lsu = &sm->lsu;
    const gpu_config *config = sm->config;
    uint32_t first_request = lsu->requests.tail;
    unsigned passes = coalesce_access(sm, warp, instruction, mask, access);
    bool reads_memory =
        lsu->requests.tail != first_request && take_requests(sm, warp, first_request);
    if (instruction->space == WLT_SPACE_TEXTURE)
        open_texture_cache(&sm->caches[TEXTURE_CACHE]);
    uint64_t hold = config->lsu.interval;
    if (instruction->space == WLT_SPACE_CONSTANT)
        hold = max64(hold, count_addresses(mask, access) * config->lsu.constant_cycles);

    uint32_t index = pool_take(&lsu->accesses, sizeof(memory_access));
    *access_at(sm, index) = (memory_access){
        .instruction = instruction,
        .owner = warp,
        .arrival = sm->now + instruction->latency,
        .unsent = lsu->requests.tail - first_request,
        .outstanding = 1,
        .passes = passes,
        .reads_memory = reads_memory,
        .returns = (uint32_t)divide_up((uint64_t)instruction->width * lanes, PASS_BYTES),
        .hold = (uint32_t)hold,
    };
    if (instruction->action == WLT_ACTION_ASYNC_COPY)
        async_begin(access_at(sm, index));
    if (!ring_count(&lsu->order)) {
        lsu->head_arrival = sm->now + instruction->latency;
        sm->memory_due = min64(sm->memory_due, lsu->head_arrival);
    }
    *(uint32_t *)ring_append(&lsu->order, sizeof index) = index;
    warp->accesses++;
    warp_set_results(warp, instruction, 0, 1);
    if (instruction->sources_read)
        warp->scoreboard[instruction->sources_read] += ONE_PENDING;
    return access_at(sm, index);
}

memory_access *lsu_accept(sm_state *sm, warp_state *warp, const decoded_op *instruction,
                          wlt_access *access) {
    const gpu_config *config = sm->config;
    subcore_state *subcore = subcore_of(sm, slot_of(sm, warp));
    sm->queue_full |=
        ++subcore->queued_accesses == config->lsu.queue ? subcore->scheduler.members : 0;
    memory_access *added = enqueue(sm, warp, instruction, warp->mask, warp->lanes, access);
    if (instruction->queue_cycles)
        added->queued = (uint32_t)(subcore->queue_free_at - instruction->queue_cycles - sm->now);
    return added;
}

memory_access *lsu_repeat(sm_state *sm, warp_state *warp, const decoded_op *instruction,
                          uint32_t mask, wlt_access *access) {
    memory_access *added = enqueue(sm, warp, instruction, mask, wlt_active_lanes(mask), access);
    added->is_repeat = true;
    return added;
}

// From issue to use, for a read that goes to the L1 or past it.
static inline void count_latency(const sm_state *sm, const memory_access *access,
                                 uint64_t done_at) {
    const decoded_op *instruction = access->instruction;
    kernel_stats *counts = access->owner->counts;
    uint64_t cycles = done_at - (access->arrival - instruction->latency);
    bool is_load = instruction->action != WLT_ACTION_ATOMIC;
    counts->count[COUNT_LOADS] += is_load;
    counts->count[COUNT_LOAD_CYCLES] += is_load ? cycles : 0;
    if (sm->config->stats.latencies)
        stats_add_latency(counts, is_load ? LOAD_LATENCY : ATOMIC_LATENCY, cycles);
}

// One of the access's parts finishes at `cycle`. With the last part, its results are written back.
static inline void part_done(sm_state *sm, uint32_t index, uint64_t cycle) {
    memory_access *access = access_at(sm, index);
    access->done_at = max64(access->done_at, cycle);
    if (--access->outstanding)
        return;
    warp_state *owner = access->owner;
    uint64_t done_at = access->done_at + sm->config->lsu.writeback_latency;
    if (access->reads_memory)
        count_latency(sm, access, done_at);
    warp_set_results(owner, access->instruction, wait_until(done_at, FOR_MEMORY), -1);
    if (access->instruction->action == WLT_ACTION_ASYNC_COPY)
        async_end(sm, access, done_at);
    owner->memory_done = max64(owner->memory_done, done_at);
    owner->accesses--;
    pool_give(&sm->lsu.accesses, index);
    sm->answered |= bit(slot_of(sm, owner));
    if (access->is_poll)
        poll_finished(sm, owner, done_at);
}

void lsu_part_done(sm_state *sm, uint32_t index, uint64_t cycle) {
    part_done(sm, index, cycle);
}

void lsu_data_arrived(void *owner, const message *request) {
    sm_state *sm = owner;
    part_done(sm, request->token, sm->now);
}

// Starts a stall that end_stall will count under `cause`, and returns `until`.
static uint64_t stall(sm_state *sm, counter cause, uint64_t until) {
    sm->lsu.stall = cause;
    sm->lsu.stalled_since = sm->now;
    return until;
}

static inline void end_stall(sm_state *sm, const memory_access *access, cache_id id) {
    load_store_unit *lsu = &sm->lsu;
    if (lsu->stalled_since == NEVER)
        return;
    uint64_t cycles = sm->now - lsu->stalled_since, *count = access->owner->counts->count;
    count[id == CONSTANT_CACHE ? COUNT_CONSTANT_STALL : lsu->stall] += cycles;
    if (lsu->stall == COUNT_GLOBAL_RESOURCE_STALL) {
        cache_count_retries(&sm->caches[id], access->owner->counts, lsu->refusal, cycles);
        count[COUNT_BYPASS_STALL] += lsu->refused_bypass && id != CONSTANT_CACHE ? cycles : 0;
    }
    lsu->stalled_since = NEVER;
}

// The wait counts as a bank conflict only while some other bank is idle.
static uint64_t wait_for_banks(sm_state *sm, unsigned sectors) {
    const cache_banks *banks = &sm->lsu.banks;
    uint64_t count = sm->config->l1.banks, first_free_at = banks_first_free_at(banks, count);
    return first_free_at > sm->now
               ? stall(sm, COUNT_GLOBAL_COALESCING_STALL, first_free_at)
               : stall(sm, COUNT_GLOBAL_PORT_STALL, banks_free_at(banks, count, sectors, sm->now));
}

// Offers the oldest instruction's next line request to its cache. Returns `now` if the cache takes
// it, and otherwise when to try again.
static inline uint64_t send_line(sm_state *sm, uint32_t index, cache_id id) {
    load_store_unit *lsu = &sm->lsu;
    memory_access *access = access_at(sm, index);
    const line_request *line = ring_at(&lsu->requests, lsu->requests.head, sizeof *line);
    cache *target = &sm->caches[id];
    uint64_t now = sm->now, banks = sm->config->l1.banks;
    if (lsu->bypass_free_at > now)
        return stall(sm, COUNT_GLOBAL_COALESCING_STALL, lsu->bypass_free_at);
    unsigned banked = id == CONSTANT_CACHE ? 0 : line->sectors;
    if (banks_free_at(&lsu->banks, banks, banked, now) > now)
        return wait_for_banks(sm, banked);

    // The token comes back with the data, and says which access waits for it.
    message request = {.chunk = line->chunk,
                       .counts = access->owner->counts,
                       .bytes = line->bytes,
                       .token = index,
                       .warp = slot_of(sm, access->owner),
                       .peer = (uint16_t)sm->index,
                       .eviction = access->instruction->eviction,
                       .l2_fetch = access->instruction->l2_fetch,
                       .pc = access->instruction->short_pc,
                       .sectors = line->sectors,
                       .type = line->type};
    uint64_t room_at = cycle_at(link_room_at(sm->port.out, ticks_of(now)));
    bool bypass = bypasses_l1(sm->config, access->instruction, line->type);
    sm->port.delay = bypass || !target->tags.line_count ? 0 : target->config->latency;
    uint64_t line_address = message_address(&request) >> target->line_bits;
    cache_result result = bypass ? cache_bypass(target, &request, room_at == now)
                                 : cache_access(target, &request, line_address, room_at == now);
    if (is_reservation_fail(result)) {
        lsu->refusal = result;
        lsu->refused_bypass = bypass || !target->tags.line_count;
        return stall(sm, COUNT_GLOBAL_RESOURCE_STALL,
                     result == RESERVATION_FAIL_DOWNSTREAM ? room_at : NEVER);
    }
    if (bypass && sm->config->l1_bypass_by_sector && !target->config->perfect)
        lsu->bypass_free_at =
            now + divide_up(count_sectors(whole_groups(line->sectors, target->config->sector)),
                            target->config->sector / SECTOR_BYTES);

    uint64_t last_bank = banks_occupy(&lsu->banks, banks, banked, now, 1);
    if (result == CACHE_WAITING)
        access->outstanding++;
    else
        access->done_at = max64(access->done_at, last_bank + target->config->latency);
    lsu->requests.head++;
    requests_changed(sm);
    access->unsent--;
    if (sm->profiling)
        profiler_count_line(access->owner, access->instruction, target, &request);
    if (sm->prefetching && id == L1_CACHE)
        prefetch_watch(sm, &request, bypass, !access->unsent);
    return now;
}

static uint32_t head_index(const load_store_unit *lsu) {
    return queued_access(lsu, lsu->order.head);
}

void lsu_count_unfinished(sm_state *sm) {
    if (ring_count(&sm->lsu.order)) {
        const memory_access *head = access_at(sm, head_index(&sm->lsu));
        end_stall(sm, head, cache_id_for(head->instruction));
    }
}

static uint64_t head_ready_at(const sm_state *sm) {
    return max64(sm->lsu.head_arrival, sm->lsu.free_at);
}

// A load's data goes back to its sub-core at a limited rate. Returns the cycles by which that ends
// later than the load's last pass.
static uint64_t return_delay(sm_state *sm, const memory_access *access, uint64_t passes) {
    uint64_t cycles = sm->config->lsu.return_cycles;
    if (!cycles || access->instruction->action != WLT_ACTION_LOAD)
        return 0;
    uint64_t *free_at = &subcore_of(sm, slot_of(sm, access->owner))->return_free_at;
    *free_at = max64(*free_at, sm->now) + passes * cycles;
    return *free_at - cycles - (sm->now + passes - 1);
}

static void pass_through_shared(sm_state *sm, memory_access *access) {
    uint64_t *count = access->owner->counts->count;
    count[COUNT_SHARED_PASSES] += access->passes;
    count[COUNT_SHARED_STALL] += access->passes - 1;
    uint64_t atomic_passes =
        access->instruction->serial_lanes ? sm->config->shared.atomic_cycles : 0;
    uint64_t conflicts =
        access->passes - min64(access->passes, max64(access->returns, atomic_passes));
    count[COUNT_SHARED_CONFLICTS] += conflicts;
    if (sm->profiling)
        profiler_counts(access->owner, access->instruction)[PROFILE_BANK_CONFLICTS] += conflicts;
    uint64_t cycles = access->passes + (sm->async ? share_banks(sm, access->passes) : 0);
    sm->lsu.free_at = sm->now + max64(cycles, sm->config->lsu.interval);
    access->done_at = sm->now + cycles - 1 + sm->config->shared.latency;
    access->done_at += return_delay(sm, access, access->passes);
    access->passes = 0;
}

// The unit takes instructions in the order of their issue, so that one sub-core's backlog holds up
// no other's. What is left of the wait in the sub-core's queue delays the result instead.
static uint64_t queue_wait_left(const sm_state *sm, const memory_access *access) {
    return max64(access->arrival + access->queued, sm->now) - sm->now;
}

static void release_sources(sm_state *sm, const memory_access *access) {
    if (!access->instruction->sources_read)
        return;
    uint64_t least = sm->config->units[WLT_UNIT_MEMORY].interval;
    uint64_t sent_at = access->arrival + access->queued +
                       (max64(access->instruction->queue_cycles, least) - least);
    uint64_t *entry = &access->owner->scoreboard[access->instruction->sources_read];
    *entry = wait_extended(
        *entry - ONE_PENDING,
        wait_until(max64(sent_at, sm->now) + sm->config->lsu.release_latency, FOR_MEMORY));
    sm->answered |= bit(slot_of(sm, access->owner));
}

uint64_t lsu_step(sm_state *sm) {
    load_store_unit *lsu = &sm->lsu;
    uint64_t now = sm->now, start_at = head_ready_at(sm);
    if (start_at > now)
        return start_at;
    uint32_t index = head_index(lsu);
    memory_access *access = access_at(sm, index);
    if (access->passes) {
        pass_through_shared(sm, access);
        if (access->unsent)
            return lsu->free_at;
    } else {
        cache_id id = cache_id_for(access->instruction);
        end_stall(sm, access, id);
        for (uint64_t ports = sm->caches[id].config->ports; access->unsent; ports--) {
            uint64_t retry_at = ports ? send_line(sm, index, id)
                                      : stall(sm, COUNT_GLOBAL_COALESCING_STALL, now + 1);
            if (retry_at != now)
                return retry_at;
        }
        lsu->free_at = now + access->hold;
        if (lsu->bypass_free_at > lsu->free_at) {
            access->owner->counts->count[COUNT_GLOBAL_COALESCING_STALL] +=
                lsu->bypass_free_at - lsu->free_at;
            lsu->free_at = lsu->bypass_free_at;
        }
        uint64_t replays = access->hold - sm->config->lsu.interval;
        access->done_at += replays + return_delay(sm, access, access->returns);
        access->owner->counts->count[COUNT_CONSTANT_STALL] += replays;
    }
    access->done_at += queue_wait_left(sm, access);
    lsu->order.head++;
    lsu->head_arrival = ring_count(&lsu->order) ? access_at(sm, head_index(lsu))->arrival : NEVER;
    release_sources(sm, access);
    if (!access->is_repeat) {
        subcore_state *subcore = subcore_of(sm, slot_of(sm, access->owner));
        subcore->queued_accesses--;
        sm->queue_full &= ~subcore->scheduler.members;
    }
    if (access->notes)
        async_take_notes(sm, index);
    part_done(sm, index, now);
    return head_ready_at(sm);
}
