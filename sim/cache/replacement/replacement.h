// Replacement policies. A policy sees one set at a time, through state of its own.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NO_WAY = UINT16_MAX };

typedef struct {
    const char *name;
    // A set's state is `set_bytes` followed by `way_bytes` for each way, aligned to 8 bytes.
    size_t set_bytes, way_bytes;
    // Called before the first insert into an empty set.
    void (*reset)(void *set, unsigned ways);
    void (*insert)(void *set, unsigned way);
    void (*touch)(void *set, unsigned way);
    void (*remove)(void *set, unsigned way);
    // Chooses from a full set a way whose `pinned` is 0, or NO_WAY. It must change nothing: the
    // cache may yet turn the request away.
    unsigned (*victim)(const void *set, const uint16_t *pinned);
} replacement_policy;

extern const replacement_policy *const replacement_policies[];
const char *replacement_policy_name(size_t index);
