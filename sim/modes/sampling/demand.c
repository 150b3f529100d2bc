#include "sim/modes/sampling/demand.h"

#include <math.h>

#include "sim/model/cache/transfer.h"
#include "sim/model/dispatch/occupancy.h"
#include "sim/model/dispatch/program_cache.h"
#include "sim/model/sm/async/transfer_lines.h"
#include "sim/model/sm/cache_ids.h"
#include "traces/lib/util/hash.h"

// Sums over the instructions before one, so that a run of any length costs a subtraction.
typedef struct {
    uint64_t intervals, latencies;
    uint32_t next_access; // the first instruction with addresses from this one on
} code_sums;

// An entry of a direct-mapped table, which holds the last line that was read of those with its
// hash.
typedef struct {
    uint64_t chunk;
    uint32_t owner; // the block that read it, counting through the trace
    uint8_t sectors;
} recent_line;

enum { RECENT_LINE_BITS = 10 };

typedef struct {
    uint64_t lanes, intervals, lines, distance, replays, l2_reads, l2_writes;
    uint64_t signature;
} launch_counts;

struct demand_meter {
    const gpu_config *config;
    wlt_reader *reader;
    const mini_l2 *l2;
    program_cache programs; // their tables are code_sums
    ring lines;
    uint64_t *slice_loads, *sm_loads, *block_slot_loads;
    uint32_t owner;
    recent_line recent[1 << RECENT_LINE_BITS]; // stands in for an L1

    // The launch under way.
    cached_program *code;
    coalescing_context context;
    size_t sm_index;
    launch_counts counts;
    request_list *sampled;
};

static void *sum_code(const gpu_config *config, const wlt_code *source, const program *decoded) {
    const decoded_op *ops = decoded->ops;
    uint32_t count = source->instruction_count;
    code_sums *sums = wl_alloc(count + 1, sizeof *sums);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t interval = ops[i].interval;
        if (ops[i].kind == OP_WGMMA && config->wgmma.rate)
            interval = decoded->async_ops[i].operations / config->wgmma.rate;
        sums[i + 1].intervals = sums[i].intervals + max64(interval, 1);
        sums[i + 1].latencies =
            sums[i].latencies + max64(ops[i].latency, ops[i].hold) + ops[i].sleep;
    }
    sums[count].next_access = count;
    for (uint32_t i = count; i-- > 0;)
        sums[i].next_access =
            ops[i].width || ops[i].kind == OP_TRANSFER ? i : sums[i + 1].next_access;
    return sums;
}

demand_meter *demand_meter_new(const gpu_config *config, wlt_reader *reader, const mini_l2 *l2) {
    demand_meter *self = wl_alloc(1, sizeof *self);
    *self = (demand_meter){
        config,
        reader,
        l2,
        .programs = {config, reader, .make_tables = sum_code},
        .slice_loads = wl_alloc(config_slices(config), sizeof(uint64_t)),
        .sm_loads = wl_alloc(config->sm.count, sizeof(uint64_t)),
        .block_slot_loads = wl_alloc(config->sm.count * config->sm.max_blocks, sizeof(uint64_t))};
    return self;
}

void demand_meter_free(demand_meter *self) {
    program_cache_free(&self->programs);
    ring_free(&self->lines);
    free(self->slice_loads);
    free(self->sm_loads);
    free(self->block_slot_loads);
    free(self);
}

static unsigned sectors_past_l1(demand_meter *self, const decoded_op *instruction,
                                const line_request *line) {
    if (!is_demand_read(line->type) || !self->config->l1.size ||
        bypasses_l1(self->config, instruction, line->type))
        return line->sectors;
    recent_line *recent = &self->recent[wl_hash(line->chunk, RECENT_LINE_BITS)];
    if (recent->chunk != line->chunk || recent->owner != self->owner)
        *recent = (recent_line){line->chunk, self->owner, 0};
    unsigned missing = line->sectors & ~recent->sectors;
    recent->sectors |= line->sectors;
    return missing;
}

static void send_to_l2(demand_meter *self, line_request line) {
    uint64_t load = count_sectors(line.sectors);
    *(is_demand_read(line.type) ? &self->counts.l2_reads : &self->counts.l2_writes) += load;
    if (is_atomic(line.type)) {
        uint32_t repeats = repeated_lanes(&(message){.bytes = line.bytes});
        self->counts.replays += repeats;
        load += repeats;
    }
    if (self->l2)
        self->slice_loads[mini_l2_sample(self->l2, self->sampled, line, self->sm_index)] += load;
}

// Takes the instruction's lines. Returns roughly the cycles that the warp waits for them.
static uint64_t take_lines(demand_meter *self, const decoded_op *instruction, uint64_t replays) {
    launch_counts *counts = &self->counts;
    ring *lines = &self->lines;
    uint64_t count = ring_count(lines), reads_before = counts->l2_reads, previous = 0;
    counts->replays += replays;
    counts->lines += count;
    while (ring_count(lines)) {
        line_request line = *(line_request *)ring_at(lines, lines->head++, sizeof line);
        if (previous)
            counts->distance +=
                highest_bit(1 + max64(line.chunk, previous) - min64(line.chunk, previous));
        previous = line.chunk;
        line.sectors = (uint8_t)sectors_past_l1(self, instruction, &line);
        if (line.sectors)
            send_to_l2(self, line);
    }
    return replays + count + (counts->l2_reads > reads_before ? self->config->network.latency : 0);
}

