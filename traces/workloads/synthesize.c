// warpline-synthesize: writes SM 70 traces that look like real kernels, at any size, with no GPU.
// Each kernel is a listing and a function that walks one warp through it.
#include <stdlib.h>
#include <string.h>

#include "traces/lib/alloc.h"
#include "traces/lib/output.h"
#include "traces/lib/version.h"
#include "traces/lib/writer.h"

enum { SM_VERSION = 70, INSTRUCTION_SIZE = 16, WORD = 4, WARP_ROW = WLT_LANES * WORD };
enum { THREADS = 256, TILE = 16, TILE_BYTES = TILE * TILE * WORD, MATMUL_DEPTH = 128 };
enum { ROW_BLOCKS = 16, HISTOGRAM_ROUNDS = 8, HISTOGRAM_BINS = 1 << 16, CHASE_LINES = 1 << 12 };

#define SHARED_BASE UINT64_C(0x7f1000000000)
#define LOCAL_BASE UINT64_C(0x7f1001000000)
#define ARRAY(n) (UINT64_C(0x700000000000) + ((uint64_t)(n) << 40))

// Registers count from 1, and 0 is none.
typedef struct {
    const char *opcode;
    uint16_t write, reads[3];
    bool starts_loop;
} listing_line;

typedef struct {
    wlt_writer *writer;
    const listing_line *listing;
    uint32_t size; // the launch's scale
    uint32_t block[3];
    unsigned number;
    uint64_t global_number;
    uint32_t next, loop_start;
} warp;

typedef struct {
    const char *name;
    const listing_line *listing; // up to its EXIT
    void (*walk)(warp *);
    uint32_t block[2], shared_bytes;
} kernel;

#define OP(opcode, write, ...)                                                                     \
    { opcode, write, {__VA_ARGS__}, false }
#define LOOP(opcode, write, ...)                                                                   \
    { opcode, write, {__VA_ARGS__}, true }
#define THREAD_INDEX OP("MOV", 1, 0), OP("S2R", 2, 0), OP("S2R", 3, 0), OP("IMAD", 2, 2, 3)
#define LOOP_END OP("IADD3", 30, 30), OP("ISETP.NE.AND", 0, 30), OP("BRA", 0, 0)

static bool is_access(const listing_line *line) {
    return !strncmp(line->opcode, "LD", 2) || !strncmp(line->opcode, "ST", 2) ||
           !strncmp(line->opcode, "RED", 3);
}

static bool is_control(const listing_line *line) {
    return !strcmp(line->opcode, "BRA") || !strcmp(line->opcode, "EXIT");
}

// Executes up to and including the next line that `stops`.
static void execute(warp *w, bool stops(const listing_line *), uint32_t last_mask,
                    const wlt_access *access) {
    for (bool last = false; !last; w->next++) {
        const listing_line *line = &w->listing[w->next];
        if (line->starts_loop)
            w->loop_start = w->next;
        last = stops(line);
        wlt_write_step(w->writer, w->number, w->next, last ? last_mask : UINT32_MAX, access);
    }
}

static void access_row(warp *w, uint64_t base) {
    execute(w, is_access, UINT32_MAX, &(wlt_access){.strided = true, .base = base, .stride = WORD});
}

// The warp's two half-warps each work on one row of a tile.
static void access_two_rows(warp *w, uint64_t base, uint64_t lane_step, uint64_t row_step) {
    wlt_access access = {0};
    for (unsigned lane = 0; lane < WLT_LANES; lane++)
        access.addresses[lane] = base + lane % TILE * lane_step + lane / TILE * row_step;
    execute(w, is_access, UINT32_MAX, &access);
}

static void end_iteration(warp *w, bool again) {
    execute(w, is_control, again ? UINT32_MAX : 0, NULL);
    if (again)
        w->next = w->loop_start;
}

// SplitMix64's finalizer.
static uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static const listing_line saxpy_listing[] = {
    THREAD_INDEX,          OP("IMAD.WIDE", 4, 2), OP("IMAD.WIDE", 6, 2),    OP("LDG.E.SYS", 8, 4),
    OP("LDG.E.SYS", 9, 6), OP("FFMA", 9, 8, 9),   OP("STG.E.SYS", 0, 6, 9), OP("EXIT", 0, 0)};

