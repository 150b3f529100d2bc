#include "sim/cli/arguments.h"

#include <stddef.h>
#include <string.h>

int next_option(int argc, char **argv, const char *letters, const struct option *options,
                wl_error *error) {
    if (error->status != WL_OK)
        return -1;
    int option = getopt_long(argc, argv, letters, options, NULL);
    if (option != ':' && option != '?')
        return option;
    const char letter[] = {'-', (char)optopt, '\0'};
    bool is_long = !optopt || strncmp(argv[optind - 1], "--", 2) == 0;
    wl_fail(error, WL_BAD_USAGE, "%s %s; see 'warpline %s --help'",
            option == ':' ? "a value must follow" : "unknown option",
            is_long ? argv[optind - 1] : letter, argv[0]);
    return -1;
}

const char *sole_operand(int argc, char **argv, const char *what, wl_error *error) {
    if (argc - optind != 1)
        wl_fail(error, WL_BAD_USAGE, "%s takes one %s, and got %d; see 'warpline %s --help'",
                argv[0], what, argc - optind, argv[0]);
    return error->status == WL_OK ? argv[optind] : NULL;
}