static uint64_t take_access(demand_meter *self, const decoded_op *instruction, uint32_t mask,
                            wlt_access *access) {
    return take_lines(self, instruction,
                      cache_id_for(instruction) == CONSTANT_CACHE
                          ? count_addresses(mask, access)
                          : coalesce(&self->context, instruction, mask, access, &self->lines));
}

// Returns roughly the cycles that the warp would take alone.
static uint64_t take_warp(demand_meter *self, wlt_warp *warp) {
    const code_sums *sums = self->code->tables;
    uint64_t cycles = 0;
    for (wlt_run run; wlt_warp_next_run(warp, &run);) {
        uint32_t end = run.first + run.count;
        self->counts.lanes += (uint64_t)run.count * wlt_active_lanes(run.mask);
        self->counts.intervals += sums[end].intervals - sums[run.first].intervals;
        cycles += sums[end].latencies - sums[run.first].latencies;
        for (uint32_t i = sums[run.first].next_access; run.mask && i < end;
             i = sums[i + 1].next_access) {
            const decoded_op *instruction = &self->code->decoded.ops[i];
            wlt_access access;
            decoded_op hinted;
            if (instruction->kind == OP_TRANSFER &&
                take_transfer_lines(warp, instruction, self->context.line, &self->lines, &hinted))
                cycles += take_lines(self, &hinted, 0);
            if (instruction->width && wlt_warp_next_compact(warp, &access) &&
                instruction->kind == OP_ACCESS)
                cycles += take_access(self, instruction, run.mask, &access);
        }
    }
    return cycles;
}

static uint64_t largest(const uint64_t *loads, size_t count) {
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = max64(most, loads[i]);
    return most;
}

// The first blocks are dealt in turn, and each later one takes the block slot that is free first.
static size_t block_slot_for(const demand_meter *self, uint64_t block, size_t block_slots) {
    if (block < block_slots)
        return block;
    size_t first_free = 0;
    for (size_t i = 1; i < block_slots; i++)
        if (self->block_slot_loads[i] < self->block_slot_loads[first_free])
            first_free = i;
    return first_free;
}

static uint64_t sm_work(const demand_meter *self) {
    const launch_counts *counts = &self->counts;
    return counts->intervals / self->config->sm.subcores + counts->lines + counts->replays;
}

// Returns the cycles of its longest warp.
static uint64_t take_block(demand_meter *self, wlt_warp **warps, uint32_t count,
                           size_t block_slot) {
    uint64_t cycles = 0;
    self->owner++;
    self->sm_index = block_slot % self->config->sm.count;
    for (uint32_t i = 0; i < count; i++) {
        self->context.warp = (block_slot * count + i) % self->context.warp_count;
        self->counts.signature = wl_mix(self->counts.signature, wlt_warp_signature(warps[i]));
        cycles = max64(cycles, take_warp(self, warps[i]));
    }
    return cycles;
}

// Returns the cycles of the longest warp.
static uint64_t take_blocks(demand_meter *self, const wlt_launch *launch, size_t block_slots) {
    wlt_body *body = wlt_body_open(self->reader, launch);
    wlt_warp *warps[WLT_MAX_BLOCK_WARPS];
    uint32_t position[3], warp_count = wlt_launch_warps(launch);
    uint64_t longest = 0;
    for (uint64_t block = 0;
         body && block < launch->block_count && wlt_block_open(body, block, position, warps);
         block++) {
        size_t block_slot = block_slot_for(self, block, block_slots);
        uint64_t work_before = sm_work(self);
        uint64_t cycles = take_block(self, warps, warp_count, block_slot);
        for (uint32_t i = 0; i < warp_count; i++)
            wlt_warp_close(warps[i]);
        self->block_slot_loads[block_slot] += cycles;
        self->sm_loads[self->sm_index] += sm_work(self) - work_before;
        longest = max64(longest, cycles);
    }
    wlt_body_close(body);
    return longest;
}

// Returns how many of its blocks the GPU holds at once, or 0 after a failure. Release the code
// then.
static size_t open_launch(demand_meter *self, const wlt_launch *launch) {
    const gpu_config *config = self->config;
    self->code = program_cache_hold(&self->programs, launch->code);
    if (!self->code)
        return 0;
    occupancy fit = occupancy_of(config, launch, self->code->decoded.barriers);
    self->context = (coalescing_context){.shared_base = launch->shared_base,
                                         .local_base = launch->local_base,
                                         .last_rank = wlt_cluster_blocks(launch) - 1,
                                         .warp_count = config->sm.count * config_warp_slots(config),
                                         .line = min64(config->l1.line, config->l2.line),
                                         .shared = &config->shared};
    return config->sm.count * max64(fit.block.blocks_per_sm, 1);
}

