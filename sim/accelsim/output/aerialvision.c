// AerialVision's log: gzipped lines of `name: v1 v2 ...`, with a record for each stats.interval and
// one for the rest of the run. Series that Warpline does not measure are left out, but for the two
// that the viewer cannot start without.
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "sim/accelsim/output/gpgpusim.h"
#include "sim/engine/clock.h"
#include "traces/lib/util/alloc.h"
#include "traces/lib/util/bits.h"
#include "traces/lib/util/bytes.h"

enum { LANE_BINS = 8, DYNAMIC_WARPS_IN_BIN = 32, FLUSH_AT = 1 << 16 };
enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 }; // the 16 asks for gzip's header

typedef struct {
    const report *out;
    z_stream gzip;
    wl_bytes text;
    // Many counts are logged as the change since the last record. These are their values at that
    // record, in the order in which a record writes them.
    uint64_t *before;
    size_t next_before, before_capacity;
    histogram by_slot, by_bin;
    uint64_t logged_to;
    // globalcyclecount and globalinsncount restart with each kernel.
    uint64_t kernels, kernel_start, earlier_instructions;
} visualizer;

// Write errors are not checked here. They stay in the FILE, and are reported when it is closed.
static void flush(visualizer *log, int mode) {
    Bytef packed[BUFSIZ];
    log->gzip.next_in = log->text.data;
    log->gzip.avail_in = (uInt)log->text.size;
    do {
        log->gzip.next_out = packed;
        log->gzip.avail_out = sizeof packed;
        deflate(&log->gzip, mode);
        fwrite(packed, 1, sizeof packed - log->gzip.avail_out, log->out->file);
    } while (!log->gzip.avail_out);
    log->text.size = 0;
}

// A record has thousands of rows, and printf would take most of the run's time.
static inline void put_row(visualizer *log, const char *name, const uint64_t *values,
                           size_t count) {
    wl_put_bytes(&log->text, name, strlen(name));
    wl_put_fixed(&log->text, ':', 1);
    for (size_t i = 0; i < count; i++) {
        wl_put_fixed(&log->text, ' ', 1);
        wl_put_decimal(&log->text, (int64_t)values[i]);
    }
    wl_put_fixed(&log->text, '\n', 1);
}

#define ROW(...) ((const uint64_t[]){__VA_ARGS__})
#define PUT(log, name, ...) put_row(log, name, ROW(__VA_ARGS__), WL_COUNT_OF(ROW(__VA_ARGS__)))

static uint64_t change(visualizer *log, uint64_t total) {
    if (log->next_before == log->before_capacity)
        log->before =
            wl_reserve(log->before, &log->before_capacity, log->next_before + 1, sizeof total);
    uint64_t grown = total - log->before[log->next_before];
    log->before[log->next_before++] = total;
    return grown;
}

static void put_banks(visualizer *log, uint64_t channel, const dram_activity *seen,
                      unsigned banks) {
    static const struct {
        const char *name;
        traffic_type type;
    } kinds[] = {{"dramglobal_acc_r", GLOBAL_ACC_R}, {"dramglobal_acc_w", GLOBAL_ACC_W},
                 {"dramlocal_acc_r", LOCAL_ACC_R},   {"dramlocal_acc_w", LOCAL_ACC_W},
                 {"dramconst_acc_r", CONST_ACC_R},   {"dramtexture_acc_r", TEXTURE_ACC_R}};
    for (unsigned bank = 0; bank < banks; bank++)
        for (size_t i = 0; i < WL_COUNT_OF(kinds); i++)
            PUT(log, kinds[i].name, channel, bank, seen->sectors[kinds[i].type][bank]);
}

