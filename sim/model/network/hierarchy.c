#include "sim/model/network/hierarchy.h"

#include <math.h>

#include "sim/config/delays.h"
#include "traces/lib/util/cache_aligned.h"

// The network cycles for which so many packets hold a port.
static double cycles_at(const network_config *network, port_kind port, direction way, bool has_data,
                        uint64_t packets) {
    uint64_t width = network->widths[port][way];
    if (width != CONFIG_AUTO)
        return (double)(packets * (has_data ? SECTOR_BYTES : network->header)) / (double)width;
    uint64_t flits = divide_up(network->header + (has_data ? SECTOR_BYTES : 0), network->flit);
    return port == PORT_GPC ? 0 : (double)(packets * flits);
}

static port_times times_for(const gpu_config *config, direction way, bool has_data,
                            uint64_t packets) {
    double period = (double)clock_period(config->sm.mhz, config->network.mhz);
    port_times times;
    for (port_kind port = 0; port < PORT_KINDS; port++) {
        double cycles = cycles_at(&config->network, port, way, has_data, packets);
        bool is_shared = port == PORT_TPC || port == PORT_GPC;
        times.at[port] = (uint64_t)ceil(period * (is_shared ? cycles : fmax(cycles, 1)));
    }
    times.switching = times.at[way == TO_MEMORY ? PORT_SM : PORT_SLICE] / config->network.speedup;
    return times;
}

// The nth of `count` evenly spaced positions, from 0 to 1.
static double position(uint64_t nth, uint64_t count) {
    return count > 1 ? (double)nth / (double)(count - 1) : 0.5;
}

static double total_distance(const network_config *network) {
    return (double)(network->tpc_distance + network->slice_distance + network->gpc_distance);
}

// The ticks that one reference cycle of distance adds. network.latency stays the mean, so distances
// shrink if it is too short to hold them.
static double ticks_of_distance(const gpu_config *config) {
    double room = 4.0 * (double)(network_delays(config).latency - TICKS_PER_CYCLE);
    return fmin(TICKS_PER_CYCLE * config->sm.mhz / config->reference_mhz,
                room / fmax(total_distance(&config->network), 1));
}

// Messages reach an SM on its cycles, so a fraction of one would always cost a whole one.
static uint64_t whole_cycles(double ticks) {
    return ticks_of((uint64_t)llround(ticks / TICKS_PER_CYCLE));
}

// A distance is for the round trip, and all of it is charged to the direction that ends there.
uint64_t hierarchy_latency(const gpu_config *config, direction way, size_t output) {
    const network_config *network = &config->network;
    sm_grouping groups = sm_grouping_of(config);
    double distance;
    if (way == TO_MEMORY) {
        uint64_t slices = config_slices(config) / config_l2_parts(config);
        distance =
            (double)network->slice_distance * position(output % slices / 2, divide_up(slices, 2));
    } else {
        uint64_t in_gpc = divide_up(groups.tpcs - gpc_of(groups, output), groups.gpcs);
        distance =
            (double)network->tpc_distance * position(tpc_of(groups, output) / groups.gpcs, in_gpc);
    }
    double unit = ticks_of_distance(config);
    uint64_t mean = network_delays(config).latency;
    uint64_t saved = whole_cycles(unit * total_distance(network) / 4);
    return mean - min64(saved, mean - TICKS_PER_CYCLE) + whole_cycles(unit * distance);
}

hierarchy *hierarchy_new(const gpu_config *config, direction way) {
    sm_grouping groups = sm_grouping_of(config);
    hierarchy *self = alloc_cache_aligned(1, sizeof *self);
    *self = (hierarchy){.groups = groups,
                        .way = way,
                        .routes = wl_alloc(config->sm.count, sizeof(sm_route)),
                        .tpcs = alloc_cache_aligned(groups.tpcs, sizeof(shared_port)),
                        .gpcs = alloc_cache_aligned(groups.gpcs, sizeof(shared_port))};
    double width = ticks_of_distance(config) * (double)config->network.gpc_distance;
    for (size_t sm = 0; sm < config->sm.count; sm++) {
        // The GPCs stand in two rows, between the two halves.
        double across = position(gpc_of(groups, sm) / 2, divide_up(groups.gpcs, 2));
        self->routes[sm] =
            (sm_route){&self->tpcs[tpc_of(groups, sm)],
                       &self->gpcs[gpc_of(groups, sm)],
                       {whole_cycles(width * across), whole_cycles(width * (1 - across))}};
    }
    // A prefetch into the L2 is one packet, however many sectors it names.
    for (traffic_type type = 0; type < TRAFFIC_TYPE_COUNT; type++)
        for (uint64_t sectors = 0; sectors <= CHUNK_SECTORS; sectors++)
            self->times[type][sectors] = times_for(config, way, carries_data(type, way),
                                                   type == L2_PREFETCH_R ? 1 : sectors);
    return self;
}

void hierarchy_free(hierarchy *self) {
    if (!self)
        return;
    free(self->routes);
    free(self->tpcs);
    free(self->gpcs);
    free(self);
}

static void list_port(const hierarchy *self, const shared_port *port, link_end inner,
                      link_end outer, link_loads *list) {
    bool is_outward = self->way == TO_MEMORY;
    link_loads_add(list,
                   (link_load){is_outward ? inner : outer, is_outward ? outer : inner, self->way,
                               port->flits, (double)port->busy / TICKS_PER_CYCLE, 0});
}

void hierarchy_list_links(const hierarchy *self, link_loads *list) {
    for (unsigned tpc = 0; tpc < self->groups.tpcs; tpc++)
        list_port(self, &self->tpcs[tpc], (link_end){END_TPC, tpc},
                  (link_end){END_GPC, gpc_of(self->groups, tpc)}, list);
    for (unsigned gpc = 0; gpc < self->groups.gpcs; gpc++)
        list_port(self, &self->gpcs[gpc], (link_end){END_GPC, gpc}, (link_end){END_CROSSBAR, 0},
                  list);
}

double hierarchy_cycles_needed(const gpu_config *config, const kernel_stats *counts) {
    sm_grouping groups = sm_grouping_of(config);
    const uint64_t ports[PORT_KINDS] = {config->sm.count, groups.tpcs, groups.gpcs,
                                        config_slices(config)};
    double most = 0;
    for (port_kind port = 0; port < PORT_KINDS; port++) {
        for (direction way = 0; way < DIRECTION_COUNT; way++) {
            double cycles = 0;
            for (traffic_type type = 0; type < TRAFFIC_TYPE_COUNT; type++)
                cycles += cycles_at(&config->network, port, way, carries_data(type, way),
                                    counts->packets[way][type]);
            most = fmax(most, cycles / (double)ports[port]);
        }
    }
    return most * config->sm.mhz / config->network.mhz;
}
