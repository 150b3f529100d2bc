// Models: a scoreboard over registers; or stall counts, yield and six dependence counters; the
// register banks that each instruction reads, with and without the reuse cache.
// Leaves out: the counters' limit of 63, and the operand slot that a reuse flag belongs to, which
// traces do not record. The compiler sets a flag only where a read soon follows, so an operand
// counts as reused if a flagged instruction just before read it too.
#include "sim/model/sm/dependences.h"

#include <string.h>

#include "sim/model/sm/control_bits.h"
#include "traces/lib/util/alloc.h"
#include "traces/lib/util/bits.h"

enum { REUSE_REACH = 3 };
enum { MAX_OPERANDS = WLT_MAX_READS + WLT_MAX_WRITES + WLT_MAX_WIDTH / 4 + DEPENDENCE_COUNTERS };

// Gives entries only to the registers and counters that the code uses, which keeps warps small.
typedef struct {
    const gpu_config *config;
    const sm_config *sm;
    const wlt_code *code;
    program *decoded;
    bool by_control_bits;
    bool tracks_loads; // in the scoreboard, beside the control bits
    uint16_t entry_of[WLT_REGISTER_COUNT + DEPENDENCE_COUNTERS];
    size_t more_count, more_capacity;
} decoder;

typedef struct {
    uint16_t entries[MAX_OPERANDS];
    unsigned count;
} operand_set;

static bool is_hardwired(unsigned number) {
    return number == WLT_REGISTER_ZERO || number == WLT_UNIFORM_ZERO ||
           number == WLT_PREDICATE_TRUE || number == WLT_UNIFORM_PREDICATE_TRUE;
}

// Returns whether it was new to the set.
static bool add_operand(operand_set *set, unsigned number) {
    for (unsigned i = 0; i < set->count; i++)
        if (set->entries[i] == number)
            return false;
    if (!is_hardwired(number))
        set->entries[set->count++] = (uint16_t)number;
    return !is_hardwired(number);
}

static uint16_t entry_for(decoder *state, unsigned number) {
    if (!state->entry_of[number])
        state->entry_of[number] = (uint16_t)state->decoded->scoreboard_size++;
    return state->entry_of[number];
}

static operand_set sources_of(const wlt_instruction *instruction) {
    operand_set sources = {0};
    for (unsigned i = 0; i < instruction->read_count; i++)
        add_operand(&sources, instruction->reads[i]);
    return sources;
}

static operand_set results_of(const decoder *state, uint32_t index) {
    const wlt_instruction *instruction = &state->code->instructions[index];
    operand_set results = {0};
    for (unsigned i = 0; i < instruction->write_count; i++)
        add_operand(&results, instruction->writes[i]);
    // Imported traces name only the first register that a wide load fills.
    if (!(state->code->features & WLT_HAS_ALL_REGISTERS) && instruction->write_count &&
        state->decoded->ops[index].action == WLT_ACTION_LOAD) {
        unsigned first = instruction->writes[0];
        for (unsigned i = 1; i < instruction->width / 4U && first + i < WLT_REGISTER_ZERO; i++)
            add_operand(&results, first + i);
    }
    return results;
}

static bool lists(const uint16_t *registers, unsigned count, unsigned number) {
    for (unsigned i = 0; i < count; i++)
        if (registers[i] == number)
            return true;
    return false;
}

static bool is_reused(const decoder *state, uint32_t index, unsigned number) {
    for (uint32_t back = 1; back <= min64(index, REUSE_REACH); back++) {
        const wlt_instruction *earlier = &state->code->instructions[index - back];
        if (lists(earlier->writes, earlier->write_count, number))
            return false;
        if (lists(earlier->reads, earlier->read_count, number))
            return control_of(earlier).reuse;
    }
    return false;
}

// The cycles of the busiest even bank, and of the busiest odd one.
static void count_bank_cycles(const decoder *state, uint32_t index, const operand_set *sources,
                              bool with_reuse, uint8_t cycles[2]) {
    uint8_t reads[WLT_REGISTER_ZERO] = {0};
    for (unsigned i = 0; i < sources->count; i++) {
        unsigned number = sources->entries[i], bank = number % state->sm->register_banks;
        if (number < WLT_REGISTER_ZERO && !(with_reuse && is_reused(state, index, number)))
            cycles[bank % 2] = (uint8_t)max64(cycles[bank % 2],
                                              divide_up(++reads[bank], state->sm->register_ports));
    }
}

