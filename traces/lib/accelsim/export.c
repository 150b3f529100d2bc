#include "traces/lib/accelsim/export.h"

#include <inttypes.h>
#include <stdlib.h>

#include "traces/lib/accelsim/fields.h"
#include "traces/lib/alloc.h"
#include "traces/lib/output.h"
#include "traces/lib/printable.h"
#include "traces/lib/walk.h"

// Accel-Sim's reader asserts on more, and misreads any register that is not an R.
enum { MAX_DESTINATIONS = 1, MAX_SOURCES = 4 };

typedef struct {
    wl_error *error;
    wl_output_folder folder;
    FILE *list, *kernel;
    uint64_t launches;
    wlt_layout layout;
    wlt_export_losses *losses;
} exporter;

// Copies up to `room` plain registers to `kept`, giving up the zero register first.
static unsigned keep_registers(const uint16_t *registers, unsigned count, unsigned room,
                               uint16_t *kept) {
    unsigned plain = 0, kept_count = 0;
    for (unsigned i = 0; i < count; i++)
        plain += registers[i] <= WLT_REGISTER_ZERO;
    for (unsigned i = 0; i < count && kept_count < room; i++) {
        if (registers[i] == WLT_REGISTER_ZERO && plain > room)
            plain--;
        else if (registers[i] <= WLT_REGISTER_ZERO)
            kept[kept_count++] = registers[i];
    }
    return kept_count;
}

static void count_losses(void *context, const wlt_place *place) {
    const exporter *state = context;
    uint16_t kept[MAX_SOURCES];
    for (uint32_t i = 0; i < place->code->instruction_count; i++) {
        const wlt_instruction *one = &place->code->instructions[i];
        state->losses->registers +=
            one->write_count + one->read_count -
            keep_registers(one->writes, one->write_count, MAX_DESTINATIONS, kept) -
            keep_registers(one->reads, one->read_count, MAX_SOURCES, kept);
    }
}

static FILE *create(exporter *state, const char *name) {
    char *path = wl_format("%s/%s", state->folder.temporary_path, name);
    FILE *file = fopen(path, "we");
    if (!file)
        wl_fail_to_write(state->error, state->folder.path);
    free(path);
    return file;
}

static void finish(exporter *state, FILE **file) {
    if (*file && (ferror(*file) | fclose(*file)))
        wl_fail_to_write(state->error, state->folder.path);
    *file = NULL;
}

static void write_header(exporter *state, const wlt_place *place) {
    static const char *const legends[] = {"", " immediate", " immediate1 immediate2"};
    const wlt_launch *launch = &place->event.launch;
    FILE *file = state->kernel;
    fputs("-kernel name = ", file);
    wl_put_printable(place->code->name, file);
    fprintf(file, "\n-kernel id = %" PRIu64 "\n", launch->uid);
    fprintf(file, "-grid dim = (%u,%u,%u)\n", launch->grid[0], launch->grid[1], launch->grid[2]);
    fprintf(file, "-block dim = (%u,%u,%u)\n", launch->block[0], launch->block[1],
            launch->block[2]);
    fprintf(file, "-shmem = %u\n-nregs = %u\n", launch->shared_bytes, launch->registers);
    fprintf(file, "-binary version = %u\n", place->code->sm_version);
    fprintf(file, "-cuda stream id = %" PRIu64 "\n", place->event.stream);
    fprintf(file, "-shmem base_addr = 0x%016" PRIx64 "\n", launch->shared_base);
    fprintf(file, "-local mem base_addr = 0x%016" PRIx64 "\n", launch->local_base);
    fprintf(file, "-accelsim tracer version = %d\n", state->layout.immediates ? 5 : 4);
    fprintf(file, "-enable lineinfo = %d\n\n", state->layout.has_source_lines);
    fprintf(file,
            "#traces format = [line] PC mask count [destinations] opcode count [sources] width "
            "[mode addresses]%s\n",
            legends[state->layout.immediates]);
}

static void begin_launch(exporter *state, const wlt_place *place) {
    uint32_t features = place->code->features;
    state->layout.has_source_lines = features & WLT_HAS_SOURCE_LINES;
    state->layout.immediates =
        features & WLT_HAS_TWO_IMMEDIATES ? 2 : !!(features & WLT_HAS_LAST_IMMEDIATE);
    char *name = wl_format("kernel-%" PRIu64 ".traceg", ++state->launches);
    fprintf(state->list, "%s\n", name);
    state->kernel = create(state, name);
    if (state->kernel)
        write_header(state, place);
    free(name);
}

