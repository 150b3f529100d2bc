// Lists, folders and tarballs, whole and cut short.
#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "test/support/process.h"
#include "test/traces/fixtures.h"
#include "traces/lib/source.h"

#define RAW_EXIT HEADER("3") LEGEND "0 0 0 0 " EXIT_LINE

static void shell(const char *command) {
    output_of(
        run_program("sh", "-ec", scratch_format("cd \"$0\"; %s", command), scratch_path("%s", "")));
}

static const char *write_run(const char *folder) {
    scratch_write(scratch_format("%s/kernel-1.traceg", folder), SMALL_KERNEL);
    scratch_write(scratch_format("%s/kernel-3.traceg", folder), SMALL_KERNEL);
    scratch_write(scratch_format("%s/kernelslist.g", folder),
                  "MemcpyHtoD,0x00007f0000000000,4096\n\nkernel-1.traceg\r\n"
                  "MemcpyDtoH,0x00007f0000000000,8\nMemcpyHtoD,0x10,8,data.bin\nkernel-3.traceg");
    return scratch_path("%s", folder);
}

Test(import_sources, a_list_gives_copies_and_launches_in_order_and_one_code) {
    write_run("run");
    const char *list = scratch_path("run/kernelslist.g"), *dump = dump_of(list);
    assert_contains(dump, "event 0: copy to device stream=0 address=0x7f0000000000 bytes=4096\n"
                          "event 1: launch");
    assert_contains(dump, "event 2: copy to device stream=0 address=0x10 bytes=8\nevent 3: launch");
    cr_assert_eq(summary_of(list, false).code_count, 1);
}

Test(import_sources, a_folder_may_be_nested_and_have_spaces_and_accents) {
    write_run("é x/a/traces");
    assert_same_content(scratch_path("é x/"), write_run("plain"));
}

Test(import_sources, files_may_be_compressed_whatever_the_list_calls_them) {
    const char *folder = write_run("run");
    shell("cd run; xz kernel-1.traceg; gzip kernel-3.traceg");
    assert_same_content(folder, write_run("plain"));
    write_run("other");
    shell("cd other; sed -i s/1.traceg/1.traceg.xz/ kernelslist.g; gzip kernelslist.g");
    assert_same_content(scratch_path("other"), folder);
}

Test(import_sources, a_tarball_may_hold_its_members_in_any_order_and_form) {
    write_run("a/run");
    shell("tar cf plain.tar a/run/kernel-3.traceg a/run/kernelslist.g a/run/kernel-1.traceg\n"
          "xz a/run/kernel-3.traceg; tar cJf packed.tar.xz ./a");
    write_run("b");
    shell("cd b; ln -f kernel-1.traceg kernel-3.traceg; tar czf ../linked.tgz .");
    const char *plain = write_run("plain");
    assert_same_content(scratch_path("plain.tar"), plain);
    assert_same_content(scratch_path("packed.tar.xz"), plain);
    assert_same_content(scratch_path("linked.tgz"), plain);
}

Test(import_sources, a_tarball_writes_nothing_where_its_names_point) {
    write_run("run");
    shell("tar cPf named.tar --transform \"s|^run|$PWD/outside|\" run");
    cr_assert_eq(summary_of(scratch_path("named.tar"), false).launch_count, 2);
    cr_assert_neq(access(scratch_path("outside"), F_OK), 0);
}

Test(import_sources, errors_name_the_member_of_a_tarball) {
    write_text_trace("run", HEADER("3") LEGEND BLOCK(5, ""));
    shell("tar cJf bad.tar.xz run");
    assert_contains(failure_of(scratch_path("bad.tar.xz")),
                    scratch_path("bad.tar.xz/run/kernel-1.traceg:10: "));
}

Test(import_sources, the_grouped_form_of_a_run_is_preferred) {
    scratch_write("run/kernelslist_ctx_0xa1", "kernel-1-ctx_0xa1.trace\n");
    scratch_write("run/kernel-1-ctx_0xa1.trace", RAW_EXIT);
    cr_assert_eq(summary_of(scratch_path("run"), false).warp_instructions, 1);
    scratch_write("run/kernelslist.g", "kernel-1-ctx_0xa1.traceg\n");
    scratch_write("run/kernelslist.g.orig", "kernel-9.traceg\n");
    scratch_write("run/kernel-1-ctx_0xa1.traceg", SMALL_KERNEL);
    cr_assert_eq(summary_of(scratch_path("run"), false).warp_instructions,
                 SMALL_KERNEL_INSTRUCTIONS);
}

