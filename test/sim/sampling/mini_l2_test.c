#include "sim/modes/sampling/mini_l2.h"

#include <criterion/criterion.h>

#include "test/support/presets.h"

static size_t slices_kept(uint64_t mean_work) {
    mini_l2 l2;
    mini_l2_init(&l2, preset_with("a100", ""), mean_work);
    size_t kept = l2.kept;
    mini_l2_free(&l2);
    return kept;
}

// Each comes with its peer.
Test(mini_l2, larger_launches_need_fewer_slices) {
    cr_expect_eq(slices_kept(100), 80);
    cr_expect_eq(slices_kept(20000), 8);
    cr_expect_eq(slices_kept(100000), 8);
    cr_expect_eq(slices_kept(1000000), 2);
    cr_expect_eq(slices_kept(UINT64_C(1) << 40), 2);
}
