#include "sim/model/cache/banks.h"

#include "test/support/random_trace.h"
#include "test/support/replay.h"

// The banks' short cuts must agree with a time for each bank.
Test(banks, agree_with_a_plain_table) {
    for (uint64_t count = 1, seed = 1; count <= MAX_CACHE_BANKS; count *= 2) {
        cache_banks banks = {0};
        uint64_t free_at[MAX_CACHE_BANKS] = {0};
        for (uint64_t step = 0, now = 0; step < 2000; step++, now += draw(&seed, 8)) {
            unsigned sectors = (unsigned)draw(&seed, 16) << draw(&seed, 5);
            uint64_t each = 1 + draw(&seed, 2), all_free_at = now, first = UINT64_MAX, last = now;
            FOR_EACH_BIT (sector, sectors)
                all_free_at = max64(all_free_at, free_at[sector % count]);
            for (uint64_t bank = 0; bank < count; bank++)
                first = min64(first, free_at[bank]);
            assert_equal(banks_free_at(&banks, count, sectors, now), all_free_at);
            assert_equal(max64(banks_first_free_at(&banks, count), now), max64(first, now));

            FOR_EACH_BIT (sector, sectors) {
                uint64_t start = max64(free_at[sector % count], now);
                last = max64(last, start);
                free_at[sector % count] = start + each;
            }
            assert_equal(banks_occupy(&banks, count, sectors, now, each), last);
        }
    }
}
