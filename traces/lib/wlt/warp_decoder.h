// Makes the warps that reader.h hands out, and keeps closed ones for reuse.
#pragma once

#include <stdatomic.h>

#include "traces/lib/wlt/anchors.h"
#include "traces/lib/wlt/shared_pages.h"
#include "traces/lib/wlt/store_reader.h"

typedef struct {
    wlt_store *store;
    wlt_warp *spare;
    wlt_shared_pages pages;
    atomic_bool store_in_use; // by one of the warps, and the pages with it
} wlt_warp_pool;

// A place in a group's record.
typedef struct {
    wl_cursor directory, heads;
    uint64_t new_head; // where in `heads` the next one starts that no warp has used
    wlt_anchors anchors;
} wlt_group_cursor;

// Opens the group's next warp. After a fault in the directory the warp is good only for closing.
wlt_warp *wlt_warp_open(wlt_warp_pool *pool, wlt_group_cursor *group, uint32_t code_size);
void wlt_warp_pool_free(wlt_warp_pool *pool);
