// One router of a mesh or a ring, with its node's way in and out; see mesh.h.
#include "sim/model/network/mesh.h"

enum { MAX_CONTENDERS = SINK * MAX_VIRTUAL_CHANNELS };

typedef struct {
    mesh *network;
    mesh_router *router;
    size_t index;
    uint64_t now;
} router_turn;

// The input channels that want one output.
typedef struct {
    virtual_channel *items[MAX_CONTENDERS];
    unsigned count;
} contenders;

static transit *transit_at(const mesh *network, uint32_t index) {
    return (transit *)network->transits.records + index;
}

static const flit *first_flit(const virtual_channel *channel) {
    return ring_at(&channel->flits, channel->flits.head, sizeof(flit));
}

static void wake_at_tick(const router_turn *turn, uint64_t tick) {
    if (tick != NEVER)
        wake_by(wake_table_line(&turn->network->due, turn->index), tick);
}

static void wake_at(const router_turn *turn, uint64_t cycle) {
    wake_at_tick(turn, cycle * turn->network->period);
}

int mesh_neighbour(const mesh *network, size_t router, mesh_port output) {
    const mesh_router *from = &network->routers[router];
    int columns = (int)network->columns;
    int column = from->column + (output == EAST) - (output == WEST);
    int row = from->row + (output == SOUTH) - (output == NORTH);
    if (network->is_ring)
        column = (column + columns) % columns;
    if (column < 0 || column >= columns || row < 0 || row >= (int)network->rows)
        return -1;
    return (int)router + (row - from->row) * columns + column - from->column;
}

static mesh_port route(const mesh *network, const mesh_router *at, const mesh_router *to) {
    if (at->column == to->column)
        return at->row == to->row ? LOCAL : at->row < to->row ? SOUTH : NORTH;
    if (!network->is_ring)
        return at->column < to->column ? EAST : WEST;
    // Packets for the very opposite node go half one way and half the other.
    unsigned eastward = (to->column + network->columns - at->column) % network->columns;
    return 2 * eastward + at->column % 2 <= network->columns ? EAST : WEST;
}

static const mesh_router *destination(const mesh *network, const virtual_channel *from) {
    return &network->routers[transit_at(network, first_flit(from)->transit)->node];
}

// Takes a free one of the channels from `first` up to `end`, or returns NULL.
static virtual_channel *take_channel(const mesh *network, router_output *link,
                                     virtual_channel *channels, unsigned first, unsigned end) {
    const mesh_config *config = &network->config->mesh;
    for (unsigned tried = 0, number = link->last_given; tried < end - first; tried++) {
        number = number + 1 < end && number + 1 >= first ? number + 1 : first;
        virtual_channel *next = &channels[number];
        if (next->is_taken || (config->waits_for_tail && next->credits < config->buffer))
            continue;
        next->is_taken = true;
        link->last_given = (uint8_t)number;
        return next;
    }
    return NULL;
}

// On a ring, a packet keeps to the lower channels until it has crossed from the last node to the
// first, or back, and to the upper ones from then on.
static virtual_channel *take_onward_channel(const router_turn *turn, const virtual_channel *from) {
    const mesh *network = turn->network;
    mesh_port output = from->output;
    router_output *link = &turn->router->outputs[output];
    unsigned first = 0, end = network->channels;
    if (output == LOCAL)
        return take_channel(network, link, channels_at(network, turn->index, SINK), first, end);
    if (network->is_ring) {
        bool will_wrap =
            (destination(network, from)->column < turn->router->column) == (output == EAST);
        *(will_wrap ? &end : &first) = network->channels / 2;
    }
    size_t next = (size_t)mesh_neighbour(network, turn->index, output);
    return take_channel(network, link, channels_at(network, next, output), first, end);
}

static void send_flit(const router_turn *turn, router_output *link, virtual_channel *to, flit sent,
                      uint64_t link_cycles) {
    mesh *network = turn->network;
    uint64_t departure = max64(turn->now, link->free_at);
    link->free_at = departure + network->speedup;
    link->flits++;
    sent.arrival = departure + link_cycles * network->speedup;
    *(flit *)ring_append(&to->flits, sizeof sent) = sent;
    to->credits--;
    to->is_taken = !sent.is_tail;
    network->routers[to->router].occupied[to->port] |= 1U << to->number;
    wake_by(wake_table_line(&network->due, to->router), sent.arrival * network->period);
}

