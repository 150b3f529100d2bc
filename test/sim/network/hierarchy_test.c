// The presets' networks, beside Jin et al., "Uncovering Real GPU NoC Characteristics", MICRO 2024,
// and the results of its benchmarks, GPUNetBench.
#include <math.h>

#include "sim/model/dram/address_map.h"
#include "sim/model/network/crossbar.h"
#include "test/support/builder.h"
#include "test/support/mock_links.h"
#include "test/support/presets.h"
#include "test/support/scratch.h"

typedef enum { ONE_SM, ONE_TPC, ONE_GPC } sm_set;

// Block n goes to SM n, and only those in the set have work. Returns how many do.
static unsigned add_streams(builder *trace, const gpu_config *config, sm_set set, bool writes,
                            unsigned length) {
    enum { WARPS = 8, BYTES = 512, ONE_PAGE = 1 << 21 };
    sm_grouping groups = sm_grouping_of(config);
    add_kernel(trace, (kernel_shape){.warps = WARPS, .blocks = (uint32_t)config->sm.count});
    unsigned busy = 0;
    for (size_t sm = 0; sm < config->sm.count; sm++) {
        add_block(trace);
        if (set == ONE_SM ? sm : set == ONE_TPC ? tpc_of(groups, sm) : gpc_of(groups, sm))
            continue;
        for (uint64_t nth = 0; nth < (uint64_t)WARPS * length; nth++) {
            add_step(trace, nth % WARPS,
                     (step){writes ? "STG.E.128" : "LDG.E.128.STRONG.GPU", .width = 16,
                            .stride = 16,
                            .address = DATA + (nth * config->sm.count + sm) * BYTES % ONE_PAGE});
            loop_back(trace, nth % WARPS);
        }
        busy++;
    }
    return busy;
}

// The difference between a long and a short run leaves out the launch and the latency.
static double bandwidth(const gpu_config *config, sm_set set, bool writes) {
    double cycles[2], sms = 0;
    for (unsigned i = 0; i < 2; i++) {
        builder *trace = build_trace();
        sms = add_streams(trace, config, set, writes, i ? 64 : 16);
        cycles[i] = (double)run_on(finish_trace(trace), config)->cycles;
    }
    return sms / (cycles[1] - cycles[0]);
}

Test(hierarchy, a_tpc_and_a_gpc_have_the_measured_bandwidths) {
    static const struct {
        const char *preset;
        double of_tpc[2], of_gpc[2]; // to read and to write, as multiples of one SM's
    } measured[] = {{"v100", {1.804, 1.1406}, {3.58265, 2.302}},
                    {"a100", {1.700, 1.9379}, {8.374, 9.028}},
                    {"h100", {1.95, 1.9998}, {9.1, 12.38}}};
    for (size_t i = 0; i < WL_COUNT_OF(measured); i++) {
        const gpu_config *config = preset_with(measured[i].preset, "l2.perfect=true");
        for (int writes = 0; writes < 2; writes++) {
            double alone = bandwidth(config, ONE_SM, writes);
            double tpc = bandwidth(config, ONE_TPC, writes) / alone;
            double gpc = bandwidth(config, ONE_GPC, writes) / alone;
            cr_log_info("%s %s: TPC %.2f, GPC %.2f", config->name, writes ? "writes" : "reads", tpc,
                        gpc);
            cr_expect_float_eq(tpc / measured[i].of_tpc[writes], 1, 0.1);
            cr_expect_float_eq(gpc / measured[i].of_gpc[writes], 1, 0.1);
        }
    }
}

// Each kernel makes one load, from its first block's SM. It has a block for each SM, so that the
// next starts at the same one.
static const outcome *load_from_slices(const gpu_config *config, unsigned first_slice) {
    address_map map = address_map_of(config);
    builder *trace = build_trace();
    for (unsigned slice = first_slice; slice < first_slice + KEPT_KERNELS; slice++) {
        uint64_t address = DATA;
        while (slice_of(&map, address) != slice)
            address += config->l2.line;
        add_kernel(trace, (kernel_shape){.blocks = (uint32_t)config->sm.count});
        add_block(trace);
        add_step(trace, 0, (step){"LDG.E", .to = 2, .width = 4, .address = address});
        for (size_t sm = 1; sm < config->sm.count; sm++)
            add_block(trace);
    }
    return run_on(finish_trace(trace), config);
}

Test(hierarchy, an_sm_of_a_v100_sees_the_measured_spread_of_l2_latencies) {
    enum { L1_LATENCY = 28 };
    const char *quiet =
        "launch.first_latency=0 launch.block_interval=0 instruction_cache.perfect=1 "
        "constant_cache.perfect=1 l2.perfect=1 mmu.enabled=0";
    const gpu_config *config = preset_with("v100", quiet);
    const gpu_config *hits = preset_with("v100", scratch_format("%s l1.perfect=1", quiet));
    double overhead = (double)load_from_slices(hits, 0)->kernels[0].measured.cycles - L1_LATENCY;
    double least = INFINITY, most = 0, mean = 0;
    for (unsigned first = 0; first < config_slices(config); first += KEPT_KERNELS) {
        const outcome *run = load_from_slices(config, first);
        for (size_t i = 0; i < KEPT_KERNELS; i++) {
            double latency = (double)run->kernels[i].measured.cycles - overhead;
            least = fmin(least, latency);
            most = fmax(most, latency);
            mean += latency / (double)config_slices(config);
        }
    }
    cr_log_info("%.0f to %.0f, mean %.1f", least, most, mean);
    cr_expect_float_eq(least, 175, 15);
    cr_expect_float_eq(most, 248, 15);
    cr_expect_float_eq(mean, 212, 15);
}

static crossbar network;

static void start(const char *settings, direction way) {
    crossbar_free(&network);
    crossbar_init(&network, test_gpu(scratch_format("network.topology=hierarchy %s", settings)),
                  way);
    for (size_t i = 0; i < network.input_count; i++)
        mock_link(&network.inputs[i].link);
    for (size_t i = 0; i < network.output_count; i++)
        mock_link(&network.outputs[i].link);
}

static void send_line(traffic_type type, size_t from, uint16_t to) {
    message line = request_for(type, 0, 0xf);
    link_send_with_peer(&network.inputs[from].link, &line, 0, 4, to);
}

Test(hierarchy, sms_of_one_tpc_take_turns_and_others_do_not) {
    start("sm.count=4 sm.per_tpc=2", TO_MEMORY);
    for (uint16_t sm = 0; sm < 3; sm++)
        send_line(GLOBAL_ACC_W, sm, sm);
    crossbar_run(&network, 1000, false);
    for (size_t sm = 0; sm < 3; sm++)
        assert_equal(take_message(&network.outputs[sm].link).time,
                     ticks_of((sm == 2 ? 8 : 4) + WIRE));
}

Test(hierarchy, a_reply_from_the_near_side_overtakes_one_from_the_far_side) {
    start("sm.count=4 fetch.clusters=4 network.gpc_distance=20", FROM_MEMORY);
    send_line(GLOBAL_ACC_R, 1, 0);
    crossbar_run(&network, 1, false);
    send_line(GLOBAL_ACC_R, 0, 0);
    crossbar_run(&network, 1000, false);
    assert_equal(take_message(&network.outputs[0].link).time, ticks_of(8 + WIRE - 5));
    assert_equal(take_message(&network.outputs[0].link).time, ticks_of(4 + WIRE + 15));
}
