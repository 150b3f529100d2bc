#include <math.h>
#include <string.h>

#include "test/sim/sampling/copies.h"
#include "traces/lib/util/hash.h"

enum { LAUNCHES = 240 };

typedef copy_launch pattern(unsigned nth);

static const char *trace_of(pattern *launch, unsigned count) {
    copy_trace trace;
    copies_begin(&trace);
    for (unsigned i = 0; i < count; i++)
        copies_add(&trace, launch(i));
    return copies_end(&trace);
}

// Holds the estimate to a full run, and returns how many launches were simulated.
static uint64_t sample_within(const char *path, double tolerance) {
    const cJSON *sampled = json_of_run(path, SMALL_GPU, "--sample");
    const cJSON *whole = json_at(json_of_run(path, SMALL_GPU), "total");
    const cJSON *total = json_at(sampled, "total"), *kernel;
    const char *figures[] = {"cycles", "joules", "warp_instructions", "l2.reads", "dram.reads"};
    for (int i = 0; i < 5; i++) {
        double error =
            json_at(total, figures[i])->valuedouble / json_at(whole, figures[i])->valuedouble - 1;
        cr_expect_leq(fabs(error), tolerance, "%s is off by %.2f%%", figures[i], 100 * error);
    }
    uint64_t simulated = 0, launches = 0;
    double joules = 0;
    cJSON_ArrayForEach(kernel, json_at(sampled, "kernels")) {
        simulated += strcmp(text_at(kernel, "status"), "complete") == 0;
        launches += count_at(kernel, "launch.kernels");
        joules += json_at(kernel, "joules")->valuedouble;
        assert_cycles_add_up(kernel);
    }
    assert_cycles_add_up(total);
    assert_equal(launches, count_at(whole, "launch.kernels"));
    assert_equal(count_at(total, "launch.kernels"), launches);
    assert_equal(count_at(total, "scheduler.ctas_completed"), launches * COPY_BLOCKS);
    cr_assert_float_eq(joules / json_at(total, "joules")->valuedouble, 1, 1e-4);
    return simulated;
}

static unsigned chance(unsigned nth, unsigned range) {
    return (unsigned)(wl_mix(wl_mix(nth, 1), 2) >> 40) % range;
}

static copy_launch same(unsigned nth) {
    (void)nth;
    return (copy_launch){.to = 1};
}

// The first launch misses, and takes far longer than the rest.
Test(run_sample, a_cold_first_launch_stands_only_for_itself) {
    cr_assert_leq(sample_within(trace_of(same, LAUNCHES), 0.002), 5);
}

// Each launch fills the L2, so the next finds its input there only if the copy came last.
Test(run_sample, copies_between_launches_keep_their_place_in_the_warming) {
    copy_trace trace;
    copies_begin(&trace);
    for (unsigned i = 0; i < LAUNCHES; i++) {
        wlt_write_event(trace.writer,
                        &(wlt_event){WLT_EVENT_COPY_TO_DEVICE, .address = DATA, .bytes = 16 << 10});
        copies_add(&trace, (copy_launch){.to = 1});
        copies_add(&trace, (copy_launch){.from = 2, .to = 3, .lines = 256});
    }
    const char *path = copies_end(&trace);
    cr_assert_lt(sample_within(path, 0.02), LAUNCHES / 4);
    const cJSON *kernel;
    cJSON_ArrayForEach(kernel, json_at(json_of_run(path, SMALL_GPU, "--sample"),
                                       "kernels")) if (count_at(kernel, "uid") % 2)
        assert_equal(count_at(kernel, "l2.read_misses"), 0);
}

static copy_launch round_robin(unsigned nth) {
    return (copy_launch){nth % 7, .to = 7 + nth % 7};
}

// Each buffer is gone from the L2 by its next turn, though a few launches' buffers would fit.
Test(run_sample, the_launches_before_a_sample_warm_the_l2) {
    cr_assert_leq(sample_within(trace_of(round_robin, LAUNCHES), 0.02), LAUNCHES / 4);
}

static copy_launch growing(unsigned nth) {
    return (copy_launch){.to = 1, .lines = 40 + nth / 8};
}

Test(run_sample, launches_of_nearly_one_size_share_samples) {
    cr_assert_leq(sample_within(trace_of(growing, LAUNCHES), 0.01), LAUNCHES / 2);
}

static copy_launch one_line_or_two(unsigned nth) {
    return (copy_launch){.to = 1, .lines = 1 + chance(nth, 2)};
}

