// A kernel's code, decoded once for one config into the records that the pipeline reads.
#pragma once

#include "sim/config/config.h"
#include "sim/model/cache_hint.h"
#include "traces/lib/operands.h"
#include "traces/lib/util/error.h"

enum { FIRST_SM_WITH_CLUSTERS = 90 };
enum { INLINE_WAITS = 4, SHORTEST_INSTRUCTION = 8, LONGEST_INSTRUCTION = 16 };
// A warp looks up each of a kernel's first constant lines once, and any other line at every use.
enum { REMEMBERED_LINES = 30, ANY_OTHER_LINE = 1 << REMEMBERED_LINES };
#define ALWAYS_CHECKED (UINT32_C(1) << 31)
// Scoreboard entries that stand in for "no register": one is never written, the other never read.
enum { ALWAYS_READY, DISCARDED, FIRST_REGISTER };

// Address ranges of our own, above any that a program uses.
#define CODE_BASE UINT64_C(0xf100000000000000)
#define CONSTANT_BASE UINT64_C(0xf200000000000000)
#define LOCAL_BASE UINT64_C(0xf300000000000000)

typedef enum {
    OP_COMPUTE,
    OP_ACCESS, // goes through the load/store unit
    OP_UNADDRESSED,
    OP_BARRIER_WAIT,
    OP_BARRIER_ARRIVE,
    OP_SLEEP,
    OP_FENCE,
    OP_ASYNC_COMMIT,
    OP_ASYNC_WAIT,
    OP_PROXY_FENCE,
    OP_TRANSFER,
    OP_TENSOR_MAP,
    OP_WGMMA,
    OP_WGMMA_WAIT,
    OP_SET_REGISTERS,
    OP_CLUSTER_ARRIVE,
    OP_CLUSTER_WAIT,
    OP_ALLOW_DEPENDENTS,
    OP_AWAIT_PREREQUISITES,
    OP_END, // follows a warp's last instruction
} op_kind;

typedef struct {
    // The scoreboard entries that it waits for, and the first that it writes. Any others are in
    // the program's `more` from the index `more`: first `more_waits`, and then `more_results`.
    uint16_t waits[INLINE_WAITS], result;
    // The entries of its results, if they can simply be overwritten, and otherwise DISCARDED.
    uint16_t overwritten[2];
    uint16_t sources_read; // an entry that is busy until its sources have been read, or 0
    uint8_t more_waits, more_results;
    uint16_t jump_hold; // takes the place of `hold` when the warp does not go on to the next PC
    uint32_t more;
    // This is `constant_line`, with ALWAYS_CHECKED if its issue depends on more than `waits`, so
    // that one test covers both.
    uint32_t checks;
    uint32_t latency;       // from its issue to that of an instruction that needs its result
    uint16_t interval;      // from its issue to the next issue to the same pipe
    uint16_t hold;          // from its issue to the next issue of the same warp
    uint16_t step_hold;     // `hold` or `jump_hold`, for the instruction after it in the code
    bool is_async;          // the files of sim/model/sm/async carry it out
    uint8_t operands;       // the wlt_operands_kind of its steps
    uint32_t fetch_line;    // its line of code, from 1; 0 with a perfect instruction cache
    uint32_t constant_line; // a bit for its constant operand's line; 0 if it needs no look-up
    // The cycles to read its operands. The first index is whether the reuse cache has its warp's
    // operands, and the second is the even register banks or the odd.
    uint8_t bank_cycles[2][2];
    uint8_t kind, pipe, unit;
    uint8_t register_accesses, bank_conflicts;
    bool has_side_effects; // its issue does more than start a computation
    bool is_simple;        // it has none, joins no queue, and holds its pipe two cycles at most
    bool merges_results;   // it extends its entries, and does not overwrite them
    bool serial_lanes;     // an atomic, whose lanes cannot share a word
    bool skips_l1;         // a global load with a hint to bypass the L1
    bool reduces;          // an atomic that returns nothing
    uint8_t eviction, l2_fetch; // its cache hints
    uint8_t action, space;
    uint8_t width;      // 0 if the trace has no addresses for it
    uint8_t idle_lanes; // the last lanes of a matrix move, whose addresses are not used
    uint8_t barrier;
    uint8_t limit;     // the warps that a barrier counts (0 for all), or the copy groups left open
    uint16_t short_pc; // tells instructions apart for the caches' policies, across kernels too
    uint32_t pc, constant_offset;
    uint32_t queue_cycles; // its time at the head of its sub-core's memory queue; 0 if it has none
    uint32_t sleep;        // in cycles; for a fence, the least that it takes
} decoded_op;

// What else there is to know of an instruction that `is_async`.
typedef struct {
    wlt_mbarrier_form form;
    bool is_mbarrier, completes_bytes;
    bool prefetches;                                   // a tensor map, and does not drop it
    bool commits;                                      // a wgmma that ends its group
    uint32_t operations, shared_bytes, register_lanes; // a wgmma's, for its whole warpgroup
    uint32_t registers;                                // that a thread is to have
} async_op;

typedef struct {
    decoded_op *ops;
    uint16_t *more;
    async_op *async_ops; // one for each of `ops`, or NULL if none `is_async`
    uint32_t op_count, scoreboard_size, last_pc;
    uint32_t barriers; // the named barriers that it needs
    uint64_t address;
    bool signals_globally, signals_generically; // it may signal or poll in that space
    bool has_cluster_barrier;
} program;

static inline uint16_t hold_between(const decoded_op *issued, const decoded_op *next) {
    return next->pc - issued->pc > LONGEST_INSTRUCTION ? issued->jump_hold : issued->hold;
}

// PTX limits a sleep to a millisecond.
static inline uint32_t sleep_cycles(const gpu_config *config, uint32_t nanoseconds) {
    enum { LONGEST_NANOSECONDS = 1000000 };
    return (uint32_t)((double)min64(nanoseconds, LONGEST_NANOSECONDS) * config->sm.mhz / 1e3);
}

// Adds a line to `error` for each opcode that this config cannot replay and that is not yet there.
void program_check(const wlt_code *code, const gpu_config *config, wl_error *error);
// The code has passed program_check. `index` is its number in the trace.
void program_decode(program *decoded, const wlt_code *code, uint32_t index,
                    const gpu_config *config);
void program_free(program *decoded);
