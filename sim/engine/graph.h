// The machine as a graph: groups of like components, joined by links. The engine knows none of them
// by name, and derives all else from the graph.
//
// In each window the groups run in the order that they were added. A message to a later group may
// therefore arrive at once. Whatever goes to the same group or an earlier one, a message or a
// credit, must take at least one cycle, and the shortest such delay is the look-ahead. No window is
// longer, so no result depends on where windows fall, or on how threads share them.
//
// A graph has one controller, which acts with no delay on the groups that were added before it.
// One of those components may stop in the middle of a window and call for the controller, which
// then changes it and resumes it.
#pragma once

#include "sim/engine/component.h"
#include "sim/engine/host_prefetch.h"
#include "sim/engine/link.h"

typedef struct graph graph;

enum { MAX_GROUPS = 16, MAX_GROUP_SIZE = 1024 };

typedef struct {
    uint16_t group, index;
} component_id;

static inline component_id member_of(unsigned group, size_t index) {
    return (component_id){(uint16_t)group, (uint16_t)index};
}

typedef struct {
    size_t threads;     // 0 means 1
    bool every_cycle;   // see time_window
    bool always_shares; // for tests: threads share even the windows that are too short to gain
    bool counts_apart;  // see graph_copy_of
} graph_options;

// Building

graph *graph_new(graph_options options);
void graph_free(graph *self);

// The components are an array of `count` items of `size` bytes. Returns the group's number.
unsigned graph_add_group(graph *self, const component_kind *kind, void *components, size_t count,
                         size_t size);
// Returns an array of copies of `like`, which lasts as long as the graph.
link_queue *graph_new_links(graph *self, size_t count, link_queue like);
// A component that has `next_work` sets the link's wake line for its end beforehand.
void graph_connect(graph *self, link_queue *link, component_id from, component_id to);
// Derives the look-ahead and the shards. Nothing can be added afterwards.
void graph_finish(graph *self);
void graph_set_host_prefetcher(graph *self, unsigned group, const host_prefetcher *plan);

// Things that many components add to, such as counters, need a copy for each shard, which is the
// components that one thread runs together. With `counts_apart`, each component has a copy.
size_t graph_copy_count(const graph *self);
size_t graph_copy_of(const graph *self, component_id component);

// Running

// In cycles.
uint64_t graph_look_ahead(const graph *self);
// The first cycle in which any component has work, or NEVER.
uint64_t graph_next_work(const graph *self);
// No component has work before `start`, and `end` is at most one look-ahead later. Returns where
// the window ended, since the controller may shorten it.
uint64_t graph_run_window(graph *self, uint64_t start, uint64_t end);

// For the controller, or between windows

// Sets the tick at which a component next runs. One in the past means as soon as it can.
void graph_wake(graph *self, component_id component, uint64_t tick);
// Runs a controlled component to the end of the window, if it is due.
void graph_resume(graph *self, component_id component, time_window *window);
// Runs the groups that follow the controller up to `cycle`, which those before it have reached.
void graph_catch_up(graph *self, uint64_t cycle);

// Finding faults

// Describes every component that is not idle, and every link on which a message waits.
void graph_dump(const graph *self, FILE *to);
// Asserts the invariants of every component and link, in a build that defines WARPLINE_DEBUG. The
// engine also does so now and then.
void graph_check_if_debugging(const graph *self);
