// Replaces the line that came in first, however it was used since.
#include "sim/cache/replacement/order.h"

static void touch(void *set, unsigned way) {
    (void)set;
    (void)way;
}

const replacement_policy fifo_replacement = {
    .name = "fifo",
    .set_bytes = sizeof(order_node),
    .way_bytes = sizeof(order_node),
    .reset = order_reset,
    .insert = order_append,
    .touch = touch,
    .remove = order_remove,
    .victim = order_oldest,
};
