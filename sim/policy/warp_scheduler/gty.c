// Greedy, then youngest: it stays with one warp until that stalls, and then takes the youngest.
// Recent NVIDIA cores have been measured to do this.
#include <warpline/plugin.h>

static unsigned pick(warpline_subcore *subcore, uint64_t issuable) {
    uint64_t last = issuable & UINT64_C(1) << subcore->last;
    return warpline_warp_by_age(subcore, last ? last : issuable, true);
}

WARPLINE_POLICY(gty) = {.kind = WARPLINE_WARP_SCHEDULER, .name = "gty", .pick_warp = pick};
