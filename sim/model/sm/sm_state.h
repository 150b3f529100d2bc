// An SM's state, and what the files of sim/model/sm call in each other. Others use
// sim/model/sm/sm.h.
#pragma once

#include "sim/model/cache/banks.h"
#include "sim/model/cache/cache.h"
#include "sim/model/cache/prefetcher.h"
#include "sim/model/dram/address_map.h"
#include "sim/model/link.h"
#include "sim/model/sm/barrier.h"
#include "sim/model/sm/cache_ids.h"
#include "sim/model/sm/shared_memory.h"
#include "sim/model/sync/note.h"
#include "sim/stats/profile.h"
#include "traces/lib/reader.h"
#include "traces/lib/util/cache_aligned.h"

enum { WHEEL_SLOTS = 64, ASYNC_GROUPS = 16 };

// A wait is the cycle at which it ends, with its cause in the low bits, so that the later of two
// waits carries its cause along. The causes follow the order of the stall counters.
typedef enum {
    FOR_RESULT,
    FOR_MEMORY,
    FOR_BARRIER,
    FOR_FETCH,
    FOR_SLEEP,
    FOR_SYNC,
    FOR_TMA,
    FOR_WGMMA
} wait_cause;
enum { CAUSE_BITS = 3 };
// A scoreboard entry is a wait, whose top bits count the memory accesses under way that it also
// waits for. While there are any, it is later than every wait with a known end.
#define ONE_PENDING (UINT64_C(1) << 51)
// The end of a wait that lasts until a reply comes or a barrier opens.
#define OPEN_ENDED (ONE_PENDING >> CAUSE_BITS)

static inline uint64_t wait_until(uint64_t cycle, wait_cause cause) {
    return cycle << CAUSE_BITS | cause;
}

static inline uint64_t wait_end(uint64_t wait) {
    return wait >> CAUSE_BITS;
}

static inline bool has_known_end(uint64_t wait) {
    return wait < ONE_PENDING;
}

static inline wait_cause cause_of(uint64_t wait) {
    return (wait_cause)(wait & low_bits(CAUSE_BITS));
}

// Makes a scoreboard entry last until `wait` at least.
static inline uint64_t wait_extended(uint64_t entry, uint64_t wait) {
    return max64(entry, (entry & -ONE_PENDING) | wait);
}

// A block's place in its cluster.
typedef struct {
    uint32_t cluster;                     // differs between the clusters that are on the GPU
    uint8_t rank, blocks;                 // 0 blocks mean 1
    uint16_t sms[WLT_MAX_CLUSTER_BLOCKS]; // by rank
} cluster_seat;

// What an SM needs to know of a kernel.
typedef struct {
    const program *code;
    kernel_stats *counts; // a copy for each shard
    uint64_t serial;      // differs between launches, and is never 0
    uint64_t shared_base, local_base;
    unsigned space;                          // its program's address space
    uint64_t warps, registers, shared_bytes; // for each block
    uint64_t blocks_per_sm;
    uint64_t carve_out, l1_bytes; // its split of an SM's storage into shared memory and L1
    uint64_t *warps_seen;         // how many of its warps each SM has started
    uint64_t line_interval;   // cycles between the lines that an SM gets from its cluster's cache
    profile_row **profiles;   // for each shard, from its first block; NULL unless it is profiled
    cluster_seat seat;        // of the block that is being placed
    bool has_prerequisites;   // it has started early, and ACQBULK must wait
    bool may_have_dependents; // the dispatcher must hear of PREEXIT
} sm_kernel;

typedef struct {
    sm_kernel *kernel;
    uint64_t slots, placed_at, arrival;
    profile_row *profile; // see profiler.h
    uint32_t position[3];
    uint32_t rotation; // the number, within the block, of the warp in its lowest slot
    block_barriers barriers;
} block_state;

// A warp's asynchronous copies, in the groups that it commits them in.
typedef struct {
    uint64_t done_at[ASYNC_GROUPS];
    uint32_t pending[ASYNC_GROUPS];
    uint32_t open;      // the number of the group being filled
    uint32_t under_way; // copies, and not the TMA's transfers
    bool has_transfers;
    // An instruction may act once the copies before it are done. Each such starts a new epoch.
    uint16_t epoch;
    ring followers;
} async_groups;

