// Sorts a raw trace's lines by warp, keeping each warp's order, in bounded memory: batches are
// sorted into a temporary file and then merged.
#pragma once

#include "traces/lib/accelsim/lines.h"

typedef struct wlt_regrouper wlt_regrouper;

typedef struct {
    uint64_t block; // its number in the grid
    uint64_t warp;
} wlt_warp_key;

// Holds about `batch_size` bytes of lines at a time. NULL after a failure.
wlt_regrouper *wlt_regrouper_new(size_t batch_size, wl_error *error);
void wlt_regrouper_free(wlt_regrouper *regrouper);

// Adds the current line from `text` on.
bool wlt_regroup_add(wlt_regrouper *regrouper, wlt_warp_key key, const wlt_lines *lines,
                     const char *text);
// Once all lines are added, goes to the next warp. False at the end and on failure.
bool wlt_regroup_next_warp(wlt_regrouper *regrouper, wlt_warp_key *key);
// Makes that warp's next line the current one of `lines`. Take them all before the next warp.
bool wlt_regroup_next_line(wlt_regrouper *regrouper, wlt_lines *lines);
