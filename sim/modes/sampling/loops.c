#include "sim/modes/sampling/loops.h"

#include <math.h>

#include "sim/model/sm/coalescer.h"
#include "sim/modes/sampling/known_loops.h"
#include "sim/modes/timing/run.h"
#include "traces/lib/util/hash.h"

// Nothing is measured for so long after a block has ended, or after a gap.
enum { SETTLING_CYCLES = 2048, FIRST_PATIENCE = SETTLING_CYCLES / 2 };
// The least of a stretch, in cycles and in each warp's instructions; the most of a gap, in
// stretches.
enum { STRETCH_CYCLES = 4096, STRETCH_INSTRUCTIONS = 256, LONGEST_GAP = 48 };
enum { RECENT_ACCESS_BITS = 14 };
// The warps all skip as many turns, so none may be faster or slower than the mean by more than this
// share in both stretches.
#define DRIFT 0.03

typedef struct {
    sm_state *sm;
    warp_state *warp;
    warp_loop loop;
    uint64_t executed[2]; // at the start of each stretch
} looping_warp;

struct loop_skipper {
    extension *of;
    known_loops *known;
    looping_warp *warps; // by block; none unless all that run are in a loop
    size_t count, capacity;
    size_t found;      // the first so many of `warps` were in the loop when it last looked
    size_t most_found; // since a block last ended
    uint64_t turn;     // in instructions

    uint64_t finished_blocks; // the kernel's, when it last looked
    uint64_t waits_until, patience, lengthening;
    stretch stretches[2];
    size_t begun; // of the stretches
    uint64_t began_at, executed_then;

    ring lines;
    uint64_t turns_passed;
    uint64_t recent[1 << RECENT_ACCESS_BITS];
};

loop_skipper *loop_skipper_new(extension *of) {
    loop_skipper *self = wl_alloc(1, sizeof *self);
    self->of = of;
    self->known = known_loops_new(of->run->reader, &of->kernel->result.launch,
                                  max64(of->run->config->l1.line, of->run->config->l2.line));
    self->finished_blocks = NEVER;
    return self;
}

void loop_skipper_free(loop_skipper *self) {
    if (!self)
        return;
    stretch_free(&self->stretches[0]);
    stretch_free(&self->stretches[1]);
    ring_free(&self->lines);
    known_loops_free(self->known);
    free(self->warps);
    free(self);
}

// Reading ahead is slow, so a warp keeps the loop that an earlier try found.
static bool add_warp(loop_skipper *self, sm_state *sm, warp_state *warp) {
    const looping_warp *before = self->count < self->found ? &self->warps[self->count] : NULL;
    warp_loop loop = before && before->warp == warp && warp->issued < before->loop.end
                         ? before->loop
                         : loop_of(self->known, sm, warp);
    self->warps = wl_reserve(self->warps, &self->capacity, self->count + 1, sizeof *self->warps);
    self->warps[self->count++] = (looping_warp){sm, warp, .loop = loop};
    self->turn = self->warps->loop.instructions;
    return loop.instructions && loop.instructions == self->turn &&
           loop.barriers == self->warps->loop.barriers;
}

static bool find_loops(loop_skipper *self) {
    gpu_model *gpu = &self->of->run->gpu;
    self->count = 0;
    for (sm_state *sm = gpu->sms; sm < gpu->sms + gpu->config->sm.count; sm++)
        FOR_EACH_BIT (place, sm->resident_blocks)
            FOR_EACH_BIT (slot, sm->blocks[place].slots & sm->running & ~sm->ending)
                if (!add_warp(self, sm, &sm->warps[slot]))
                    return false;
    return self->count;
}

// Warps reach a loop one after another, so it tries again soon if more have than before.
static void await_loops(loop_skipper *self) {
    size_t found = self->count - min64(self->count, 1);
    if (found > self->most_found)
        self->patience = FIRST_PATIENCE;
    self->most_found = max64(self->most_found, found);
    self->found = found;
}

// Each failure doubles the time until the next try.
static void give_up(loop_skipper *self, uint64_t now) {
    self->count = self->begun = 0;
    self->waits_until = now + self->patience;
    self->patience *= 2;
}