Test(import_sources, several_contexts_or_runs_are_refused_by_name) {
    scratch_write("run/kernelslist.g", "kernel-1-ctx_0xa1.traceg\n");
    scratch_write("run/kernelslist_ctx_0xa1", "kernel-1-ctx_0xa1.trace\n");
    scratch_write("run/kernelslist_ctx_0xb2", "kernel-1-ctx_0xb2.trace\n");
    const char *folder = scratch_path("run");
    assert_contains(failure_of(folder),
                    scratch_format("holds 2 traces; name one of these lists:\n"
                                   "  %s/kernelslist.g\n  %s/kernelslist_ctx_0xb2",
                                   folder, folder));
    write_run("two/a");
    write_run("two/b");
    shell("tar cf two.tar two");
    assert_contains(failure_of(scratch_path("two.tar")), "two.tar/two/b/kernelslist.g");
}

Test(import_sources, what_is_not_a_trace_is_refused) {
    assert_contains(failure_of(scratch_path("absent")), "absent: No such file");
    assert_contains(failure_of(scratch_write("empty", "")), "is not a trace");
    assert_contains(failure_of(scratch_write("notes/a.txt", "hello\n")), "is not a trace");
    assert_contains(failure_of(scratch_write_bytes("binary", "data\0\0", 6)), "zero byte");
    assert_contains(failure_of(scratch_write_bytes("app", "\177ELF\0\0", 6)), "a program, not a");
    assert_contains(failure_of(scratch_path("notes")), "holds no kernelslist.g");
    assert_contains(failure_of(scratch_write("list", "MemcpyHtoD,zz\n")),
                    "list:1: expected Memcpy");
}

// The source is write_run's, with its second kernel spoiled.
static void assert_salvages_one_launch(const char *source, const char *cause) {
    const char *message = failure_of(source);
    assert_contains(message, cause);
    assert_contains(message, "--salvage");
    write_run("first");
    shell("sed -i /kernel-3/d first/kernelslist.g");
    wlt_summary salvaged = summary_of(source, true),
                first = summary_of(scratch_path("first"), true);
    cr_assert(salvaged.cut_short && !first.cut_short);
    cr_assert_str_eq(salvaged.digest, first.digest);
}

Test(import_sources, salvage_keeps_nothing_of_a_cut_kernel) {
    const char *folder = write_run("run");
    scratch_write("run/kernel-3.traceg", HEADER("3") LEGEND
                  "#BEGIN_TB\nthread block = 0,0,0\n" WARP(0, 2) "0020 ffffffff 0 NEWOP 0 0\n");
    assert_salvages_one_launch(folder, "kernel-3.traceg:13: cut short");
}

Test(import_sources, salvage_stops_at_a_missing_file) {
    const char *folder = write_run("run");
    shell("rm run/kernel-3.traceg");
    assert_salvages_one_launch(folder, "kernelslist.g:6: cut short: kernel-3.traceg is missing");
}

Test(import_sources, salvage_stops_at_a_cut_xz_file) {
    const char *folder = write_run("run");
    shell("xz run/kernel-3.traceg; truncate -s -8 run/kernel-3.traceg.xz");
    assert_salvages_one_launch(folder, "kernel-3.traceg.xz:");
}

Test(import_sources, salvage_uses_the_whole_members_of_a_cut_tarball) {
    write_run("run");
    shell("cd run; tar cf ../whole.tar kernelslist.g kernel-1.traceg kernel-3.traceg\n"
          "head -c $(($(grep -abo END_TB ../whole.tar | tail -1 | cut -d: -f1))) ../whole.tar "
          ">../cut.tar");
    assert_salvages_one_launch(scratch_path("cut.tar"), "cut.tar is cut short");
}

Test(import_sources, salvage_does_not_forgive_a_malformed_line) {
    const char *folder = write_run("run");
    scratch_write("run/kernel-3.traceg", HEADER("3") LEGEND BLOCK(0, WARP(0, 1) "nonsense\n"));
    wl_error error = {0};
    cr_assert_null(wlt_open_source(folder, true, &error));
    assert_contains(scratch_keep(error.message), "kernel-3.traceg:13: expected a PC");
}
