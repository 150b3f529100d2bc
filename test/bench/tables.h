// The benchmark's tables, in Markdown. Each works in the current folder.
#pragma once

#include <limits.h>

// Absolute paths. Those after the first line are "" where there is none.
typedef struct {
    char warpline[PATH_MAX], corpus[PATH_MAX];
    char tracer[PATH_MAX], workloads[PATH_MAX], reference[PATH_MAX], accelsim[PATH_MAX];
    char traces[PATH_MAX], python[PATH_MAX], scripts[PATH_MAX], baseline[PATH_MAX];
} places;

// In replay.c.
void time_corpus(const places *at);
void time_references(const places *at);

// In sweep.c.
void time_sweeps(const places *at);

// In search.c.
void rate_search(const places *at);

// In cache_mode.c.
void time_cache_mode(const places *at);

// In library.c.
void time_library(const places *at);
void time_compare(const places *at);
// A trace of launches that each run one load.
void write_tiny_kernels(const char *path, unsigned launches);

// In pages.c.
void time_collecting(const places *at);
void time_reports(const places *at);

// In sharing.c.
void time_sharing(const places *at);

// In traces.c.
void time_import(const places *at);
void time_info(const places *at);
void time_sampling(const places *at);

// In long_samples.c.
void time_long_samples(const places *at);

// In other_tools.c.
void time_drop_in(const places *at);
void time_request_streams(const places *at);

// In record.c.
void time_recording(const places *at);
void weigh_recording(const places *at);

// In models.c.
void time_models(const places *at);

// In hopper.c.
void time_hopper(const places *at);

// In versus.c.
void time_versus(const places *at);

// In baseline.c.
void time_baseline(const places *at);
void time_study(const places *at);

// In engine.c.
void time_machines(const places *at);
void time_extremes(const places *at);
void time_scaling(const places *at);
void time_threads(const places *at);
void time_interfaces(const places *at);
