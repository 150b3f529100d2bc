// An SM's connection to the two networks.
//
// Models: requests split by L2 line and network.burst, and sent to their slice in the SM's part
// of the L2, or for a prefetch straight to its home; replies taken in order, at the L1's fill
// width. All traffic is counted here, replies as they arrive.
#include "sim/model/cache/l2_rules.h"
#include "sim/model/network/traffic.h"
#include "sim/model/sm/async/units.h"

void port_init(sm_state *sm, link_queue *out, link_queue *in, const address_map *map) {
    sm->port = (network_port){.out = out,
                              .in = in,
                              .map = map,
                              .meets_network = true,
                              .span = min64(sm->config->l2.line, sm->config->network.burst)};
    for (int way = 0; way < DIRECTION_COUNT; way++)
        for (int type = 0; type < TRAFFIC_TYPE_COUNT; type++)
            sm->port.flits[way][type] = (uint16_t)packet_flits(&sm->config->network, type, way);
}

// Counts the packets as traffic, and returns how many flits they make.
static inline uint64_t count_flits(const sm_state *sm, const message *moved, uint64_t packets,
                                   direction way) {
    uint64_t flits = packets * sm->port.flits[way][moved->type];
    if (sm->port.meets_network)
        count_traffic(&sm->config->network, sm->index, moved, packets, flits, way);
    return flits;
}

static inline void count_unacknowledged(sm_state *sm, const message *write, int64_t sectors) {
    write->counts->in_flight += sectors;
    if (write->type == L1_WRBK_ACC) {
        sm->port.unacknowledged_writebacks += sectors;
        return;
    }
    sm->port.unacknowledged_stores += sectors;
    sm->warps[write->warp].unacknowledged += sectors;
}

static inline void count_awaited(sm_state *sm, uint64_t packets) {
    sm->port.awaited += packets;
    sm->port.reply_cycles -= packets * sm->now;
}

static inline uint64_t departure(const sm_state *sm) {
    return ticks_of(sm->now + max64(sm->port.delay, sm->config->l1_bypass_latency));
}

static inline void send_to_slice(sm_state *sm, const message *request, uint64_t leaves_at,
                                 uint64_t packets) {
    unsigned slice = entry_slice_for(sm->port.map, sm->index, request);
    link_send_with_peer(sm->port.out, request, leaves_at,
                        count_flits(sm, request, packets, TO_MEMORY), slice);
}

static inline void send(sm_state *sm, const message *request, uint64_t leaves_at) {
    network_port *port = &sm->port;
    for (unsigned left = request->sectors, part; left; left &= ~part) {
        part = left & sector_group(left, port->span);
        uint64_t packets = count_sectors(part);
        // Most requests go whole, and copying one that was just written would stall the host.
        if (part == request->sectors) {
            send_to_slice(sm, request, leaves_at, packets);
        } else {
            message some = *request;
            some.sectors = (uint8_t)part;
            send_to_slice(sm, &some, leaves_at, packets);
        }
        count_awaited(sm, packets);
        if (!returns_data(request->type))
            count_unacknowledged(sm, request, (int64_t)packets);
    }
}

void port_send(void *owner, const message *request) {
    send(owner, request, departure(owner));
}

void port_send_past_l1(sm_state *sm, const message *request) {
    send(sm, request, ticks_of(sm->now));
}

void port_send_prefetch(sm_state *sm, const message *request) {
    send_to_slice(sm, request, departure(sm), 1);
    request->counts->in_flight++;
}

static void receive(sm_state *sm, const message *reply) {
    uint64_t packets = count_sectors(reply->sectors);
    count_flits(sm, reply, packets, FROM_MEMORY);
    if (reply->type == PAGE_TABLE_R) {
        link_room_at(sm->port.to_walkers, ticks_of(sm->now));
        link_send(sm->port.to_walkers, reply, ticks_of(sm->now), 0);
        return;
    }
    count_awaited(sm, -packets);
    if (returns_data(reply->type)) {
        sm->port.fill_free_at = sm->now + fill_cycles(&sm->config->l1, reply->sectors);
        if (reply->token & TMA_TOKEN && reply->type == GLOBAL_ACC_R)
            tma_data_arrived(sm, reply);
        else
            sm_fill(sm, reply);
        return;
    }
    count_unacknowledged(sm, reply, -(int64_t)packets);
    if (reply->type != L1_WRBK_ACC && !sm->warps[reply->warp].unacknowledged)
        sm->answered |= bit(reply->warp);
}

uint64_t port_step(sm_state *sm) {
    network_port *port = &sm->port;
    for (;;) {
        uint64_t next = max64(cycle_at(link_next_arrival(port->in)), port->fill_free_at);
        if (next > sm->now)
            return next;
        receive(sm, link_peek(port->in));
        link_take(port->in, ticks_of(sm->now));
    }
}