static void put_channel(visualizer *log, uint64_t channel, const gpu_probe *probe, uint64_t cycle) {
    const gpu_config *config = log->out->config;
    const dram_activity *seen = &probe->channels[channel];
    uint64_t period = clock_period(config->sm.mhz, config->dram.mhz), sectors = 0;
    for (unsigned bank = 0; bank < probe->banks; bank++)
        for (int type = 0; type < TRAFFIC_TYPE_COUNT; type++)
            sectors += seen->sectors[type][bank];
    uint64_t cycles = change(log, ticks_of(cycle) / period), bursts = change(log, seen->bursts);
    uint64_t activates = change(log, seen->activates), precharges = change(log, seen->precharges);
    uint64_t requests = change(log, sectors), busy = change(log, seen->busy_ticks) / period;
    uint64_t queued = change(log, seen->sector_ticks) / period;
    uint64_t data = bursts * divide_up(config->dram.burst_length, config->dram.data_rate);
    PUT(log, "dramncmd", channel, cycles);
    PUT(log, "dramnop", channel, cycles - min64(cycles, bursts + activates + precharges));
    PUT(log, "dramnact", channel, activates);
    PUT(log, "dramnpre", channel, precharges);
    PUT(log, "dramnreq", channel, requests);
    PUT(log, "dramavemrqs", channel, queued / max64(cycles, 1));
    PUT(log, "dramutil", channel, 100 * data / max64(max64(cycles, data), 1));
    PUT(log, "drameff", channel, 100 * data / max64(max64(busy, data), 1));
    put_banks(log, channel, seen, probe->banks);
}

// Cycles with no issue by cause, and issues by active lanes, for the average SM. A stall is counted
// when it ends, and the idle cycles are what is left while the SM holds a block.
static void put_divergence(visualizer *log, const kernel_stats *counts) {
    const sm_config *sm = &log->out->config->sm;
    enum { IDLE, SCOREBOARD, PIPELINE, FIRST_BIN };
    uint64_t row[FIRST_BIN + LANE_BINS] = {0};
    uint64_t left = change(log, counts->count[COUNT_SM_ACTIVE_CYCLES]) * sm->subcores;
    row[SCOREBOARD] =
        change(log, counts->count[COUNT_STALL_DEPENDENCY] + counts->count[COUNT_STALL_MEMORY]);
    row[PIPELINE] =
        change(log, counts->count[COUNT_STALL_PIPELINE] + counts->count[COUNT_STALL_POLICY]);
    for (unsigned lanes = 1; lanes <= WLT_LANES; lanes++)
        row[FIRST_BIN + (lanes - 1) * LANE_BINS / WLT_LANES] +=
            change(log, counts->by_active_lanes[lanes]);
    for (size_t i = SCOREBOARD; i < WL_COUNT_OF(row); i++) {
        left -= min64(left, row[i]);
        row[i] /= sm->count;
    }
    row[IDLE] = left / sm->count;
    put_row(log, "WarpDivergenceBreakdown", row, WL_COUNT_OF(row));
}

static void put_issues(visualizer *log, const char *name, const histogram *totals,
                       histogram *before, size_t in_bin) {
    histogram row = {0};
    histogram_add(&row, before->count ? before->count - 1 : 0, 0);
    for (size_t i = 0; i < totals->count; i++)
        histogram_add(&row, i / in_bin, totals->values[i]);
    for (size_t i = 0; i < row.count; i++) {
        row.values[i] -= i < before->count ? before->values[i] : 0;
        histogram_add(before, i, row.values[i]);
    }
    put_row(log, name, row.values, row.count);
    free(row.values);
}

static void put_sms(visualizer *log, const char *name, const gpu_probe *probe, size_t member,
                    uint64_t scale) {
    uint64_t row[MAX_SMS];
    for (size_t i = 0; i < log->out->config->sm.count; i++) {
        memcpy(&row[i], (const char *)&probe->sms[i] + member, sizeof *row);
        row[i] *= scale;
    }
    put_row(log, name, row, log->out->config->sm.count);
}

// As in Accel-Sim, the latency is the mean since cycle 0, and is left out until the first reply.
static void put_latency(visualizer *log, const gpu_probe *probe) {
    uint64_t cycles = 0, replies = 0;
    for (size_t i = 0; i < log->out->config->sm.count; i++)
        cycles += probe->sms[i].awaited_cycles;
    for (int type = 0; type < TRAFFIC_TYPE_COUNT; type++)
        replies += probe->counts.packets[FROM_MEMORY][type];
    if (replies)
        PUT(log, "averagemflatency", cycles / replies);
}