// The fields that every issue needs come first, and fit in one line of the host's cache. A run is
// a stretch of consecutive instructions in the trace that have the same active lanes.
typedef struct {
    _Alignas(HOST_LINE) const decoded_op *next;
    const decoded_op *ops; // its kernel's
    uint64_t *scoreboard;  // a wait for each register or dependence counter
    kernel_stats *counts;
    wlt_warp *stream;
    uint64_t wait; // what keeps `next` from issuing
    uint32_t left_in_run, mask;
    uint32_t constant_lines; // a bit for each constant line that it has looked up
    uint16_t lanes;
    bool fetching; // an instruction or a constant operand is on its way

    uint64_t earliest;    // the part of `wait` that does not depend on `next`
    uint64_t fetched_at;  // when its instruction and constant operand are in the L0s
    uint64_t memory_done; // when the last finished access delivers
    uint64_t issued;
    block_state *block;
    async_groups *copies;    // NULL until its slot first needs them
    uint32_t accesses;       // instructions in the load/store unit
    uint32_t unacknowledged; // sectors written
    uint32_t fetched_line, dynamic_id;
} warp_state;

typedef struct {
    uint64_t line, ready_at;
} l0_line;

typedef struct {
    l0_line *lines;
    uint64_t stream_end; // the first line not yet fetched ahead
    uint32_t count;
    bool used;
} l0_cache;

enum { CLUSTER_CODE_LINES = 4096 };

typedef struct {
    ring replies; // of messages, whose times are cycles
    uint64_t free_at, interval;
    uint64_t
        has_line[CLUSTER_CODE_LINES / 64]; // a bit for each line of code that the SM has asked for
} cluster_link;

typedef struct {
    uint64_t free_at[PIPE_COUNT + 1]; // that of PIPE_NONE stays 0
    uint64_t wants[PIPE_COUNT + 1]; // its warps with timed waits, by their next instruction's pipe
    uint64_t banks_free_at[2];      // the even register banks, and the odd
    uint64_t accounted;             // the first cycle not yet counted as an issue or a stall
    // The `fetch_line`s whose look-up in the L0 would find them ready and change nothing.
    uint32_t first_settled_line, settled_lines;
    uint32_t settled_constants; // likewise, as `constant_line`s
    uint64_t queued_accesses, return_free_at;
    uint64_t queue_free_at; // when its memory queue has sent all the registers that it holds
    warpline_subcore scheduler;
    l0_cache code, constants;
    kernel_stats *served; // see stalls.h
    uint64_t served_since;
} subcore_state;

// One memory instruction, from its issue until its data is back.
typedef struct {
    const decoded_op *instruction;
    warp_state *owner;
    uint64_t arrival, done_at;
    uint32_t unsent, outstanding; // line requests; one more is outstanding while it is queued
    uint32_t passes;
    uint32_t queued; // how long after `arrival` its sub-core's queue lets it start
    uint16_t copy_group, copy_epoch;
    uint16_t notes; // how many it has among those in `async`
    bool is_poll;
    bool is_repeat;     // of a poll, which takes no place in its sub-core's queue
    uint32_t returns;   // the passes that its data needs when no lanes conflict or share
    uint32_t hold : 31; // how long it keeps the unit after its last look-up
    uint32_t reads_memory : 1;
} memory_access;

typedef struct {
    pool accesses;
    ring order, requests; // of indices into `accesses`, and of their line_requests
    uint64_t free_at, bypass_free_at, stalled_since;
    uint64_t head_arrival; // that of the first in `order`, or NEVER
    counter stall;         // what the cycles from stalled_since count as
    uint8_t refusal;       // the cache_result behind a resource stall
    bool refused_bypass;   // whether the refused request bypasses the cache
    // If set, it is called with the SM whenever `requests` changes, until the window ends.
    void (*observer)(void *sm);
    cache_banks banks;
    known_passes known;
} load_store_unit;

typedef struct {
    link_queue *out, *in;
    link_queue *to_walkers; // for the replies to page walks, which use this port too
    const address_map *map;
    uint64_t span;  // the most bytes of a line in one message
    uint64_t delay; // the look-up time of the cache now sending
    uint64_t fill_free_at, unacknowledged_writebacks, unacknowledged_stores;
    // `awaited` counts the packets whose replies have yet to come. `reply_cycles` sums the cycles
    // at which replies came, less those at which requests left, and so gives the total latency.
    uint64_t awaited, reply_cycles;
    bool meets_network; // false if a component lies between, which then counts the traffic
    uint16_t flits[DIRECTION_COUNT][TRAFFIC_TYPE_COUNT];
} network_port;

