#include "sim/model/network/mesh.h"

#include "sim/config/floorplan.h"
#include "test/support/mock_links.h"
#include "test/support/replay.h"
#include "test/support/scratch.h"

// Eight SMs in the top two rows, and eight slices in the bottom two.
#define SIXTEEN_NODES "sm.count=8 dram.channels=4 mesh.placement=last network.output_buffer=100000 "
#define MESH SIXTEEN_NODES "network.topology=mesh "
#define RING SIXTEEN_NODES "network.topology=ring "

static mesh network;

static void start(const char *settings) {
    if (network.routers)
        mesh_free(&network);
    mesh_init(&network, test_gpu(settings), TO_MEMORY);
    for (size_t i = 0; i < network.input_count; i++)
        mock_link(&network.inputs[i]);
    for (size_t i = 0; i < network.output_count; i++)
        mock_link(&network.outputs[i]);
}

static void send_sector(size_t from, size_t to) {
    message write = request_for(GLOBAL_ACC_W, 0, 1);
    uint64_t flits = packet_flits(&network.config->network, GLOBAL_ACC_W, TO_MEMORY);
    link_send_with_peer(&network.inputs[from], &write, 0, flits, to);
}

// Runs until all is delivered, and returns the cycle at which the last message left the network.
static uint64_t finish(uint64_t expected_messages) {
    mesh_run(&network, 1000000, false);
    uint64_t last = 0, count = 0;
    for (size_t i = 0; i < network.output_count; i++)
        for (; link_next_arrival(&network.outputs[i]) != NEVER; count++)
            last = max64(last, cycle_at(take_message(&network.outputs[i]).time) - WIRE);
    assert_equal(count, expected_messages);
    return last;
}

// A cycle to enter, each router's three delays, and a cycle for each further flit.
Test(mesh, idle_latency_is_the_hops_and_the_flits) {
    for (unsigned sm = 0; sm < 8; sm++) {
        for (unsigned slice = 0; slice < 8; slice++) {
            start(MESH "network.flit=16 mesh.routing_delay=2 mesh.hop_latency=3");
            send_sector(sm, slice);
            uint64_t hops = (uint64_t)abs((int)(sm % 4 - slice % 4)) + 2 + slice / 4 - sm / 4;
            uint64_t before = mock_stats()->count[COUNT_HOP_FLITS];
            assert_equal(finish(1), 1 + (hops + 1) * (2 + 1 + 3) + 2);
            assert_equal(mock_stats()->count[COUNT_HOP_FLITS] - before, 3 * (hops + 1));
        }
    }
    assert_equal(mock_stats()->count[COUNT_REQUEST_WAIT], 0);
}

Test(mesh, a_ring_goes_the_shorter_way) {
    for (uint64_t slice = 0; slice < 8; slice++) {
        start(RING);
        send_sector(2, slice);
        assert_equal(finish(1), 1 + (min64(6 + slice, 10 - slice) + 1) * 3);
    }
}

static double flits_each_cycle(const char *settings) {
    enum { ROUNDS = 100, MESSAGES = ROUNDS * 8 * 8 };
    start(settings);
    for (size_t nth = 0; nth < MESSAGES; nth++)
        send_sector(nth % 8, (nth / 8 + nth) % 8);
    return MESSAGES / (double)finish(MESSAGES);
}

Test(mesh, all_traffic_across_the_bisection_fills_its_links) {
    double mesh_rate = flits_each_cycle(MESH),
           ring_rate = flits_each_cycle(RING "mesh.virtual_channels=16");
    cr_log_info("mesh %.3f, ring %.3f", mesh_rate, ring_rate);
    cr_expect(mesh_rate > 0.97 * 4 && mesh_rate <= 4, "%g", mesh_rate);
    cr_expect(ring_rate > 0.9 * 2 && ring_rate <= 2, "%g", ring_rate);
}

Test(mesh, a_buffer_of_one_flit_passes_one_for_each_round_trip_of_its_credit) {
    start(MESH "mesh.virtual_channels=1 mesh.buffer=1 mesh.allocation_delay=0 mesh.credit_delay=5");
    for (int i = 0; i < 11; i++)
        send_sector(4, 0);
    assert_equal(finish(11), 1 + 2 * 2 + 10 * (2 + 5));
}

Test(mesh, flits_follow_the_row_and_then_the_column) {
    start(MESH);
    send_sector(0, 2);
    finish(1);
    link_loads links = {0};
    mesh_list_links(&network, &links);
    const char *used = "";
    for (const link_load *link = scratch_keep(links.items); link < links.items + links.count;
         link++)
        if (link->flits)
            used = scratch_format("%s%u>%u ", used, link->from.index, link->to.index);
    cr_assert_str_eq(used, "0>1 1>2 2>6 6>10 10>10 ");
    assert_equal(links.count, 2 * 2 * 4 * 3 + 16);
}

static const char *slice_nodes(const char *settings) {
    const gpu_config *config = test_gpu(scratch_format(MESH "%s", settings));
    mesh_layout layout;
    mesh_layout_of(config, &layout);
    const char *nodes = "";
    for (size_t i = 0; i < config_slices(config); i++)
        nodes = scratch_format("%s%u ", nodes, layout.node_of_slice[i]);
    return nodes;
}

Test(mesh, slices_are_placed_as_asked) {
    cr_expect_str_eq(slice_nodes("mesh.placement=spread"), "1 3 6 4 9 11 14 12 ");
    cr_expect_str_eq(slice_nodes("mesh.placement=edges"), "0 1 2 3 12 13 14 15 ");
    cr_expect_str_eq(slice_nodes("mesh.slice_nodes=7,6,5,4,3,2,1,30"), "7 6 5 4 3 2 1 30 ");
    static const char *const refused[] = {"1,2", "0,1,2,3,4,5,6,7,8", "0,1,2,3,4,5,6,6",
                                          "0,1,2,3,4,5,6,-7", "0,1,2,3,4,5,6,4096"};
    for (size_t i = 0; i < WL_COUNT_OF(refused); i++)
        cr_expect(!test_gpu_is_valid(scratch_format(MESH "mesh.slice_nodes=%s", refused[i])));
    cr_expect(!test_gpu_is_valid(RING "mesh.virtual_channels=1"));
}
