#include "audit/probes.h"

/* A probe's stores lie at most this many instructions apart. */
#define COMPANION_DISTANCE 24U
/* The kind of an AFL probe whose index says nothing, until its neighbours have. */
#define PROBE_UNDECIDED PROBE_KIND_COUNT

typedef struct ProbeFinder {
    const Code *code;
    const Scheme *scheme;
    const Function *function;
    Values *values;
    ProbeList *probes;
} ProbeFinder;

static void set_counter(Probe *probe, Choice choice, uint64_t counter) {
    static const ProbeChoice choices[] = {
        [CHOICE_FIXED] = PROBE_FIXED, [CHOICE_PATH] = PROBE_BY_PATH, [CHOICE_DATA] = PROBE_BY_DATA};
    probe->choice = choices[choice];
    probe->numbered = choice == CHOICE_FIXED;
    probe->counter = probe->numbered ? counter : 0;
}

static bool is_hook_call(const ProbeFinder *finder, const State *state, Probe *probe) {
    const Instruction *call = &finder->function->instructions.items[probe->instruction];
    bool leaves = call->flow == FLOW_JUMP_INDIRECT ||
                  (call->flow == FLOW_JUMP && !function_holds(finder->function, call->target));
    if (!finder->scheme->hooks.count || !(instruction_calls(call) || leaves))
        return false;
    const CoverageHook *hook = scheme_hook(finder->scheme, code_callee(finder->code, call));
    if (!hook)
        return false;
    probe->kind = hook->kind;
    Value number = state->registers[hook->kind == PROBE_AFL_GCC ? REGISTER_RCX : REGISTER_RDI];
    if (hook->kind == PROBE_SANCOV_GUARD && number.anchor == ANCHOR_ADDRESS)
        set_counter(probe, number.term == TERM_CONSTANT ? number.anchor_choice : CHOICE_DATA,
                    number.address);
    else if (!number.anchor && number.term == TERM_CONSTANT && !number.term_choice)
        set_counter(probe, CHOICE_FIXED, number.number);
    return true;
}

/* `cmpb $-1, counter; adcb $0, counter`, which the compiler cannot take apart. */
static bool saturates(const Function *function, uint32_t store) {
    const Instruction *add = &function->instructions.items[store];
    if (!store || add->mnemonic != ZYDIS_MNEMONIC_ADC || add->immediate)
        return false;
    const Instruction *compare = add - 1;
    return compare->mnemonic == ZYDIS_MNEMONIC_CMP && (int8_t)compare->immediate == -1 &&
           compare->operands[0].kind == OPERAND_MEMORY && compare->target == add->target &&
           compare->base == add->base && compare->index == add->index;
}

/* How often the stored byte has been added to: once for a plain count, twice if it avoids zero. */
static unsigned additions(const ProbeFinder *finder, const State *state, uint32_t store) {
    const Instruction *instruction = &finder->function->instructions.items[store];
    Value stored = values_operand(finder->values, state, store, 1);
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_XADD:
        return 1;
    case ZYDIS_MNEMONIC_ADD:
        return instruction->immediate == 1;
    case ZYDIS_MNEMONIC_ADC:
        return saturates(finder->function, store) ? 2 : 0;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_CMPXCHG:
        return stored.term == TERM_COUNT ? (unsigned)stored.number : 0;
    default:
        return 0;
    }
}

static bool is_afl_store(const ProbeFinder *finder, Value address, unsigned added, Probe *probe) {
    const Scheme *scheme = finder->scheme;
    if (address.anchor != ANCHOR_POINTER || span_holds(scheme->guards, address.address) ||
        span_holds(scheme->counters, address.address) || !added)
        return false;
    /* Where the map may also be a pointer of the program's, a plain increment proves too little. */
    if (address.unsure && added < 2 && address.term != TERM_ENTRY && address.term != TERM_XORED)
        return false;
    ProbeKind xored = address.wrapped ? PROBE_AFL_LTO : PROBE_AFL_CLASSIC;
    probe->kind = address.term == TERM_XORED      ? xored
                  : address.term == TERM_ENTRY    ? PROBE_AFL_PCGUARD
                  : address.term == TERM_CONSTANT ? PROBE_AFL_LTO
                                                  : PROBE_UNDECIDED;
    set_counter(probe, probe->kind == PROBE_UNDECIDED ? CHOICE_DATA : address.term_choice,
                address.number);
    return true;
}

