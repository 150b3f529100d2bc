// What the trace tests share. Results last until the test ends.
#pragma once

#include "test/support/scratch.h"
#include "traces/lib/writer.h"

// A header of 7 lines for a grid of 2 blocks of 2 warps; a legend or more keys must follow.
#define HEADER(version)                                                                            \
    "-kernel name = k\n-kernel id = 1\n-grid dim = (2,1,1)\n-block dim = (64,1,1)\n"               \
    "-binary version = 70\n-cuda stream id = 0\n-accelsim tracer version = " version "\n"
#define LEGEND "#traces format = threadblock_x threadblock_y threadblock_z warpid_tb PC mask\n"
#define BLOCK(x, warps) "#BEGIN_TB\nthread block = " #x ",0,0\n" warps "#END_TB\n"
#define WARP(number, count) "warp = " #number "\ninsts = " #count "\n"
#define LOAD_LINE "0000 ffffffff 1 R1 LDG.E 1 R2 4 1 0x7f0000001000 4 \n"
#define EXIT_LINE "0010 ffffffff 0 EXIT 0 0 \n"
#define BOTH_WARPS WARP(0, 2) LOAD_LINE EXIT_LINE WARP(1, 1) EXIT_LINE
#define SMALL_KERNEL HEADER("3") LEGEND BLOCK(0, BOTH_WARPS) BLOCK(1, BOTH_WARPS)
enum { SMALL_KERNEL_INSTRUCTIONS = 6 };

// Writes FOLDER/kernelslist.g and one kernel, and returns the folder's path.
const char *write_text_trace(const char *folder, const char *kernel);

// These take any source, which must be sound.
const char *dump_of(const char *path);
wlt_summary summary_of(const char *path, bool salvage);
void assert_same_content(const char *path, const char *other_path);
// The message with which opening or verifying the source fails as a bad trace.
const char *failure_of(const char *path);

typedef struct {
    const char *path;
    FILE *file;
    wl_error error;
    wlt_writer *writer;
} test_writer;

void begin_writing(test_writer *out, const char *name);
// Asserts that all went well, and returns the file's path.
const char *end_writing(test_writer *out);

uint64_t next_random(uint64_t *state);
// Launches of one warp that loads from `accesses` sets of random addresses.
const char *write_gathers(const char *name, unsigned launches, unsigned accesses);
