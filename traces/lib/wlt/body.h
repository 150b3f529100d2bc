// Makes the bodies that reader.h hands out, and keeps closed ones for reuse.
#pragma once

#include "traces/lib/wlt/warp_decoder.h"

typedef struct {
    wlt_warp_pool warps;
    wlt_body *spare;
} wlt_body_pool;

wlt_body *wlt_body_take(wlt_body_pool *pool, const wlt_launch *launch, uint32_t code_size);
void wlt_body_pool_free(wlt_body_pool *pool);
