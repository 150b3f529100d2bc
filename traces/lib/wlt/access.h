// Ways of looking at an access that the digest, the encoder and the decoder share.
#pragma once

#include "traces/lib/trace.h"

// Whether the `lanes` addresses are evenly spaced, however the access gives them. A single lane
// has a stride of 0.
static inline bool wlt_find_stride(const wlt_access *access, unsigned lanes, uint64_t *stride) {
    *stride = lanes > 1 ? wlt_access_address(access, 1) - wlt_access_address(access, 0) : 0;
    if (!access->strided)
        for (unsigned i = 2; i < lanes; i++)
            if (access->addresses[i] - access->addresses[i - 1] != *stride)
                return false;
    return true;
}

// Addresses that are linear in a lane's column and row, as in a two-dimensional block.
typedef struct {
    uint64_t stride, row_stride;
    unsigned row_bits;
} wlt_tile;

static inline uint64_t wlt_tile_offset(const wlt_tile *tile, unsigned lane) {
    return (lane & ((1U << tile->row_bits) - 1)) * tile->stride +
           (lane >> tile->row_bits) * tile->row_stride;
}

// Whether a step lengthens `run`.
static inline bool wlt_run_continues(const wlt_run *run, uint32_t instruction, uint32_t mask) {
    return run->count && instruction == run->first + run->count && mask == run->mask;
}