// The turns that every warp has left, and after which it is still within its loop.
static uint64_t turns_left(const loop_skipper *self) {
    uint64_t least = UINT64_MAX;
    for (const looping_warp *at = self->warps; at < self->warps + self->count; at++)
        least = min64(least, at->loop.end - min64(at->warp->issued, at->loop.end));
    return least / self->turn;
}

static uint64_t executed_by_all(const loop_skipper *self) {
    uint64_t sum = 0;
    for (size_t i = 0; i < self->count; i++)
        sum += executed_by(self->warps[i].warp);
    return sum;
}

static void begin_stretch(loop_skipper *self, uint64_t now) {
    for (size_t i = 0; i < self->count; i++)
        self->warps[i].executed[self->begun] = executed_by(self->warps[i].warp);
    stretch_begin(&self->stretches[self->begun++], self->of, now);
    self->began_at = now;
    self->executed_then = executed_by_all(self);
}

static uint64_t turns_in_stretch(const loop_skipper *self) {
    return self->lengthening * divide_up(STRETCH_INSTRUCTIONS, self->turn);
}

static bool is_long_enough(const loop_skipper *self, uint64_t now) {
    return now - self->began_at >= self->lengthening * STRETCH_CYCLES &&
           executed_by_all(self) - self->executed_then >=
               turns_in_stretch(self) * self->turn * self->count;
}

// Barriers keep a block's warps together, so those count as one. One that is just late at the end
// of the first stretch catches up in the second, and so has no drift.
static double drift_of(const loop_skipper *self) {
    double worst = 0, executed[2] = {0}, share = 0;
    for (const looping_warp *at = self->warps, *end = at + self->count; at < end; at++) {
        if (executed_by(at->warp) < at->loop.first)
            return INFINITY;
        executed[0] += (double)(at->executed[1] - at->executed[0]);
        executed[1] += (double)(executed_by(at->warp) - at->executed[1]);
        share += 1 / (double)self->count;
        if (at->loop.barriers && at + 1 < end && at[1].warp->block == at->warp->block)
            continue;
        double first = executed[0] / (share * instructions_in(&self->stretches[0])) - 1;
        double second = executed[1] / (share * instructions_in(&self->stretches[1])) - 1;
        worst = fmax(worst, fmax(fmin(first, second), -fmax(first, second)));
        executed[0] = executed[1] = share = 0;
    }
    return worst;
}

// Many blocks read the same data in one turn, and only the first in each part of the L2 matters.
static bool is_repeat(loop_skipper *self, const sm_state *sm, const decoded_op *instruction,
                      const wlt_access *access) {
    if (instruction->space != WLT_SPACE_GLOBAL)
        return false;
    uint64_t key = wl_mix(wl_mix(wl_mix(access->base, instruction->pc), self->turns_passed),
                          part_of_sm(sm->port.map, sm->index));
    uint64_t *recent = &self->recent[wl_hash(key, RECENT_ACCESS_BITS)];
    bool is_known = *recent == key;
    *recent = key;
    return is_known;
}

static void pass_access(loop_skipper *self, const looping_warp *of, const decoded_op *instruction,
                        uint32_t mask, bool warms) {
    wlt_access access;
    if (!warms || !reaches_data_caches(instruction)) {
        wlt_warp_next_outline(of->warp->stream, &(wlt_outline){0});
        return;
    }
    if (!wlt_warp_next_compact(of->warp->stream, &access) ||
        is_repeat(self, of->sm, instruction, &access))
        return;
    unsigned slot = slot_of(of->sm, of->warp);
    coalescing_context context = untimed_context(of->sm->config, &self->of->kernel->result.launch,
                                                 instruction, of->sm->index, slot);
    coalesce(&context, instruction, mask, &access, &self->lines);
    warm_lines(self->of->warming, of->sm->index, slot, instruction, &self->lines);
}

static void pass_turn(loop_skipper *self, const looping_warp *of, bool warms) {
    stream_place at = place_of(of->warp);
    for (uint64_t left = self->turn; left;) {
        uint32_t count = (uint32_t)min64(left, at.rest.count);
        for (const decoded_op *next = at.ops + at.rest.first, *end = next + count;
             at.rest.mask && next < end; next++)
            if (next->width)
                pass_access(self, of, next, at.rest.mask, warms);
        left -= count;
        if (count == at.rest.count && !wlt_warp_next_run(at.stream, &at.rest))
            return;
    }
    of->warp->issued += self->turn;
}