static flit take_flit(const router_turn *turn, virtual_channel *from) {
    mesh *network = turn->network;
    flit taken = *first_flit(from);
    from->flits.head++;
    from->ready_at = turn->now + 1;
    if (!ring_count(&from->flits))
        turn->router->occupied[from->port] &= ~(1U << from->number);
    *(mesh_credit *)ring_append(&network->credits, sizeof(mesh_credit)) =
        (mesh_credit){turn->now + network->config->mesh.credit_delay * network->speedup, from};
    wake_at(turn, turn->now + 1);
    return taken;
}

// The node's way in

static bool start_message(const router_turn *turn) {
    mesh *network = turn->network;
    node_source *source = &turn->router->source;
    uint64_t tick = turn->now * network->period;
    for (unsigned tried = 1; tried <= source->input_count; tried++) {
        unsigned nth = (source->last_input + tried) % source->input_count;
        uint16_t input = network->by_node[source->first_input + nth];
        link_queue *link = &network->inputs[input];
        if (link_next_arrival(link) > tick) {
            wake_at_tick(turn, link_next_arrival(link));
            continue;
        }
        const message *head = link_peek(link);
        if (network->pages)
            page_homes_touch(network->pages, head, input);
        source->transit = pool_take(&network->transits, sizeof(transit));
        *transit_at(network, source->transit) =
            (transit){*head,
                      network->node_of_output[head->peer],
                      (uint16_t)turn->index,
                      input,
                      head->size,
                      (uint16_t)packet_flits(&network->config->network, head->type, network->way)};
        source->flits_left = head->size;
        source->last_input = (uint16_t)nth;
        link_take(link, tick);
        return true;
    }
    return false;
}

static void inject(const router_turn *turn) {
    node_source *source = &turn->router->source;
    if (source->link.free_at > turn->now) {
        wake_at(turn, source->link.free_at);
        return;
    }
    if (!source->transit && !start_message(turn))
        return;
    if (!source->channel)
        source->channel = take_channel(turn->network, &source->link,
                                       channels_at(turn->network, turn->index, LOCAL), 0,
                                       turn->network->channels);
    if (!source->channel || !source->channel->credits)
        return;
    flit next = {.transit = source->transit};
    next.is_tail =
        ++source->sent_of_packet == transit_at(turn->network, next.transit)->packet_flits;
    send_flit(turn, &source->link, source->channel, next, 1);
    if (next.is_tail) {
        source->channel = NULL;
        source->sent_of_packet = 0;
    }
    if (!--source->flits_left)
        source->transit = 0;
    wake_at(turn, source->link.free_at);
}

// The node's way out

static uint64_t routers_passed(const mesh *network, const transit *arrived) {
    const mesh_router *from = &network->routers[arrived->origin];
    const mesh_router *to = &network->routers[arrived->node];
    uint64_t across = (uint64_t)abs(from->column - to->column);
    if (network->is_ring)
        across = min64(across, network->columns - across);
    return across + (uint64_t)abs(from->row - to->row) + 1;
}

// Whatever a message took beyond its time on an idle network counts as waiting.
static void count_wait(const router_turn *turn, const transit *arrived) {
    const mesh *network = turn->network;
    const mesh_config *config = &network->config->mesh;
    uint64_t each_router =
        config->routing_delay + config->allocation_delay + config->hop_latency * network->speedup;
    uint64_t idle =
        routers_passed(network, arrived) * each_router + arrived->carried.size * network->speedup;
    uint64_t taken = turn->now - divide_up(arrived->carried.time, network->period);
    arrived->carried.counts->count[COUNT_REQUEST_WAIT + network->way] +=
        (taken - min64(idle, taken)) / network->speedup;
}

static void eject(const router_turn *turn, virtual_channel *from) {
    mesh *network = turn->network;
    uint32_t index = first_flit(from)->transit;
    transit *arriving = transit_at(network, index);
    if (arriving->flits_left == 1) {
        link_queue *link = &network->outputs[arriving->carried.peer];
        uint64_t tick = turn->now * network->period, room_at = link_room_at(link, tick);
        if (room_at > tick) {
            wake_at_tick(turn, room_at);
            return;
        }
        count_wait(turn, arriving);
        link_send_with_peer(link, &arriving->carried, tick, arriving->carried.size,
                            arriving->input);
        pool_give(&network->transits, index);
    }
    arriving->flits_left--;
    take_flit(turn, from);
}

// The allocators

