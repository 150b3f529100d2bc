#include "traces/lib/copy.h"

#include "traces/lib/walk.h"

static void copy_code(void *writer, const wlt_place *place) {
    wlt_write_code(writer, place->code);
}

static void begin_event(void *writer, const wlt_place *place) {
    if (place->event.kind == WLT_EVENT_LAUNCH)
        wlt_begin_launch(writer, place->event.stream, &place->event.launch);
    else
        wlt_write_event(writer, &place->event);
}

static void begin_block(void *writer, const wlt_place *place) {
    wlt_begin_block(writer, place->block);
}

static void copy_step(void *writer, const wlt_place *place) {
    wlt_write_step(writer, place->warp, place->instruction, place->mask, place->access);
}

static void end_block(void *writer, const wlt_place *place) {
    (void)place;
    wlt_end_block(writer);
}

static void end_event(void *writer, const wlt_place *place) {
    if (place->event.kind == WLT_EVENT_LAUNCH)
        wlt_end_launch(writer);
}

bool wlt_copy(wlt_reader *reader, wlt_writer *writer) {
    static const wlt_visitor visitor = {.code = copy_code,
                                        .begin_event = begin_event,
                                        .begin_block = begin_block,
                                        .step = copy_step,
                                        .end_block = end_block,
                                        .end_event = end_event};
    size_t count;
    const wlt_note *notes = wlt_read_notes(reader, &count);
    for (size_t i = 0; notes && i < count; i++)
        wlt_write_note(writer, notes[i].key, notes[i].value);
    if (wlt_summarize(reader)->cut_short)
        wlt_mark_cut_short(writer);
    return wlt_walk(reader, &visitor, writer);
}
