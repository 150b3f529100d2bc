// Where an address lives: its channel, L2 slice, bank and row.
//
// Blocks of dram.interleave bytes are spread over the channels. Within a channel, blocks of
// dram.slice_interleave are spread over its slices, and dram.mapping picks the bank and row. No
// address bit is dropped, so two addresses never alias. A GPU that places pages spreads each over
// one module's channels alone.
#pragma once

#include "sim/config/config.h"
#include "sim/model/message.h"
#include "sim/plugin/instance.h"
#include "traces/lib/util/bits.h"

typedef struct {
    index_function channel_hash, slice_hash, bank_hash;
    uint64_t channels, slices;
    uint64_t parts, part_slices; // of the L2, and the slices in each
    bool keeps_copies;           // a slice caches the lines of its peers
    bool copies_serve_coherent;  // even for loads that must see other SMs' writes
    bool reaches_every_part;     // an SM can send straight to any line's home
    // In a divided GPU: the programs, and the channels that each has in each part. Otherwise 0.
    uint64_t spaces, space_channels;
    // The map's owner sets this if the GPU places pages; see sim/model/chiplet/page_homes.h.
    struct page_homes *pages;
    uint64_t bank_bits; // a mask over the address within a channel
    unsigned interleave_bits, slice_bits, row_shift;
} address_map;

address_map address_map_of(const gpu_config *config);

// The address among those of its own kind, when blocks of 2^bits bytes are dealt out to `kinds`.
static inline uint64_t address_among(uint64_t address, unsigned bits, uint64_t kinds) {
    uint64_t block = address >> bits;
    return address - ((block - quotient(block, kinds)) << bits);
}

static inline uint64_t address_in_channel(const address_map *map, uint64_t address) {
    return address_among(address, map->interleave_bits, map->channels);
}

static inline uint64_t address_in_slice(const address_map *map, uint64_t address) {
    return address_among(address_in_channel(map, address), map->slice_bits, map->slices);
}

// The GPU's number for the nth of the channels that the address's program has.
static __attribute__((noinline, unused)) uint64_t channel_of_space(const address_map *map,
                                                                   uint64_t address, uint64_t nth) {
    return nth / map->space_channels * (map->part_slices / map->slices) +
           space_of_address(address) % map->spaces * map->space_channels +
           nth % map->space_channels;
}

// Slices are numbered through the whole GPU, channel by channel. If the GPU places pages, this is
// the slice that the address would have in the first module.
static inline unsigned slice_of(const address_map *map, uint64_t address) {
    uint64_t channel = index_of(map->channel_hash, address >> map->interleave_bits, map->channels);
    if (__builtin_expect(map->spaces != 0, false))
        channel = channel_of_space(map, address, channel);
    uint64_t block = address_in_channel(map, address) >> map->slice_bits;
    return (unsigned)(channel * map->slices + index_of(map->slice_hash, block, map->slices));
}

// Each module has one part of the L2. SMs belong to the parts in turn, and slices in equal runs. A
// slice has a peer at the same place in every other part, which passes requests on to it.
static inline unsigned part_of_sm(const address_map *map, size_t sm) {
    return (unsigned)(sm - quotient(sm, map->parts) * map->parts);
}

static inline unsigned part_of_slice(const address_map *map, unsigned slice) {
    return (unsigned)quotient(slice, map->part_slices);
}

static inline unsigned slice_in_part(const address_map *map, unsigned slice, uint64_t part) {
    return (unsigned)(slice + (part - part_of_slice(map, slice)) * map->part_slices);
}

// The peer in the nth part after the slice's own, going round.
static inline unsigned peer_slice_of(const address_map *map, unsigned slice, unsigned nth) {
    uint64_t peer = slice + nth * map->part_slices, slices = map->parts * map->part_slices;
    return (unsigned)(peer < slices ? peer : peer - slices);
}

static inline uint64_t row_of(const address_map *map, uint64_t in_channel) {
    return in_channel >> map->row_shift;
}

static inline unsigned bank_count(const address_map *map) {
    return 1U << count_bits(map->bank_bits);
}

// Each turn of the loop takes one stretch of neighbouring bank bits.
static inline unsigned bank_of(const address_map *map, uint64_t in_channel) {
    uint64_t bank = 0, width = 0;
    for (uint64_t left = map->bank_bits, stretch; left; left ^= stretch) {
        stretch = left & ~(left + (left & -left));
        bank |= (in_channel & stretch) >> lowest_bit(stretch) << width;
        width += highest_bit(stretch) + 1 - lowest_bit(stretch);
    }
    return (unsigned)index_of(map->bank_hash, row_of(map, in_channel) << width | bank, bit(width));
}
