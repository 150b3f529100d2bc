// This build against an older one, whose programs are in the folder that $BASELINE names. The two
// take turns, so that a change in the machine's load hits both.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/bench/replay.h"
#include "test/bench/workloads.h"
#include "traces/lib/util/alloc.h"

enum { TURNS = 7, STUDIED_WORKLOADS = 9 };

// With none, a run uses the trace's own preset.
static const char *const PRESETS[] = {NULL, "-cqv100"};
enum { PRESET_COUNT = WL_COUNT_OF(PRESETS) };

typedef struct {
    double logarithms[PRESET_COUNT], least[PRESET_COUNT];
    size_t count[PRESET_COUNT];
} speedups;

static void compare(const places *at, const places *older, const char *name, size_t presets,
                    speedups *all) {
    printf("| %-26s |", name);
    for (size_t i = 0; i < presets; i++) {
        cost taken[2];
        median_in_turns(COMMAND(older->warpline, "run", RECORDED, PRESETS[i]),
                        COMMAND(at->warpline, "run", RECORDED, PRESETS[i]), TURNS, taken);
        double speedup = taken[0].seconds / taken[1].seconds;
        printf(" %6.1f | %6.1f | %.2fx |", taken[0].seconds * 1e3, taken[1].seconds * 1e3, speedup);
        all->logarithms[i] += log(speedup);
        all->least[i] = all->count[i]++ ? fmin(all->least[i], speedup) : speedup;
    }
    puts(presets < PRESET_COUNT ? " | | |" : "");
}

// The older programs make the traces, because they may not read a newer format.
static bool find_older(const places *at, places *older) {
    *older = *at;
    if (!*at->baseline)
        puts("\nSet BASELINE to the build/bin of another version to time these.");
    snprintf(older->warpline, sizeof older->warpline, "%.4000s/warpline", at->baseline);
    snprintf(older->tracer, sizeof older->tracer, "%.4000s/warpline-trace", at->baseline);
    return *at->baseline;
}

void time_baseline(const places *at) {
    static const char *const references[] = {
        "dense-tiled",  "dense-stream", "dense-gather", "dense-reuse", "pytorch-linear-long-sm70",
        "backprop-h100"};
    places older;
    if (!find_older(at, &older))
        return;
    puts("\n| Trace | Older, ms | This, ms | Speed-up | Older on qv100 | This | Speed-up |\n"
         "|---|--:|--:|--:|--:|--:|--:|");
    speedups all = {0};
    for (size_t i = 0; i < WL_COUNT_OF(references); i++) {
        free(import_reference(&older, references[i], RECORDED));
        run(COMMAND("rm", "-r", references[i]));
        // Volta lacks some of the units that Hopper's code needs.
        compare(at, &older, references[i], strstr(references[i], "h100") ? 1 : PRESET_COUNT, &all);
    }
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        record(&older, WORKLOADS[i][0]);
        compare(at, &older, WORKLOADS[i][0], PRESET_COUNT, &all);
    }
    for (size_t i = 0; i < PRESET_COUNT; i++)
        printf("\nOn %s: %.2fx in geometric mean, and at least %.2fx.\n",
               i ? "qv100" : "the default presets", exp(all.logarithms[i] / (double)all.count[i]),
               all.least[i]);
}

// 25 points of sizes, and 25 of ways and policies.
static double time_study_with(const places *at) {
    static const char *const grids[][2] = {
        {"--vary=l1.size=16KiB..256KiB*2", "--vary=l2.size=1536KiB..24MiB*2"},
        {"--vary=l2.ways=4..64*2", "--vary=l2.replacement=lru,fifo,random,srrip,plru"}};
    double seconds = 0;
    for (size_t i = 0; i < WL_COUNT_OF(grids); i++) {
        run(COMMAND("rm", "-rf", "study"));
        seconds += run(COMMAND(at->warpline, "sweep", RECORDED, grids[i][0], grids[i][1],
                               "--jobs=1", "-o", "study"))
                       .cpu_seconds;
    }
    return seconds;
}

void time_study(const places *at) {
    places older;
    if (!find_older(at, &older))
        return;
    puts("\n| Workload | Older, CPU s | This | Share |\n|---|--:|--:|--:|");
    double before = 0, after = 0;
    for (size_t i = 0; i < STUDIED_WORKLOADS; i++) {
        record(&older, WORKLOADS[i][0]);
        double theirs = time_study_with(&older), ours = time_study_with(at);
        printf("| %-26s | %5.1f | %5.1f | %.2f |\n", WORKLOADS[i][0], theirs, ours, ours / theirs);
        before += theirs;
        after += ours;
    }
    printf("| %-26s | %5.1f | %5.1f | %.2f |\n", "all", before, after, after / before);
}