static void walk_saxpy(warp *w) {
    access_row(w, ARRAY(0) + w->global_number * WARP_ROW);
    access_row(w, ARRAY(1) + w->global_number * WARP_ROW);
    access_row(w, ARRAY(1) + w->global_number * WARP_ROW);
}

static const listing_line stencil_listing[] = {
    THREAD_INDEX,           OP("S2R", 4, 0),       OP("IMAD", 2, 4, 2),      OP("IMAD.WIDE", 4, 2),
    OP("LDG.E.SYS", 8, 4),  OP("LDG.E.SYS", 9, 4), OP("LDG.E.SYS", 10, 4),   OP("LDG.E.SYS", 11, 4),
    OP("LDG.E.SYS", 12, 4), OP("FADD", 9, 9, 10),  OP("FADD", 11, 11, 12),   OP("FADD", 9, 9, 11),
    OP("FFMA", 8, 8, 9),    OP("IMAD.WIDE", 6, 2), OP("STG.E.SYS", 0, 6, 8), OP("EXIT", 0, 0)};

static void walk_stencil(warp *w) {
    const uint64_t pitch = ROW_BLOCKS * WARP_ROW;
    uint64_t row = (uint64_t)w->block[0] / ROW_BLOCKS * (THREADS / WLT_LANES) + w->number + 1;
    uint64_t centre = row * pitch + w->block[0] % ROW_BLOCKS * WARP_ROW;
    const uint64_t points[] = {centre, centre - WORD, centre + WORD, centre - pitch,
                               centre + pitch};
    for (size_t i = 0; i < WL_COUNT_OF(points); i++)
        access_row(w, ARRAY(1) + points[i]);
    access_row(w, ARRAY(2) + centre);
}

#define PRODUCT(a, b) OP("LDS.U", a, 20), OP("LDS.U", b, 21), OP("FFMA", 10, a, b, 10)
#define FOUR_PRODUCTS PRODUCT(12, 13), PRODUCT(14, 15), PRODUCT(16, 17), PRODUCT(18, 19)

static const listing_line matmul_listing[] = {THREAD_INDEX,          OP("IMAD.WIDE", 4, 2),
                                              OP("IMAD.WIDE", 6, 3), LOOP("LDG.E.SYS", 8, 4),
                                              OP("LDG.E.SYS", 9, 6), OP("STS", 0, 22, 8),
                                              OP("STS", 0, 22, 9),   OP("BAR.SYNC", 0, 0),
                                              FOUR_PRODUCTS,         FOUR_PRODUCTS,
                                              FOUR_PRODUCTS,         FOUR_PRODUCTS,
                                              OP("BAR.SYNC", 0, 0),  OP("IADD3", 4, 4),
                                              OP("IADD3", 6, 6),     LOOP_END,
                                              OP("IMAD.WIDE", 4, 2), OP("STG.E.SYS", 0, 4, 10),
                                              OP("EXIT", 0, 0)};

static void walk_matmul(warp *w) {
    const uint64_t tile_pitch = TILE * WORD, a_pitch = MATMUL_DEPTH * WORD;
    const uint64_t pitch = ROW_BLOCKS * tile_pitch;
    uint64_t tile_row = 2 * (uint64_t)w->number, column = w->block[0] % ROW_BLOCKS * tile_pitch;
    uint64_t row = (uint64_t)w->block[0] / ROW_BLOCKS * TILE + tile_row;
    for (uint64_t depth = 0; depth < MATMUL_DEPTH; depth += TILE) {
        access_two_rows(w, ARRAY(2) + row * a_pitch + depth * WORD, WORD, a_pitch);
        access_two_rows(w, ARRAY(3) + (depth + tile_row) * pitch + column, WORD, pitch);
        access_row(w, SHARED_BASE + tile_row * tile_pitch);
        access_row(w, SHARED_BASE + TILE_BYTES + tile_row * tile_pitch);
        for (uint64_t k = 0; k < TILE; k++) {
            access_two_rows(w, SHARED_BASE + tile_row * tile_pitch + k * WORD, 0, tile_pitch);
            access_two_rows(w, SHARED_BASE + TILE_BYTES + k * tile_pitch, WORD, 0);
        }
        end_iteration(w, depth + TILE < MATMUL_DEPTH);
    }
    access_two_rows(w, ARRAY(4) + row * pitch + column, WORD, pitch);
}