static void put_record(visualizer *log, const gpu_probe *probe, uint64_t cycle) {
    const gpu_config *config = log->out->config;
    const uint64_t *count = probe->counts.count, *l2 = count + COUNT_L2_READS;
    const issue_histograms *issues = &probe->counts.first_sm_issues;
    log->next_before = 0;
    put_sms(log, "ShdrCTACount", probe, offsetof(sm_activity, resident_blocks), 1);
    for (uint64_t channel = 0; channel < config->dram.channels; channel++)
        put_channel(log, channel, probe, cycle);
    put_divergence(log, &probe->counts);
    PUT(log, "ctas_completed", change(log, count[COUNT_CTAS_COMPLETED]));
    put_issues(log, "WarpIssueSlotBreakdown", &issues->by_slot, &log->by_slot, 1);
    put_issues(log, "WarpIssueDynamicIdBreakdown", &issues->by_dynamic_warp, &log->by_bin,
               DYNAMIC_WARPS_IN_BIN);
    PUT(log, "gpgpu_n_l1cache_bkconflict", count[COUNT_GLOBAL_PORT_STALL]);
    PUT(log, "gpgpu_n_shmem_bkconflict", count[COUNT_SHARED_STALL]);
    if (gpgpusim_number(accelsim_format_of(log->out)->settings, OPT_GATED_LANES))
        put_sms(log, "shaderinsncount", probe, offsetof(sm_activity, thread_instructions), 1);
    else
        put_sms(log, "shaderinsncount", probe, offsetof(sm_activity, warp_instructions), WLT_LANES);
    put_sms(log, "shaderwarpinsncount", probe, offsetof(sm_activity, warp_instructions), 1);
    PUT(log, "Ltwowritemiss", change(log, l2[CACHE_WRITES] - l2[CACHE_WRITE_HITS]));
    PUT(log, "Ltwowritehit", change(log, l2[CACHE_WRITE_HITS]));
    PUT(log, "Ltworeadmiss", change(log, l2[CACHE_READ_MISSES]));
    PUT(log, "Ltworeadhit", change(log, l2[CACHE_READS] - l2[CACHE_READ_MISSES]));
    put_latency(log, probe);
    uint64_t interval = config->stats.interval;
    PUT(log, "globalcyclecount", divide_up(cycle - log->kernel_start, interval) * interval);
    PUT(log, "globalinsncount", count[COUNT_THREAD_INSTRUCTIONS] - log->earlier_instructions);
    PUT(log, "globaltotinsncount", log->earlier_instructions);
    PUT(log, "LDmemlatdist", 0);
    PUT(log, "STmemlatdist", 0);
    log->logged_to = cycle;
    if (log->text.size >= FLUSH_AT)
        flush(log, Z_NO_FLUSH);
}

// The engine skips intervals in which nothing happens, so one probe may have to write several
// records.
static void on_probe(void *context, const gpu_probe *probe) {
    visualizer *log = context;
    const report *out = log->out;
    if (out->kernels != log->kernels && !probe->last) {
        log->kernels = out->kernels;
        log->kernel_start = log->logged_to;
        log->earlier_instructions = out->so_far.count[COUNT_THREAD_INSTRUCTIONS];
    }
    while (log->logged_to < probe->cycle && !ferror(out->file))
        put_record(log, probe, min64(log->logged_to + out->config->stats.interval, probe->cycle));
}

static void begin(report *out) {
    visualizer *log = out->state = wl_alloc(1, sizeof *log);
    const gpgpusim_settings *settings = accelsim_format_of(out)->settings;
    // Accel-Sim's default level would take several times as long as the simulation.
    uint64_t level = settings->given[OPT_VISUALIZER_LEVEL].value
                         ? gpgpusim_number(settings, OPT_VISUALIZER_LEVEL)
                         : Z_BEST_SPEED;
    log->out = out;
    if (deflateInit2(&log->gzip, (int)min64(level, Z_BEST_COMPRESSION), Z_DEFLATED,
                     GZIP_WINDOW_BITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        wl_allocated(NULL);
}

static void ask(report *out, run_options *options) {
    options->on_probe = on_probe;
    options->probe_context = out->state;
}

static void end(report *out, const run_result *run) {
    (void)run;
    flush(out->state, Z_FINISH);
}

static void release(report *out) {
    visualizer *log = out->state;
    deflateEnd(&log->gzip);
    wl_bytes_free(&log->text);
    free(log->before);
    free(log->by_slot.values);
    free(log->by_bin.values);
    free(log);
}

const report_format aerialvision_format = {
    .name = "aerialvision", .begin = begin, .end = end, .ask = ask, .release = release};
