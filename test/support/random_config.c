#include "test/support/random_config.h"

#include <stdlib.h>
#include <string.h>

#include "sim/config/parameters.h"
#include "test/support/random_trace.h"
#include "test/support/replay.h"
#include "test/support/scratch.h"
#include "traces/lib/util/alloc.h"

// A star stands for every name that the key takes, so that a new policy is drawn too.
static const char *const choices[] = {
    "sm.count=1|2|3|7",
    "reference_clock=300|1000|2700",
    "network.credit_delay=1|12|70",
    "dram.credit_delay=1|12|70",
    "l2.partition_credit_delay=1|12|70",
    "l2.transfer_queue=1|9|512",
    "l1.bypass_by_sector=true",
    "l1.bypass_volatile=false",
    "l1.hints=true",
    "l2.hints=true",
    "sm.register_partitions=4",
    "shared.reserved=1024",
    "units.fp32.latency=1|30",
    "sm.operand_latency=0|2",
    "sm.subcores=1|2|3|4",
    "sm.scheduler=*",
    "ccws.throttle=8|100",
    "ccws.base_score=1|100",
    "ccws.victim_sets=1|3",
    "ccws.victim_ways=1|32",
    "launch.scheduler=*",
    "locality.cluster=1|2|5",
    "locality.by_columns=1",
    "sm.active_warps=1|4",
    "sm.issue_width=1|2",
    "sm.max_threads=256|2048",
    "sm.max_blocks=1|3|32",
    "sm.register_ports=1|2",
    "units.branch.latency=1|7|90",
    "launch.latency=0|5|40|1300",
    "launch.block_latency=0|3|200",
    "launch.concurrent_kernels=1|2|128",
    "launch.block_interval=0|0.7|40",
    "launch.warp_interval=0|1|9",
    "sm.control_bits=true",
    "sm.register_window=0|1|3",
    "sm.multiply_pipe=fp32|multiply",
    "sm.rates_by_shape=true",
    "sm.halves_fp32_mma=true",
    "sm.jump_latency=0|12",
    "sm.barrier_latency=0|9",
    "sm.barrier_interval=0|2",
    "sm.waits_for_stores=false",
    "lsu.queue=1|4",
    "lsu.interval=1|2",
    "lsu.register_cycles=0|1|2|9",
    "lsu.global_address_cycles=0|2",
    "lsu.return_cycles=0|2",
    "sm.divergence_latency=0|20",
    "lsu.constant_cycles=0|2",
    "sm.rotates_warps=true",
    "launch.first_latency=0|70",
    "shared.splits_wide=true",
    "shared.atomic_cycles=0|2",
    "fetch.l0_code_size=0|128B|512B|12KiB",
    "fetch.l0_constant_size=0|64B|2KiB",
    "fetch.stream_lines=0|1|8",
    "fetch.line_interval=0|4",
    "fetch.cluster_latency=0|1|90",
    "fetch.miss_latency=0|70",
    "fetch.miss_stream_lines=0|3",
    "fetch.cold_code=true",
    "instruction_cache.latency=0|25",
    "instruction_cache.mshrs=1|16",
    "instruction_cache.perfect=true|false",
    "instruction_cache.size=0|2KiB|128KiB",
    "constant_cache.perfect=true|false",
    "constant_cache.size=512B|64KiB",
    "network.clock=450|1000|1700",
    "network.latency=1|9|30|200",
    "network.flit=16|32|40",
    "network.burst=32|256",
    "network.speedup=1|2|3",
    "network.input_buffer=1|20|512",
    "network.output_buffer=1|20|512",
    "mmu.enabled=true",
    "mmu.in_cache_mode=true",
    "mmu.page_size=4KiB|4KiB|64KiB",
    "mmu.index=*",
    "mmu.tpc.entries=0|1|3",
    "mmu.tpc.ways=1|2",
    "mmu.tpc.sub_entries=2|16",
    "mmu.tpc.mshrs=1|2",
    "mmu.gpc.entries=0|1|5",
    "mmu.gpc.ways=1|2",
    "mmu.gpc.sub_entries=1|4|64",
    "mmu.gpc.mshrs=1|2",
    "mmu.gpc.latency=1|45",
    "mmu.gpu.entries=0|1|6",
    "mmu.gpu.ways=1|2",
    "mmu.gpu.sub_entries=1|4|64",
    "mmu.gpu.mshrs=1|3",
    "mmu.gpu.latency=1|45",
    "mmu.walkers=1|2",
    "mmu.walk_cache=0|1|2",
    "chiplets.topology=*",
    "chiplets.bandwidth=3|40",
    "chiplets.latency=1|9|70",
    "chiplets.placement=*",
    "chiplets.caches_remote=false",
    "network.topology=*",
    "sm.per_tpc=2|3",
    "fetch.clusters=1|2|3",
    "network.sm_request_width=7|64",
    "network.sm_reply_width=20|107",
    "network.tpc_request_width=9|73",
    "network.tpc_reply_width=24|144",
    "network.gpc_request_width=11|147",
    "network.gpc_reply_width=16|300",
    "network.slice_request_width=16|64",
    "network.slice_reply_width=16|64",
    "network.tpc_distance=3|10",
    "network.slice_distance=5|28",
    "network.gpc_distance=30|500",
    "mesh.columns=1|2|5",
    "mesh.placement=*",
    "mesh.virtual_channels=1|2|3",
    "mesh.buffer=1|2|4",
    "mesh.routing_delay=1|3",
    "mesh.allocation_delay=0|2",
    "mesh.hop_latency=1|5",
    "mesh.credit_delay=1|6",
    "mesh.router_speedup=2|3",
    "mesh.waits_for_tail=true",
    "dram.channels=1|2|3|5",
    "dram.slices=1|2|3",
    "dram.clock=850|1000|3500.5",
    "dram.latency=1|13|50",
    "dram.queue=1|64",
    "dram.slice_queue=1|160",
    "dram.scheduler=*",
    "bliss.threshold=1|16",
    "bliss.interval=1|300",
    "dram.burst_length=2|8",
    "dram.bus_width=8|16",
    "dram.dual_bus=true|false",
    "dram.mapping=BBBCCCBCCCCCCCC|BBCCCCC",
    "stats.by_unit=false|false|true",
    "stats.latencies=true",
    "stats.interval=7|500",
    "stats.max_samples=5|10000",
    "l1.size=auto|0|256B|768B|4KiB|16KiB",
    "l1.bypass_global=false|false|true",
    "l1.bypass=*",
    "bypass.threshold=1|2",
    "bypass.entries=1|3",
    "bypass.history=1|7",
    "l1.line=32|64|128|256",
    "l1.sector=32|32|64|128|256",
    "l1.ways=1|2|3|8",
    "l1.sets=1|3|4|32|48",
    "l1.index=*",
    "l1.replacement=*",
    "l1.replacement_seed=0|7",
    "l1.write_policy=*",
    "l1.write_allocate=*",
    "l1.allocate=*",
    "l1.prefetcher=*",
    "l1.prefetch_degree=1|2|8",
    "l1.prefetch_distance=1|3|64",
    "l1.prefetch_queue=1|4|32",
    "l1.prefetch_table=1|8|1024",
    "l1.latency=0|2|20",
    "l1.mshrs=1|2|6|512",
    "l1.mshr_merges=1|4|8",
    "l1.banks=1|2|8",
    "l1.ports=1|2|4",
    "l1.fill_width=16|128",
    "l1.perfect=false|false|false|false|false|false|false|false|false|true",
    "l2.size=0|1KiB|6KiB|48KiB|128KiB",
    "l2.clock=700|1000|2100",
    "l2.atomic_cycles=1|5",
    "l2.partial_write_cycles=1|2",
    "l2.atomic_latency=0|30",
    "l2.atomic_lane_cycles=1|4",
    "l2.dirty_limit=1|25",
    "l2.partitions=2",
    "l2.partition_width=3|16",
    "l2.copies_serve_coherent=false",
    "l2.partition_latency=1|11|80",
    "l1.bypass_latency=0|7|25",
    "dram.refresh=*",
    "dram.bank_hash=*",
    "dram.adjacent_groups=true|false",
    "launch.latency_per_block=0|3",
    "dram.write_batch=1|8|48",
    "dram.timing.refi=200|3315",
    "dram.timing.rfc=0|136",
    "l2.warmed_by_copies=true|false",
    "l2.dirtied_by_copies=true",
    "l2.line=32|64|128|256",
    "l2.sector=32|32|64|128|256",
    "l2.ways=1|2|3|8",
    "l2.sets=1|3|4|32|48",
    "l2.index=*",
    "l2.replacement=*",
    "l2.replacement_seed=0|7",
    "l2.write_policy=*",
    "l2.write_allocate=*",
    "l2.allocate=*",
    "l2.prefetcher=*",
    "l2.prefetch_degree=1|2|8",
    "l2.prefetch_distance=1|3|64",
    "l2.prefetch_queue=1|4|32",
    "l2.prefetch_table=1|8|1024",
    "l2.latency=0|2|20",
    "l2.mshrs=1|2|6|512",
    "l2.mshr_merges=1|4|8",
    "l2.banks=1|2|8",
    "l2.ports=1|2|4",
    "l2.fill_width=16|128",
    "l2.perfect=false|false|false|false|false|false|false|false|false|true",
    "dram.channel_hash=*",
    "dram.slice_hash=*",
    "dram.slice_interleave=32|256",
    "dram.interleave=32|256|1024",
    "tma.queue=1|3",
    "tma.interval=1|40",
    "tma.latency=1|90",
    "tma.load_width=16|256",
    "tma.store_width=8|128",
    "tma.in_flight=32B|512B",
    "tma.descriptors=1|2",
    "wgmma.rate=700|9000",
    "wgmma.interval=1|30",
    "wgmma.latency=1|200",
    "wgmma.queue=1|32",
    "wgmma.shares_registers=false",
    "cluster.latency=1|9|200",
    "cluster.width=3|256",
    "cluster.multicast_latency=0|400",
    "sync.mbarrier_latency=1|90",
    "sync.proxy_fence_latency=18",
    "sync.gpu_fence_latency=3|274",
    "sync.system_fence_latency=700",
    "launch.dependent_latency=0|7|600",
};

