#include "traces/lib/wlt/shared_pages.h"

#include <criterion/criterion.h>
#include <string.h>

static wlt_shared_pages pages;

static wlt_shared_page *hold(const void *bytes, size_t size) {
    return wlt_hold_page(&pages, (wl_cursor){.at = bytes, .end = (const uint8_t *)bytes + size});
}

Test(shared_pages, equal_content_is_kept_once_and_padded) {
    static const uint8_t zeros[WLT_PAGE_PADDING];
    wlt_shared_page *first = hold("0123456789", 10), *again = hold("0123456789ab", 10);
    cr_assert_eq(first, again);
    cr_assert_arr_eq(first->bytes + 10, zeros, sizeof zeros);
    wlt_release_page(&pages, first);
    wlt_release_page(&pages, again);
    wlt_shared_pages_free(&pages);
}

// Most of these differ only in a byte that the choice of place does not look at.
Test(shared_pages, a_page_outlasts_its_place_among_the_recent) {
    enum { SIZE = 1000 };
    uint8_t content[SIZE] = {0};
    wlt_shared_page *held[SIZE];
    for (size_t i = 0; i < SIZE; i++) {
        content[i] = 1;
        held[i] = hold(content, SIZE);
        wlt_release_page(&pages, hold(content, i));
    }
    for (size_t i = SIZE; i--; content[i] = 0) {
        cr_assert_arr_eq(held[i]->bytes, content, SIZE);
        wlt_release_page(&pages, held[i]);
    }
    wlt_shared_pages_free(&pages);
}
