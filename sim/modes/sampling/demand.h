// What a launch asks of the GPU, found by reading all of its blocks with no clock. Launches whose
// demands are about equal should take about the same time.
#pragma once

#include "sim/modes/sampling/mini_l2.h"
#include "traces/lib/reader.h"

// Each is roughly the cycles that one resource would need if nothing else limited it. They are only
// ever compared between launches, and never reported.
typedef enum {
    DEMAND_LAUNCH,
    DEMAND_INSTRUCTIONS,
    DEMAND_ACTIVE_LANES,  // fewer with divergence
    DEMAND_PIPES,         // instructions by how long they hold their units
    DEMAND_LINES,         // that the accesses touch
    DEMAND_LINE_DISTANCE, // how far apart those of one access lie
    DEMAND_REPLAYS,  // bank conflicts, and lanes of an atomic or a constant load that take turns
    DEMAND_L2_READS, // sectors that an L1 is unlikely to hold
    DEMAND_L2_WRITES,
    DEMAND_BUSIEST_SLICE,
    DEMAND_BUSIEST_SM,
    DEMAND_LONGEST_WARP,
    DEMAND_LAST_BLOCK, // when it would end, with as many blocks at a time as fit
    // These depend on the launches before, and come from the mini_l2.
    DEMAND_FAR_FETCHES,
    DEMAND_DRAM_FETCHES,
    DEMAND_DRAM_READS,
    DEMAND_DRAM_WRITES,
    DEMAND_COUNT,
} demand_kind;

typedef struct {
    float cycles[DEMAND_COUNT];
    float far_fetch_cycles; // what each adds, given how many warps wait at once
    // Launches that share it differ only in where their accesses start. A transfer has none.
    uint64_t signature;
} demand;

// Two demands are about equal if they differ by no more than the first of these shares of
// themselves, or the second of the launch's time.
#define BAND 0.08
#define NEGLIGIBLE 0.02

typedef struct demand_meter demand_meter;

// `l2` may be NULL if the meter is only for single blocks.
demand_meter *demand_meter_new(const gpu_config *config, wlt_reader *reader, const mini_l2 *l2);
void demand_meter_free(demand_meter *self);
// For a launch or a transfer. Leaves the mini_l2's demands at 0, and appends the requests that the
// mini_l2 needs to find them. Failures go to the reader's error.
demand demand_of(demand_meter *self, const wlt_event *event, request_list *sampled);
// One block's part in its launch's demands, from reading its warps to their ends. All but
// DEMAND_LONGEST_WARP add up over blocks.
demand demand_of_block(demand_meter *self, const wlt_launch *launch, wlt_warp **warps);
// The SM cycles that a sector takes when all the channels are busy.
double dram_cycles_per_sector(const gpu_config *config);
