// Remembers the loops of a launch's warps. Reading ahead is slow, and warps that differ only in
// where their accesses start are in the same loop over the same stretch of their instructions.
#pragma once

#include "sim/modes/sampling/period.h"

typedef struct known_loops known_loops;

// `line` is the longest of any cache. Failures go to the reader's error.
known_loops *known_loops_new(wlt_reader *reader, const wlt_launch *launch, uint64_t line);
void known_loops_free(known_loops *self);
// As find_loop, but the loop may have begun earlier.
warp_loop loop_of(known_loops *self, const sm_state *sm, const warp_state *warp);
