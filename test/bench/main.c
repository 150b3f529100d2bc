// Times whole processes: recording and replaying our workloads, replaying the traces in
// $WARPLINE_REFERENCE, and, in the same run, the Accel-Sim that $ACCELSIM names.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "test/bench/measure.h"
#include "test/bench/tables.h"
#include "traces/lib/util/alloc.h"
#include "traces/lib/util/error.h"

typedef struct {
    const char *name, *title;
    void (*print)(const places *at);
    bool needs_tracer, needs_reference;
} table;

static const table TABLES[] = {
    {"corpus", "Replaying the corpus", time_corpus, false, false},
    {"sweeps", "Sweeping 64 points", time_sweeps, false, false},
    {"cache", "Sweeping 1,000 geometries in cache mode", time_cache_mode, false, false},
    {"library", "Running through the library", time_library, false, false},
    {"compare", "Comparing large results", time_compare, false, false},
    {"collecting", "Collecting for a page and a timeline", time_collecting, false, false},
    {"reports", "Making and opening pages", time_reports, false, false},
    {"sharing", "Adding, pulling and verifying corpora", time_sharing, false, false},
    {"import", "Importing text, against zstd -3", time_import, false, true},
    {"info", "Describing small and large traces", time_info, false, true},
    {"sample", "Sampling launches, against a full run", time_sampling, false, true},
    {"drop-in", "Standing in for Accel-Sim", time_drop_in, false, true},
    {"requests", "Writing request streams", time_request_streams, false, false},
    {"record", "Recording the workloads", time_recording, true, false},
    {"search", "Searching 500 of 10,000 points", rate_search, true, false},
    {"memory", "Peak MB while recording", weigh_recording, true, false},
    {"models", "Recording and replaying neural networks", time_models, true, false},
    {"extremes", "Replaying long runs, long warps and tiny kernels", time_extremes, true, false},
    {"scaling", "Replaying traces ten times as long", time_scaling, true, false},
    {"machines", "Replaying on other GPUs and caches", time_machines, true, false},
    {"hopper", "Replaying Hopper's asynchronous kernels", time_hopper, true, false},
    {"threads", "Replaying on two threads", time_threads, true, false},
    {"commands", "Each command on a tiny trace and on two others", time_interfaces, true, false},
    {"baseline", "Against an older build", time_baseline, true, true},
    {"study", "A study of 50 points, against an older build", time_study, true, false},
    {"accelsim", "Beside Accel-Sim", time_versus, false, true},
    {"reference", "Replaying the reference traces", time_references, false, true},
    {"long-sample", "Sampling a large GEMM and a long decode", time_long_samples, true, false}};
// So many tables at the end take too long to run unless they are named.
enum { ONLY_IF_NAMED = 1 };

static const table *table_named(const char *name) {
    for (size_t i = 0; i < WL_COUNT_OF(TABLES); i++)
        if (strcmp(TABLES[i].name, name) == 0)
            return &TABLES[i];
    for (size_t i = 0; i < WL_COUNT_OF(TABLES); i++)
        fprintf(stderr, "%-10s %s\n", TABLES[i].name, TABLES[i].title);
    fail(name, "is none of these tables");
}

static void print_table(const table *which, const places *at) {
    printf("\n## %s\n", which->title);
    if (which->needs_tracer && !*at->workloads)
        puts("\nThis needs CUDA 12, which `make setup TOOLKITS=12` installs.");
    else if (which->needs_reference && !*at->reference)
        puts("\nSet WARPLINE_REFERENCE to time these.");
    else
        which->print(at);
}

// The work happens in another folder, so paths must be absolute. No path gives "".
static void locate(char found[PATH_MAX], const char *path, const char *suffix) {
    char *whole = wl_format("%s%s", path ? path : "", suffix);
    *found = '\0';
    if (*whole && !realpath(whole, found))
        fail(whole, strerror(errno));
    free(whole);
}

int main(int argc, char **argv) {
    enum { FIRST_TABLE = 5 };
    if (argc < FIRST_TABLE)
        fail("usage", "bench PROGRAM_FOLDER CORPUS_FOLDER WORKLOAD_FOLDER WORK_FOLDER [TABLE]...");
    for (int i = FIRST_TABLE; i < argc; i++)
        table_named(argv[i]);
    places at = {0};
    locate(at.warpline, argv[1], "/warpline");
    locate(at.corpus, argv[2], "");
    locate(at.workloads, argv[3], "");
    if (*at.workloads)
        locate(at.tracer, argv[1], "/warpline-trace");
    locate(at.reference, getenv("WARPLINE_REFERENCE"), "");
    locate(at.accelsim, getenv("ACCELSIM"), "");
    locate(at.baseline, getenv("BASELINE"), "");
    locate(at.traces, getenv("TRACES"), "");
    locate(at.python, getenv("FRAMEWORK_PYTHON"), "");
    locate(at.scripts, getenv("FRAMEWORK_SCRIPTS"), "");
    if (*at.accelsim && !*at.reference)
        fail("ACCELSIM", "needs WARPLINE_REFERENCE, which holds its configs");
    mkdir(argv[4], 0777);
    if (chdir(argv[4]) != 0)
        fail(argv[4], strerror(errno));
    // The tracer's cache is emptied to time a first run, so it must not be the user's.
    char cache[PATH_MAX];
    mkdir("cache", 0777);
    locate(cache, "cache", "");
    setenv("XDG_CACHE_HOME", cache, true);

    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = FIRST_TABLE; i < argc; i++)
        print_table(table_named(argv[i]), &at);
    for (size_t i = 0; argc == FIRST_TABLE && i < WL_COUNT_OF(TABLES) - ONLY_IF_NAMED; i++)
        print_table(&TABLES[i], &at);
    return WL_OK;
}
