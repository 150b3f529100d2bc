#include "sim/modes/sampling/known_loops.h"

#include "traces/lib/util/hash.h"

enum { KNOWN_LOOP_BITS = 10 };

typedef struct {
    uint64_t signature;
    warp_loop loop;
} known_loop;

struct known_loops {
    wlt_reader *reader;
    const wlt_launch *launch;
    period_finder finder;
    known_loop *table; // direct-mapped; NULL until some warp has been in a loop

    // Only a warp that has not been read has a signature, so its block is opened a second time.
    wlt_body *body;
    uint64_t opened; // the block's number in the grid plus one, or 0
    uint64_t signatures[WLT_MAX_BLOCK_WARPS];
};

known_loops *known_loops_new(wlt_reader *reader, const wlt_launch *launch, uint64_t line) {
    known_loops *self = wl_alloc(1, sizeof *self);
    *self = (known_loops){reader, launch, .finder.line = line};
    return self;
}

void known_loops_free(known_loops *self) {
    wlt_body_close(self->body);
    free(self->finder.runs);
    free(self->table);
    free(self);
}

// They stay 0 if the trace does not hold its blocks in the grid's order.
static void read_signatures(known_loops *self, uint64_t number, const uint32_t position[3]) {
    self->opened = number + 1;
    memset(self->signatures, 0, sizeof self->signatures);
    if (!self->body)
        self->body = wlt_body_open(self->reader, self->launch);
    wlt_warp *warps[WLT_MAX_BLOCK_WARPS];
    uint32_t found[3];
    if (!self->body || !wlt_block_open(self->body, number, found, warps))
        return;
    for (uint32_t i = 0; i < wlt_launch_warps(self->launch); i++) {
        if (memcmp(found, position, sizeof found) == 0)
            self->signatures[i] = wlt_warp_signature(warps[i]);
        wlt_warp_close(warps[i]);
    }
}

static uint64_t signature_of(known_loops *self, const sm_state *sm, const warp_state *warp) {
    const block_state *block = warp->block;
    const uint32_t *at = block->position, *grid = self->launch->grid;
    uint64_t number = ((uint64_t)at[2] * grid[1] + at[1]) * grid[0] + at[0];
    if (self->opened != number + 1)
        read_signatures(self, number, at);
    uint64_t nth = count_bits(block->slots & low_bits(slot_of(sm, warp))) + block->rotation;
    uint32_t warps = wlt_launch_warps(self->launch);
    return self->signatures[nth < warps ? nth : nth - warps];
}

static known_loop *entry_for(const known_loops *self, uint64_t signature) {
    return &self->table[wl_hash(signature, KNOWN_LOOP_BITS)];
}

static const warp_loop *recall(known_loops *self, const sm_state *sm, const warp_state *warp) {
    uint64_t signature = self->table ? signature_of(self, sm, warp) : 0;
    const known_loop *known = signature ? entry_for(self, signature) : NULL;
    return known && known->signature == signature && warp->issued >= known->loop.first &&
                   warp->issued < known->loop.end
               ? &known->loop
               : NULL;
}

warp_loop loop_of(known_loops *self, const sm_state *sm, const warp_state *warp) {
    const warp_loop *known = recall(self, sm, warp);
    if (known)
        return *known;
    warp_loop found = find_loop(&self->finder, warp);
    if (found.instructions) {
        if (!self->table)
            self->table = wl_alloc(bit(KNOWN_LOOP_BITS), sizeof *self->table);
        uint64_t signature = signature_of(self, sm, warp);
        *entry_for(self, signature) = (known_loop){signature, found};
    }
    return found;
}
