#include "traces/lib/wlt/tally.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdlib.h>

#include "traces/lib/alloc.h"
#include "traces/lib/wlt/access.h"
#include "traces/lib/wlt/records.h"

enum { HASH_BATCH = 1024 };
enum { ITEM_RUN, ITEM_STRIDED, ITEM_LISTED };

typedef struct {
    struct sha256_ctx hash;
    wl_bytes unhashed;
    wlt_run run;
} warp_tally;

typedef struct {
    struct sha256_ctx hash;
    uint32_t last_pc;
} code_tally;

struct wlt_tally {
    wlt_summary summary;
    struct sha256_ctx trace, launch;
    uint64_t launch_blocks, launch_instructions;
    warp_tally warps[WLT_MAX_BLOCK_WARPS];
    code_tally *codes;
    size_t code_capacity;
    wl_bytes scratch;
};

static void absorb(struct sha256_ctx *hash, wl_bytes *bytes) {
    if (bytes->size)
        sha256_update(hash, bytes->size, bytes->data);
    bytes->size = 0;
}

// Also starts `hash` afresh.
static void put_digest(wl_bytes *bytes, struct sha256_ctx *hash) {
    sha256_digest(hash, WLT_DIGEST_SIZE, wl_bytes_room(bytes, WLT_DIGEST_SIZE));
    bytes->size += WLT_DIGEST_SIZE;
}

wlt_tally *wlt_tally_new(void) {
    wlt_tally *tally = wl_alloc(1, sizeof *tally);
    tally->summary.format_version = WLT_FORMAT_VERSION;
    sha256_init(&tally->trace);
    sha256_init(&tally->launch);
    for (size_t i = 0; i < WLT_MAX_BLOCK_WARPS; i++)
        sha256_init(&tally->warps[i].hash);
    return tally;
}

wlt_summary wlt_tally_finish(wlt_tally *tally) {
    wlt_summary summary = tally->summary;
    put_digest(&tally->scratch, &tally->trace);
    for (uint32_t i = 0; i < summary.code_count; i++)
        put_digest(&tally->scratch, &tally->codes[i].hash);
    absorb(&tally->trace, &tally->scratch);
    put_digest(&tally->scratch, &tally->trace);
    base16_encode_update(summary.digest, WLT_DIGEST_SIZE, tally->scratch.data);

    for (size_t i = 0; i < WLT_MAX_BLOCK_WARPS; i++)
        wl_bytes_free(&tally->warps[i].unhashed);
    wl_bytes_free(&tally->scratch);
    free(tally->codes);
    free(tally);
    return summary;
}

void wlt_tally_code(wlt_tally *tally, const wlt_code *code) {
    wlt_summary *summary = &tally->summary;
    tally->codes = wl_reserve(tally->codes, &tally->code_capacity, summary->code_count + 1,
                              sizeof *tally->codes);
    code_tally *added = &tally->codes[summary->code_count++];
    summary->sm_version = WL_MAX(summary->sm_version, code->sm_version);
    sha256_init(&added->hash);
    wlt_put_code(&tally->scratch, code);
    absorb(&added->hash, &tally->scratch);
}

void wlt_tally_instruction(wlt_tally *tally, uint32_t code, const wlt_instruction *instruction) {
    wlt_put_instruction(&tally->scratch, instruction, tally->codes[code].last_pc);
    tally->codes[code].last_pc = instruction->pc;
    absorb(&tally->codes[code].hash, &tally->scratch);
}

static void end_run(warp_tally *warp) {
    if (!warp->run.count)
        return;
    wl_put_varint(&warp->unhashed, ITEM_RUN);
    wl_put_varint(&warp->unhashed, warp->run.first);
    wl_put_varint(&warp->unhashed, warp->run.count);
    wl_put_fixed(&warp->unhashed, warp->run.mask, sizeof(uint32_t));
    warp->run.count = 0;
}

static void put_access(wl_bytes *bytes, const wlt_access *access, unsigned lanes) {
    uint64_t stride;
    if (wlt_find_stride(access, lanes, &stride)) {
        wl_put_varint(bytes, ITEM_STRIDED);
        wl_put_fixed(bytes, wlt_access_address(access, 0), sizeof(uint64_t));
        wl_put_signed(bytes, stride);
        return;
    }
    wl_put_varint(bytes, ITEM_LISTED);
    wl_put_varint(bytes, lanes);
    for (unsigned i = 0; i < lanes; i++)
        wl_put_fixed(bytes, access->addresses[i], sizeof(uint64_t));
}

void wlt_tally_step(wlt_tally *tally, unsigned warp_number, uint32_t instruction, uint32_t mask,
                    const wlt_access *access) {
    warp_tally *warp = &tally->warps[warp_number];
    if (!wlt_run_continues(&warp->run, instruction, mask)) {
        end_run(warp);
        warp->run = (wlt_run){.first = instruction, .mask = mask};
    }
    warp->run.count++;
    tally->launch_instructions++;
    if (access)
        put_access(&warp->unhashed, access, wlt_active_lanes(mask));
    if (warp->unhashed.size >= HASH_BATCH)
        absorb(&warp->hash, &warp->unhashed);
}

void wlt_tally_block(wlt_tally *tally, uint64_t number, unsigned warp_count) {
    wl_put_varint(&tally->scratch, number);
    for (warp_tally *warp = tally->warps; warp < tally->warps + warp_count; warp++) {
        end_run(warp);
        absorb(&warp->hash, &warp->unhashed);
        put_digest(&tally->scratch, &warp->hash);
    }
    absorb(&tally->launch, &tally->scratch);
    tally->launch_blocks++;
}

void wlt_tally_event(wlt_tally *tally, wlt_event *event) {
    event->launch.block_count = tally->launch_blocks;
    event->launch.warp_instructions = tally->launch_instructions;
    tally->launch_blocks = tally->launch_instructions = 0;
    wlt_event content = *event;
    content.launch.body = 0;
    wlt_put_event(&tally->scratch, &content);
    if (event->kind == WLT_EVENT_LAUNCH) {
        put_digest(&tally->scratch, &tally->launch);
        tally->summary.launch_count++;
        tally->summary.warp_instructions += event->launch.warp_instructions;
        tally->summary.absent_blocks += wlt_grid_blocks(&event->launch) - event->launch.block_count;
    }
    absorb(&tally->trace, &tally->scratch);
}
