// Divides a graph for threads.
//
// Both ends of a link use its queue, so they must never run at the same moment. Either they are in
// one shard, which one thread runs, or in different stages, which follow each other. A group joins
// the stage before it, unless its links would tie all of that stage together, as a switch's do.
#include "sim/engine/graph_state.h"

#include <assert.h>

// A thread that is done takes shards from the others, so each has several. They halve in size, so
// that the threads end close together.
enum { SHARDS_FOR_A_THREAD = 5 };

// A cluster is components that links join, directly or not. This is a union-find forest, in which
// the root is the cluster's first component.
typedef struct {
    uint16_t parent[MAX_GROUPS * MAX_GROUP_SIZE];
    size_t count;
} cluster_forest;

static size_t node_of(component_id component) {
    return (size_t)component.group * MAX_GROUP_SIZE + component.index;
}

static size_t root_of(cluster_forest *forest, size_t node) {
    while (forest->parent[node] != node)
        node = forest->parent[node] = forest->parent[forest->parent[node]];
    return node;
}

// Returns how many clusters the components of these groups form.
static size_t find_clusters(const graph *self, uint64_t groups, cluster_forest *forest) {
    forest->count = 0;
    FOR_EACH_BIT (group, groups) {
        for (size_t i = 0; i < self->groups[group].count; i++, forest->count++) {
            size_t node = node_of(member_of((unsigned)group, i));
            forest->parent[node] = (uint16_t)node;
        }
    }
    for (size_t i = 0; i < self->connection_count; i++) {
        const connection *next = &self->connections[i];
        if (!(groups >> next->from.group & groups >> next->to.group & 1))
            continue;
        size_t from = root_of(forest, node_of(next->from)), to = root_of(forest, node_of(next->to));
        forest->count -= from != to;
        forest->parent[max64(from, to)] = (uint16_t)min64(from, to);
    }
    return forest->count;
}

static bool joins_last_stage(const graph *self, size_t group, cluster_forest *forest) {
    // The group that follows the controller starts a stage, since the controller runs alone.
    if (self->stage_count == 1)
        return false;
    uint64_t last = self->stages[self->stage_count - 1].groups;
    return find_clusters(self, last | bit(group), forest) > 1 ||
           find_clusters(self, last, forest) == 1;
}

static void make_stages(graph *self, cluster_forest *forest) {
    self->stages[0].groups = low_bits(self->controller + 1);
    self->stage_count = 1;
    for (size_t group = self->controller + 1; group < self->group_count; group++) {
        self->stage_count += !joins_last_stage(self, group, forest);
        self->stages[self->stage_count - 1].groups |= bit(group);
        self->groups[group].stage = self->stage_count - 1;
    }
}

// Neighbours share host cache lines, and so go together. In the first stage the threads take turns
// instead, since a small job may keep only its first few components busy.
static size_t deal(size_t cluster, size_t clusters, size_t threads, bool takes_turns) {
    assert(clusters && threads);
    size_t each = divide_up(clusters, threads);
    size_t thread = takes_turns ? cluster % threads : cluster * threads / clusters;
    size_t nth = takes_turns ? cluster / threads : cluster * threads % clusters / threads;
    assert(nth < each);
    return min64(highest_bit(each / (each - nth)), SHARDS_FOR_A_THREAD - 1) * threads + thread;
}

// The second stage starts while the controller may still resume components. A lone component with
// links to those, such as an MMU, has to wait for it, and so needs a shard of its own.
static bool follows_controller(const graph *self, size_t group) {
    const component_group *lone = &self->groups[group];
    return lone->stage == 1 && lone->count == 1 && lone->neighbours & self->stages[0].groups &&
           !(lone->neighbours & self->stages[1].groups);
}

static void deal_stage(graph *self, graph_stage *stage, cluster_forest *forest) {
    uint64_t dealt_groups = stage->groups & ~self->follow_controller;
    size_t clusters = find_clusters(self, dealt_groups, forest), dealt = 0;
    size_t threads = min64(self->options.threads, clusters);
    stage->first_shard = self->shard_count;
    FOR_EACH_BIT (group, dealt_groups) {
        uint16_t *shard_of = self->groups[group].shard_of;
        for (size_t i = 0; i < self->groups[group].count; i++) {
            size_t node = node_of(member_of((unsigned)group, i)), root = root_of(forest, node);
            shard_of[i] = root == node
                              ? (uint16_t)(stage->first_shard +
                                           deal(dealt++, clusters, threads, stage == self->stages))
                              : self->groups[root / MAX_GROUP_SIZE].shard_of[root % MAX_GROUP_SIZE];
            self->shard_count = max64(self->shard_count, shard_of[i] + 1U);
        }
    }
    FOR_EACH_BIT (group, stage->groups & self->follow_controller)
        self->groups[group].shard_of[0] = (uint16_t)self->shard_count++;
    stage->shard_count = self->shard_count - stage->first_shard;
}

void graph_make_shards(graph *self) {
    if (self->options.threads == 1) {
        uint64_t controlled = low_bits(self->controller + 1);
        self->stages[0] = (graph_stage){controlled, .shard_count = 1};
        self->stages[1] =
            (graph_stage){low_bits(self->group_count) & ~controlled, .shard_count = 1};
        self->stage_count = 2;
        self->shard_count = 1;
    } else {
        cluster_forest *forest = wl_alloc(1, sizeof *forest);
        make_stages(self, forest);
        for (size_t group = 0; group < self->group_count; group++)
            self->follow_controller |= (uint64_t)follows_controller(self, group) << group;
        for (size_t i = 0; i < self->stage_count; i++)
            deal_stage(self, &self->stages[i], forest);
        free(forest);
    }
    self->shards = alloc_cache_aligned(self->shard_count, sizeof *self->shards);
    for (unsigned group = 0; group < self->group_count; group++) {
        for (size_t i = 0; i < self->groups[group].count; i++) {
            graph_shard *shard = shard_holding(self, member_of(group, i));
            if (!(shard->groups & bit(group)))
                shard->due[group] = wake_table_new(self->groups[group].count);
            shard->groups |= bit(group);
        }
    }
}
