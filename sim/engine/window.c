// Runs one window of time: the first stage, the controller, and then each later stage.
#include "sim/engine/graph_state.h"

#include "traces/lib/util/host.h"

// A window that is quicker than this does not pay for waking the other threads.
#define LEAST_SHARED_SECONDS 8e-6

// A prime, so that the checks do not keep step with a loop in the workload.
enum { WINDOWS_BETWEEN_CHECKS = 257 };

static inline void step(const component_group *group, wake_table *table, size_t index,
                        time_window *window) {
    wake_table_set(table, index,
                   group->kind->step(component_at(group, index), table->due[index], window));
}

// Components that keep their own wake-up tables.
static void run_switches(const graph *self, graph_shard *shard, const component_group *group) {
    for (size_t i = 0; i < group->count; i++) {
        if (&self->shards[group->shard_of[i]] != shard)
            continue;
        if (group->prefetcher)
            group->prefetcher->at_once(component_at(group, i), &shard->window);
        group->kind->step(component_at(group, i), 0, &shard->window);
    }
}

static void run_group(const graph *self, graph_shard *shard, size_t number) {
    const component_group *group = &self->groups[number];
    time_window *window = &shard->window;
    if (group->kind->next_work) {
        run_switches(self, shard, group);
        return;
    }
    wake_table *table = &shard->due[number];
    uint16_t listed[MAX_GROUP_SIZE];
    size_t count =
        wake_table_list(table, window->every_cycle ? NEVER : ticks_of(window->end) - 1, listed);
    // Other shards are likely to be as busy, unless this one has a single component to run.
    size_t in_all_shards = count > 1 ? count * self->stages[self->stage].shard_count : count;
    bool prefetches = group->prefetcher && host_prefetch_pays(in_all_shards, window);
    shard->prefetched |= (uint64_t)prefetches << number;
    for (size_t nth = 0; nth < count; nth++) {
        if (prefetches)
            host_prefetch_ahead(group->prefetcher, group->components, group->size, listed, count,
                                nth, window);
        step(group, table, listed[nth], window);
    }
}

static void run_shard(void *context, size_t index) {
    graph *self = context;
    const graph_stage *stage = &self->stages[self->stage];
    graph_shard *shard = &self->shards[stage->first_shard + index];
    shard->window = self->window;
    shard->prefetched &= ~stage->groups;
    FOR_EACH_BIT (group, shard->groups & stage->groups & ~bit(self->controller))
        run_group(self, shard, group);
}

static void deliver_to_followers(graph *self, const graph_stage *stage) {
    for (size_t i = 0; self->threads && i < stage->shard_count; i++)
        deferred_wakes_deliver(&self->shards[stage->first_shard + i].outbox_to_followers);
}

static void deliver_wakes(graph *self, const graph_stage *stage) {
    deliver_to_followers(self, stage);
    for (size_t i = 0; self->threads && i < stage->shard_count; i++)
        deferred_wakes_deliver(&self->shards[stage->first_shard + i].outbox);
}

// The groups that follow the controller have the stage's last shards.
static size_t shards_beside_controller(const graph *self) {
    return self->stages[1].shard_count - count_bits(self->follow_controller);
}

static void open_stage(graph *self, size_t stage, uint64_t start, uint64_t end) {
    self->stage = stage;
    self->window = (time_window){start, end, self->options.every_cycle, NEVER};
}

static void run_stage(graph *self, size_t stage, uint64_t start, uint64_t end, bool shares) {
    open_stage(self, stage, start, end);
    for (size_t i = 0; !shares && i < self->stages[stage].shard_count; i++)
        run_shard(self, i);
    if (!shares)
        return;
    thread_pool_start(self->threads, run_shard, self, self->stages[stage].shard_count);
    thread_pool_finish(self->threads);
}

static void run_later_stages(graph *self, size_t first, uint64_t end, bool shares) {
    deliver_wakes(self, &self->stages[0]);
    for (size_t stage = first; stage < self->stage_count; stage++) {
        run_stage(self, stage, self->reached, end, shares);
        deliver_wakes(self, &self->stages[stage]);
    }
    self->reached = end;
}

void graph_catch_up(graph *self, uint64_t cycle) {
    if (cycle > self->reached)
        run_later_stages(self, 1, cycle, false);
}

// The controller runs on one thread, so the others start on the second stage if they safely can.
static bool controller_is_apart(const graph *self) {
    const component_group *controller = &self->groups[self->controller];
    uint64_t touched = controller->kind->groups_touched(controller->components), reached = touched;
    FOR_EACH_BIT (group, touched & low_bits(self->group_count))
        reached |= self->groups[group].neighbours;
    return self->stage_count > 1 && !(reached & self->stages[1].groups & ~self->follow_controller);
}

uint64_t graph_run_window(graph *self, uint64_t start, uint64_t end) {
    double started = self->threads ? seconds_now() : 0;
    bool shares = self->shares_window;
    run_stage(self, 0, start, end, shares);
    time_window window = self->window;
    for (size_t i = 0; i < self->stages[0].shard_count; i++)
        window.controller_due = min64(window.controller_due, self->shards[i].window.controller_due);

    bool overlaps = shares && controller_is_apart(self);
    if (overlaps) {
        open_stage(self, 1, self->reached, end);
        thread_pool_start(self->threads, run_shard, self, shards_beside_controller(self));
    }
    const component_group *controller = &self->groups[self->controller];
    controller->kind->step(controller->components, ticks_of(window.controller_due), &window);
    if (overlaps) {
        deliver_to_followers(self, &self->stages[0]);
        for (size_t i = shards_beside_controller(self); i < self->stages[1].shard_count; i++)
            run_shard(self, i);
        thread_pool_finish(self->threads);
        deliver_wakes(self, &self->stages[1]);
    }
    if (window.end > self->reached)
        run_later_stages(self, overlaps ? 2 : 1, window.end, shares);

    self->shares_window = self->threads && (self->options.always_shares ||
                                            seconds_now() - started >= LEAST_SHARED_SECONDS);
    if (IS_DEBUG_BUILD && ++self->windows % WINDOWS_BETWEEN_CHECKS == 0)
        graph_check_if_debugging(self);
    return window.end;
}

void graph_wake(graph *self, component_id component, uint64_t tick) {
    wake_table_set(&shard_holding(self, component)->due[component.group], component.index, tick);
}

void graph_resume(graph *self, component_id component, time_window *window) {
    const component_group *group = &self->groups[component.group];
    graph_shard *shard = shard_holding(self, component);
    wake_table *table = &shard->due[component.group];
    if (table->due[component.index] >= ticks_of(window->end) && !window->every_cycle)
        return;
    if (shard->prefetched & bit(component.group))
        group->prefetcher->at_once(component_at(group, component.index), window);
    step(group, table, component.index, window);
}

uint64_t graph_next_work(const graph *self) {
    uint64_t due = NEVER;
    for (const component_group *group = self->groups; group < self->groups + self->group_count;
         group++)
        for (size_t i = 0; group->kind->next_work && i < group->count; i++)
            due = min64(due, group->kind->next_work(component_at(group, i)));
    for (const graph_shard *shard = self->shards; shard < self->shards + self->shard_count; shard++)
        FOR_EACH_BIT (group, shard->groups)
            due = min64(due, wake_table_earliest(&shard->due[group]));
    return due == NEVER ? NEVER : due >> TICK_BITS;
}
