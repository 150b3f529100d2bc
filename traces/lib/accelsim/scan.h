// Picks words and numbers off a zero-terminated line. Each moves *at only as far as it understood.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool wlt_is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static inline bool wlt_is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline void wlt_skip_blanks(const char **at) {
    while (wlt_is_blank(**at))
        ++*at;
}

static inline size_t wlt_token_length(const char *at) {
    size_t length = 0;
    while (at[length] && !wlt_is_blank(at[length]))
        length++;
    return length;
}

static inline void wlt_skip_token(const char **at) {
    *at += wlt_token_length(*at);
    wlt_skip_blanks(at);
}

// Requires a token to end here, and goes on to the next.
static inline bool wlt_end_token(const char **at) {
    if (!wlt_is_blank(**at))
        return !**at;
    ++*at;
    wlt_skip_blanks(at);
    return true;
}

// Blanks may stand on either side of `text`.
static inline bool wlt_scan_text(const char **at, const char *text) {
    wlt_skip_blanks(at);
    size_t length = strlen(text);
    if (strncmp(*at, text, length) != 0)
        return false;
    *at += length;
    wlt_skip_blanks(at);
    return true;
}

static inline bool wlt_scan_decimal(const char **at, uint64_t *value) {
    const char *start = *at, *end = start;
    uint64_t sum = 0;
    for (; *end >= '0' && *end <= '9'; end++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *end - '0', &sum))
            return false;
    *value = sum;
    *at = end;
    return end != start;
}

// Gives a negative number in two's complement.
static inline bool wlt_scan_signed(const char **at, uint64_t *value) {
    bool negative = **at == '-';
    *at += negative;
    if (!wlt_scan_decimal(at, value))
        return false;
    if (negative)
        *value = -*value;
    return true;
}

// With or without 0x.
static inline bool wlt_scan_hex(const char **at, uint64_t *value) {
    static const uint8_t digit_plus_one[256] = {
        ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
        ['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
        ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
        ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};
    const char *start = *at + ((*at)[0] == '0' && (*at)[1] == 'x' ? 2 : 0), *end = start;
    uint64_t sum = 0;
    for (unsigned digit; (digit = digit_plus_one[(uint8_t)*end]); end++)
        sum = sum << 4 | (digit - 1);
    *value = sum;
    *at = end;
    return end != start && end - start <= 16;
}

static inline bool wlt_scan_count(const char **at, uint32_t *count) {
    uint64_t value;
    if (!wlt_scan_decimal(at, &value) || value > UINT32_MAX)
        return false;
    *count = (uint32_t)value;
    return true;
}

// x,y,z
static inline bool wlt_scan_triple(const char **at, uint32_t triple[3]) {
    return wlt_scan_count(at, &triple[0]) && wlt_scan_text(at, ",") &&
           wlt_scan_count(at, &triple[1]) && wlt_scan_text(at, ",") &&
           wlt_scan_count(at, &triple[2]);
}
