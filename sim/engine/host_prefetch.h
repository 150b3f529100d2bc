// Prefetches into the caches of the host, the computer that runs the simulator. They change no
// result.
//
// The simulated machine's state outgrows those caches, so each component is fetched again in every
// window. To overlap the misses, a component's state is prefetched while those before it still run.
// That goes in stages, one component apart, and each stage reads only what an earlier one fetched.
#pragma once

#include <stddef.h>

#include "sim/engine/component.h"

typedef struct {
    void (*stage)(void *component, size_t stage, const time_window *window);
    size_t stages;
    // For a component that runs with none before it: a switch, or one that the controller resumes.
    void (*at_once)(void *component, const time_window *window);
} host_prefetcher;

enum { SHORTEST_PREFETCHED_WINDOW = 16 };

// A few components stay in the host's cache, and a short window uses little of each.
static inline bool host_prefetch_pays(size_t components, const time_window *window) {
    return components > 6 && window->end - window->start >= SHORTEST_PREFETCHED_WINDOW;
}

// Issues the prefetches that go just before the `nth` of the listed components runs.
static inline void host_prefetch_ahead(const host_prefetcher *plan, char *components, size_t size,
                                       const uint16_t *listed, size_t count, size_t nth,
                                       const time_window *window) {
    for (size_t stage = 0; stage < plan->stages; stage++) {
        size_t last = nth + plan->stages - 1 - stage;
        for (size_t i = nth ? last : 0; i <= last && i < count; i++)
            plan->stage(components + listed[i] * size, stage, window);
    }
}
