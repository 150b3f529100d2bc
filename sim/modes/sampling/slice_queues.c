#include "sim/modes/sampling/slice_queues.h"

#include "traces/lib/util/alloc.h"

// This bounds the memory of all the queues together.
enum { MOST_REQUESTS = 1 << 17 };

// A request for each of a slice's lines is enough to pay for fetching the slice.
void slice_queues_init(slice_queues *self, functional_l2 *l2) {
    const cache_config *shape = &l2->config->l2;
    size_t queues = l2->map.part_slices;
    size_t capacity =
        max64(min64(shape->size / shape->line / l2->slice_count, MOST_REQUESTS / queues), 1);
    *self = (slice_queues){l2, capacity, wl_alloc(queues, sizeof *self->counts),
                           wl_resize(NULL, queues * capacity, sizeof *self->requests)};
}

void slice_queues_free(slice_queues *self) {
    free(self->counts);
    free(self->requests);
}

static void serve(slice_queues *self, size_t queue) {
    const message *requests = self->requests + queue * self->capacity;
    for (size_t i = 0; i < self->counts[queue]; i++)
        functional_l2_access(self->l2, &requests[i]);
    self->counts[queue] = 0;
}

void slice_queues_add(slice_queues *self, const message *request) {
    const address_map *map = &self->l2->map;
    // Where a page goes can depend on which request is the first to touch it.
    if (map->pages) {
        functional_l2_access(self->l2, request);
        return;
    }
    size_t queue = slice_in_part(map, slice_of(map, message_address(request)), 0);
    self->requests[queue * self->capacity + self->counts[queue]] = *request;
    if (++self->counts[queue] == self->capacity)
        serve(self, queue);
}

void slice_queues_flush(slice_queues *self) {
    for (size_t queue = 0; queue < self->l2->map.part_slices; queue++)
        serve(self, queue);
}
