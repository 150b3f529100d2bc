// Real traces, from the tarballs under $WARPLINE_REFERENCE.
#include <string.h>

#include "sim/config/load.h"
#include "test/support/process.h"
#include "test/support/replay.h"
#include "test/support/scratch.h"

enum { NAME, SM_VERSION = 2, KERNELS, WARP_INSTRUCTIONS, COLUMNS };

Test(reference_replay, every_trace_runs_to_its_instruction_count) {
    char *rest = read_file(reference_path("traces/index.csv")).data;
    strsep(&rest, "\n");
    for (char *row; (row = strsep(&rest, "\n")) && *row;) {
        char *columns[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            columns[i] = strsep(&row, ",");
        gpu_config config;
        wl_error error = {0};
        config_load(&config, preset_for_sm_version(strtoul(columns[SM_VERSION], NULL, 10)), &error);
        const outcome *run =
            attempt(reference_path("traces/%s.tar.xz", columns[NAME]), &config, false);
        cr_assert_eq(run->status, WL_OK, "%s: %s", columns[NAME], run->message);
        assert_equal(run->count[COUNT_KERNELS], strtoull(columns[KERNELS], NULL, 10));
        assert_equal(run->count[COUNT_WARP_INSTRUCTIONS],
                     strtoull(columns[WARP_INSTRUCTIONS], NULL, 10));
    }
}

Test(reference_replay, raw_and_grouped_forms_give_the_same_results) {
    const char *name = "raw-xz-decoder-block-sm89";
    output_of(run_program("tar", "xf", reference_path("traces/%s.tar.xz", name), "-C",
                          scratch_path("%s", "")));
    cr_assert_str_eq(replay(scratch_path("%s/kernelslist.g", name), "")->json,
                     replay(scratch_path("%s/kernelslist_ctx_0x55ddb0567af0", name), "")->json);
}

Test(reference_replay, the_oracle_agrees_on_real_programs) {
    const char *names[] = {"rodinia3-bfs-sm70", "backprop-h100", "matrixmul-sm61"};
    for (int i = 0; i < 3; i++)
        replay(reference_path("traces/%s.tar.xz", names[i]), "sm.count=6 dram.clock=850");
}
