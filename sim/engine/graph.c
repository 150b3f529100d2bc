// Builds a graph, and derives its look-ahead and how its components wake each other.
#include "sim/engine/graph_state.h"

#include <assert.h>

graph *graph_new(graph_options options) {
    graph *self = wl_alloc(1, sizeof *self);
    self->options = options;
    self->options.threads = options.every_cycle ? 1 : max64(options.threads, 1);
    return self;
}

void graph_free(graph *self) {
    thread_pool_free(self->threads);
    for (size_t i = 0; i < self->link_array_count; i++) {
        for (size_t j = 0; j < self->link_arrays[i].count; j++)
            link_free(&self->link_arrays[i].links[j]);
        free(self->link_arrays[i].links);
    }
    for (graph_shard *shard = self->shards; shard < self->shards + self->shard_count; shard++) {
        FOR_EACH_BIT (group, shard->groups)
            wake_table_free(&shard->due[group]);
        deferred_wakes_free(&shard->outbox);
        deferred_wakes_free(&shard->outbox_to_followers);
    }
    for (size_t i = 0; i < self->group_count; i++)
        free(self->groups[i].shard_of);
    free(self->link_arrays);
    free(self->connections);
    free(self->shards);
    free(self);
}

unsigned graph_add_group(graph *self, const component_kind *kind, void *components, size_t count,
                         size_t size) {
    assert(self->group_count < MAX_GROUPS && count <= MAX_GROUP_SIZE);
    unsigned group = (unsigned)self->group_count++;
    self->groups[group] = (component_group){.kind = kind,
                                            .components = components,
                                            .count = count,
                                            .size = size,
                                            .shard_of = wl_alloc(count, sizeof(uint16_t))};
    if (kind->groups_touched)
        self->controller = group;
    return group;
}

link_queue *graph_new_links(graph *self, size_t count, link_queue like) {
    link_queue *links = wl_alloc(count, sizeof *links);
    for (size_t i = 0; i < count; i++)
        links[i] = like;
    self->link_arrays = wl_reserve(self->link_arrays, &self->link_array_capacity,
                                   self->link_array_count + 1, sizeof *self->link_arrays);
    self->link_arrays[self->link_array_count++] = (link_array){links, count};
    return links;
}

void graph_connect(graph *self, link_queue *link, component_id from, component_id to) {
    self->connections = wl_reserve(self->connections, &self->connection_capacity,
                                   self->connection_count + 1, sizeof *self->connections);
    self->connections[self->connection_count++] = (connection){link, from, to};
    self->groups[from.group].neighbours |= bit(to.group);
    self->groups[to.group].neighbours |= bit(from.group);
}

void graph_set_host_prefetcher(graph *self, unsigned group, const host_prefetcher *plan) {
    self->groups[group].prefetcher = plan;
}

static uint64_t find_look_ahead(const graph *self) {
    uint64_t ticks = ticks_of(UINT32_MAX);
    for (size_t i = 0; i < self->connection_count; i++) {
        const connection *next = &self->connections[i];
        if (next->to.group <= next->from.group)
            ticks = min64(ticks, next->link->latency);
        if (next->from.group <= next->to.group && next->link->capacity != UNLIMITED)
            ticks = min64(ticks, next->link->credit_delay);
    }
    assert(ticks >= TICKS_PER_CYCLE && "a message or a credit goes backwards in under a cycle");
    return ticks >> TICK_BITS;
}

// The controller may resume components while the second stage runs, so those count as one.
static size_t turn_of(const graph *self, component_id component) {
    return max64(self->groups[component.group].stage, 1);
}

// Points `line` at the sleeper's wake-up table. While the sleeper's own shard is not running, one
// other shard may write that table directly. `writers` remembers which, and the rest defer.
static void route_wakes(graph *self, wake_line *line, component_id waker, component_id sleeper,
                        graph_shard **writers) {
    graph_shard *from = shard_holding(self, waker), *to = shard_holding(self, sleeper);
    if (!line->due)
        *line = wake_table_line(&to->due[sleeper.group], sleeper.index);
    if (from == to)
        return;
    size_t table = (size_t)(to - self->shards) * self->group_count + sleeper.group;
    graph_shard **writer = &writers[table * self->group_count + turn_of(self, waker)];
    if (!*writer && turn_of(self, waker) != turn_of(self, sleeper))
        *writer = from;
    bool follows = self->follow_controller & bit(sleeper.group);
    if (*writer != from)
        deferred_wakes_take_over(follows ? &from->outbox_to_followers : &from->outbox, line);
}

static void route_all_wakes(graph *self) {
    const connection *end = self->connections + self->connection_count;
    size_t *ends = wl_alloc(self->shard_count, sizeof *ends);
    for (const connection *next = self->connections; next < end; next++) {
        ends[graph_shard_of(self, next->from)]++;
        ends[graph_shard_of(self, next->to)]++;
    }
    for (size_t i = 0; self->shard_count > 1 && i < self->shard_count; i++) {
        self->shards[i].outbox = deferred_wakes_new(ends[i]);
        self->shards[i].outbox_to_followers = deferred_wakes_new(ends[i]);
    }
    free(ends);

    graph_shard **writers =
        wl_alloc(self->shard_count * self->group_count * self->group_count, sizeof(graph_shard *));
    // Messages wake their receivers far more often than credits wake senders, and so choose first.
    for (const connection *next = self->connections; next < end; next++)
        route_wakes(self, &next->link->receiver, next->from, next->to, writers);
    for (const connection *next = self->connections; next < end; next++) {
        route_wakes(self, &next->link->sender, next->to, next->from, writers);
        next->link->shard_step =
            (int16_t)((int)graph_copy_of(self, next->to) - (int)graph_copy_of(self, next->from));
    }
    free((void *)writers);
}

void graph_finish(graph *self) {
    assert(self->groups[self->controller].kind->groups_touched && "a graph needs a controller");
    self->look_ahead = find_look_ahead(self);
    graph_make_shards(self);
    route_all_wakes(self);
    if (self->options.threads > 1)
        self->threads = thread_pool_new(self->options.threads, self->shard_count);
}

static size_t components_before(const graph *self, size_t group) {
    size_t count = 0;
    while (group--)
        count += self->groups[group].count;
    return count;
}

size_t graph_copy_count(const graph *self) {
    return self->options.counts_apart ? components_before(self, self->group_count)
                                      : self->shard_count;
}

size_t graph_copy_of(const graph *self, component_id component) {
    return self->options.counts_apart ? components_before(self, component.group) + component.index
                                      : graph_shard_of(self, component);
}

uint64_t graph_look_ahead(const graph *self) {
    return self->look_ahead;
}
