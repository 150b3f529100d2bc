#include "sim/cache/prints.h"

#include "traces/lib/vectorised.h"

VECTORISED static unsigned scan_prints(const uint16_t *prints, unsigned count, uint16_t print) {
    unsigned last = 0;
    for (unsigned first = 0; first < count; first += PRINTS_AT_ONCE) {
        uint64_t matches = matching_prints(prints + first, PRINTS_AT_ONCE, print);
        last = matches ? first + highest_bit(matches) + 1 : last;
    }
    return last;
}

// GCC 12 cannot link the library if a function with clones is called from another file.
unsigned last_of_many_prints(const uint16_t *prints, unsigned count, uint16_t print) {
    return scan_prints(prints, count, print);
}