// The time in which an access's address and data leave its sub-core.
static uint64_t sending_cycles(const decoder *state, const decoded_op *access,
                               const operand_set *sources) {
    bool is_global = access->space == WLT_SPACE_GLOBAL || access->space == WLT_SPACE_GENERIC;
    unsigned registers = 0;
    for (unsigned i = 0; i < sources->count; i++)
        registers += sources->entries[i] < WLT_REGISTER_ZERO;
    // Imported traces name only the first register of a wide address or of wide data.
    if (!(state->code->features & WLT_HAS_ALL_REGISTERS))
        registers +=
            is_global + (access->action == WLT_ACTION_STORE ? (access->width - 1U) / 4 : 0);
    const gpu_config *config = state->config;
    return registers * config->lsu.register_cycles + is_global * config->lsu.global_address_cycles;
}

// The interval of an instruction that joins the memory queue holds up the queue, and not the issue.
static void decode_queueing(const decoder *state, decoded_op *out, const operand_set *sources) {
    if (out->pipe != PIPE_MEMORY || !state->config->lsu.register_cycles)
        return;
    uint64_t sending = out->kind == OP_ACCESS ? sending_cycles(state, out, sources) : 0;
    out->queue_cycles = (uint32_t)max64(out->interval, sending);
    out->interval = 1;
}

static void decode_banks(const decoder *state, uint32_t index, const operand_set *sources) {
    decoded_op *out = &state->decoded->ops[index];
    bool with_reuse = state->by_control_bits && state->sm->reuse_cache;
    // For energy, an operand that the compiler kept in the reuse cache is taken to be found there.
    for (unsigned i = 0; i < sources->count; i++)
        out->register_accesses += sources->entries[i] < WLT_REGISTER_ZERO &&
                                  !(with_reuse && is_reused(state, index, sources->entries[i]));
    if (!state->sm->register_window) {
        uint8_t cycles[2] = {1, 1};
        count_bank_cycles(state, index, sources, false, cycles);
        out->bank_conflicts = WL_MAX(cycles[0], cycles[1]) - 1;
        out->latency += out->bank_conflicts;
    } else if (out->pipe != PIPE_MEMORY && out->pipe != PIPE_TEXTURE) {
        // Memory and texture instructions wait in queues, and use the ports that others leave free.
        count_bank_cycles(state, index, sources, false, out->bank_cycles[false]);
        count_bank_cycles(state, index, sources, with_reuse, out->bank_cycles[true]);
    }
}

// Whether control bits are not enough, so that the scoreboard must hold the results back too.
static bool is_tracked(const decoder *state, uint32_t index) {
    const decoded_op *instruction = &state->decoded->ops[index];
    if (instruction->kind == OP_WGMMA)
        return false;
    return instruction->space == WLT_SPACE_NONE
               ? latency_change(state->config, state->code, instruction, index) > 0
               : state->tracks_loads;
}

// Makes the instruction wait for and write dependence counters, and only the tracked registers.
static void use_control_bits(decoder *state, uint32_t index, operand_set *waits,
                             operand_set *results) {
    decoded_op *out = &state->decoded->ops[index];
    control_bits control = control_of(&state->code->instructions[index]);
    operand_set registers = *waits;
    waits->count = 0;
    for (unsigned i = 0; i < registers.count; i++)
        if (state->entry_of[registers.entries[i]])
            add_operand(waits, registers.entries[i]);
    if (!is_tracked(state, index))
        results->count = 0;
    FOR_EACH_BIT (counter, control.wait_mask)
        add_operand(waits, WLT_REGISTER_COUNT + counter);
    if (control.write_counter < DEPENDENCE_COUNTERS)
        add_operand(results, WLT_REGISTER_COUNT + control.write_counter);
    if (control.read_counter < DEPENDENCE_COUNTERS)
        out->sources_read = entry_for(state, WLT_REGISTER_COUNT + control.read_counter);
}

static void add_more(decoder *state, const uint16_t *entries, unsigned count) {
    program *decoded = state->decoded;
    decoded->more = wl_reserve(decoded->more, &state->more_capacity, state->more_count + count + 1,
                               sizeof *decoded->more);
    memcpy(decoded->more + state->more_count, entries, count * sizeof *entries);
    state->more_count += count;
}