static unsigned place_of(const virtual_channel *channel) {
    return channel->port * MAX_VIRTUAL_CHANNELS + channel->number;
}

// Takes from the list, which is not empty, the first channel after `last`, going round.
static virtual_channel *next_in_turn(contenders *list, unsigned last) {
    unsigned best = 0, least = MAX_CONTENDERS;
    for (unsigned i = 0; i < list->count; i++) {
        unsigned distance = (place_of(list->items[i]) + MAX_CONTENDERS - 1 - last) % MAX_CONTENDERS;
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    virtual_channel *chosen = list->items[best];
    list->items[best] = list->items[--list->count];
    return chosen;
}

// A channel whose flit is ready for the switch joins the list for its output.
static void ask_for_switch(const router_turn *turn, virtual_channel *from, contenders *for_switch) {
    uint64_t ready_at = max64(from->ready_at, first_flit(from)->arrival);
    contenders *list = &for_switch[from->output];
    if (ready_at > turn->now)
        wake_at(turn, ready_at);
    else if (from->onward->credits)
        list->items[list->count++] = from;
}

static void ask_for_channel(const router_turn *turn, virtual_channel *from,
                            contenders *for_channels) {
    const mesh *network = turn->network;
    uint64_t routed_at =
        max64(from->ready_at, first_flit(from)->arrival) + network->config->mesh.routing_delay;
    if (routed_at > turn->now) {
        wake_at(turn, routed_at);
        return;
    }
    from->output = route(network, turn->router, destination(network, from));
    contenders *list = &for_channels[from->output];
    list->items[list->count++] = from;
}

static void allocate_channels(const router_turn *turn, router_output *output, contenders *asking,
                              contenders *for_switch) {
    for (unsigned last = output->last_allocated; asking->count;) {
        virtual_channel *next = next_in_turn(asking, last);
        next->onward = take_onward_channel(turn, next);
        if (!next->onward)
            continue;
        output->last_allocated = (uint16_t)place_of(next);
        next->ready_at = turn->now + turn->network->config->mesh.allocation_delay;
        ask_for_switch(turn, next, for_switch);
    }
}

static void cross_switch(const router_turn *turn, router_output *output, virtual_channel *from) {
    flit moved = take_flit(turn, from);
    transit *owner = transit_at(turn->network, moved.transit);
    owner->carried.counts->count[COUNT_HOP_FLITS]++;
    send_flit(turn, output, from->onward, moved, turn->network->config->mesh.hop_latency);
    output->last_switched = (uint16_t)place_of(from);
    if (moved.is_tail)
        from->onward = NULL;
}

static void allocate_switch(const router_turn *turn, contenders *for_switch) {
    mesh_router *router = turn->router;
    uint64_t passed[SINK] = {0};
    bool any_passed = false;
    for (unsigned nth = 0; nth < SINK; nth++) {
        unsigned port = (router->first_output + nth) % SINK;
        while (for_switch[port].count) {
            virtual_channel *next =
                next_in_turn(&for_switch[port], router->outputs[port].last_switched);
            if (passed[next->port]++ >= turn->network->config->network.speedup)
                continue;
            cross_switch(turn, &router->outputs[port], next);
            any_passed = true;
            break;
        }
    }
    router->first_output = (uint8_t)((router->first_output + any_passed) % SINK);
}

void router_step(mesh *network, size_t index, uint64_t now) {
    router_turn turn = {network, &network->routers[index], index, now};
    FOR_EACH_BIT (number, turn.router->occupied[SINK]) {
        virtual_channel *sink = &channels_at(network, index, SINK)[number];
        if (first_flit(sink)->arrival > now)
            wake_at(&turn, first_flit(sink)->arrival);
        else
            eject(&turn, sink);
    }
    inject(&turn);

    contenders for_channels[SINK], for_switch[SINK];
    for (mesh_port port = 0; port < SINK; port++)
        for_channels[port].count = for_switch[port].count = 0;
    for (mesh_port port = 0; port < SINK; port++) {
        FOR_EACH_BIT (number, turn.router->occupied[port]) {
            virtual_channel *next = &channels_at(network, index, port)[number];
            if (next->onward)
                ask_for_switch(&turn, next, for_switch);
            else
                ask_for_channel(&turn, next, for_channels);
        }
    }
    for (mesh_port port = 0; port < SINK; port++)
        allocate_channels(&turn, &turn.router->outputs[port], &for_channels[port], for_switch);
    allocate_switch(&turn, for_switch);
}
