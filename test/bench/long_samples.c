// `run --sample` against full runs that take minutes.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/report/result_file.h"
#include "test/bench/replay.h"
#include "test/bench/workloads.h"
#include "traces/lib/util/alloc.h"

typedef struct {
    cost taken;
    double cycles, joules, margin;
} timed_result;

static void skip_kernel(void *context, cJSON *kernel) {
    (void)context;
    (void)kernel;
}

// `option` may be NULL.
static timed_result time_run(const places *at, const char *option) {
    timed_result found = {.taken = run(COMMAND(at->warpline, "run", RECORDED, "--format=json", "-o",
                                               "result.json", option))};
    wl_error error = {0};
    cJSON *result = result_file_scan("result.json", skip_kernel, NULL, &error);
    if (!result)
        fail("result.json", error.message);
    const cJSON *total = cJSON_GetObjectItem(result, "total");
    found.cycles = cJSON_GetNumberValue(cJSON_GetObjectItem(total, "cycles"));
    found.joules = cJSON_GetNumberValue(cJSON_GetObjectItem(total, "joules"));
    found.margin = cJSON_GetNumberValue(
        cJSON_GetObjectItem(cJSON_GetObjectItem(total, "estimate"), "margin_cycles"));
    cJSON_Delete(result);
    return found;
}

static void compare_runs(const places *at, const char *name) {
    timed_result part = time_run(at, "--sample"), full = time_run(at, NULL);
    printf("| %s | %.0f | %.1f | %.1f | %.0fx | %+.2f%% | %.1f%% | %+.2f%% | %.0f |\n", name,
           count_instructions(RECORDED), full.taken.seconds, part.taken.seconds,
           full.taken.seconds / part.taken.seconds, 100 * (part.cycles / full.cycles - 1),
           100 * part.margin / full.cycles, 100 * (part.joules / full.joules - 1),
           part.taken.megabytes);
}

void time_long_samples(const places *at) {
    char *gemm = wl_format("%s/../blas-programs/one_product", at->workloads);
    char *llama = wl_format("%s/llama.py", at->scripts);
    bool has_gemm = access(gemm, X_OK) == 0;
    puts("\n| Trace | Warp instr. | Full, s | Sample, s | Speed-up | Cycles | Margin | Joules | "
         "Sample's MB |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    if (has_gemm) {
        run(COMMAND(at->tracer, "--gpu", "a100", "-o", RECORDED, "--", gemm, "f16", "8192", "8192",
                    "8192", "tn"));
        compare_runs(at, "one GEMM");
    }
    if (*at->python) {
        run(COMMAND(at->tracer, "--gpu", "a100", "--record", "profiled", "-o", RECORDED, "--",
                    at->python, llama, "--steps", "32"));
        compare_runs(at, "32 steps of a decode");
    }
    puts("\nThe target for each is 20x, within 2%, in 150 MB.");
    if (!has_gemm)
        puts("The GEMM needs CUTLASS, which `make frameworks` installs.");
    if (!*at->python)
        puts("The decode needs PyTorch, which `make frameworks` installs.");
    free(gemm);
    free(llama);
}