static void store_entries(decoder *state, decoded_op *out, operand_set *waits,
                          operand_set *results) {
    for (unsigned i = 0; i < results->count; i++)
        results->entries[i] = entry_for(state, results->entries[i]);
    for (unsigned i = 0; i < waits->count; i++)
        waits->entries[i] = entry_for(state, waits->entries[i]);
    memcpy(out->waits, waits->entries, min64(waits->count, INLINE_WAITS) * sizeof *out->waits);
    out->result = results->count ? results->entries[0] : DISCARDED;
    // A register's entry can be overwritten, since the instruction waits for its last writer. A
    // counter's cannot, since several instructions may count on it at once.
    out->merges_results =
        results->count > (state->by_control_bits ? 0 : WL_COUNT_OF(out->overwritten));
    for (unsigned i = 0; i < WL_COUNT_OF(out->overwritten); i++)
        out->overwritten[i] =
            i < results->count && !out->merges_results ? results->entries[i] : DISCARDED;
    out->more = (uint32_t)state->more_count;
    out->more_waits = (uint8_t)(max64(waits->count, INLINE_WAITS) - INLINE_WAITS);
    out->more_results = (uint8_t)(max64(results->count, 1) - 1);
    add_more(state, waits->entries + INLINE_WAITS, out->more_waits);
    add_more(state, results->entries + 1, out->more_results);
}

static void decode_one(decoder *state, uint32_t index) {
    decoded_op *out = &state->decoded->ops[index];
    operand_set waits = sources_of(&state->code->instructions[index]);
    operand_set results = results_of(state, index);
    // A wgmma uses its registers while it runs, and only WARPGROUP.DEPBAR waits for its results.
    if (out->kind != OP_WGMMA) {
        decode_banks(state, index, &waits);
        decode_queueing(state, out, &waits);
        out->register_accesses += results.count;
    } else {
        results.count = 0;
    }
    // Results are waited for too, so that writes to a register land in order.
    for (unsigned i = 0; i < results.count; i++)
        add_operand(&waits, results.entries[i]);
    if (state->by_control_bits)
        use_control_bits(state, index, &waits, &results);
    store_entries(state, out, &waits, &results);
}

// DEPBAR waits for a counter to fall to some level, and traces do not say which counter. Code that
// has one therefore also waits for the registers that loads fill.
static void track_results(decoder *state) {
    const decoded_op *ops = state->decoded->ops;
    for (uint32_t i = 0; i < state->code->instruction_count; i++)
        state->tracks_loads |= ops[i].kind == OP_ASYNC_WAIT;
    for (uint32_t i = 0; i < state->code->instruction_count; i++) {
        if (!is_tracked(state, i))
            continue;
        operand_set results = results_of(state, i);
        for (unsigned n = 0; n < results.count; n++)
            entry_for(state, results.entries[n]);
    }
}

// What the issue stage would otherwise work out for each instruction that it issues.
static void summarise(decoded_op *ops, uint32_t count, const sm_config *sm) {
    for (decoded_op *out = ops; out < ops + count; out++) {
        out->jump_hold = (uint16_t)max64(out->hold, sm->jump_latency);
        bool needs_slow_path = out->more_waits || out->kind >= OP_FENCE;
        out->has_side_effects = out->kind != OP_COMPUTE || out->width || out->bank_conflicts ||
                                out->merges_results || out->sources_read ||
                                out->constant_line == ANY_OTHER_LINE;
        out->is_simple = !out->has_side_effects && !out->queue_cycles && out->interval <= 2;
        out->checks = out->constant_line | (needs_slow_path ? ALWAYS_CHECKED : 0);
        if (out != ops)
            out[-1].step_hold = hold_between(&out[-1], out);
    }
}

void decode_dependences(program *decoded, const wlt_code *code, const gpu_config *config) {
    const sm_config *sm = &config->sm;
    decoder state = {.config = config,
                     .sm = sm,
                     .code = code,
                     .decoded = decoded,
                     .by_control_bits = sm->control_bits && code->features & WLT_HAS_CONTROL_BITS};
    decoded->scoreboard_size = FIRST_REGISTER;
    if (state.by_control_bits) {
        track_results(&state);
        decode_stall_counts(decoded, code, config);
    }
    for (uint32_t i = 0; i < code->instruction_count; i++)
        decode_one(&state, i);
    summarise(decoded->ops, code->instruction_count, sm);
}