typedef struct {
    prefetcher levels[LEVEL_COUNT];
    uint64_t ports_used; // by the load/store unit, in this cycle
    bool within_instruction;
} prefetch_unit;

// Work that an issue seldom has to do.
enum {
    REPORTS_ISSUES = 1, // the SM is profiling, or some policy subscribes to its events
    MIXES_KERNELS = 2,  // the SM holds blocks of different kernels, which share its cycles
};

typedef struct {
    _Alignas(HOST_LINE) uint64_t now;
    // Masks of warp slots.
    uint64_t occupied;          // held by a resident block
    uint64_t running;           // not yet retired
    uint64_t ending;            // past its last instruction, with accesses still under way
    uint64_t awake;             // has an instruction, and a wait with a known end
    uint64_t ready;             // its wait is over, and its pipe is free unless `blocked`
    uint64_t waiting_on_memory; // waits for a reply or for the load/store unit
    uint64_t answered;          // had a reply this cycle
    uint64_t refused;           // its fetch had a reservation fail, and retries after a fill
    uint64_t wheel_overflow;    // waits beyond the wheel's reach
    uint64_t blocked;           // its pipe is busy in just the next cycle
    uint64_t queue_full;        // its sub-core's queue to the load/store unit has no room
    uint64_t wheel_busy, wheel[WHEEL_SLOTS]; // the warps that wake in each coming cycle
    uint64_t memory_due;                     // the next cycle with work for the port or the LSU
    unsigned (*pick)(warpline_subcore *subcore_state, uint64_t issuable);
    bool prefetching, profiling, dual_issues;
    bool halves_banks;     // a wgmma has every second cycle of the register banks
    bool calls_dispatcher; // a block has run PREEXIT
    bool is_polled;        // it runs as the oracle, and does not use the wheel
    uint8_t issue_extras;  // any of the flags above
    bool is_usual;         // it has four sub-cores, no dual issue and no `issue_extras`
    uint8_t subcore_count;
    uint64_t register_window; // a copy of sm.register_window, which every issue reads
    const gpu_config *config;
    warp_state *warps;
    struct async_state *async; // NULL if the trace needs none; see async/units.h
    uint8_t subcore_by_slot[MAX_WARPS];
    subcore_state subcores[MAX_SUBCORES];

    load_store_unit lsu;
    network_port port;
    cluster_link cluster;
    cache caches[SM_CACHE_COUNT];
    prefetch_unit prefetch;

    block_state *blocks;
    uint64_t resident_blocks, finished_blocks; // masks; a finished block is still resident
    uint64_t issued, issued_lanes;             // a run counts in full once a warp begins it
    bool awaits_stores;                        // see sm_stays_for_stores
    uint64_t barrier_free_at;
    uint64_t registers_used, shared_used, carve_out;
    uint64_t l1_kernel, last_kernel; // serials of the L1's kernel and of the newest block's
    uint64_t block_count, next_start, active_since;
    uint64_t *scoreboards;
    size_t scoreboard_size, index;
    size_t shard;        // which copy of a kernel's counters it adds to
    uint64_t *paused_at; // where it tells the dispatcher that it has stopped
    // Only sim/host_prefetch/sm.c uses these, and they change no result.
    struct {
        uint64_t warps;        // those that are likely to run in the coming window
        uint32_t next_request; // the first of lsu.requests that it has not looked at
    } host_notes;
    uint64_t younger[MAX_WARPS]; // for each slot, the warps that arrived after its own
} sm_state;

static inline unsigned slot_of(const sm_state *sm, const warp_state *warp) {
    return (unsigned)(warp - sm->warps);
}

static inline subcore_state *subcore_of(sm_state *sm, uint64_t slot) {
    return &sm->subcores[sm->subcore_by_slot[slot]];
}

// The first cycle at which the warp's wait is over and the pipe that it needs is free.
static inline uint64_t ready_at(const subcore_state *subcore, const warp_state *warp) {
    return max64(wait_end(warp->wait), subcore->free_at[warp->next->pipe]);
}

static inline kernel_stats *counts_in(const sm_state *sm, uint64_t block_index) {
    return sm->blocks[block_index].kernel->counts + sm->shard;
}

