// A streaming multiprocessor, as the rest of the GPU sees it. It counts SM cycles.
#pragma once

#include <stdio.h>

#include "sim/model/sm/sm_state.h"

// `scoreboard_size` is the largest of any program that it will run.
void sm_init(sm_state *sm, const gpu_config *config, size_t index, size_t scoreboard_size,
             link_queue *out, link_queue *in, const address_map *map);
void sm_free(sm_state *sm);

// Simulates from cycle `*due` up to `end`, and leaves in `*due` the next cycle with work. Stops
// early when blocks finish or run PREEXIT, and returns the cycle after that; otherwise returns
// NEVER. With `every_cycle` it is the oracle, and simulates just the cycle before `end`.
uint64_t sm_run(sm_state *sm, uint64_t *due, uint64_t end, bool every_cycle);

// When any of the following is called, the SM has simulated every cycle before `now`, and none
// after.

// For so many more of the kernel's blocks.
bool sm_has_room_for(const sm_state *sm, const sm_kernel *kernel, uint64_t blocks);
// Takes over the streams of the block's warps. The block holds its resources from `now`, and
// reaches the SM at `arrival`.
void sm_start_block(sm_state *sm, sm_kernel *kernel, const uint32_t position[3], wlt_warp **streams,
                    uint64_t now, uint64_t arrival);
// An SM with no block takes no replies. So if all of its blocks have finished while stores are
// still under way, it keeps the blocks until those are acknowledged, and this returns true.
bool sm_stays_for_stores(sm_state *sm);
// Frees one finished block's resources and returns it; NULL when there is none left.
const block_state *sm_take_finished(sm_state *sm, uint64_t now);
// Counts the time that the SM has been active up to `now`.
void sm_count_activity(sm_state *sm, uint64_t now);
// For a run that ends here: counts what its warps would otherwise count when they retire.
void sm_count_unfinished(sm_state *sm, uint64_t now);

// Says which warp can never go on, and why. Returns its kernel, or NULL if no warp is stuck.
const sm_kernel *sm_describe_stuck(const sm_state *sm, char **description);
// Prints its blocks, what each warp waits for, and its queues. An idle SM prints nothing.
void sm_dump(const sm_state *sm, FILE *file);
// Asserts the model's invariants. They hold between any two cycles, until sm_count_unfinished.
void sm_check(const sm_state *sm);
