// What a trace and a manifest give away.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "test/tracer/scripted.h"

static void assert_same_bytes(file_content a, file_content b) {
    cr_assert(a.size == b.size && memcmp(a.data, b.data, a.size) == 0);
}

static const char *host_name(void) {
    static char name[HOST_NAME_MAX + 1];
    gethostname(name, sizeof name - 1);
    bool identifies = strcmp(name, "localhost") != 0 && name[strspn(name, "0123456789")];
    return identifies ? name : "HOST";
}

Test(privacy, a_recording_does_not_depend_on_the_data_or_the_environment) {
    setenv("SECRET", "0123456789abcdef0123456789abcdef", true);
    file_content first = read_file(trace_program("sm_80", "programs/secret", NULL));
    setenv("SECRET", "the other secret, of equal size.", true);
    assert_same_bytes(first, read_file(trace_program("sm_80", "programs/secret", NULL)));
}

// Every text in the file is a note or a kernel's name, which `info` shows, or an opcode.
Test(privacy, info_shows_every_text_in_a_file) {
    setenv("SECRET", "0123456789abcdef0123456789abcdef", true);
    const char *trace = trace_program("sm_80", "programs/secret", "some arguments", NULL);
    const char *info = output_of(run_warpline("info", trace));
    const char *dump = dump_of(trace);
    const char *script = "zstd -dc \"$1\" | LC_ALL=C grep -aoE '[a-z]{6,}|[A-Z]{6,}'";
    char *words = (char *)output_of(run_program("sh", "-c", script, "sh", trace));
    assert_contains(words, "arguments");
    for (const char *word; *(word = strsep(&words, "\n"));)
        assert_contains(*word >= 'a' ? info : dump, word);
}

static file_content import_with_values(const char *value) {
    const char *kernel = scratch_format(
        HEADER("6")
            LEGEND BLOCK(0, WARP(0, 2) "0000 00000001 1 R1 LDG 1 R2 4 1 0x40 4 0 0 Val 1 %s\n"
                                       "0010 00000001 0 STG 0 4 1 0x40 4 0 0 STORE_DATA I32 "
                                       "1 REG0:T0:0x%s\n"),
        value, value);
    output_of(run_warpline("import", write_text_trace(value, kernel), "-o", TRACE));
    return read_file(TRACE);
}

Test(privacy, an_import_keeps_neither_values_nor_its_path) {
    assert_same_bytes(import_with_values("0000abcd"), import_with_values("12345678"));
}

Test(privacy, arguments_lose_names_and_variables_and_keep_the_rest) {
    setenv("USER", "ada", true);
    setenv("SUDO_USER", "ada.l", true);
    output_of(record("env", "TOKEN=hunter2", "sh", "-c", "KEY='a b' N=4 $0 launch=a", SCRIPTED,
                     "../ada.l/in.txt", "--out=Ada_L-1.txt", "nevada.l", "--root", "5", host_name(),
                     "ftp://me:hunter2@files"));
    assert_contains(output_of(run_warpline("info", TRACE)),
                    "\nprogram: sh\narguments: -c KEY=... N=4 $0 launch=a scripted ../USER/in.txt "
                    "--out=USER-1.txt nevada.l --root 5 HOST ftp:files\n");
}

Test(privacy, a_manifest_names_no_user_host_or_path) {
    setenv("USER", "ada", true);
    write_text_trace(scratch_format("home/ada/runs/%s/bfs/_home_ada_graph_txt/traces", host_name()),
                     SMALL_KERNEL);
    output_of(run_warpline("corpus", "add", scratch_path("lab"), scratch_path("home/ada/runs")));
    const char *manifest = read_file(scratch_path("lab/manifest.json")).data;
    assert_contains(manifest, "\"HOST-bfs-home_USER_graph_txt\"");
    cr_assert(!strchr(manifest, '/') && !strstr(manifest, "runs"), "%s", manifest);
}
