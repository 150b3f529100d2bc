// What travels between SMs, caches and DRAM: some 32-byte sectors of one line. On the network each
// sector is a packet of its own, and a message's packets cross back to back.
#pragma once

#include "sim/model/cache_hint.h"
#include "sim/stats/kernel_stats.h"
#include "traces/lib/util/bits.h"

enum {
    SECTOR_BITS = 5,
    SECTOR_BYTES = 1 << SECTOR_BITS,
    // The longest line. Sector masks always count from the start of a chunk, so that caches with
    // different lines can exchange them unshifted.
    CHUNK_BITS = 8,
    CHUNK_BYTES = 1 << CHUNK_BITS,
    CHUNK_SECTORS = CHUNK_BYTES / SECTOR_BYTES,
};

_Static_assert((int)WARPLINE_COPY_ENGINE == MAX_SMS, "no SM has the copy engine's number");

#define ALL_BYTES UINT32_MAX

// Policies see messages too, so their header defines it.
typedef warpline_request message;

static inline unsigned count_sectors(unsigned sectors) {
#define TWO_BITS(n) (n), (n) + 1, (n) + 1, (n) + 2
#define FOUR_BITS(n) TWO_BITS(n), TWO_BITS((n) + 1), TWO_BITS((n) + 1), TWO_BITS((n) + 2)
#define SIX_BITS(n) FOUR_BITS(n), FOUR_BITS((n) + 1), FOUR_BITS((n) + 1), FOUR_BITS((n) + 2)
    static const uint8_t counts[] = {SIX_BITS(0), SIX_BITS(1), SIX_BITS(1), SIX_BITS(2)};
    return counts[(uint8_t)sectors];
}

// That of the lowest of them.
static inline uint64_t address_of_sectors(uint64_t chunk, unsigned sectors) {
    return warpline_address_of(&(message){.chunk = chunk, .sectors = (uint8_t)sectors});
}

static inline uint64_t message_address(const message *about) {
    return warpline_address_of(about);
}

// Programs that run together have an address space each, whose number is in these bits. No GPU's
// addresses use them.
enum { SPACE_SHIFT = 52, MAX_SPACES = 16 };

static inline unsigned space_of_address(uint64_t address) {
    return (unsigned)(address >> SPACE_SHIFT) % MAX_SPACES;
}

static inline uint64_t in_space(uint64_t address, unsigned space) {
    return address ^ (uint64_t)space << SPACE_SHIFT;
}

// An atomic's lanes that found another before them on their word.
static inline uint32_t repeated_lanes(const message *atomic) {
    return UINT32_MAX - atomic->unique_lanes;
}

// The sectors of the aligned `bytes` that hold the lowest sector of `sectors`.
static inline unsigned sector_group(unsigned sectors, uint64_t bytes) {
    unsigned width = (unsigned)bytes >> SECTOR_BITS;
    return ((1U << width) - 1) << (lowest_bit(sectors) & -width);
}

// The sectors of every aligned `bytes` that holds any of `sectors`.
static inline unsigned whole_groups(unsigned sectors, uint64_t bytes) {
    if (bytes == SECTOR_BYTES)
        return sectors;
    unsigned whole = 0;
    while (sectors & ~whole)
        whole |= sector_group(sectors & ~whole, bytes);
    return whole;
}

// Takes from the range the part that lies in its first aligned `span` bytes.
static inline message take_part(uint64_t *address, uint64_t end, uint64_t span) {
    uint64_t start = *address, last = min64(start | (span - 1), end - 1);
    *address = last + 1;
    return (message){.chunk = start >> CHUNK_BITS,
                     .sectors = (uint8_t)(low_bits(last % CHUNK_BYTES / SECTOR_BYTES + 1) &
                                          ~low_bits(start % CHUNK_BYTES / SECTOR_BYTES))};
}

// Sets of traffic types, with a bit for each.
enum {
    WRITE_TYPES = 1 << GLOBAL_ACC_W | 1 << LOCAL_ACC_W | 1 << L1_WRBK_ACC | 1 << L2_WRBK_ACC |
                  1 << TRANSFER_W,
    ATOMIC_TYPES = 1 << GLOBAL_ATOMIC | 1 << GLOBAL_REDUCTION,
    PREFETCH_TYPES = 1 << L1_PREFETCH_R | 1 << L2_PREFETCH_R,
};

static inline bool is_write(traffic_type type) {
    return WRITE_TYPES >> type & 1;
}

static inline bool is_atomic(traffic_type type) {
    return ATOMIC_TYPES >> type & 1;
}

static inline bool is_demand_read(traffic_type type) {
    return !((WRITE_TYPES | ATOMIC_TYPES | PREFETCH_TYPES) >> type & 1);
}

// A reduction is an atomic whose reply, like a write's, is only an acknowledgement.
static inline bool returns_data(traffic_type type) {
    return !((WRITE_TYPES | 1 << GLOBAL_REDUCTION) >> type & 1);
}

static inline bool carries_data(traffic_type type, direction way) {
    return way == TO_MEMORY ? (WRITE_TYPES | ATOMIC_TYPES) >> type & 1 : returns_data(type);
}

static inline uint64_t packet_bytes(const network_config *network, traffic_type type,
                                    direction way) {
    return network->header + (carries_data(type, way) ? SECTOR_BYTES : 0);
}

static inline uint64_t packet_flits(const network_config *network, traffic_type type,
                                    direction way) {
    return divide_up(packet_bytes(network, type, way), network->flit);
}
