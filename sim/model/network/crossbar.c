#include "sim/model/network/crossbar.h"

#include <assert.h>

#include "sim/config/delays.h"
#include "sim/model/components.h"

enum { SPAN = 64, NO_INPUT = UINT16_MAX };

_Static_assert(MAX_SMS <= 64 * 64 && MAX_SLICES <= 64 * 64, "one word marks a cycle's busy words");

// What sets one crossbar's loop apart from another's.
typedef struct {
    bool has_tree;
    direction way;
} variant;

// These are compiled once for each variant, so that none pays for the others.
#define SPECIALISED static inline __attribute__((always_inline))

// When a message starts to cross, and the ticks for which it holds the wire into its input, the way
// out of that input, and its output.
typedef struct {
    uint64_t start, entering, switching, leaving;
} crossing;

void crossbar_init(crossbar *network, const gpu_config *config, direction way) {
    size_t sms = config->sm.count, slices = config_slices(config);
    *network = (crossbar){
        .input_count = way == TO_MEMORY ? sms : slices,
        .output_count = way == TO_MEMORY ? slices : sms,
        .period = clock_period(config->sm.mhz, config->network.mhz),
        .way = way,
        .tree = config->network.topology == TOPOLOGY_HIERARCHY ? hierarchy_new(config, way) : NULL,
    };
    network->input_flit_time = divide_up(network->period, config->network.speedup);
    network->requests = wake_table_new(network->input_count);
    network->credits = wake_table_new(network->output_count);
    network->words = divide_up(network->input_count, 64);
    network->calendar = wl_alloc(SPAN * network->words, sizeof *network->calendar);
    network->busy = wl_alloc(SPAN, sizeof *network->busy);
    network->inputs = wl_alloc(network->input_count, sizeof *network->inputs);
    network->outputs = wl_alloc(network->output_count, sizeof *network->outputs);
    uint64_t credit_delay = network_delays(config).credit_delay;
    for (size_t i = 0; i < network->input_count; i++)
        network->inputs[i].link = (link_queue){.capacity = config->network.input_buffer,
                                               .credit_delay = credit_delay,
                                               .receiver = wake_table_line(&network->requests, i)};
    for (size_t i = 0; i < network->output_count; i++) {
        uint64_t latency =
            network->tree ? hierarchy_latency(config, way, i) : network_delays(config).latency;
        network->outputs[i].link = (link_queue){.capacity = config->network.output_buffer,
                                                .latency = latency,
                                                .credit_delay = credit_delay,
                                                .sender = wake_table_line(&network->credits, i)};
        network->outputs[i].first_waiter = NO_INPUT;
    }
}

void crossbar_free(crossbar *network) {
    for (size_t i = 0; i < network->input_count; i++)
        link_free(&network->inputs[i].link);
    for (size_t i = 0; i < network->output_count; i++)
        link_free(&network->outputs[i].link);
    free(network->inputs);
    free(network->outputs);
    free(network->calendar);
    free(network->busy);
    hierarchy_free(network->tree);
    wake_table_free(&network->requests);
    wake_table_free(&network->credits);
}

// Enters the input's request in the calendar, if it falls before cycle `end`.
SPECIALISED void enter_request(crossbar *network, crossbar_input *input, size_t index,
                               uint64_t end) {
    uint64_t cycle = input->requests_at >> TICK_BITS;
    if (cycle >= end) {
        wake_table_set(&network->requests, index, input->requests_at);
        return;
    }
    network->calendar[cycle % SPAN * network->words + index / 64] |= bit(index);
    network->busy[cycle % SPAN] |= bit(index / 64);
    network->busy_cycles |= bit(cycle);
}

// Works out when the input's head requests its output.
SPECIALISED void schedule(crossbar *network, crossbar_input *input, size_t index, uint64_t end,
                          variant kind) {
    uint64_t arrival = link_next_arrival(&input->link), period = network->period;
    if (arrival == NEVER || input->waiting) {
        wake_table_set(&network->requests, index, NEVER);
        return;
    }
    input->enters_at = max64(clock_edge(period, arrival), input->entry_free_at);
    // With a speed-up, the input may come free part of the way through a cycle and still use it.
    uint64_t requests_at = max64(input->enters_at, last_clock_edge(period, input->free_at));
    input->requests_at = kind.has_tree ? max64(requests_at, input->passes_at) : requests_at;
    input->wanted = link_peek(&input->link)->peer;
    enter_request(network, input, index, end);
}

