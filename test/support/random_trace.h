// Seeded traces that use every kind of instruction and event.
#pragma once

#include <stdint.h>

// A number below `limit`.
uint64_t draw(uint64_t *seed, uint64_t limit);
// `size` is the most blocks in a kernel.
const char *random_trace(uint64_t seed, unsigned size);
