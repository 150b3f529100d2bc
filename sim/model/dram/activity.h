// What one channel has done since cycle 0.
#pragma once

#include "sim/config/config.h"
#include "sim/stats/counters.h"

typedef struct {
    uint64_t activates, precharges, bursts;
    uint64_t busy_ticks;   // the time for which the queue was not empty
    uint64_t sector_ticks; // the time that sectors spent in the queue, summed over sectors
    uint64_t (*sectors)[MAX_DRAM_BANKS]; // for each type of traffic
} dram_activity;
