// Sampling within a kernel.
#include <math.h>
#include <string.h>

#include "test/sim/sampling/copies.h"
#include "test/sim/sampling/large.h"
#include "traces/lib/util/alloc.h"

static const large_kernel many_waves = {
    .blocks = 6000, .warps = 2, .turns = 4, .blocks_per_sm = 3, .adds = 4};
static const large_kernel long_loops = {
    .blocks = 8, .warps = 4, .turns = 1500, .blocks_per_sm = 2, .adds = 8, .has_barrier = true};

static double error_in(const cJSON *estimate, const cJSON *truth, const char *figure) {
    return fabs(json_at(estimate, figure)->valuedouble / json_at(truth, figure)->valuedouble - 1);
}

// Holds the estimate to a full run, and returns the share of its cycles that were simulated.
static double sample_closely(const char *path, const char *option) {
    const cJSON *sampled = json_of_run(path, SMALL_GPU, option, "--sample"), *kernel;
    const cJSON *whole = json_at(json_of_run(path, SMALL_GPU, option), "total"),
                *total = json_at(sampled, "total");
    const char *figures[] = {"cycles", "joules", "occupancy", "dram.reads"};
    for (size_t i = 0; i < WL_COUNT_OF(figures); i++)
        cr_expect_leq(error_in(total, whole, figures[i]), 0.025, "%s is off by %.2f%%", figures[i],
                      100 * error_in(total, whole, figures[i]));
    cr_expect_leq(error_in(total, whole, "warp_instructions"), 0.001);
    assert_equal(count_at(total, "scheduler.ctas_completed"),
                 count_at(whole, "scheduler.ctas_completed"));
    uint64_t cycles = 0;
    double joules = 0;
    cJSON_ArrayForEach(kernel, json_at(sampled, "kernels")) {
        cycles += count_at(kernel, "cycles");
        joules += json_at(kernel, "joules")->valuedouble;
        assert_cycles_add_up(kernel);
        cr_assert_leq(count_at(kernel, "scheduler.stall_idle"),
                      count_at(kernel, "scheduler.cycles"));
    }
    cr_assert_float_eq((double)cycles / (double)count_at(total, "cycles"), 1, 1e-4);
    cr_assert_float_eq(joules / json_at(total, "joules")->valuedouble, 1, 1e-4);
    if (!cJSON_HasObjectItem(total, "estimate"))
        return 1;
    cr_expect_leq(error_in(total, whole, "cycles") * (double)count_at(whole, "cycles"),
                  (double)count_at(total, "estimate.margin_cycles"));
    return 1 - (double)count_at(total, "estimate.cycles") / (double)count_at(total, "cycles");
}

static double sample_kernel(large_kernel kernel) {
    return sample_closely(large_trace(kernel, 1), "--threads=1");
}

Test(extension, steady_waves_stand_for_the_rest) {
    cr_assert_lt(sample_kernel(many_waves), 0.25);
}

Test(extension, steady_turns_stand_for_the_rest_of_a_loop) {
    cr_assert_lt(sample_kernel(long_loops), 0.25);
}

Test(extension, work_that_changes_is_measured_again) {
    for (change_kind change = READS_OWN_DATA; change < CHANGE_COUNT; change++) {
        large_kernel kernels[] = {many_waves, long_loops};
        for (size_t i = 0; i < WL_COUNT_OF(kernels); i++) {
            kernels[i].source = ONE_TILE;
            kernels[i].change = change;
            kernels[i].changes_by_turn = i;
            kernels[i].place = IN_A_BAND;
            kernels[i].point = 0.6;
            cr_expect_lt(sample_kernel(kernels[i]), 0.9);
        }
    }
}

// Longer loops follow shorter ones, and then the other way round.
Test(extension, a_warp_takes_the_loop_only_of_one_like_it) {
    large_kernel kernel = long_loops;
    kernel.blocks = 40;
    kernel.turns = 600;
    kernel.source = ONE_TILE;
    kernel.change = MORE_TURNS;
    kernel.place = FROM_A_POINT;
    kernel.point = 0.6;
    cr_expect_lt(sample_kernel(kernel), 0.5);
    kernel.blocks = 80;
    kernel.place = IN_A_BAND;
    kernel.point = 0;
    cr_expect_lt(sample_kernel(kernel), 0.5);
}

// The first half of the kernel only fills the L2 with dirty data.
Test(extension, write_backs_that_start_late_are_found) {
    large_kernel kernel = many_waves;
    kernel.stores_each_turn = true;
    cr_assert_lt(sample_closely(large_trace(kernel, 1), "--set=l2.size=8MiB"), 0.5);
}

Test(extension, an_irregular_kernel_runs_in_full) {
    large_kernel kernel = long_loops;
    kernel.source = ANYWHERE;
    const char *path = large_trace(kernel, 1);
    const cJSON *total = json_at(json_of_run(path, SMALL_GPU, "--sample"), "total");
    cr_assert_str_eq(text_at(total, "status"), "complete");
    cr_assert(cJSON_Compare(total, json_at(json_of_run(path, SMALL_GPU), "total"), true));
}

Test(extension, blocks_that_start_out_of_order_all_run) {
    cr_assert_eq(sample_closely(large_trace(many_waves, 1), "--set=launch.scheduler=distributed"),
                 1);
}

Test(extension, an_extended_launch_stands_for_its_repeats) {
    large_kernel kernel = many_waves;
    kernel.blocks /= 3;
    cr_assert_lt(sample_closely(large_trace(kernel, 12), "--threads=1"), 0.15);
}

Test(extension, it_is_the_same_on_any_threads_and_in_any_windows) {
    const char *options[] = {"--threads=2", "--oracle", "--set=stats.by_unit=true"};
    large_kernel kernel = long_loops;
    kernel.blocks = 80;
    kernel.turns = 150;
    const char *path = large_trace(kernel, 1);
    const cJSON *total = json_at(json_of_run(path, SMALL_GPU, "--sample"), "total");
    cr_assert_str_eq(text_at(total, "status"), "estimate");
    for (size_t i = 0; i < WL_COUNT_OF(options); i++)
        cr_expect(cJSON_Compare(
                      total, json_at(json_of_run(path, SMALL_GPU, "--sample", options[i]), "total"),
                      true),
                  "%s changes the result", options[i]);
}

Test(extension, every_format_marks_it) {
    const char *path = large_trace(many_waves, 2);
    const cJSON *result = json_of_run(path, SMALL_GPU, "--sample");
    cr_assert_str_eq(text_at(result, "kernels.1.status"), "extended");
    assert_equal(count_at(result, "total.estimate.launches"), 0);
    assert_equal(count_at(result, "total.estimate.extended_launches"), 2);
    assert_equal(count_at(result, "total.estimate.cycles"),
                 count_at(result, "kernels.0.extended_cycles") +
                     count_at(result, "kernels.1.extended_cycles"));
    const char *marks[][2] = {
        {"--format=text", "(extended from "},
        {"--format=csv", ",extended,"},
        {"--format=gpgpusim", "kernel_status = extended\n"},
        {"--format=gpgpusim",
         scratch_format("gpu_tot_sim_cycle = %" PRIu64 "\n", count_at(result, "total.cycles"))}};
    for (size_t i = 0; i < WL_COUNT_OF(marks); i++)
        cr_expect(strstr(output_of(run_warpline("run", path, SMALL_GPU, "--sample", marks[i][0])),
                         marks[i][1]),
                  "%s lacks %s", marks[i][0], marks[i][1]);
}
