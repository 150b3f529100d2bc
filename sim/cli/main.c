// The warpline program: finds the subcommand, prints its error and exits.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "sim/cli/commands.h"
#include "traces/lib/alloc.h"
#include "traces/lib/version.h"

typedef struct {
    const char *name;
    bool (*run)(int argc, char **argv, wl_error *error);
    const char *summary, *usage;
} command;

#define SALVAGE_HELP "  --salvage            use the whole kernels of a trace that was cut short\n"

static const command commands[] = {
    {"import", command_import, "convert Accel-Sim traces to a .wlt file",
     "SOURCE -o FILE.wlt\n\n" SALVAGE_HELP},
    {"export", command_export, "write traces that Accel-Sim replays", "TRACE -o DIR\n"},
    {"info", command_info, "describe a trace", "TRACE\n"},
    {"dump", command_dump, "print a trace as text", "TRACE\n"},
    {"verify", command_verify, "read a whole trace and check it", "TRACE\n"},
};

static void print_help(FILE *file) {
    fputs("Warpline, a trace-driven GPU timing simulator\n\n"
          "usage: warpline COMMAND [ARGUMENTS]\n\n",
          file);
    for (size_t i = 0; i < WL_COUNT_OF(commands); i++)
        fprintf(file, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs("\nA TRACE is a .wlt file, or an Accel-Sim kernelslist.g, its folder or a tarball.\n"
          "'warpline COMMAND --help' lists a command's options.\n",
          file);
}

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool run_command(const command *chosen, int argc, char **argv, wl_error *error) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (asks_for_help(argv[i])) {
            printf("warpline %s: %s\n\nusage: warpline %s %s", chosen->name, chosen->summary,
                   chosen->name, chosen->usage);
            return true;
        }
    }
    return chosen->run(argc, argv, error);
}

static bool dispatch(int argc, char **argv, wl_error *error) {
    if (argc < 2) {
        print_help(stderr);
        return wl_fail(error, WL_BAD_USAGE, "no command given");
    }
    if (asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        print_help(stdout);
        return true;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("warpline " WARPLINE_VERSION);
        return true;
    }
    for (size_t i = 0; i < WL_COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return run_command(&commands[i], argc - 1, argv + 1, error);
    return wl_fail(error, WL_BAD_USAGE, "unknown command '%s'; see 'warpline --help'", argv[1]);
}

int main(int argc, char **argv) {
    wl_error error = {0};
    dispatch(argc, argv, &error);
    if (fflush(stdout) != 0 || ferror(stdout))
        wl_fail(&error, WL_FAILED, "cannot write to standard output: %s", strerror(errno));
    wl_status status = error.status;
    if (status != WL_OK)
        fprintf(stderr, "warpline: %s\n", error.message);
    wl_error_clear(&error);
    return (int)status;
}
