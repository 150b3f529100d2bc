// What `make setup` does about a toolkit, with stand-ins for conda.
#include <criterion/criterion.h>
#include <sys/stat.h>

#include "test/support/process.h"
#include "test/support/scratch.h"

static process_result install_with(const char *path) {
    return run_program("env", scratch_format("PATH=%s", path), "tracer/toolkit.sh", "install", "12",
                       scratch_path("toolkit"));
}

Test(toolkit, setup_goes_on_without_conda_and_says_so) {
    assert_refusal(install_with(scratch_path("empty")), 0, "no micromamba, mamba or conda on PATH");
}

Test(toolkit, a_failed_fetch_stops_setup_with_its_cause) {
    const char *micromamba = "#!/bin/sh\n"
                             "case \"$*\" in *--quiet*) ;; *) echo 'no network' >&2 ;; esac\n"
                             "exit 1\n";
    cr_assert_eq(chmod(scratch_write("bin/micromamba", micromamba), S_IRWXU), 0);
    assert_refusal(install_with(scratch_format("%s:/usr/bin:/bin", scratch_path("bin"))), 1,
                   "no network");
}
