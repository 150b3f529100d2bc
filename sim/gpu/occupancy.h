// What a kernel's blocks take of an SM.
#pragma once

#include "sim/config/config.h"
#include "traces/lib/trace.h"

typedef struct {
    uint64_t warps, registers; // for each block
    uint64_t blocks_per_sm;    // 0 if not even one fits
    const char *limit;         // the key that holds it to that
    uint64_t carve_out, l1_bytes;
} occupancy;

occupancy occupancy_of(const gpu_config *config, const wlt_launch *launch);