// Both sizes take the same time, so in one group their cycles for each instruction would spread.
Test(run_sample, tiny_launches_of_two_sizes_need_few_samples) {
#define SLOW_LAUNCHES SMALL_GPU, "--set=launch.latency=50000"
    const char *path = trace_of(one_line_or_two, LAUNCHES);
    const cJSON *total = json_at(json_of_run(path, SLOW_LAUNCHES, "--sample"), "total");
    const cJSON *whole = json_at(json_of_run(path, SLOW_LAUNCHES), "total");
    cr_assert_geq(count_at(total, "estimate.launches"), LAUNCHES - 12);
    cr_assert_float_eq((double)count_at(total, "cycles") / (double)count_at(whole, "cycles"), 1,
                       0.001);
}

static copy_launch streaming(unsigned nth) {
    return (copy_launch){2 + nth, 1, .lines = 64};
}

static copy_launch streaming_in_many_sizes(unsigned nth) {
    return (copy_launch){2 + nth, 1, .lines = 64 + chance(nth, 5)};
}

Test(run_sample, variants_get_more_samples_and_repeats_at_other_addresses_do_not) {
    uint64_t repeats = sample_within(trace_of(streaming, LAUNCHES), 0.01);
    cr_assert_leq(repeats, 6);
    cr_assert_gt(sample_within(trace_of(streaming_in_many_sizes, LAUNCHES), 0.01), repeats);
}

static copy_launch now_and_then_scattered(unsigned nth) {
    return (copy_launch){.to = 1, .stride = chance(nth, 20) ? 4 : 2048};
}

Test(run_sample, rare_launches_with_scattered_addresses_are_told_apart) {
    cr_assert_leq(sample_within(trace_of(now_and_then_scattered, LAUNCHES), 0.02), LAUNCHES / 3);
}

static copy_launch scattered_but_for_the_first_block(unsigned nth) {
    return (copy_launch){.to = 1, .stride = nth % 10 == 9 ? 2048 : 4, .first_block_is_dense = true};
}

Test(run_sample, every_block_of_a_launch_is_looked_at) {
    cr_assert_leq(sample_within(trace_of(scattered_but_for_the_first_block, LAUNCHES), 0.01),
                  LAUNCHES / 4);
}

static copy_launch hit_or_miss(unsigned nth) {
    return (copy_launch){chance(nth, 2) ? 0 : 2 + nth, .to = 1};
}

Test(run_sample, launches_that_reuse_data_are_told_from_those_that_do_not) {
    cr_assert_leq(sample_within(trace_of(hit_or_miss, LAUNCHES), 0.01), LAUNCHES / 3);
}

static copy_launch side_by_side(unsigned nth) {
    return (copy_launch){nth % 3, 3 + nth % 3, .stream = nth % 3};
}

Test(run_sample, launches_that_overlap_are_sampled_together) {
    const char *path = trace_of(side_by_side, LAUNCHES);
    cr_assert_leq(sample_within(path, 0.01), LAUNCHES / 8);
    cr_assert_str_eq(without_host(json_text_of_run(path, SMALL_GPU, "--sample")),
                     without_host(json_text_of_run(path, SMALL_GPU, "--sample", "--oracle")));
}

static copy_launch never_meeting(unsigned nth) {
    return (copy_launch){nth % 2, 2 + nth % 2, .stream = 1 + nth % 2};
}

static copy_launch all_different(unsigned nth) {
    return (copy_launch){.to = 1, .lines = 1U << nth};
}

Test(run_sample, with_nothing_to_group_the_result_is_exact) {
    const char *paths[] = {trace_of(never_meeting, 40), trace_of(all_different, 6),
                           trace_of(same, 0)};
    for (int i = 0; i < 3; i++) {
        const cJSON *sampled = json_of_run(paths[i], SMALL_GPU, "--sample");
        const cJSON *whole = json_of_run(paths[i], SMALL_GPU);
        cr_assert(cJSON_Compare(json_at(sampled, "total"), json_at(whole, "total"), true));
        assert_contains(output_of(run_warpline("run", paths[i], "--sample")),
                        "every one was simulated");
    }
}

Test(run_sample, every_format_says_that_it_is_an_estimate) {
    const char *path = trace_of(same, 50);
    const char *marks[][2] = {{"text", "\nEstimate   4 of 50 launches were simulated;"},
                              {"text", "copy() (estimate for 46 more)\n"},
                              {"json", "{\"status\":\"estimate\",\"estimate\":{\"launches\":46,"},
                              {"csv", "\n,total,total,,0,estimate,"},
                              {"gpgpusim", "\nkernel_status = estimate\n"},
                              {"gpgpusim", "\ngpu_tot_issued_cta = 200\n"},
                              {"gpgpusim", "\nrun_status = estimate\n"}};
    for (int i = 0; i < 7; i++)
        assert_contains(
            output_of(run_warpline("run", path, SMALL_GPU, "--sample", "--format", marks[i][0])),
            marks[i][1]);
}
