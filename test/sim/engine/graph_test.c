// The engine alone, on machines that are not GPUs.
#include "sim/engine/graph.h"

#include "sim/engine/graph_state.h"
#include "sim/model/link.h"
#include "test/support/replay.h"
#include "test/support/scratch.h"

enum { RINGS = 6, STOPS = 5, NODES = RINGS * STOPS, HOPS = 200 };

// A stop on a ring. It passes each token on, one a cycle, until the token has made all its hops.
typedef struct {
    link_queue *in, *out;
    uint64_t history; // a hash of what came when
    uint64_t last_at;
} ring_stop;

static uint64_t pass_on(void *self, uint64_t now) {
    ring_stop *stop = self;
    uint64_t ready_at = max64(link_next_arrival(stop->in), link_room_at(stop->out, now));
    if (ready_at > now)
        return ready_at;
    message token = *link_peek(stop->in);
    link_take(stop->in, now);
    stop->history = stop->history * 31 + now + token.chunk;
    stop->last_at = now;
    if (++token.token < HOPS)
        link_send(stop->out, &token, now, 1);
    return now;
}

static uint64_t step_stop(void *self, uint64_t due, time_window *window) {
    return step_each_edge(pass_on, self, TICKS_PER_CYCLE, due, window);
}

static void dump_stop(const void *self, FILE *to) {
    if (link_next_arrival(((const ring_stop *)self)->in) != NEVER)
        fputs("holds a token\n", to);
}

static uint64_t do_nothing(void *self, uint64_t due, time_window *window) {
    (void)self, (void)due, (void)window;
    return NEVER;
}

static uint64_t touches_nothing(const void *self) {
    (void)self;
    return 0;
}

static const component_kind stop_kind = {"stop", step_stop, .dump = dump_stop};
static const component_kind idle_kind = {"idle", .step = do_nothing};
static const component_kind controller_kind = {"controller", do_nothing,
                                               .groups_touched = touches_nothing};

static ring_stop stops[NODES];
static kernel_stats unused_counts[64];

static graph *with_controller(graph_options options) {
    graph *machine = graph_new(options);
    graph_add_group(machine, &controller_kind, stops, 1, 0);
    return machine;
}

static graph *make_rings(graph_options options, link_queue like, unsigned tokens) {
    graph *machine = with_controller(options);
    unsigned group = graph_add_group(machine, &stop_kind, stops, NODES, sizeof *stops);
    link_queue *links = graph_new_links(machine, NODES, like);
    memset(stops, 0, sizeof stops);
    for (size_t i = 0; i < NODES; i++) {
        size_t next = i - i % STOPS + (i + 1) % STOPS;
        stops[i].out = stops[next].in = &links[i];
        graph_connect(machine, &links[i], member_of(group, i), member_of(group, next));
    }
    graph_finish(machine);
    for (size_t i = 0; i < (size_t)RINGS * tokens; i++)
        link_send(&links[i % RINGS * STOPS + i / RINGS % STOPS],
                  &(message){.chunk = i, .counts = unused_counts}, ticks_of(i % RINGS), 1);
    return machine;
}

static uint64_t run_rings(graph *machine, bool every_cycle) {
    for (uint64_t now = 0, work; (work = graph_next_work(machine)) != NEVER;) {
        now = every_cycle ? now : max64(now, work);
        now = graph_run_window(machine, now, now + (every_cycle ? 1 : graph_look_ahead(machine)));
    }
    uint64_t history = 0;
    for (size_t i = 0; i < NODES; i++)
        history = history * 31 + stops[i].history;
    return history;
}

static link_queue wire(uint64_t capacity, uint64_t latency, uint64_t credit_delay) {
    return (link_queue){
        .capacity = capacity, .latency = ticks_of(latency), .credit_delay = ticks_of(credit_delay)};
}

Test(graph, a_token_takes_each_links_latency) {
    graph *machine = make_rings((graph_options){0}, wire(2, 7, 3), 1);
    run_rings(machine, false);
    assert_equal(stops[HOPS % STOPS].last_at, ticks_of(UINT64_C(7) * HOPS));
    graph_free(machine);
}

Test(graph, results_do_not_depend_on_windows_or_threads) {
    const graph_options ways[] = {
        {.every_cycle = true}, {0}, {.threads = 3, .always_shares = true}};
    uint64_t histories[WL_COUNT_OF(ways)];
    for (size_t i = 0; i < WL_COUNT_OF(ways); i++) {
        graph *machine = make_rings(ways[i], wire(2, 7, 11), 4);
        histories[i] = run_rings(machine, ways[i].every_cycle);
        graph_free(machine);
        assert_equal(histories[i], histories[0]);
    }
}

