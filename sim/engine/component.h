// A component is one part of the simulated machine. It meets others only through links.
//
// Time advances in windows. The engine steps each component that has work through a whole window at
// once, so these calls through pointers cost next to nothing.
#pragma once

#include <stdio.h>

#include "sim/engine/clock.h"

typedef struct {
    uint64_t start, end; // in cycles of the main clock; `end` is the first that is not in it
    // The oracle: the window is one cycle, and components do its work whether or not they are due.
    bool every_cycle;
    // A component that stops early for the controller lowers this to the cycle at which it did.
    uint64_t controller_due;
} time_window;

typedef struct {
    const char *name;
    // Simulates from tick `due` to the window's end, and returns the next tick at which it has
    // work, or NEVER. A message or a credit that it waits for wakes it in any case.
    uint64_t (*step)(void *self, uint64_t due, time_window *window);

    // The rest are optional.

    // Writes a few lines on whatever it is waiting for, or nothing if it is idle.
    void (*dump)(const void *self, FILE *to);
    // Asserts its invariants. Debug builds call it now and then, between windows.
    void (*check)(const void *self);
    // For one that keeps its own wake-up tables, as a switch does for its many ports. It is then
    // stepped in every window.
    uint64_t (*next_work)(const void *self);
    // Makes it the controller; see graph.h. Returns a bit for each group that its step could touch.
    uint64_t (*groups_touched)(const void *self);
} component_kind;

// A `step` for a component that works on the edges of a clock. `edge` does the work of the edge at
// tick `now`, and returns the next tick that may have any.
static inline uint64_t step_each_edge(uint64_t (*edge)(void *self, uint64_t now), void *self,
                                      uint64_t period, uint64_t due, const time_window *window) {
    uint64_t start = ticks_of(window->start), end = ticks_of(window->end);
    bool every_cycle = window->every_cycle;
    for (uint64_t now = clock_edge(period, every_cycle ? start : max64(due, start)); now < end;) {
        due = max64(edge(self, now), now + period);
        now = every_cycle || due == now + period ? now + period : clock_edge(period, due);
    }
    return due;
}