static bool is_counter_store(const ProbeFinder *finder, Value address, unsigned added,
                             Probe *probe) {
    const Scheme *scheme = finder->scheme;
    const Instruction *store = &finder->function->instructions.items[probe->instruction];
    bool inside = address.anchor == ANCHOR_ADDRESS && span_holds(scheme->counters, address.address);
    bool sets = store->mnemonic == ZYDIS_MNEMONIC_MOV && store->immediate == 1;
    bool counts = scheme->mirage
                      ? saturates(finder->function, probe->instruction) || (inside && sets)
                      : inside && added;
    probe->kind = scheme->mirage ? PROBE_MIRAGE : PROBE_SANCOV_COUNTERS;
    set_counter(probe,
                inside && address.term == TERM_CONSTANT ? address.anchor_choice : CHOICE_DATA,
                address.address);
    return counts;
}

static bool is_store(const ProbeFinder *finder, const State *state, Probe *probe) {
    const Instruction *store = &finder->function->instructions.items[probe->instruction];
    if (!(store->traits & TRAIT_STORES) || store->operands[0].kind != OPERAND_MEMORY ||
        store->operands[0].size != 1)
        return false;
    Value address = values_address(finder->values, state, store);
    unsigned added = additions(finder, state, probe->instruction);
    return is_afl_store(finder, address, added, probe) ||
           is_counter_store(finder, address, added, probe);
}

/* CLASSIC's store of `previous`, or the `adcb $0` that keeps a counter in memory from zero. */
static bool is_companion(const Function *function, const Probe *probe, uint32_t other) {
    const Instruction *store = &function->instructions.items[probe->instruction];
    const Instruction *at = &function->instructions.items[other];
    if (!(at->traits & TRAIT_STORES) || at->operands[1].kind != OPERAND_IMMEDIATE)
        return false;
    if (at->mnemonic == ZYDIS_MNEMONIC_ADC)
        return other == probe->instruction + 1 && at->operands[0].size == 1 &&
               at->base == store->base && at->index == store->index &&
               at->displacement == store->displacement && store->mnemonic == ZYDIS_MNEMONIC_ADD;
    return probe->kind == PROBE_AFL_CLASSIC && probe->numbered && (at->traits & TRAIT_THREAD) &&
           at->mnemonic == ZYDIS_MNEMONIC_MOV && at->operands[0].size == 4 &&
           (uint64_t)at->immediate == probe->counter >> 1;
}

static uint32_t find_companion(const Function *function, const Probe *probe) {
    const Block *block = &function->blocks.items[probe->block];
    uint32_t end = MIN(block->first + block->count, probe->instruction + COMPANION_DISTANCE);
    for (uint32_t i = probe->instruction + 1; i < end; i++)
        if (is_companion(function, probe, i))
            return i;
    return NO_INDEX;
}

static void find_in_block(const ProbeFinder *finder, uint32_t index) {
    const Block *block = &finder->function->blocks.items[index];
    State state;
    values_enter(finder->values, index, &state);
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const Instruction *instruction = &finder->function->instructions.items[i];
        if (instruction->flow != FLOW_NEXT || (instruction->traits & TRAIT_STORES)) {
            Probe probe = {.block = index, .instruction = i};
            if (is_hook_call(finder, &state, &probe) || is_store(finder, &state, &probe)) {
                probe.companion = find_companion(finder->function, &probe);
                LIST_ADD(finder->probes, probe);
            }
        }
        values_step(finder->values, i, &state);
    }
}

/* AFL++'s runtime has `ijon_inc`, which behind a test increments a counter that its caller chose.
 * A stripped file has no name for it. But a compiler gives each function a probe of its own number.
 */
static bool counts_for_caller(const ProbeFinder *finder) {
    const Probe *probe = finder->probes->items;
    return finder->probes->count == 1 && probe->kind == PROBE_UNDECIDED && probe->block != 0 &&
           finder->function->instructions.items[probe->instruction].mnemonic != ZYDIS_MNEMONIC_MOV;
}

