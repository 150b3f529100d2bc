// A set's ways from oldest to newest, as a circular list: constant time at any associativity.
#pragma once

#include "sim/cache/replacement/replacement.h"

// Node 0 joins the two ends, and way w is node w + 1.
typedef struct {
    uint16_t older, newer;
} order_node;

static inline void order_reset(void *set, unsigned ways) {
    (void)ways;
    *(order_node *)set = (order_node){0, 0};
}

static inline void order_append(void *set, unsigned way) {
    order_node *nodes = set;
    uint16_t node = (uint16_t)(way + 1), newest = nodes[0].older;
    nodes[node] = (order_node){newest, 0};
    nodes[newest].newer = node;
    nodes[0].older = node;
}

static inline void order_remove(void *set, unsigned way) {
    order_node *nodes = set, node = nodes[way + 1];
    nodes[node.older].newer = node.newer;
    nodes[node.newer].older = node.older;
}

static inline unsigned order_oldest(const void *set, const uint16_t *pinned) {
    const order_node *nodes = set;
    for (unsigned node = nodes[0].newer; node; node = nodes[node].newer)
        if (!pinned[node - 1])
            return node - 1;
    return NO_WAY;
}
