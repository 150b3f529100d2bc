// Adds up a trace's summary and digest from its content, however that content is encoded.
#pragma once

#include "traces/lib/reader.h"

typedef struct wlt_tally wlt_tally;

wlt_tally *wlt_tally_new(void);
// Frees the tally.
wlt_summary wlt_tally_finish(wlt_tally *tally);

// Without its instructions, which are added one by one.
void wlt_tally_code(wlt_tally *tally, const wlt_code *code);
void wlt_tally_instruction(wlt_tally *tally, uint32_t code, const wlt_instruction *instruction);

// A launch's steps come before their block, and its blocks before its event. `access` is NULL for
// a step without one.
void wlt_tally_step(wlt_tally *tally, unsigned warp, uint32_t instruction, uint32_t mask,
                    const wlt_access *access);
void wlt_tally_block(wlt_tally *tally, uint64_t number, unsigned warp_count);
// Sets a launch's block_count and warp_instructions to what was tallied.
void wlt_tally_event(wlt_tally *tally, wlt_event *event);
