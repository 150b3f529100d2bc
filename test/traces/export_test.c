#include <criterion/criterion.h>

#include "test/traces/fixtures.h"
#include "traces/lib/accelsim/export.h"
#include "traces/lib/source.h"

// Exports to the scratch folder `name`.
static wlt_export_losses export_to(const char *source, const char *name) {
    wl_error error = {0};
    wlt_export_losses losses;
    wlt_reader *reader = wlt_open_source(source, false, &error);
    cr_assert(reader && wlt_export(reader, scratch_path("%s", name), &losses), "%s", error.message);
    wlt_close(reader);
    return losses;
}

static const char *exported_kernel(void) {
    return read_file(scratch_path("out/kernel-1.traceg")).data;
}

static void assert_round_trips(const char *kernel) {
    const char *source = write_text_trace("in", kernel);
    wlt_export_losses losses = export_to(source, "out");
    cr_assert(!losses.registers && !losses.events);
    assert_same_content(source, scratch_path("out"));
}

Test(export, addresses_avoid_the_forms_that_accel_sim_misreads) {
    assert_round_trips(
        HEADER("5") LEGEND BLOCK(1, WARP(1, 5) "0000 00000007 0 STG 0 4 2 0x100 4 12 7\n"
                                               "0010 00000005 0 STG 0 4 2 0x100 4 7\n"
                                               "0020 00000003 0 STG 0 4 1 0x100 4294967296 7\n"
                                               "0030 00000070 0 STG 0 4 2 0x100 -4 -4 7\n"
                                               "0030 00000000 0 STG 0 4 1 0x0 0 7\n"));
    assert_contains(exported_kernel(), "warp = 0\ninsts = 0\n\nwarp = 1\ninsts = 5\n"
                                       "0000 00000007 0 STG 0 4 0 0x100 0x104 0x110 7 \n"
                                       "0010 00000005 0 STG 0 4 0 0x100 0x104 7 \n"
                                       "0020 00000003 0 STG 0 4 0 0x100 0x100000100 7 \n"
                                       "0030 00000070 0 STG 0 4 1 0x100 -4 7 \n"
                                       "0030 00000000 0 STG 0 4 1 0x0 0 7 \n");
}

Test(export, a_trace_without_immediates_round_trips) {
    assert_round_trips(SMALL_KERNEL);
}

Test(export, source_lines_and_hopper_lines_round_trip) {
    assert_round_trips(HEADER("6") "-enable lineinfo = 1\n" LEGEND BLOCK(
        0, WARP(0, 3) "3 0000 ffffffff 1 R24 HGMMA.64x8x16 0 1 0 5 6\n"
                      "0000 ffffffff 0 REPLAY_END 0 0 0 0\n"
                      "4 0010 00000001 0 UBLKCP 0 16 0x400 0 16 0 3 1 0x1000 1 2\n"));
}

Test(export, registers_that_accel_sim_cannot_read_are_left_out_and_counted) {
    const char *source = write_text_trace(
        "in", HEADER("3") LEGEND BLOCK(0, WARP(0, 3) "0000 ffffffff 1 UR4 A 2 UR5 R1 0\n"
                                                     "0010 ffffffff 0 B 5 R1 R255 R2 R3 R4 0\n"
                                                     "0020 ffffffff 1 R1 C 1 R255 0\n"));
    cr_assert_eq(export_to(source, "out").registers, 3);
    assert_contains(exported_kernel(), "0000 ffffffff 0 A 1 R1 0 \n"
                                       "0010 ffffffff 0 B 4 R1 R2 R3 R4 0 \n"
                                       "0020 ffffffff 1 R1 C 1 R255 0 \n");
}

Test(export, events_that_accel_sim_lacks_are_left_out_and_counted) {
    test_writer out;
    begin_writing(&out, "events.wlt");
    wlt_write_event(out.writer, &(wlt_event){WLT_EVENT_ALLOCATE, .address = 256, .bytes = 64});
    wlt_write_event(out.writer,
                    &(wlt_event){WLT_EVENT_COPY_TO_DEVICE, .address = 256, .bytes = 64});
    cr_assert_eq(export_to(end_writing(&out), "out").events, 1);
    cr_assert_str_eq(read_file(scratch_path("out/kernelslist.g")).data,
                     "MemcpyHtoD,0x0000000000000100,64\n");
}

Test(export, long_irregular_warps_round_trip) {
    const char *path = write_gathers("gather.wlt", 2, 300);
    export_to(path, "out");
    assert_same_content(path, scratch_path("out"));
}
