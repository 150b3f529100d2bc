#include <criterion/criterion.h>
#include <unistd.h>

#include "test/support/process.h"
#include "test/traces/fixtures.h"
#include "traces/lib/alloc.h"

static process_result synthesize(const char *name, const char *scale) {
    return run_program(scratch_format("%s-synthesize", warpline_program()), name, scale,
                       scratch_path("out.wlt"));
}

Test(synthesize, each_workload_grows_as_its_usage_says) {
    const struct {
        const char *name;
        uint64_t launches, instructions;
    } cases[] = {{"saxpy", 1, 20 * 88},         {"stencil", 1, 20 * 152},
                 {"matmul", 1, 20 * 3848},      {"histogram", 1, 20 * 624},
                 {"long-warp", 1, 20 * 10 + 5}, {"tiny-kernels", 20, 20 * 88}};
    for (size_t i = 0; i < WL_COUNT_OF(cases); i++) {
        output_of(synthesize(cases[i].name, "20"));
        wlt_summary summary = summary_of(scratch_path("out.wlt"), false);
        cr_assert_eq(summary.launch_count, cases[i].launches, "%s", cases[i].name);
        cr_assert_eq(summary.warp_instructions, cases[i].instructions, "%s", cases[i].name);
    }
}

Test(synthesize, the_bundled_demo_is_its_output) {
    output_of(synthesize("demo", "160"));
    assert_same_content(scratch_path("out.wlt"), "traces/corpus/demo.wlt");
}

Test(synthesize, a_bad_name_or_scale_writes_nothing) {
    cr_assert_eq(synthesize("nothing", "1").status, 2);
    cr_assert_eq(synthesize("saxpy", "0").status, 2);
    cr_assert_eq(synthesize("saxpy", "1x").status, 2);
    cr_assert_neq(access(scratch_path("out.wlt"), F_OK), 0);
}
