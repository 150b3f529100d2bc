// Greedy, then oldest: it stays with one warp until that stalls, and then takes the oldest.
#include <warpline/plugin.h>

static unsigned pick(warpline_subcore *subcore, uint64_t issuable) {
    uint64_t last = issuable & UINT64_C(1) << subcore->last;
    return warpline_warp_by_age(subcore, last ? last : issuable, false);
}

WARPLINE_POLICY(gto) = {.kind = WARPLINE_WARP_SCHEDULER, .name = "gto", .pick_warp = pick};
