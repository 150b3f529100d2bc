// Holds back the requests to a functional L2, and then serves each slice's in one go. The whole L2
// does not fit in the host's cache, and one slice does.
//
// A slice shares a queue with its peers, and they keep their order. No other slice's requests
// affect them, so the L2 ends up just as if all had been served at once.
#pragma once

#include "sim/model/cache/functional_l2.h"

typedef struct {
    functional_l2 *l2;
    size_t capacity; // of each queue
    size_t *counts;  // for each slice of one part
    message *requests;
} slice_queues;

void slice_queues_init(slice_queues *self, functional_l2 *l2);
void slice_queues_free(slice_queues *self);
// As functional_l2_access, but it may wait until the next flush.
void slice_queues_add(slice_queues *self, const message *request);
void slice_queues_flush(slice_queues *self);
