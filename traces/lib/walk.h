// Visits a whole trace in order: its codes, then each event, block, warp and step.
#pragma once

#include "traces/lib/reader.h"

// Each part is valid from its visit on.
typedef struct {
    uint32_t code_index;
    const wlt_code *code; // the one being visited, and later the launch's
    uint64_t event_number;
    wlt_event event;
    uint32_t block[3];
    unsigned warp;
    uint64_t warp_length;
    uint32_t instruction, mask;
    const wlt_access *access; // NULL for a step without one
} wlt_place;

typedef void wlt_visit(void *context, const wlt_place *place);

// Any may be NULL. Without `step`, no block is read.
typedef struct {
    wlt_visit *code, *begin_event, *begin_block, *begin_warp, *step, *end_block, *end_event;
} wlt_visitor;

// Stops once the reader's error holds a failure, which a visit may put there too. Rewinds the
// events before and after.
bool wlt_walk(wlt_reader *reader, const wlt_visitor *visitor, void *context);
