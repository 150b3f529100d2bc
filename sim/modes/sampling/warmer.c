#include "sim/modes/sampling/warmer.h"

#include "sim/model/cache/functional_l2.h"
#include "sim/model/cache/functional_sm.h"
#include "sim/model/sm/coalescer.h"
#include "sim/modes/sampling/slice_queues.h"
#include "sim/modes/timing/run.h"

enum { ACCESSES_BETWEEN_CHECKS = 4096 };

struct warmer {
    timing_run *run;
    const gpu_config *config;
    orderer *order;
    functional_sm *sms; // with L1s of their own
    functional_l2 l2;   // borrows the GPU's slices for each launch
    slice_queues queues;
    size_t sm_count;
    bool *has_code; // for each code, whether each SM has it, and then whether the L2 does
    kernel_stats counts;
    dram_traffic traffic;
    uint64_t now, accesses;
    atomic_bool stop;
};

static void reach_l2(warmer *self, const message *request) {
    footprint_mark(&self->run->gpu.copied, request->chunk * CHUNK_SECTORS, request->sectors);
    slice_queues_add(&self->queues, request);
}

static void read_page_table(void *owner, const message *request) {
    reach_l2(owner, request);
}

static void split_for_l2(void *owner, const message *request) {
    warmer *self = owner;
    mmu_state *mmu = self->run->gpu.mmu;
    if (mmu)
        tlbs_translate(&mmu->tlbs, request, self, read_page_table);
    message part = *request;
    for (unsigned left = request->sectors; left; left &= ~part.sectors) {
        part.sectors = (uint8_t)(left & sector_group(left, self->config->l2.line));
        reach_l2(self, &part);
    }
}

static void start_kernel(void *context, size_t sm_index, uint64_t l1_bytes) {
    warmer *self = context;
    functional_sm_start_kernel(&self->sms[sm_index], l1_bytes);
}

static void check_in(warmer *self) {
    const atomic_bool *stop = self->run->options.stop;
    simulate_check_in(self->run, self->now);
    self->stop = self->run->interrupted || (stop && *stop);
}

static void take_lines(warmer *self, size_t sm_index, unsigned slot, const decoded_op *instruction,
                       ring *lines, bool has_l1) {
    for (bool is_first = true; ring_count(lines); is_first = false) {
        const line_request *line = ring_at(lines, lines->head++, sizeof *line);
        message request = {.chunk = line->chunk,
                           .counts = &self->counts,
                           .bytes = line->bytes,
                           .peer = (uint16_t)sm_index,
                           .warp = slot,
                           .eviction = instruction->eviction,
                           .l2_fetch = instruction->l2_fetch,
                           .pc = instruction->short_pc,
                           .sectors = line->sectors,
                           .type = line->type};
        if (has_l1)
            functional_sm_access(&self->sms[sm_index], &request,
                                 bypasses_l1(self->config, instruction, line->type), is_first);
        else
            split_for_l2(self, &request);
    }
    if (++self->accesses % ACCESSES_BETWEEN_CHECKS == 0)
        check_in(self);
}

static void take_access(void *context, size_t sm_index, unsigned slot,
                        const decoded_op *instruction, ring *lines) {
    take_lines(context, sm_index, slot, instruction, lines, true);
}

static void end_kernel(void *context, size_t sm_index) {
    warmer *self = context;
    functional_sm_end_kernel(&self->sms[sm_index], &self->counts);
}

static void count_dram_traffic(void *owner, const message *request) {
    warmer *self = owner;
    *(is_write(request->type) ? &self->traffic.written : &self->traffic.read) +=
        count_sectors(request->sectors);
}

warmer *warmer_new(timing_run *run) {
    const gpu_config *config = run->config;
    size_t sms = config->sm.count;
    warmer *self = wl_alloc(1, sizeof *self);
    *self = (warmer){run, config, .sms = wl_alloc(sms, sizeof(functional_sm)), .sm_count = sms,
                     .has_code = wl_alloc(run->gpu.dispatcher.job.extent.codes, sms + 1)};
    self->order = orderer_new(
        config, run->reader,
        (order_sink){self, start_kernel, take_access, end_kernel, &self->counts}, &self->stop);
    for (unsigned i = 0; i < sms; i++)
        functional_sm_init(&self->sms[i], config, i, self, split_for_l2);
    functional_l2_init(&self->l2, config,
                       (functional_l2_wiring){self, .to_dram = count_dram_traffic});
    slice_queues_init(&self->queues, &self->l2);
    return self;
}

// The GPU may have been freed already, so this must not read it.
void warmer_free(warmer *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->sm_count; i++)
        functional_sm_free(&self->sms[i]);
    slice_queues_free(&self->queues);
    functional_l2_free(&self->l2);
    orderer_free(self->order);
    free(self->sms);
    free(self->has_code);
    free(self);
}

static gpu_model *open_l2(warmer *self, uint64_t now) {
    self->now = now;
    gpu_open_l2(&self->run->gpu, now);
    return &self->run->gpu;
}

static void borrow_l2(warmer *self, uint64_t now) {
    functional_l2_borrow(&self->l2, open_l2(self, now)->slices);
}

