// Time. A cycle is one of the main clock, which in a GPU is the SMs'. Between clock domains, time
// is in ticks of 1/65536 of a cycle.
#pragma once

#include "traces/lib/util/bits.h"

#define NEVER UINT64_MAX
enum { TICK_BITS = 16, TICKS_PER_CYCLE = 1 << TICK_BITS };

static inline uint64_t ticks_of(uint64_t cycle) {
    return cycle == NEVER ? NEVER : cycle << TICK_BITS;
}

// The first cycle that starts at or after `tick`.
static inline uint64_t cycle_at(uint64_t tick) {
    return tick == NEVER ? NEVER : (tick + TICKS_PER_CYCLE - 1) >> TICK_BITS;
}

// The ticks in one cycle of another clock.
static inline uint64_t clock_period(double main_mhz, double mhz) {
    return (uint64_t)(TICKS_PER_CYCLE * main_mhz / mhz + 0.5);
}

// The last edge of a clock at or before `tick`.
static inline uint64_t last_clock_edge(uint64_t period, uint64_t tick) {
    return period & (period - 1) ? tick - tick % period : tick & -period;
}

// The first edge of a clock at or after `tick`.
static inline uint64_t clock_edge(uint64_t period, uint64_t tick) {
    return tick == NEVER ? NEVER : last_clock_edge(period, tick + period - 1);
}
