// An anchor is the first address that a warp uses on a track. Within a group it is stored as the
// difference from the neighbouring warp's.
#pragma once

#include <stdint.h>

#include "traces/lib/wlt/format.h"

// Zeroed at the start of each group.
typedef struct {
    uint64_t by_track[WLT_TRACKS], latest;
} wlt_anchors;

static inline uint64_t wlt_predict_anchor(const wlt_anchors *anchors, uint8_t track) {
    return anchors->by_track[track] ? anchors->by_track[track] : anchors->latest;
}

static inline void wlt_remember_anchor(wlt_anchors *anchors, uint8_t track, uint64_t anchor) {
    anchors->by_track[track] = anchors->latest = anchor;
}
