// A file that appears under its name only when it is whole.
#pragma once

#include <stdio.h>

#include "traces/lib/error.h"

typedef struct {
    FILE *file;
    char *path, *temporary_path;
} wl_output;

// A NULL path means stdout. Devices and pipes are written in place.
bool wl_output_open(wl_output *output, const char *path, wl_error *error);
// Keeps the file if `error` holds no failure, and otherwise leaves what was there before.
bool wl_output_close(wl_output *output, wl_error *error);
// Fails if writing `output_path` would replace `input_path`.
bool wl_output_spares(const char *output_path, const char *input_path, wl_error *error);