/* CLASSIC records no selects. Its index is a constant where the compiler knew `previous`, and
 * anything at all where the block's number is 0. */
static void settle_kinds(const ProbeFinder *finder) {
    ProbeKind usual = finder->scheme->guards.end ? PROBE_AFL_PCGUARD : PROBE_AFL_LTO;
    for (size_t i = 0; i < finder->probes->count; i++)
        if (finder->probes->items[i].kind == PROBE_AFL_CLASSIC ||
            (finder->probes->items[i].kind == PROBE_AFL_LTO && usual != PROBE_AFL_CLASSIC))
            usual = finder->probes->items[i].kind;
    for (size_t i = 0; i < finder->probes->count; i++) {
        Probe *probe = &finder->probes->items[i];
        if (probe->kind == PROBE_UNDECIDED && usual == PROBE_AFL_CLASSIC)
            probe->choice = PROBE_FIXED;
        if (probe->kind == PROBE_UNDECIDED)
            probe->kind = usual;
    }
}

/* How a register's value was picked, if it could pick a counter; else CHOICE_DATA. */
static Choice picking(const Scheme *scheme, const Value *value) {
    if (value->anchor == ANCHOR_ADDRESS && value->term == TERM_CONSTANT &&
        (span_holds(scheme->guards, value->address) ||
         span_holds(scheme->counters, value->address)))
        return value->anchor_choice;
    bool picks = value->term != TERM_UNKNOWN && value->term != TERM_COUNT;
    return picks && value->anchor != ANCHOR_STACK && value->anchor != ANCHOR_ADDRESS
               ? value->term_choice
               : CHOICE_DATA;
}

/* The registers that the block reads, up to the probe, and that differ by path. */
static unsigned picked_registers(const ProbeFinder *finder, const Probe *probe) {
    const Function *function = finder->function;
    RegisterSet read = 0, written = 0;
    for (uint32_t i = function->blocks.items[probe->block].first; i <= probe->instruction; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        RegisterSet argument = instruction->flow == FLOW_NEXT ? 0 : SET_OF_REGISTER(REGISTER_RDI);
        read |= (instruction->reads | argument) & ~written;
        written |= instruction->writes;
    }
    State state;
    values_enter(finder->values, probe->block, &state);
    unsigned picked = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if ((read >> (REGISTER_COUNT + i) & 1) &&
            picking(finder->scheme, &state.registers[i]) == CHOICE_PATH)
            picked |= 1U << i;
    return picked;
}

/* Walks back from the probe to the blocks that set those registers. */
static void find_choosers(const ProbeFinder *finder, const Probe *probe, bool *visited,
                          bool *chooses) {
    const Function *function = finder->function;
    RegisterSet picked = picked_registers(finder, probe);
    LIST(uint32_t) pending = {0};
    LIST_ADD(&pending, probe->block);
    while (picked && pending.count) {
        const Block *block = &function->blocks.items[pending.items[--pending.count]];
        for (uint32_t i = 0; i < block->entry_count; i++) {
            uint32_t from = function->edges.items[function->entries[block->first_entry + i]].from;
            const Block *before = &function->blocks.items[from];
            if (visited[from])
                continue;
            visited[from] = true;
            for (uint32_t j = before->first; j < before->first + before->count; j++)
                chooses[from] |= (function->instructions.items[j].writes & picked) != 0;
            if (!chooses[from])
                LIST_ADD(&pending, from);
        }
    }
    free(pending.items);
}

void probes_find(const Code *code, const Scheme *scheme, const Function *function,
                 ProbeList *probes, bool *chooses) {
    ProbeFinder finder = {code, scheme, function,
                          values_solve(code->image, function, &scheme->focus), probes};
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (function->doubt || (function->blocks.items[i].flags & BLOCK_REACHED))
            find_in_block(&finder, i);
    if (counts_for_caller(&finder))
        probes->count = 0;
    settle_kinds(&finder);
    bool *visited = memory_new(function->blocks.count, sizeof *visited);
    for (size_t i = 0; i < probes->count; i++)
        if (probes->items[i].choice == PROBE_BY_PATH &&
            (i == 0 || probes->items[i - 1].block != probes->items[i].block))
            find_choosers(&finder, &probes->items[i], visited, chooses);
    free(visited);
    values_free(finder.values);
}