// A plain crossbar starts on the edges of its clock, and moves a flit a cycle.
static inline crossing plain_crossing(const crossbar *network, const message *head, uint64_t from) {
    uint64_t length = head->size * network->period;
    return (crossing){clock_edge(network->period, from), length,
                      head->size * network->input_flit_time, length};
}

// In a hierarchy, one message may end and the next start within a cycle.
static inline crossing wide_crossing(const crossbar *network, const message *head, uint64_t from,
                                     direction way) {
    const port_times *times = times_of(network->tree, head);
    return (crossing){from, times->at[way == TO_MEMORY ? PORT_SM : PORT_SLICE], times->switching,
                      times->at[way == TO_MEMORY ? PORT_SLICE : PORT_SM]};
}

// Books the output for the input's head, perhaps far ahead. Fails if the output's buffer is full
// and its receiver has yet to say when that will change.
SPECIALISED bool grant(crossbar *network, crossbar_input *input, size_t index,
                       crossbar_output *output, variant kind) {
    // A reply in a hierarchy leaves its slice once it has a place in the SM's buffer, and then
    // queues at the ports on its way. Otherwise one busy SM would hold up the slice's replies to
    // all.
    bool queues_ahead = kind.has_tree && kind.way == FROM_MEMORY;
    uint64_t after = queues_ahead ? output->admitted_at : output->free_at;
    uint64_t admitted = link_room_at(&output->link, max64(input->requests_at, after));
    if (admitted == NEVER)
        return false;
    uint64_t start =
        queues_ahead ? max64(admitted, max64(input->passes_at, output->free_at)) : admitted;
    const message *head = link_peek(&input->link);
    crossing timed = kind.has_tree ? wide_crossing(network, head, start, kind.way)
                                   : plain_crossing(network, head, start);
    uint64_t period = network->period;
    start = timed.start;
    uint64_t taken = queues_ahead ? admitted : start;
    head->counts->count[COUNT_REQUEST_WAIT + kind.way] += quotient(start - head->time, period);
    input->entry_free_at = input->enters_at + timed.entering;
    input->free_at = max64(input->free_at, taken) + timed.switching;
    output->free_at = start + timed.leaving;
    // A slice can start on a read as soon as its first flit is in.
    bool is_read_request = kind.way == TO_MEMORY && !carries_data(head->type, TO_MEMORY);
    uint64_t departure = start + (is_read_request ? period : timed.leaving);
    if (queues_ahead)
        departure += network->tree->routes[input->wanted].to_side[side_of_slice(index)];
    link_send_with_peer(&output->link, head, departure, head->size, index);
    if (queues_ahead) {
        link_overtake(&output->link);
        output->admitted_at = admitted;
    }
    if (kind.has_tree) {
        input->has_passed = false;
        input->passes_at = taken;
    }
    link_take(&input->link, taken);
    return true;
}

// Returns false if a request must ask for its output in a later cycle. Booking that now would leave
// the slice's port idle until then. A reply's output is behind the shared ports, and loses nothing.
static inline bool pass_shared_ports(crossbar *network, crossbar_input *input, size_t index,
                                     direction way) {
    bool is_request = way == TO_MEMORY;
    uint64_t asked_at = input->requests_at;
    if (!input->has_passed)
        input->passes_at = hierarchy_pass(network->tree, way, is_request ? index : input->wanted,
                                          link_peek(&input->link), asked_at);
    input->has_passed = true;
    if (!is_request)
        return true;
    input->requests_at = max64(asked_at, input->passes_at);
    return input->requests_at >> TICK_BITS == asked_at >> TICK_BITS;
}

SPECIALISED void request_output(crossbar *network, size_t index, uint64_t end, variant kind) {
    crossbar_input *input = &network->inputs[index];
    if (kind.way == TO_MEMORY && UNLIKELY(network->pages))
        page_homes_touch(network->pages, link_peek(&input->link), index);
    if (kind.has_tree && !pass_shared_ports(network, input, index, kind.way)) {
        enter_request(network, input, index, end);
        return;
    }
    crossbar_output *output = &network->outputs[input->wanted];
    if (output->first_waiter == NO_INPUT) {
        if (grant(network, input, index, output, kind)) {
            schedule(network, input, index, end, kind);
            return;
        }
        output->first_waiter = (uint16_t)index;
    } else {
        network->inputs[output->last_waiter].next_waiter = (uint16_t)index;
    }
    output->last_waiter = (uint16_t)index;
    input->next_waiter = NO_INPUT;
    input->waiting = true;
    wake_table_set(&network->requests, index, NEVER);
}

