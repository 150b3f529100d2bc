// Reads the lines of a text file, plain or compressed, and words errors with their place.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "traces/lib/error.h"

struct archive;

// How an import has fared. `cut` tells that the failure is an early end, which salvage forgives.
typedef struct {
    wl_error *error;
    bool cut;
} wlt_outcome;

// Part of an open file.
typedef struct {
    int descriptor;
    uint64_t offset, size;
} wlt_extent;

typedef struct {
    const char *text; // the current line, without blanks at either end
    size_t length;
    uint64_t number;
    uint64_t unterminated; // the number of a last line that lacks its newline, once it is met
    char *name;
    wlt_outcome *outcome;
    // The rest is private.
    wlt_extent extent;
    struct archive *archive;
    char *input, *buffer;
    size_t start, end, capacity;
    bool drained;
} wlt_lines;

// A reader that undoes the compressions that we accept, and takes what is under them as one file.
struct archive *wlt_new_archive(void);
const char *wlt_archive_fault(struct archive *archive);

// Takes over the descriptor and `name`.
wlt_lines *wlt_lines_open(wlt_extent extent, char *name, wlt_outcome *outcome);
void wlt_lines_close(wlt_lines *lines);
// Goes to the next line that is not blank. False at the end, and after any failure.
bool wlt_next_line(wlt_lines *lines);

// Both blame line `number`, and return false.
__attribute__((format(printf, 2, 3), cold)) bool wlt_line_fail(wlt_lines *lines, const char *format,
                                                               ...);
__attribute__((format(printf, 2, 3))) bool wlt_line_cut(wlt_lines *lines, const char *format, ...);
// Fails with "expected `what`", quoting the token at `at`.
__attribute__((cold)) bool wlt_line_expected(wlt_lines *lines, const char *what, const char *at);