// The demands that are sums over the blocks.
static demand summed_demands(const demand_meter *self, const wlt_launch *launch,
                             uint64_t instructions) {
    const gpu_config *config = self->config;
    const launch_counts *counts = &self->counts;
    float sms = (float)min64(config->sm.count, max64(launch->block_count, 1));
    float schedulers = sms * (float)config->sm.subcores;
    float ports = fminf(sms, (float)config_slices(config));
    enum { ADDRESS_BITS = 32 };
    return (demand){.cycles = {
                        [DEMAND_INSTRUCTIONS] = (float)instructions / schedulers,
                        [DEMAND_ACTIVE_LANES] = (float)counts->lanes / WLT_LANES / schedulers,
                        [DEMAND_PIPES] = (float)counts->intervals / schedulers,
                        [DEMAND_LINES] = (float)counts->lines / sms,
                        [DEMAND_LINE_DISTANCE] = (float)counts->distance / ADDRESS_BITS / sms,
                        [DEMAND_REPLAYS] = (float)counts->replays / sms,
                        [DEMAND_L2_READS] = (float)counts->l2_reads / ports,
                        [DEMAND_L2_WRITES] = (float)counts->l2_writes / ports,
                    }};
}

static demand demand_of_launch(demand_meter *self, const wlt_launch *launch) {
    const gpu_config *config = self->config;
    size_t sm_count = config->sm.count, block_slots = open_launch(self, launch);
    if (!block_slots)
        return (demand){0};
    memset(self->sm_loads, 0, sm_count * sizeof(uint64_t));
    memset(self->block_slot_loads, 0, block_slots * sizeof(uint64_t));
    uint64_t longest = take_blocks(self, launch, block_slots);
    program_release(self->code);

    demand needs = summed_demands(self, launch, launch->warp_instructions);
    needs.cycles[DEMAND_LAUNCH] =
        (float)(config->launch.latency + config->launch.latency_per_block * launch->block_count);
    needs.cycles[DEMAND_BUSIEST_SLICE] = (float)largest(self->slice_loads, config_slices(config));
    needs.cycles[DEMAND_BUSIEST_SM] = (float)largest(self->sm_loads, sm_count);
    needs.cycles[DEMAND_LONGEST_WARP] = (float)longest;
    needs.cycles[DEMAND_LAST_BLOCK] = (float)largest(self->block_slot_loads, block_slots);
    uint64_t warps = min64(block_slots, max64(launch->block_count, 1)) * wlt_launch_warps(launch);
    needs.far_fetch_cycles = (float)config->l2_partition_latency / (float)warps;
    needs.signature = self->counts.signature;
    return needs;
}

demand demand_of_block(demand_meter *self, const wlt_launch *launch, wlt_warp **warps) {
    size_t block_slots = open_launch(self, launch);
    if (!block_slots)
        return (demand){0};
    self->counts = (launch_counts){0};
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < wlt_launch_warps(launch); i++)
        instructions += wlt_warp_remaining(warps[i]);
    float longest = (float)take_block(self, warps, wlt_launch_warps(launch), 0);
    program_release(self->code);
    demand needs = summed_demands(self, launch, instructions);
    needs.cycles[DEMAND_LONGEST_WARP] = longest;
    needs.cycles[DEMAND_LAST_BLOCK] = longest / (float)block_slots;
    return needs;
}

static demand demand_of_transfer(demand_meter *self, const wlt_event *event) {
    const gpu_config *config = self->config;
    transfer work = transfer_start(event, config->l2.line);
    for (message next; transfer_next(&work, &next);) {
        self->sm_index = WARPLINE_COPY_ENGINE;
        send_to_l2(self, (line_request){next.chunk, {next.bytes}, next.sectors, next.type});
    }
    size_t slices = config_slices(config);
    return (demand){{
                        [DEMAND_LAUNCH] = (float)config->launch.latency,
                        [DEMAND_L2_READS] = (float)self->counts.l2_reads / (float)slices,
                        [DEMAND_L2_WRITES] = (float)self->counts.l2_writes / (float)slices,
                        [DEMAND_BUSIEST_SLICE] = (float)largest(self->slice_loads, slices),
                    },
                    .far_fetch_cycles = 0};
}

demand demand_of(demand_meter *self, const wlt_event *event, request_list *sampled) {
    self->counts = (launch_counts){0};
    self->sampled = sampled;
    memset(self->slice_loads, 0, config_slices(self->config) * sizeof(uint64_t));
    return wlt_is_device_transfer(event) ? demand_of_transfer(self, event)
                                         : demand_of_launch(self, &event->launch);
}

double dram_cycles_per_sector(const gpu_config *config) {
    const dram_config *dram = &config->dram;
    return SECTOR_BYTES * config->sm.mhz /
           ((double)(dram->channels * dram->bus_width * dram->data_rate) * dram->mhz);
}
