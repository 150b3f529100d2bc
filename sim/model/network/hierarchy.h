// What turns a crossbar into the network of a real GPU: ports that SMs share, and distance.
//
// Models: a width for each SM's, TPC's, GPC's and slice's port, in each direction; ports that serve
// messages in the order that they ask; a latency that grows with the TPC's place in its GPC, with
// the slice's place in its half of the chip, and with the distance from the GPC to that half.
// Leaves out: Hopper's CPCs, and the limits of the buffers between the levels.
#pragma once

#include "sim/config/floorplan.h"
#include "sim/engine/clock.h"
#include "sim/model/message.h"
#include "sim/model/network/link_load.h"

// A port that several SMs share. Times are in ticks.
typedef struct {
    uint64_t free_at, busy, flits, bytes;
} shared_port;

typedef struct {
    shared_port *tpc, *gpc;
    uint64_t to_side[2]; // the ticks that a reply takes from the slices of each half of the chip
} sm_route;

// The ticks for which a message holds each kind of port, and the way out of the crossbar's input.
typedef struct {
    uint64_t at[PORT_KINDS], switching;
} port_times;

typedef struct hierarchy {
    sm_grouping groups;
    direction way;
    sm_route *routes; // for each SM
    shared_port *tpcs, *gpcs;
    port_times times[TRAFFIC_TYPE_COUNT][CHUNK_SECTORS + 1]; // by the number of its sectors
} hierarchy;

hierarchy *hierarchy_new(const gpu_config *config, direction way);
void hierarchy_free(hierarchy *self);
// The ticks from the crossbar to an output: a slice for requests, and an SM for replies.
uint64_t hierarchy_latency(const gpu_config *config, direction way, size_t output);
void hierarchy_list_links(const hierarchy *self, link_loads *list);

// The fewest SM cycles in which the ports could have carried this traffic.
double hierarchy_cycles_needed(const gpu_config *config, const kernel_stats *counts);

// Neighbouring slices are in opposite halves, so that each part of the L2 has both.
static inline unsigned side_of_slice(size_t slice) {
    return slice % 2;
}

static inline const port_times *times_of(const hierarchy *self, const message *crossing) {
    return &self->times[crossing->type][count_sectors(crossing->sectors)];
}

// Returns when the message's turn starts.
static inline uint64_t port_book(shared_port *port, uint64_t from, uint64_t ticks, uint64_t flits) {
    uint64_t start = max64(port->free_at, from);
    port->free_at = start + ticks;
    port->busy += ticks;
    port->flits += flits;
    return start;
}

// Books the SM's shared ports for a message that asks at tick `now`, and returns when it may go on.
// A request asks both at once, since a TPC's backlog must not leave its GPC's port idle.
static inline uint64_t hierarchy_pass(hierarchy *self, direction way, size_t sm,
                                      const message *crossing, uint64_t now) {
    const sm_route *route = &self->routes[sm];
    const port_times *times = times_of(self, crossing);
    uint64_t at_gpc = port_book(route->gpc, now, times->at[PORT_GPC], crossing->size);
    return max64(at_gpc, port_book(route->tpc, way == TO_MEMORY ? now : at_gpc, times->at[PORT_TPC],
                                   crossing->size));
}
