// The inside of a graph, for the files of sim/engine. Others use graph.h.
#pragma once

#include "sim/engine/deferred_wakes.h"
#include "sim/engine/graph.h"
#include "sim/engine/thread_pool.h"

#ifdef WARPLINE_DEBUG
enum { IS_DEBUG_BUILD = true };
#else
enum { IS_DEBUG_BUILD = false };
#endif

typedef struct {
    const component_kind *kind;
    const host_prefetcher *prefetcher; // may be NULL
    char *components;
    size_t count, size;
    size_t stage;
    uint16_t *shard_of;  // for each component
    uint64_t neighbours; // a bit for each group that has a link to it or from it
} component_group;

typedef struct {
    link_queue *link;
    component_id from, to;
} connection;

typedef struct {
    link_queue *links;
    size_t count;
} link_array;

typedef struct {
    _Alignas(HOST_LINE) time_window window;
    uint64_t groups;     // a bit for each that has components here
    uint64_t prefetched; // a bit for each whose state was prefetched in this window
    deferred_wakes outbox;
    deferred_wakes outbox_to_followers; // for the groups of `follow_controller`
    wake_table due[MAX_GROUPS];         // by the components' numbers in their whole group
} graph_shard;

// Groups whose shards run side by side. Stage 0 is the controlled groups and the controller.
typedef struct {
    uint64_t groups;
    size_t first_shard, shard_count;
} graph_stage;

struct graph {
    graph_options options;
    component_group groups[MAX_GROUPS];
    size_t group_count;
    unsigned controller;
    connection *connections;
    size_t connection_count, connection_capacity;
    link_array *link_arrays; // those that it owns
    size_t link_array_count, link_array_capacity;

    uint64_t look_ahead;
    graph_stage stages[MAX_GROUPS];
    size_t stage_count;
    uint64_t follow_controller; // groups of the second stage that never run beside it
    graph_shard *shards;
    size_t shard_count;
    thread_pool *threads; // NULL with one thread

    time_window window; // the one that the running stage simulates
    size_t stage;       // the running stage
    uint64_t reached;   // the first cycle that the stages after the first have yet to simulate
    uint64_t windows;
    bool shares_window;
};

static inline void *component_at(const component_group *group, size_t index) {
    return group->components + index * group->size;
}

static inline graph_shard *shard_holding(const graph *self, component_id component) {
    return &self->shards[self->groups[component.group].shard_of[component.index]];
}

static inline size_t graph_shard_of(const graph *self, component_id component) {
    return self->groups[component.group].shard_of[component.index];
}

// shards.c. Divides the groups into stages and their components into shards.
void graph_make_shards(graph *self);
