#include "test/bench/measure.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traces/lib/util/alloc.h"
#include "traces/lib/util/error.h"
#include "traces/lib/util/host.h"
#include "traces/lib/util/process.h"

enum { REPEATS = 5, WATCH_MICROSECONDS = 200 };
#define LONG_RUN_SECONDS 1.0
#define MEGABYTES_PER_KIB 1024e-6

_Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "bench: %s: %s\n", what, why);
    exit(WL_FAILED);
}

static pid_t start(const char *const *command) {
    wl_process_options files = {
        .output = open("/dev/null", O_WRONLY | O_CLOEXEC),
        .errors = open("errors.txt", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    pid_t child;
    int status = wl_process_start(command, files, &child);
    close(files.output);
    close(files.errors);
    if (status != 0)
        fail(command[0], strerror(status));
    return child;
}

static bool has_ended(const char *name, pid_t child, int options, struct rusage *usage) {
    int status = 0;
    pid_t ended = wait4(child, &status, options, usage);
    if (ended < 0 || status != 0)
        fail(name, "did not end with status 0; see errors.txt in the work folder");
    return ended == child;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

cost run(const char *const *command) {
    double started = seconds_now();
    struct rusage usage;
    has_ended(command[0], start(command), 0, &usage);
    return (cost){seconds_now() - started, (double)usage.ru_maxrss * MEGABYTES_PER_KIB,
                  seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime)};
}

static int by_time(const void *a, const void *b) {
    double first = ((const cost *)a)->seconds, second = ((const cost *)b)->seconds;
    return (first > second) - (first < second);
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double middle(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

cost median(const char *const *command) {
    cost costs[REPEATS] = {run(command)};
    if (costs[0].seconds > LONG_RUN_SECONDS)
        return costs[0];
    for (int i = 1; i < REPEATS; i++)
        costs[i] = run(command);
    qsort(costs, REPEATS, sizeof *costs, by_time);
    return costs[REPEATS / 2];
}

void median_in_turns(const char *const *first, const char *const *second, size_t turns,
                     cost medians[2]) {
    cost *costs = wl_alloc(2 * turns, sizeof *costs);
    for (size_t i = 0; i < turns; i++) {
        costs[i] = run(first);
        costs[turns + i] = run(second);
    }
    for (size_t i = 0; i < 2; i++) {
        qsort(costs + i * turns, turns, sizeof *costs, by_time);
        medians[i] = costs[i * turns + turns / 2];
    }
    free(costs);
}

// The number after `label` in one of a process's files, or 0 if the process has gone.
static long read_number(long process, const char *name, const char *label) {
    char *path = wl_format("/proc/%ld/task/%ld/%s", process, process, name), line[256];
    FILE *file = fopen(path, "r");
    free(path);
    if (!file)
        return 0;
    long number = 0;
    while (!number && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtol(line + strlen(label), NULL, 10);
    fclose(file);
    return number;
}

static double peak_so_far(long process) {
    return (double)read_number(process, "status", "VmHWM:") * MEGABYTES_PER_KIB;
}

// wait4 gives only the larger of the two peaks, so each is read while its process lives.
peaks watch_memory(const char *const *command) {
    peaks most = {0};
    for (pid_t parent = start(command); !has_ended(command[0], parent, WNOHANG, NULL);) {
        most.parent = fmax(most.parent, peak_so_far(parent));
        most.child = fmax(most.child, peak_so_far(read_number(parent, "children", "")));
        usleep(WATCH_MICROSECONDS);
    }
    return most;
}
