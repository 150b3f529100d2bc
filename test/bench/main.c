// Times whole processes on one thread: Warpline on its own workloads and on the reference traces,
// and, in the same run, the Accel-Sim that $ACCELSIM names.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "traces/lib/alloc.h"
#include "traces/lib/reader.h"

enum { REPEATS = 5 };
#define LONG_RUN_SECONDS 1.0 // timed once

#define COMMAND(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    double seconds, megabytes;
} cost;

typedef struct {
    char warpline[PATH_MAX], synthesize[PATH_MAX], reference[PATH_MAX], accelsim[PATH_MAX];
} places;

static _Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "bench: %s: %s\n", what, why);
    exit(WL_FAILED);
}

static cost run(const char *const *command) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    pid_t child;
    int status = posix_spawnp(&child, command[0], &actions, NULL, (char **)command, environ);
    if (status != 0)
        fail(command[0], strerror(status));
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status != 0)
        fail(command[0], "did not end with status 0");
    clock_gettime(CLOCK_MONOTONIC, &end);
    posix_spawn_file_actions_destroy(&actions);
    return (cost){(double)(end.tv_sec - start.tv_sec) +
                      (double)(end.tv_nsec - start.tv_nsec) * 1e-9,
                  (double)usage.ru_maxrss * 1024e-6};
}

static int by_time(const void *a, const void *b) {
    double first = ((const cost *)a)->seconds, second = ((const cost *)b)->seconds;
    return (first > second) - (first < second);
}

static cost median(const char *const *command) {
    cost costs[REPEATS] = {run(command)};
    if (costs[0].seconds > LONG_RUN_SECONDS)
        return costs[0];
    for (int i = 1; i < REPEATS; i++)
        costs[i] = run(command);
    qsort(costs, REPEATS, sizeof *costs, by_time);
    return costs[REPEATS / 2];
}

// Starts a table row for trace.wlt, and returns its seconds.
static double time_replay(const places *at, const char *name) {
    wl_error error = {0};
    wlt_reader *reader = wlt_open("trace.wlt", &error);
    if (!reader)
        fail(name, error.message);
    double instructions = (double)wlt_summarize(reader)->warp_instructions;
    wlt_close(reader);
    cost ours = median(COMMAND(at->warpline, "run", "trace.wlt"));
    printf("| %-26s | %11.0f | %8.1f | %6.0f | %4.0f |", name, instructions, ours.seconds * 1e3,
           ours.seconds * 1e9 / instructions, ours.megabytes);
    return ours.seconds;
}

static void print_heading(const char *more, const char *more_rules) {
    printf("\n| %-26s | Warp instr. |       ms | ns each |  MB |%s\n|---|--:|--:|--:|--:|%s\n",
           "Trace", more, more_rules);
}

static void time_workloads(const places *at) {
    static const char *const workloads[][2] = {
        {"saxpy", "10000"},        {"saxpy", "100000"},       {"stencil", "50000"},
        {"matmul", "2500"},        {"histogram", "2000"},     {"long-warp", "1000000"},
        {"long-warp", "10000000"}, {"tiny-kernels", "10000"}, {"tiny-kernels", "100000"}};
    print_heading(" JSON, ms |", "--:|");
    for (size_t i = 0; i < WL_COUNT_OF(workloads); i++) {
        run(COMMAND(at->synthesize, workloads[i][0], workloads[i][1], "trace.wlt"));
        char *name = wl_format("%s %s", workloads[i][0], workloads[i][1]);
        time_replay(at, name);
        free(name);
        printf(" %8.1f |\n",
               median(COMMAND(at->warpline, "run", "trace.wlt", "--format", "json")).seconds * 1e3);
    }
}

// Prints the row, and returns how many times faster than Accel-Sim Warpline is, or NaN.
static double time_reference(const places *at, const char *name, bool with_accelsim) {
    char *tarball = wl_format("%s/traces/%s.tar.xz", at->reference, name);
    char *list = wl_format("%s/kernelslist.g", name);
    run(COMMAND("tar", "xf", tarball));
    run(COMMAND(at->warpline, "import", list, "-o", "trace.wlt"));
    double ours = time_replay(at, name), speedup = NAN;
    printf(" %13.1f |", median(COMMAND(at->warpline, "run", list)).seconds * 1e3);
    if (with_accelsim) {
        char *machine = wl_format("%s/accelsim/configs/SM7_QV100/gpgpusim.config", at->reference);
        char *units = wl_format("%s/accelsim/configs/SM7_QV100/trace.config", at->reference);
        cost theirs =
            run(COMMAND(at->accelsim, "-trace", list, "-config", machine, "-config", units));
        speedup = theirs.seconds / ours;
        printf(" %12.1f | %6.0fx |", theirs.seconds, speedup);
        free(machine);
        free(units);
    }
    puts(with_accelsim ? "" : " | |");
    run(COMMAND("rm", "-r", name));
    free(tarball);
    free(list);
    return speedup;
}

static void time_references(const places *at) {
    static const char *const dense[] = {"dense-tiled", "dense-stream", "dense-gather",
                                        "dense-reuse"};
    static const char *const others[] = {"vecadd-sm61", "backprop-h100", "twostream-vecaddsub-sm75",
                                         "pytorch-linear-long-sm70"};
    print_heading(" From text, ms | Accel-Sim, s | Speed-up |", "--:|--:|--:|");
    double product = 1, count = 0;
    for (size_t i = 0; i < WL_COUNT_OF(dense); i++, count++)
        product *= time_reference(at, dense[i], *at->accelsim);
    time_reference(at, "rodinia3-bfs-sm70", *at->accelsim);
    for (size_t i = 0; i < WL_COUNT_OF(others); i++)
        time_reference(at, others[i], false);
    if (*at->accelsim)
        printf("\nDense traces, geometric mean: %.0fx Accel-Sim\n", pow(product, 1 / count));
    else
        puts("\nSet ACCELSIM to an accel-sim.out to time it too.");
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
    if (argc != 3)
        fail("usage", "bench PROGRAM_FOLDER WORK_FOLDER");
    places at;
    locate(at.warpline, argv[1], "/warpline");
    locate(at.synthesize, argv[1], "/warpline-synthesize");
    locate(at.reference, getenv("WARPLINE_REFERENCE"), "");
    locate(at.accelsim, getenv("ACCELSIM"), "");
    mkdir(argv[2], 0777);
    if (chdir(argv[2]) != 0)
        fail(argv[2], strerror(errno));
    setvbuf(stdout, NULL, _IOLBF, 0);
    time_workloads(&at);
    if (*at.reference)
        time_references(&at);
    else
        puts("\nSet WARPLINE_REFERENCE to time the reference traces and Accel-Sim too.");
    return WL_OK;
}
