// The test program itself must own up to what it did not run.
#include <criterion/criterion.h>
#include <string.h>

#include "test/support/process.h"

Test(skipping, is_counted_by_reason) {
    process_result result =
        run_program("env", "-i", built_path("test/tests"), "--filter", "reference_traces/import_*");
    assert_refusal(result, 0, "Skipped 1: WARPLINE_REFERENCE does not name");
    cr_assert_null(strstr(strstr(result.err, "Skipped") + 1, "Skipped"), "%s", result.err);
}
