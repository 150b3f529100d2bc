// When each of a set of like parts must next run. Parts with nothing to do are never visited.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "sim/base/apart.h"
#include "sim/base/clock.h"

typedef struct {
    uint64_t *due;   // in ticks
    uint64_t *armed; // a bit for each part that may be due
    size_t count;
} agenda;

// How one part wakes another.
typedef struct {
    uint64_t *due, *armed, bit;
} wake_line;

// Runs the body for each armed part in turn. Parts armed meanwhile may be missed.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_ARMED(index, list)                                                                \
    for (size_t index##_base = 0; index##_base < (list)->count; index##_base += 64)                \
        for (uint64_t index##_left = (list)->armed[index##_base / 64], index;                      \
             index##_left && (index = index##_base + lowest_bit(index##_left), true);              \
             index##_left &= index##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

static inline agenda agenda_new(size_t count) {
    agenda list = {alloc_apart(count, sizeof(uint64_t)),
                   alloc_apart(divide_up(count, 64), sizeof(uint64_t)), count};
    memset(list.due, 0xff, count * sizeof *list.due);
    return list;
}

static inline void agenda_free(agenda *list) {
    free(list->due);
    free(list->armed);
}

static inline wake_line agenda_line(const agenda *list, size_t index) {
    return (wake_line){&list->due[index], &list->armed[index / 64], bit(index)};
}

static inline void wake_by(wake_line line, uint64_t tick) {
    *line.due = min64(*line.due, tick);
    *line.armed |= line.bit;
}

static inline void agenda_set(agenda *list, size_t index, uint64_t tick) {
    uint64_t *armed = &list->armed[index / 64];
    list->due[index] = tick;
    *armed = tick == NEVER ? *armed & ~bit(index) : *armed | bit(index);
}

// For the oracle, which visits every part.
static inline void agenda_arm_all(agenda *list) {
    for (size_t base = 0; base < list->count; base += 64)
        list->armed[base / 64] = low_bits(list->count - base);
}

// Lists the parts that are due by `tick`, or with NEVER all of them. Returns how many.
static inline size_t agenda_list(agenda *list, uint64_t tick, uint16_t *parts) {
    if (tick == NEVER)
        agenda_arm_all(list);
    size_t count = 0;
    FOR_EACH_ARMED (index, list)
        if (list->due[index] <= tick)
            parts[count++] = (uint16_t)index;
    return count;
}

static inline size_t agenda_count_armed(const agenda *list) {
    size_t count = 0;
    for (size_t base = 0; base < list->count; base += 64)
        count += count_bits(list->armed[base / 64]);
    return count;
}

static inline uint64_t agenda_earliest(const agenda *list) {
    uint64_t first = NEVER;
    FOR_EACH_ARMED (index, list)
        first = min64(first, list->due[index]);
    return first;
}