static inline memory_access *access_at(const sm_state *sm, uint32_t index) {
    return (memory_access *)sm->lsu.accesses.records + index;
}

static inline uint32_t queued_access(const load_store_unit *lsu, uint32_t position) {
    return *(uint32_t *)ring_at(&lsu->order, position, sizeof(uint32_t));
}

static inline cache *cache_awaiting(sm_state *sm, const message *reply) {
    static const uint8_t ids[TRAFFIC_TYPE_COUNT] = {[CONST_ACC_R] = CONSTANT_CACHE,
                                                    [TEXTURE_ACC_R] = TEXTURE_CACHE,
                                                    [INST_ACC_R] = INSTRUCTION_CACHE};
    return &sm->caches[ids[reply->type]];
}

// issue.c
// Wakes and issues for one cycle. Returns the next cycle with a warp to wake or issue.
uint64_t issue_step(sm_state *sm);

// oracle.c
// Sets `ready`, and retires the warps that have ended, without the wheel. Returns the next cycle if
// any warp waits for a known one, and otherwise NEVER.
uint64_t poll_warps(sm_state *sm);

// events.c
warpline_warp_instruction describe_next_instruction(const warpline_subcore *view, unsigned slot);
void notify_issue(sm_state *sm, const warp_state *warp);
warpline_block describe_block(const sm_state *sm, const block_state *block);

// sm.c. Hands fetched data to the cache that asked for it.
void sm_fill(sm_state *sm, const message *reply);

// fetch.c
void fetch_init(sm_state *sm);
void fetch_free(sm_state *sm);
// Flushes the caches that do not keep their contents from one kernel to the next.
void fetch_new_kernel(sm_state *sm, const sm_kernel *kernel);
// A block of another kernel has come, whose lines of code have the same numbers.
void fetch_forget_settled_lines(sm_state *sm);
// Looks up what the warp's next instruction needs, and returns when it is all here, or OPEN_ENDED.
uint64_t fetch_operands(sm_state *sm, warp_state *warp);
void fetch_send(void *owner, const message *request);
uint64_t fetch_step(sm_state *sm);
void fetch_arrived(void *owner, const message *request);

// async_copy.c
void async_reset(warp_state *warp);
void async_free(warp_state *warp);
void async_begin(memory_access *copy);
void async_end(sm_state *sm, const memory_access *copy, uint64_t cycle);
// The same for a store by the TMA, whose group the first returns.
uint32_t async_begin_transfer(warp_state *warp);
void async_end_transfer(warp_state *warp, uint32_t group, uint64_t cycle);
// Takes the notes from position `first` on, which are to act once the warp's copies so far are
// done.
void async_follow_copies(warp_state *warp, ring *notes, uint32_t first);
void async_commit(warp_state *warp);
// Returns the wait until no more than `left_open` of the committed groups are under way.
uint64_t async_wait(const warp_state *warp, unsigned left_open);

// lsu.c
// Both return the new access, which is valid until the next.
memory_access *lsu_accept(sm_state *sm, warp_state *warp, const decoded_op *instruction,
                          wlt_access *access);
// Makes an access again that the warp issued with these lanes.
memory_access *lsu_repeat(sm_state *sm, warp_state *warp, const decoded_op *instruction,
                          uint32_t mask, wlt_access *access);
// One of the things that the access has as `outstanding` is there at `cycle`.
void lsu_part_done(sm_state *sm, uint32_t index, uint64_t cycle);
uint64_t lsu_step(sm_state *sm);
void lsu_count_unfinished(sm_state *sm);
void lsu_data_arrived(void *owner, const message *request);

// port.c
void port_init(sm_state *sm, link_queue *out, link_queue *in, const address_map *map);
void port_send(void *owner, const message *request);
// For the TMA, whose requests do not go through the L1's pipeline.
void port_send_past_l1(sm_state *sm, const message *request);
void port_send_prefetch(sm_state *sm, const message *request);
uint64_t port_step(sm_state *sm);

// prefetch.c
void prefetch_init(sm_state *sm);
// Shows the prefetchers each request that the L1 accepts or that bypasses it. `is_last` says that
// the request is its instruction's last.
void prefetch_watch(sm_state *sm, const message *request, bool bypassed, bool is_last);
uint64_t prefetch_step(sm_state *sm);
// Drops all that is still queued.
void prefetch_cancel(sm_state *sm);

// blocks.c
void warp_retire(sm_state *sm, warp_state *warp);
