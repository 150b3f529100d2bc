// What the subcommands' argument parsing shares.
#pragma once

#include <getopt.h>

#include "traces/lib/error.h"

// getopt_long with our errors. `letters` starts with ':'. Returns the next option, or -1 at the
// end or after recording a fault in `error`.
int next_option(int argc, char **argv, const char *letters, const struct option *options,
                wl_error *error);
// The one argument left after the options, or NULL after an error that calls it `what`.
const char *sole_operand(int argc, char **argv, const char *what, wl_error *error);