static void begin_event(void *context, const wlt_place *place) {
    exporter *state = context;
    const wlt_event *event = &place->event;
    if (event->kind == WLT_EVENT_LAUNCH)
        begin_launch(state, place);
    else if (event->kind == WLT_EVENT_COPY_TO_DEVICE)
        fprintf(state->list, "MemcpyHtoD,0x%016" PRIx64 ",%" PRIu64 "\n", event->address,
                event->bytes);
    else
        state->losses->events++;
}

static void end_event(void *context, const wlt_place *place) {
    (void)place;
    exporter *state = context;
    finish(state, &state->kernel);
}

static void begin_block(void *context, const wlt_place *place) {
    const exporter *state = context;
    fprintf(state->kernel, "\n#BEGIN_TB\n\nthread block = %u,%u,%u\n", place->block[0],
            place->block[1], place->block[2]);
}

static void begin_warp(void *context, const wlt_place *place) {
    const exporter *state = context;
    fprintf(state->kernel, "\nwarp = %u\ninsts = %" PRIu64 "\n", place->warp, place->warp_length);
}

static void end_block(void *context, const wlt_place *place) {
    (void)place;
    const exporter *state = context;
    fputs("\n#END_TB\n", state->kernel);
    if (ferror(state->kernel))
        wl_fail_to_write(state->error, state->folder.path);
}

static void write_registers(FILE *file, const uint16_t *registers, unsigned count, unsigned room) {
    uint16_t kept[MAX_SOURCES];
    count = keep_registers(registers, count, room, kept);
    fprintf(file, " %u", count);
    for (unsigned i = 0; i < count; i++)
        fprintf(file, " R%u", kept[i]);
}

// Never as deltas, after which Accel-Sim swallows the immediate. Its strides are ints, and end at
// the first inactive lane.
static void write_addresses(FILE *file, const wlt_access *access, uint32_t mask) {
    if (!access) {
        fputs(" 1 0x0 0", file);
        return;
    }
    uint32_t from_first = mask >> __builtin_ctz(mask);
    if (access->strided && !(from_first & (from_first + 1)) && access->stride >= INT32_MIN &&
        access->stride <= INT32_MAX) {
        fprintf(file, " 1 0x%" PRIx64 " %" PRId64, access->base, access->stride);
        return;
    }
    fputs(" 0", file);
    for (unsigned i = 0; i < wlt_active_lanes(mask); i++)
        fprintf(file, " 0x%" PRIx64, wlt_access_address(access, i));
}

static void write_step(void *context, const wlt_place *place) {
    const exporter *state = context;
    const wlt_layout *layout = &state->layout;
    const wlt_instruction *instruction = &place->code->instructions[place->instruction];
    FILE *file = state->kernel;
    if (wlt_has_source_line(layout, instruction->opcode))
        fprintf(file, "%u ", instruction->line);
    fprintf(file, "%04x %08x", instruction->pc, place->mask);
    write_registers(file, instruction->writes, instruction->write_count, MAX_DESTINATIONS);
    fprintf(file, " %s", instruction->opcode);
    write_registers(file, instruction->reads, instruction->read_count, MAX_SOURCES);
    if (wlt_has_commit_flag(layout, instruction->opcode))
        fputs(" 0", file);
    fprintf(file, " %u", instruction->width);
    if (wlt_is_tma_line(layout, instruction->opcode))
        fputs(" 0x0 0 0 0 4 0x0 0", file);
    else if (instruction->width)
        write_addresses(file, place->access, place->mask);
    for (unsigned i = 0; i < layout->immediates; i++)
        fprintf(file, " %" PRId64, instruction->immediates[i]);
    fputs(" \n", file);
}

bool wlt_export(wlt_reader *reader, const char *path, wlt_export_losses *losses) {
    static const wlt_visitor visitor = {count_losses, begin_event, begin_block, begin_warp,
                                        write_step,   end_block,   end_event};
    *losses = (wlt_export_losses){0};
    exporter state = {.error = wlt_reader_error(reader), .losses = losses};
    if (!wl_output_folder_open(&state.folder, path, state.error))
        return false;
    state.list = create(&state, "kernelslist.g");
    if (state.list)
        wlt_walk(reader, &visitor, &state);
    finish(&state, &state.kernel);
    finish(&state, &state.list);
    return wl_output_folder_close(&state.folder, state.error);
}
