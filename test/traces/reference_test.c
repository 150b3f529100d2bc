// Real traces, from the tarballs under $WARPLINE_REFERENCE.
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "test/support/process.h"
#include "test/traces/fixtures.h"
#include "traces/lib/opcode.h"
#include "traces/lib/source.h"

enum { NAME, KERNELS = 3, WARP_INSTRUCTIONS, PER_FILE_XZ = 6, TAR_XZ, COLUMNS };

static void assert_opcodes_known(const char *path) {
    wl_error error = {0};
    wlt_reader *reader = wlt_open(path, &error);
    for (uint32_t index = 0; index < wlt_summarize(reader)->code_count; index++) {
        const wlt_code *code = wlt_read_code(reader, index);
        for (uint32_t i = 0; i < code->instruction_count; i++) {
            const wlt_opcode *row = wlt_opcode_find(code->instructions[i].opcode);
            cr_assert(row && !row->unmodelled, "%s in %s", code->instructions[i].opcode, path);
        }
    }
    wlt_close(reader);
}

// Returns the size of the .wlt file.
static size_t check_row(char *const *columns) {
    const char *name = columns[NAME], *path = scratch_path("%s.wlt", name);
    wl_error error = {0};
    cr_assert(wlt_convert(reference_path("traces/%s.tar.xz", name), false, path, NULL, &error),
              "%s", error.message);
    wlt_summary summary = summary_of(path, false);
    cr_expect_eq(summary.launch_count, strtoull(columns[KERNELS], NULL, 10), "%s", name);
    cr_expect_eq(summary.warp_instructions, strtoull(columns[WARP_INSTRUCTIONS], NULL, 10), "%s",
                 name);
    assert_opcodes_known(path);
    size_t size = read_file(path).size;
    if (summary.warp_instructions > 100000)
        cr_expect_leq(size, strtoull(columns[TAR_XZ], NULL, 10), "%s", name);
    return size;
}

Test(reference_traces, import_with_their_counts_and_within_the_size_targets) {
    char *rows = read_file(reference_path("traces/index.csv")).data;
    strsep(&rows, "\n");
    double log_ratios = 0;
    int ratios = 0;
    for (char *row; (row = strsep(&rows, "\n")) && *row;) {
        char *columns[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            columns[i] = strsep(&row, ",");
        size_t size = check_row(columns);
        if (*columns[PER_FILE_XZ]) {
            log_ratios += log(strtod(columns[PER_FILE_XZ], NULL) / (double)size);
            ratios++;
        }
    }
    cr_assert_geq(exp(log_ratios / ratios), 3);
}

static void assert_forms_agree(const char *name, const char *raw_list) {
    output_of(run_program("tar", "xf", reference_path("traces/%s.tar.xz", name), "-C",
                          scratch_path("%s", "")));
    assert_same_content(scratch_path("%s/%s", name, raw_list),
                        scratch_path("%s/kernelslist.g", name));
}

Test(reference_traces, raw_and_grouped_forms_have_one_digest) {
    assert_forms_agree("raw-xz-decoder-block-sm89", "kernelslist_ctx_0x55ddb0567af0");
    assert_forms_agree("raw-xz-twostream-sm75", "kernelslist_ctx_0x2356c30");
}

Test(reference_traces, survive_export_and_import) {
    const char *names[] = {"backprop-h100", "matrixmul-sm61", "raw-vecadd-lineinfo-sm75",
                           "rodinia3-bfs-sm70"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *tarball = reference_path("traces/%s.tar.xz", names[i]);
        output_of(run_warpline("export", tarball, "-o", scratch_path("%s", names[i])));
        assert_same_content(tarball, scratch_path("%s", names[i]));
    }
}
