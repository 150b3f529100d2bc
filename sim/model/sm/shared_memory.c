#include "sim/model/sm/shared_memory.h"

#include "sim/model/sm/lanes.h"
#include "traces/lib/util/alloc.h"
#include "traces/lib/util/bits.h"
#include "traces/lib/util/hash.h"

enum { MAX_SHARED_BANKS = 64 };

// A quick way for the usual case: aligned lanes, which share all of their words or none. No branch
// depends on an address. Returns 0 where it does not apply.
static unsigned aligned_passes(uint64_t banks, unsigned width, unsigned lanes,
                               const wlt_access *access) {
    enum { TABLE_SIZE = 1 << 14 };
    unsigned unit_bits = lowest_bit(WL_MAX(width, WORD));
    uint32_t groups = (uint32_t)(banks * WORD) >> unit_bits, units[WLT_LANES], misfits = 0;
    if (!is_power_of_two(width) || !groups)
        return 0;
    // A unit is the word, or the words, of one lane. Of the lanes that share one, the last counts
    // it.
    uint8_t last_lane[TABLE_SIZE], depths[MAX_SHARED_BANKS] = {0}, passes = 1;
    for (unsigned i = 0; i < lanes; i++) {
        uint32_t address = (uint32_t)wlt_access_address(access, i);
        misfits |= address & (width - 1);
        units[i] = address >> unit_bits;
        last_lane[units[i] % TABLE_SIZE] = (uint8_t)i;
    }
    for (unsigned i = 0; i < lanes; i++) {
        unsigned last = last_lane[units[i] % TABLE_SIZE];
        misfits |= units[last] ^ units[i];
        uint8_t depth = depths[units[i] & (groups - 1)] += last == i;
        passes = WL_MAX(passes, depth);
    }
    return misfits ? 0 : passes;
}

// The most different words that any one bank must deliver.
static unsigned shared_passes(uint64_t banks, unsigned width, unsigned lanes,
                              const wlt_access *access) {
    uint64_t dense = dense_bytes(access, lanes, width);
    if (dense)
        return (unsigned)quotient((access->base % WORD + dense + WORD - 1) / WORD + banks - 1,
                                  banks);
    unsigned passes = aligned_passes(banks, width, lanes, access);
    if (passes)
        return passes;
    // Each bank's words form a list through `earlier`, counted from 1.
    uint32_t words[MAX_PIECES + 1];
    uint16_t earlier[MAX_PIECES + 1], latest[MAX_SHARED_BANKS] = {0}, count = 0;
    passes = 1;
    for (unsigned i = 0; i < lanes; i++) {
        uint32_t address = wlt_access_address(access, i) % WINDOW_BYTES;
        for (uint32_t word = address / WORD; word <= (address + width - 1) / WORD; word++) {
            uint16_t *bank = &latest[word & (banks - 1)], at = *bank;
            unsigned depth = 1;
            for (; at && words[at] != word; at = earlier[at])
                depth++;
            if (at)
                continue;
            words[++count] = word;
            earlier[count] = *bank;
            *bank = count;
            passes = WL_MAX(passes, depth);
        }
    }
    return passes;
}

static unsigned atomic_passes(const shared_config *shared, unsigned lanes,
                              const wlt_access *access) {
    uint8_t waiting[MAX_SHARED_BANKS] = {0};
    uint64_t most = 0;
    for (unsigned i = 0; i < lanes; i++)
        most = max64(most, ++waiting[wlt_access_address(access, i) / WORD & (shared->banks - 1)]);
    return (unsigned)(most * shared->atomic_cycles);
}

// Whether every two active lanes whose numbers differ in just the bit `partner_bit` share an
// address.
static bool lanes_pair_up(const uint32_t addresses[WLT_LANES], uint32_t mask,
                          unsigned partner_bit) {
    uint32_t unlike = 0;
    for (unsigned lane = 0; lane < WLT_LANES && !unlike; lane++)
        unlike |= addresses[lane] != addresses[lane ^ partner_bit] &&
                  mask >> lane & mask >> (lane ^ partner_bit) & 1;
    return !unlike;
}

// A pass can return one word to each lane, so a wide access goes in groups of lanes. The groups
// are twice as large if pairs of lanes share their addresses.
static unsigned split_passes(uint64_t banks, unsigned width, uint32_t mask,
                             const wlt_access *access) {
    uint32_t addresses[WLT_LANES] = {0};
    unsigned nth = 0, passes = 0, group = WLT_LANES * WORD / (unsigned)bit(highest_bit(width));
    FOR_EACH_BIT (lane, mask)
        addresses[lane] = (uint32_t)wlt_access_address(access, nth++);
    if (lanes_pair_up(addresses, mask, 1) || lanes_pair_up(addresses, mask, 2))
        group = WL_MIN(2 * group, WLT_LANES);
    for (unsigned first = 0; first < WLT_LANES; first += group) {
        wlt_access part;
        part.strided = false;
        unsigned lanes = 0;
        FOR_EACH_BIT (lane, mask & low_bits(group) << first)
            part.addresses[lanes++] = addresses[lane];
        passes += lanes ? shared_passes(banks, width, lanes, &part) : 0;
    }
    return passes;
}

static unsigned work_out_passes(const shared_config *shared, const decoded_op *instruction,
                                uint32_t mask, wlt_access *access) {
    wlt_spread(access, mask);
    if (mask == UINT32_MAX)
        mask >>= instruction->idle_lanes;
    unsigned lanes = wlt_active_lanes(mask), width = instruction->width;
    if (instruction->serial_lanes && shared->atomic_cycles)
        return atomic_passes(shared, lanes, access);
    if (width > WORD && shared->splits_wide)
        return split_passes(shared->banks, width, mask, access);
    return shared_passes(shared->banks, width, lanes, access);
}

unsigned count_passes(const shared_config *shared, known_passes *known,
                      const decoded_op *instruction, uint32_t mask, wlt_access *access) {
    if (!known || !(access->strided || access->tiled))
        return work_out_passes(shared, instruction, mask, access);
    wlt_tile tile = access->tiled ? access->tile : (wlt_tile){0};
    access_pattern pattern = {(uint64_t)access->stride << 32 | (uint32_t)tile.row_stride,
                              (uint64_t)mask << 32 | (uint64_t)instruction->width << 24 |
                                  (uint64_t)instruction->idle_lanes << 16 | tile.row_bits << 8 |
                                  (uint64_t)access->tiled << 3 |
                                  (uint64_t)instruction->serial_lanes << 2 | access->base % WORD};
    uint64_t row = wl_hash(wl_hash(pattern.strides, 48) + pattern.rest, PATTERN_BITS);
    if (known->patterns[row].strides != pattern.strides ||
        known->patterns[row].rest != pattern.rest) {
        known->patterns[row] = pattern;
        known->passes[row] = (uint16_t)work_out_passes(shared, instruction, mask, access);
    }
    return known->passes[row];
}
