// Small integer helpers that the models share.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HOST_LINE = 64 }; // the bytes in a line of the host's caches

// Tells the compiler to lay out the other path as the straight one.
#define UNLIKELY(condition) __builtin_expect(!!(condition), false)

// Runs the body with `index` at each set bit of `mask`, lowest first.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_BIT(index, mask)                                                                  \
    for (uint64_t index##_left = (mask), index;                                                    \
         index##_left && (index = lowest_bit(index##_left), true);                                 \
         index##_left &= index##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t bit(uint64_t index) {
    return UINT64_C(1) << (index & 63);
}

static inline uint64_t low_bits(uint64_t count) {
    return count >= 64 ? UINT64_MAX : bit(count) - 1;
}

static inline unsigned lowest_bit(uint64_t mask) {
    return (unsigned)__builtin_ctzll(mask);
}

static inline unsigned highest_bit(uint64_t mask) {
    return 63 - (unsigned)__builtin_clzll(mask);
}

static inline unsigned count_bits(uint64_t mask) {
    return (unsigned)__builtin_popcountll(mask);
}

static inline uint64_t rotate_right(uint64_t mask, uint64_t by) {
    return (mask >> (by & 63)) | (mask << (-by & 63));
}

static inline bool is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

static inline uint64_t divide_up(uint64_t value, uint64_t by) {
    return (value + by - 1) / by;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

// Division by a value from the config, which is a power of two more often than not.
static inline uint64_t quotient(uint64_t value, uint64_t by) {
    return by & (by - 1) ? value / by : value >> lowest_bit(by);
}

static inline uint64_t min64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}
