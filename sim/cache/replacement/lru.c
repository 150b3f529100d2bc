// Replaces the line that was used least recently.
#include "sim/cache/replacement/order.h"

static void touch(void *set, unsigned way) {
    order_remove(set, way);
    order_append(set, way);
}

const replacement_policy lru_replacement = {
    .name = "lru",
    .set_bytes = sizeof(order_node),
    .way_bytes = sizeof(order_node),
    .reset = order_reset,
    .insert = order_append,
    .touch = touch,
    .remove = order_remove,
    .victim = order_oldest,
};