SPECIALISED void serve_waiters(crossbar *network, crossbar_output *output, variant kind) {
    while (output->first_waiter != NO_INPUT &&
           grant(network, &network->inputs[output->first_waiter], output->first_waiter, output,
                 kind)) {
        crossbar_input *served = &network->inputs[output->first_waiter];
        wake_table_set(&network->requests, output->first_waiter, 0);
        served->waiting = false;
        output->first_waiter = served->next_waiter;
    }
}

SPECIALISED void run_span_of(crossbar *network, uint64_t start, uint64_t end, variant kind) {
    FOR_EACH_ACTIVE (i, &network->credits) {
        wake_table_set(&network->credits, i, NEVER);
        serve_waiters(network, &network->outputs[i], kind);
    }
    FOR_EACH_ACTIVE (i, &network->requests)
        schedule(network, &network->inputs[i], i, end, kind);
    while (network->busy_cycles) {
        uint64_t cycle = start + lowest_bit(rotate_right(network->busy_cycles, start));
        // A network faster than the SMs can make two requests in one SM cycle.
        for (uint64_t *busy = &network->busy[cycle % SPAN]; *busy;) {
            size_t word = lowest_bit(*busy);
            uint64_t *entry = &network->calendar[cycle % SPAN * network->words + word];
            uint64_t requesting = *entry;
            *entry = 0;
            *busy &= *busy - 1;
            FOR_EACH_BIT (i, requesting)
                request_output(network, word * 64 + i, end, kind);
        }
        network->busy_cycles &= ~bit(cycle);
    }
}

static void run_span(crossbar *network, uint64_t start, uint64_t end) {
    if (network->tree && network->way == TO_MEMORY)
        run_span_of(network, start, end, (variant){true, TO_MEMORY});
    else if (network->tree)
        run_span_of(network, start, end, (variant){true, FROM_MEMORY});
    else if (network->way == TO_MEMORY)
        run_span_of(network, start, end, (variant){false, TO_MEMORY});
    else
        run_span_of(network, start, end, (variant){false, FROM_MEMORY});
}

static uint64_t next_work(const void *self) {
    const crossbar *network = self;
    return min64(wake_table_earliest(&network->requests), wake_table_earliest(&network->credits));
}

void crossbar_run(crossbar *network, uint64_t end, bool every_cycle) {
    if (every_cycle) {
        wake_table_activate_all(&network->requests);
        wake_table_activate_all(&network->credits);
        run_span(network, end - 1, end);
    }
    for (uint64_t start; (start = next_work(network) >> TICK_BITS) < end;)
        run_span(network, start, min64(end, start + SPAN));
}

static uint64_t step(void *self, uint64_t due, time_window *window) {
    (void)due;
    crossbar_run(self, window->end, window->every_cycle);
    return NEVER;
}

static void dump(const void *self, FILE *to) {
    const crossbar *network = self;
    for (size_t i = 0; i < network->output_count; i++)
        if (network->outputs[i].first_waiter != NO_INPUT)
            fprintf(to, "output %zu is full, and input %u waits for it first\n", i,
                    network->outputs[i].first_waiter);
}

// Every input that waits is in the queue of the output that it wants, and no other is in any.
static void check(const void *self) {
    const crossbar *network = self;
    size_t waiting = 0;
    for (size_t i = 0; i < network->input_count; i++)
        waiting += network->inputs[i].waiting;
    for (size_t i = 0; i < network->output_count; i++) {
        for (size_t at = network->outputs[i].first_waiter; at != NO_INPUT;
             at = network->inputs[at].next_waiter, waiting--)
            assert(waiting && network->inputs[at].waiting && network->inputs[at].wanted == i);
    }
    assert(!waiting && !network->busy_cycles);
}

const component_kind request_crossbar_component = {"request crossbar", step, dump, check,
                                                   .next_work = next_work};
const component_kind reply_crossbar_component = {"reply crossbar", step, dump, check,
                                                 .next_work = next_work};
