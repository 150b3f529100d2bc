// A cache's data banks. Sectors are interleaved over them, and each moves one sector a cycle.
#pragma once

#include "sim/config/config.h"
#include "sim/model/message.h"
#include "traces/lib/util/bits.h"

// Starts zeroed. Times are in whatever unit the owner counts.
typedef struct {
    uint64_t all_free_at;
    // If there are several banks: those of this mask are free at `all_free_at`, and the others have
    // times of their own. Most requests find every bank idle, and then need only set the mask.
    uint64_t last_to_free;
    uint64_t free_at[MAX_CACHE_BANKS];
} cache_banks;

_Static_assert((int)MAX_CACHE_BANKS <= (int)CHUNK_SECTORS, "a sector mask names its banks");

static inline uint64_t bank_free_at(const cache_banks *banks, uint64_t bank) {
    return banks->last_to_free & bit(bank) ? banks->all_free_at : banks->free_at[bank];
}

// A bit for the bank of each sector, if they all lie in one turn over the banks, or else 0.
static inline uint64_t banks_of_one_turn(uint64_t count, unsigned sectors) {
    uint64_t mask = sectors >> (lowest_bit(sectors) & -count);
    return mask >> count ? 0 : mask;
}

// The first time from `now` at which the sectors' banks are all free.
static inline uint64_t banks_free_at(const cache_banks *banks, uint64_t count, unsigned sectors,
                                     uint64_t now) {
    if (banks->all_free_at <= now || !sectors)
        return now;
    if (count == 1 || banks->last_to_free & banks_of_one_turn(count, sectors))
        return banks->all_free_at;
    FOR_EACH_BIT (sector, sectors)
        now = max64(now, bank_free_at(banks, sector & (count - 1)));
    return now;
}

// When the first of the banks is free.
static inline uint64_t banks_first_free_at(const cache_banks *banks, uint64_t count) {
    uint64_t first = banks->all_free_at;
    FOR_EACH_BIT (bank, count > 1 ? low_bits(count) & ~banks->last_to_free : 0)
        first = min64(first, banks->free_at[bank]);
    return first;
}

// Holds a bank for `each` for every sector, and returns when the last sector's turn starts.
static inline uint64_t banks_occupy(cache_banks *banks, uint64_t count, unsigned sectors,
                                    uint64_t now, uint64_t each) {
    if (!sectors)
        return now;
    if (count == 1) {
        banks->all_free_at = max64(banks->all_free_at, now) + count_sectors(sectors) * each;
        return banks->all_free_at - each;
    }
    uint64_t last = now, taken = banks_of_one_turn(count, sectors);
    if (taken && banks->all_free_at <= now) {
        banks->last_to_free = taken;
        banks->all_free_at = now + each;
        return now;
    }
    FOR_EACH_BIT (bank, banks->last_to_free)
        banks->free_at[bank] = banks->all_free_at;
    banks->last_to_free = 0;
    FOR_EACH_BIT (sector, sectors) {
        uint64_t *free_at = &banks->free_at[sector & (count - 1)];
        uint64_t start = max64(*free_at, now);
        last = max64(last, start);
        *free_at = start + each;
    }
    banks->all_free_at = max64(banks->all_free_at, last + each);
    return last;
}

// The cycles for which a fill holds the cache's fill port.
static inline uint64_t fill_cycles(const cache_config *config, unsigned sectors) {
    uint64_t bytes = count_sectors(sectors) * SECTOR_BYTES;
    return quotient(bytes + config->fill_width - 1, config->fill_width);
}
