#include "sim/model/network/crossbar.h"

#include "test/support/mock_links.h"
#include "test/support/replay.h"
#include "test/support/scratch.h"

static crossbar network;

static void start(const char *settings) {
    crossbar_free(&network);
    crossbar_init(&network, test_gpu(scratch_format("sm.count=3 %s", settings)), TO_MEMORY);
    for (size_t i = 0; i < network.input_count; i++)
        mock_link(&network.inputs[i].link);
    for (size_t i = 0; i < network.output_count; i++)
        mock_link(&network.outputs[i].link);
}

static void send_write(size_t from, uint16_t to, uint64_t cycle, uint64_t flits) {
    message write = request_for(GLOBAL_ACC_W, 0, 1);
    link_send_with_peer(&network.inputs[from].link, &write, ticks_of(cycle), flits, to);
}

static uint64_t next_arrival(size_t at) {
    crossbar_run(&network, 10000, false);
    return cycle_at(take_message(&network.outputs[at].link).time);
}

Test(crossbar, a_packet_takes_its_flits_and_the_wire) {
    start("");
    send_write(2, 1, 10, 3);
    crossbar_run(&network, 10, false);
    assert_equal(link_next_arrival(&network.outputs[1].link), NEVER);
    crossbar_run(&network, 11, false);
    message arrived = take_message(&network.outputs[1].link);
    assert_equal(arrived.time, ticks_of(10 + 3 + WIRE));
    assert_equal(arrived.peer, 2);
}

Test(crossbar, runs_on_its_own_clock) {
    start("network.clock=250");
    send_write(0, 0, 9, 3);
    assert_equal(next_arrival(0), 12 + 3 * 4 + WIRE);
}

Test(crossbar, different_outputs_work_in_parallel) {
    start("");
    send_write(0, 0, 0, 2);
    send_write(1, 1, 0, 2);
    assert_equal(next_arrival(0), 2 + WIRE);
    assert_equal(next_arrival(1), 2 + WIRE);
}

Test(crossbar, a_contended_output_serves_inputs_in_turn_at_a_flit_a_cycle) {
    start("");
    for (size_t i = 0; i < 30; i++)
        send_write(i / 10, 0, 0, 2);
    crossbar_run(&network, 10000, false);
    for (uint64_t i = 0; i < 30; i++) {
        message arrived = take_message(&network.outputs[0].link);
        assert_equal(arrived.peer, i % 3);
        assert_equal(arrived.time, ticks_of(2 * (i + 1) + WIRE));
    }
}

Test(crossbar, a_blocked_head_holds_up_its_input) {
    for (uint64_t speedup = 1; speedup <= 2; speedup++) {
        start(scratch_format("network.speedup=%" PRIu64, speedup));
        send_write(0, 0, 0, 8);
        send_write(1, 0, 0, 4);
        send_write(1, 1, 0, 1);
        assert_equal(next_arrival(1), 8 + 4 / speedup + 1 + WIRE);
    }
}

Test(crossbar, speed_up_does_not_widen_the_wire_into_an_input) {
    start("network.speedup=4");
    send_write(0, 0, 0, 4);
    send_write(0, 1, 0, 4);
    assert_equal(next_arrival(1), 8 + WIRE);
}

Test(crossbar, a_full_output_waits_for_its_credit_and_backs_up_to_the_sender) {
    start("network.output_buffer=1 network.input_buffer=1");
    link_queue *in = &network.inputs[0].link, *out = &network.outputs[0].link;
    send_write(1, 0, 0, 1);
    send_write(0, 0, 1, 1);
    crossbar_run(&network, 100, false);
    assert_equal(link_room_at(in, ticks_of(100)), NEVER);
    link_take(out, ticks_of(100));
    assert_equal(link_next_arrival(out), NEVER);
    assert_equal(next_arrival(0), 100 + WIRE + 1 + WIRE);
    assert_equal(link_room_at(in, ticks_of(100 + 2 * WIRE - 1)), ticks_of(100 + 2 * WIRE));
}