static const listing_line histogram_listing[] = {THREAD_INDEX,
                                                 OP("MOV", 9, 0),
                                                 LOOP("IMAD.WIDE", 4, 2),
                                                 OP("LDG.E.SYS", 8, 4),
                                                 OP("LOP3.LUT", 8, 8),
                                                 OP("IMAD.WIDE", 6, 8),
                                                 OP("RED.E.ADD.STRONG.GPU", 0, 6, 9),
                                                 OP("IADD3", 2, 2),
                                                 LOOP_END,
                                                 OP("EXIT", 0, 0)};

static void walk_histogram(warp *w) {
    for (uint64_t round = 0; round < HISTOGRAM_ROUNDS; round++) {
        uint64_t first = round * w->size * THREADS + w->global_number * WLT_LANES;
        access_row(w, ARRAY(4) + first * WORD);
        wlt_access bins = {0};
        for (unsigned lane = 0; lane < WLT_LANES; lane++)
            bins.addresses[lane] = ARRAY(5) + scramble(first + lane) % HISTOGRAM_BINS * WORD;
        execute(w, is_access, UINT32_MAX, &bins);
        end_iteration(w, round + 1 < HISTOGRAM_ROUNDS);
    }
}

static const listing_line chase_listing[] = {
    THREAD_INDEX,           LOOP("IMAD.WIDE", 4, 2), OP("LDG.E.SYS", 2, 4),
    OP("I2F", 8, 2),        OP("FMUL", 9, 8, 8),     OP("FFMA", 10, 9, 8, 10),
    OP("MUFU.RCP", 11, 10), OP("FADD", 12, 12, 11),  LOOP_END,
    OP("EXIT", 0, 0)};

static void walk_chase(warp *w) {
    for (uint64_t step = 0; step < w->size; step++) {
        access_row(w, ARRAY(0) + scramble(step) % CHASE_LINES * WARP_ROW);
        end_iteration(w, step + 1 < w->size);
    }
}

enum { SAXPY, STENCIL, MATMUL, HISTOGRAM, CHASE, KERNEL_COUNT };

static const kernel kernels[KERNEL_COUNT] = {
    [SAXPY] = {"saxpy", saxpy_listing, walk_saxpy, {THREADS, 1}, 0},
    [STENCIL] = {"stencil", stencil_listing, walk_stencil, {WLT_LANES, THREADS / WLT_LANES}, 0},
    [MATMUL] = {"matmul", matmul_listing, walk_matmul, {TILE, TILE}, 2 * TILE_BYTES},
    [HISTOGRAM] = {"histogram", histogram_listing, walk_histogram, {THREADS, 1}, 0},
    [CHASE] = {"chase", chase_listing, walk_chase, {WLT_LANES, 1}, 0},
};

typedef struct {
    wlt_writer *writer;
    uint32_t code_plus_one[KERNEL_COUNT];
    uint64_t launches;
} program;

static uint32_t write_code(wlt_writer *writer, const kernel *chosen) {
    uint32_t code = wlt_write_code(writer, &(wlt_code){chosen->name, .sm_version = SM_VERSION});
    for (uint32_t i = 0; !i || strcmp(chosen->listing[i - 1].opcode, "EXIT") != 0; i++) {
        const listing_line *line = &chosen->listing[i];
        wlt_instruction instruction = {line->opcode, i * INSTRUCTION_SIZE,
                                       is_access(line) ? WORD : 0, .writes = {line->write},
                                       .write_count = line->write != 0};
        for (size_t read = 0; read < WL_COUNT_OF(line->reads) && line->reads[read]; read++)
            instruction.reads[instruction.read_count++] = line->reads[read];
        wlt_write_instruction(writer, code, &instruction);
    }
    return code;
}