static uint64_t look_ahead_with(link_queue like, bool goes_forward) {
    graph *machine = with_controller((graph_options){0});
    component_id first = member_of(graph_add_group(machine, &idle_kind, stops, 1, 0), 0);
    component_id second = member_of(graph_add_group(machine, &idle_kind, stops, 1, 0), 0);
    graph_connect(machine, graph_new_links(machine, 1, wire(UNLIMITED, 50, 0)), second, first);
    graph_connect(machine, graph_new_links(machine, 1, like), goes_forward ? first : second,
                  goes_forward ? second : first);
    graph_finish(machine);
    uint64_t cycles = graph_look_ahead(machine);
    graph_free(machine);
    return cycles;
}

Test(graph, only_what_goes_backwards_limits_the_look_ahead) {
    assert_equal(look_ahead_with(wire(4, 0, 9), true), 9);
    assert_equal(look_ahead_with(wire(UNLIMITED, 0, 0), true), 50);
    assert_equal(look_ahead_with(wire(4, 20, 1), false), 20);
}

Test(graph, linked_components_share_a_shard_unless_one_is_a_switch) {
    graph *machine = with_controller((graph_options){.threads = 2});
    unsigned leaves = graph_add_group(machine, &idle_kind, stops, 8, 0);
    unsigned pairs = graph_add_group(machine, &idle_kind, stops, 4, 0);
    component_id hub = member_of(graph_add_group(machine, &idle_kind, stops, 1, 0), 0);
    for (size_t i = 0; i < 8; i++) {
        link_queue *links = graph_new_links(machine, 2, wire(1, 0, 1));
        graph_connect(machine, &links[0], member_of(leaves, i), member_of(pairs, i % 4));
        graph_connect(machine, &links[1], member_of(leaves, i), hub);
    }
    graph_finish(machine);
    uint64_t used = 0;
    for (size_t i = 0; i < 8; i++) {
        size_t shard = graph_copy_of(machine, member_of(leaves, i));
        assert_equal(shard, graph_copy_of(machine, member_of(pairs, i % 4)));
        used |= bit(shard);
    }
    assert_equal(count_bits(used), 4);
    cr_assert_not(used & bit(graph_copy_of(machine, hub)));
    graph_free(machine);
}

Test(graph, a_hub_of_the_controlled_groups_follows_the_controller_in_the_last_shard) {
    graph *machine = graph_new((graph_options){.threads = 2});
    unsigned cores = graph_add_group(machine, &idle_kind, stops, 4, 0);
    graph_add_group(machine, &controller_kind, stops, 1, 0);
    unsigned banks = graph_add_group(machine, &idle_kind, stops, 4, 0);
    component_id hub = member_of(graph_add_group(machine, &idle_kind, stops, 1, 0), 0);
    for (size_t i = 0; i < 4; i++)
        graph_connect(machine, graph_new_links(machine, 1, wire(1, 0, 1)), member_of(cores, i),
                      hub);
    graph_finish(machine);
    assert_equal(machine->stages[1].groups, bit(banks) | bit(hub.group));
    assert_equal(machine->follow_controller, bit(hub.group));
    assert_equal(graph_copy_of(machine, hub), machine->shard_count - 1);
    assert_equal(machine->shards[machine->shard_count - 1].groups, bit(hub.group));
    graph_free(machine);
}

Test(graph, each_threads_shards_halve_in_size) {
    graph *machine = with_controller((graph_options){.threads = 2});
    unsigned leaves = graph_add_group(machine, &idle_kind, stops, 32, 0);
    graph_finish(machine);
    size_t sizes[10] = {0};
    assert_equal(machine->stages[1].shard_count, 10);
    for (size_t i = 0; i < 32; i++)
        sizes[graph_copy_of(machine, member_of(leaves, i)) - machine->stages[1].first_shard]++;
    cr_assert_arr_eq(sizes, ((size_t[]){8, 8, 4, 4, 2, 2, 1, 1, 1, 1}), sizeof sizes);
    graph_free(machine);
}

Test(graph, a_deadlock_shows_who_waits_for_whom) {
    graph *machine = make_rings((graph_options){0}, wire(1, 2, 2), STOPS);
    run_rings(machine, false);
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    graph_dump(machine, stream);
    fclose(stream);
    assert_contains(text, "stop 0:\n  holds a token\n");
    assert_contains(text, "stop: 26 more are not idle\n");
    assert_contains(text, "link from stop 0 to stop 1: 1 waiting, the first since cycle 2; the "
                          "sender waits for room\n");
    free(text);
    graph_free(machine);
}