// Warming needs the warps to take turns. Without it, each stays in the host's cache for all of its
// own.
static void pass_turns(void *context, uint64_t first, uint64_t count, bool warms) {
    (void)first;
    loop_skipper *self = context;
    uint64_t rounds = warms ? count : 1;
    for (uint64_t round = 0; round < rounds; round++, self->turns_passed++)
        for (size_t i = 0; i < self->count; i++)
            for (uint64_t turn = 0; turn < count / rounds; turn++)
                pass_turn(self, &self->warps[i], warms);
}

static void add_sectors(uint64_t *count, double change) {
    *count = (uint64_t)fmax((double)*count + change, 0);
}

// What earlier blocks left dirty may be written back at any point of the loop, and so is not in
// the stretch. A warp's cycles are counted only when it ends.
static void add_gap(loop_skipper *self, const stretch *like, gap_result done, double doubt) {
    amounts *added = &self->of->added;
    double before = added->cycles;
    extend_by(self->of, like, (double)(done.units * self->turn * self->count));
    double cycles = added->cycles - before;
    added->margins[FIGURE_CYCLES] += doubt * cycles;
    uint64_t *count = added->counts.count;
    count[COUNT_WARP_CYCLES] += (uint64_t)cycles * self->count;
    const dram_config *dram = &self->of->run->config->dram;
    add_sectors(&count[COUNT_DRAM_WRITES], done.extra_writes);
    add_sectors(&count[COUNT_L2_WRITEBACKS], done.extra_writes);
    add_sectors(&added->counts.dram_sectors[L2_WRBK_ACC], done.extra_writes);
    add_sectors(&count[COUNT_DRAM_BUS_CYCLES],
                done.extra_writes * SECTOR_BYTES / (double)(dram->bus_width * dram->data_rate));
}

// Returns false if the stretches cannot stand for the turns that follow.
static bool skip_turns(loop_skipper *self, uint64_t now) {
    stretch *both = &self->stretches[0], *second = &self->stretches[1];
    double drift = drift_of(self);
    if (!are_steady(both, second) || drift > DRIFT)
        return false;
    double doubt = stretches_differ_by(both, second) / 2;
    double traffic_doubt =
        fabs(stretch_rate(both, FIGURE_DRAM_SECTORS) - stretch_rate(second, FIGURE_DRAM_SECTORS)) /
        2;
    stretch_join(both, second);
    double progress = instructions_in(both) / (double)self->count;
    uint64_t step = max64((uint64_t)(progress / (double)self->turn), 1);
    gap offered = {min64(turns_left(self), step * LONGEST_GAP / 2), step,
                   (double)(self->turn * self->count), .context = self, .pass = pass_turns};
    gap_result done = cross_gap(self->of, both, offered, now);
    add_gap(self, both, done, doubt + drift);
    self->of->added.margins[FIGURE_DRAM_SECTORS] +=
        traffic_doubt * (double)done.units * offered.unit_instructions;
    return true;
}

static void end_stretch(loop_skipper *self, uint64_t now) {
    stretch_end(&self->stretches[self->begun - 1], self->of, now);
    if (self->begun == 1) {
        begin_stretch(self, now);
        return;
    }
    self->begun = 0;
    if (skip_turns(self, now))
        self->waits_until = now + SETTLING_CYCLES;
    else
        self->lengthening *= 2;
}

void loop_skipper_step(loop_skipper *self, uint64_t now) {
    if (self->finished_blocks != self->of->kernel->finished_blocks) {
        self->finished_blocks = self->of->kernel->finished_blocks;
        self->count = self->found = self->most_found = self->begun = 0;
        self->waits_until = now + SETTLING_CYCLES;
        self->patience = FIRST_PATIENCE;
        self->lengthening = 1;
    }
    if (now < self->waits_until)
        return;
    if (!self->count && !find_loops(self)) {
        await_loops(self);
        give_up(self, now);
    } else if (turns_left(self) < (self->begun ? 1 : 3 * turns_in_stretch(self))) {
        self->found = 0;
        give_up(self, now);
    } else if (!self->begun) {
        begin_stretch(self, now);
    } else if (is_long_enough(self, now)) {
        end_stretch(self, now);
    }
}