static void return_l2(warmer *self) {
    slice_queues_flush(&self->queues);
    functional_l2_return(&self->l2, self->run->gpu.slices);
}

size_t warmer_pass_over(warmer *self, const wlt_launch *launch) {
    size_t first_sm = self->run->gpu.dispatcher.next_sm % self->sm_count;
    self->run->gpu.dispatcher.next_sm = (first_sm + launch->block_count) % self->sm_count;
    self->run->gpu.dispatcher.processes->has_run[launch->code] = true;
    return first_sm;
}

void warm_blocks(warmer *self, const wlt_launch *launch, block_range blocks, size_t first_sm) {
    check_in(self);
    if (!self->stop)
        order_blocks(self->order, launch, blocks, first_sm);
}

void warm_data(warmer *self, const wlt_launch *launch, block_range blocks, size_t first_sm,
               uint64_t now) {
    borrow_l2(self, now);
    warm_blocks(self, launch, blocks, first_sm);
    return_l2(self);
}

void warmer_enter_kernel(warmer *self, uint64_t now) {
    borrow_l2(self, now);
    functional_l2_set_fetches_aside(&self->l2);
    self->traffic = (dram_traffic){0};
}

void warm_lines(warmer *self, size_t sm_index, unsigned slot, const decoded_op *instruction,
                ring *lines) {
    take_lines(self, sm_index, slot, instruction, lines, false);
}

dram_traffic warmer_leave_kernel(warmer *self) {
    return_l2(self);
    return self->traffic;
}

static message line_at(uint64_t address, const cache_config *of, traffic_type type,
                       kernel_stats *counts) {
    unsigned sector = (unsigned)bit(address % CHUNK_BYTES / SECTOR_BYTES);
    return (message){.chunk = address >> CHUNK_BITS,
                     .counts = counts,
                     .sectors = (uint8_t)sector_group(sector, of->line),
                     .type = type};
}

// The trace is not read, so every instruction counts as run. With no `sm`, it warms the L2.
static void fetch_code(warmer *self, uint32_t index, sm_state *sm) {
    const gpu_config *config = self->config;
    cached_program *held =
        program_cache_hold(&self->run->gpu.dispatcher.processes->programs, index);
    if (!held)
        return;
    const program *code = &held->decoded;
    const decoded_op *end = code->ops + code->op_count;
    for (const decoded_op *at = code->ops; at < end; at++) {
        if (at->constant_line && !sm) {
            message line = line_at(CONSTANT_BASE + at->constant_offset, &config->constant_cache,
                                   CONST_ACC_R, &self->counts);
            split_for_l2(self, &line);
        }
        if (!at->fetch_line || (at > code->ops && at->fetch_line == at[-1].fetch_line))
            continue;
        uint64_t address = code->address + at->pc;
        message line = line_at(address, &config->instruction_cache, INST_ACC_R, &self->counts);
        if (sm)
            cache_warm(&sm->caches[INSTRUCTION_CACHE], &line,
                       address >> sm->caches[INSTRUCTION_CACHE].line_bits);
        else
            split_for_l2(self, &line);
    }
    program_release(held);
}

void warm_code(warmer *self, const wlt_launch *launch, size_t first_sm, uint64_t now) {
    const gpu_config *config = self->config;
    bool *has = self->has_code + launch->code * (self->sm_count + 1);
    bool has_fetches = !config->instruction_cache.perfect || !config->constant_cache.perfect;
    if (has_fetches && !config->fetch.cluster_latency && !has[self->sm_count]) {
        borrow_l2(self, now);
        fetch_code(self, launch->code, NULL);
        return_l2(self);
        has[self->sm_count] = true;
    }
    if (config->instruction_cache.perfect || config->fetch.cold_code)
        return;
    for (size_t i = 0; i < min64(launch->block_count, self->sm_count); i++) {
        sm_state *sm = &self->run->gpu.sms[(first_sm + i) % self->sm_count];
        // A busy SM may have simulated past `now`.
        if (!has[sm->index] && !sm->resident_blocks)
            fetch_code(self, launch->code, sm);
        has[sm->index] = true;
    }
}

void warmer_forget_code(warmer *self) {
    memset(self->has_code, 0, self->run->gpu.dispatcher.job.extent.codes * (self->sm_count + 1));
}

void warm_copy(warmer *self, const wlt_event *copy, uint64_t now) {
    gpu_copy_from_host(&self->run->gpu, copy->address, copy->bytes, now);
}

void warm_transfer(warmer *self, const wlt_event *event, uint64_t now) {
    borrow_l2(self, now);
    transfer work = transfer_start(event, self->config->l2.line);
    for (message request; !self->stop && transfer_next(&work, &request);) {
        request.counts = &self->counts;
        request.peer = WARPLINE_COPY_ENGINE;
        reach_l2(self, &request);
        if (++self->accesses % ACCESSES_BETWEEN_CHECKS == 0)
            check_in(self);
    }
    return_l2(self);
}

uint64_t warmer_evictions(warmer *self, uint64_t now) {
    open_l2(self, now);
    return self->counts.count[COUNT_L2_EVICTIONS] + recorded_count(self->run, COUNT_L2_EVICTIONS);
}