static void launch(program *app, unsigned which, uint32_t blocks, uint32_t size) {
    const kernel *chosen = &kernels[which];
    if (!app->code_plus_one[which])
        app->code_plus_one[which] = write_code(app->writer, chosen) + 1;
    wlt_launch shape = {.uid = ++app->launches,
                        .code = app->code_plus_one[which] - 1,
                        .grid = {blocks, 1, 1},
                        .block = {chosen->block[0], chosen->block[1], 1},
                        .shared_bytes = chosen->shared_bytes,
                        .registers = 32,
                        .shared_base = SHARED_BASE,
                        .local_base = LOCAL_BASE};
    wlt_begin_launch(app->writer, 0, &shape);
    warp w = {app->writer, chosen->listing, .size = size};
    for (; w.block[0] < blocks; w.block[0]++) {
        wlt_begin_block(app->writer, w.block);
        for (w.number = 0; w.number < wlt_launch_warps(&shape); w.number++, w.global_number++) {
            w.next = 0;
            chosen->walk(&w);
            execute(&w, is_control, UINT32_MAX, NULL);
        }
        wlt_end_block(app->writer);
    }
    wlt_end_launch(app->writer);
}

static void copy(program *app, wlt_event_kind kind, unsigned array, uint64_t bytes) {
    wlt_write_event(app->writer, &(wlt_event){kind, .address = ARRAY(array), .bytes = bytes});
}

static void write_demo(program *app, uint32_t scale) {
    uint64_t bytes = (uint64_t)scale * THREADS * WORD;
    copy(app, WLT_EVENT_COPY_TO_DEVICE, 0, bytes);
    copy(app, WLT_EVENT_COPY_TO_DEVICE, 1, bytes);
    copy(app, WLT_EVENT_COPY_TO_DEVICE, 3, MATMUL_DEPTH * ROW_BLOCKS * TILE * WORD);
    launch(app, SAXPY, scale, scale);
    launch(app, STENCIL, scale, scale);
    launch(app, MATMUL, scale / 4 + 1, scale);
    launch(app, HISTOGRAM, 1, 1);
    copy(app, WLT_EVENT_COPY_FROM_DEVICE, 5, HISTOGRAM_BINS * WORD);
}

static bool write_workload(program *app, const char *name, uint32_t scale) {
    for (unsigned which = 0; which < CHASE; which++) {
        if (!strcmp(name, kernels[which].name)) {
            launch(app, which, scale, scale);
            return true;
        }
    }
    if (!strcmp(name, "long-warp"))
        launch(app, CHASE, 1, scale);
    else if (!strcmp(name, "tiny-kernels"))
        for (uint32_t i = 0; i < scale; i++)
            launch(app, SAXPY, 1, 1);
    else if (!strcmp(name, "demo"))
        write_demo(app, scale);
    else
        return false;
    return true;
}

static const char usage[] =
    "usage: warpline-synthesize NAME SCALE OUT.wlt\n\n"
    "  NAME          SCALE counts\n"
    "  saxpy         blocks of 88 warp instructions\n"
    "  stencil       blocks of 152\n"
    "  matmul        blocks of 3,848, with shared memory and barriers\n"
    "  histogram     blocks of 624, with scattered atomics\n"
    "  long-warp     one warp's iterations of 10\n"
    "  tiny-kernels  launches of 88\n"
    "  demo          blocks of the first two kernels, among four kernels and their copies";

static bool synthesize(int argc, char **argv, wl_error *error) {
    char *end = NULL;
    long long scale = argc == 4 ? strtoll(argv[2], &end, 10) : 0;
    if (scale < 1 || scale > INT32_MAX || *end)
        return wl_fail(error, WL_BAD_USAGE, "%s", usage);
    wl_output output;
    if (!wl_output_open(&output, argv[3], error))
        return false;
    program app = {.writer = wlt_writer_open(output.file, argv[3], error)};
    char *arguments = wl_format("%s %lld", argv[1], scale);
    wlt_write_note(app.writer, "program", "warpline-synthesize " WARPLINE_VERSION);
    wlt_write_note(app.writer, "arguments", arguments);
    free(arguments);
    if (!write_workload(&app, argv[1], (uint32_t)scale))
        wl_fail(error, WL_BAD_USAGE, "unknown workload '%s'\n%s", argv[1], usage);
    wlt_writer_close(app.writer, NULL);
    return wl_output_close(&output, error);
}

int main(int argc, char **argv) {
    wl_error error = {0};
    if (!synthesize(argc, argv, &error))
        fprintf(stderr, "warpline-synthesize: %s\n", error.message);
    wl_status status = error.status;
    wl_error_clear(&error);
    return (int)status;
}