static const char *random_name(uint64_t *seed, const parameter *row) {
    size_t count = 1;
    while (row->choice(count))
        count++;
    return row->choice(draw(seed, count));
}

static const char *random_setting(uint64_t *seed, const char *choice) {
    const char *value = strchr(choice, '=');
    const char *key = scratch_format("%.*s", (int)(value - choice), choice);
    if (value[1] == '*')
        return scratch_format("%s=%s", key, random_name(seed, parameter_find(key)));
    uint64_t count = 1;
    for (const char *at = value; *at; at++)
        count += *at == '|';
    for (uint64_t skipped = draw(seed, count); skipped; skipped--)
        value = strchr(value + 1, '|');
    return scratch_format("%s=%.*s", key, (int)strcspn(value + 1, "|"), value + 1);
}

// Few numbers of SMs and channels divide into modules, so these are drawn together.
static const char *random_modules(uint64_t *seed) {
    uint64_t modules = 2 + draw(seed, 4), sms = modules * (1 + draw(seed, 2));
    return scratch_format("chiplets.count=%" PRIu64 " sm.count=%" PRIu64 " dram.channels=%" PRIu64,
                          modules, sms, modules * (1 + draw(seed, 2)));
}

// Policies are always drawn. Half of the other keys keep their value, so that most of the GPU stays
// fast.
const char *random_settings(uint64_t seed) {
    const char *settings;
    do {
        settings = "";
        for (size_t i = 0; i < WL_COUNT_OF(choices); i++)
            if (strchr(choices[i], '*') || draw(&seed, 2))
                settings = scratch_format("%s %s", settings, random_setting(&seed, choices[i]));
        if (!draw(&seed, 4))
            settings = scratch_format("%s %s", settings, random_modules(&seed));
    } while (!test_gpu_is_valid(settings));
    return settings;
}

bool random_settings_draw(const char *key) {
    for (size_t i = 0; i < WL_COUNT_OF(choices); i++)
        if (strncmp(choices[i], key, strlen(key)) == 0 && choices[i][strlen(key)] == '=')
            return true;
    return false;
}

uint64_t seed_count(uint64_t usual) {
    const char *asked = getenv("WARPLINE_SEEDS");
    return asked ? strtoull(asked, NULL, 10) : usual;
}
