// Runs whole processes, and measures them. A command that fails ends the benchmark.
#pragma once

#include <stddef.h>

#define COMMAND(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    double seconds, megabytes, cpu_seconds;
} cost;

// Peak resident megabytes.
typedef struct {
    double parent, child;
} peaks;

_Noreturn void fail(const char *what, const char *why);

cost run(const char *const *command);
// The median of five runs, or the first run if it takes over a second.
cost median(const char *const *command);
// The medians of two commands that take turns, so that a change in the machine's load hits both.
void median_in_turns(const char *const *first, const char *const *second, size_t turns,
                     cost medians[2]);
// Sorts the values, and returns their median.
double middle(double *values, size_t count);
// For a command that starts one child. The watching takes time, so this is not timed.
peaks watch_memory(const char *const *command);
