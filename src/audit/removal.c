#include "audit/removal.h"

/* How far back from its last store a probe's instructions are looked for. */
#define WINDOW 48U
/* afl-gcc's instructions before and after its call. */
#define GCC_BEFORE 5U
#define GCC_AFTER 4U

#define ALL_REGISTERS UINT64_C(0xffffffff)
/* rdi, rsi, rdx, rcx, r8, r9, r10 for nested functions, and al for variadic ones. */
#define ARGUMENTS UINT64_C(0x07c607c7)
/* rax, rdx, and what a function must preserve. */
#define RESULTS UINT64_C(0xf03df03d)

static RegisterSet live_before(const Instruction *instruction, RegisterSet live,
                               const RegisterSet *on_entry) {
    /* Which registers a callee spoils is not known, so none is taken for spoilt. */
    if (instruction_calls(instruction))
        live = (live & ~SET_OF_FLAGS) | ARGUMENTS |
               (instruction->pad == NO_INDEX ? 0 : on_entry[instruction->pad]);
    return (live & ~instruction->writes) | instruction->reads | SET_OF_REGISTER(REGISTER_RSP);
}

static RegisterSet live_at_end(const Function *function, uint32_t index,
                               const RegisterSet *on_entry) {
    const Block *block = &function->blocks.items[index];
    RegisterSet live = 0;
    if (block->flags & BLOCK_RETURNS)
        live = function_block_end(function, index)->flow == FLOW_RETURN ? RESULTS : ALL_REGISTERS;
    for (uint32_t i = 0; i < block->edge_count; i++) {
        const Edge *edge = &function->edges.items[block->first_edge + i];
        live |= edge->to == NO_INDEX ? 0 : on_entry[edge->to];
    }
    return live;
}

/* Sets what is live after each instruction. A block is visited again only when a set has grown. */
static void find_live(const Function *function, RegisterSet *on_entry, RegisterSet *after) {
    LIST(uint32_t) pending = {0};
    bool *waiting = memory_new(function->blocks.count, sizeof *waiting);
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        LIST_ADD(&pending, i);
        waiting[i] = true;
    }
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        const Block *block = &function->blocks.items[index];
        waiting[index] = false;
        RegisterSet live = live_at_end(function, index, on_entry);
        for (uint32_t i = block->first + block->count; i-- > block->first;) {
            after[i] = live;
            live = live_before(&function->instructions.items[i], live, on_entry);
        }
        for (uint32_t i = 0; live != on_entry[index] && i < block->entry_count; i++) {
            uint32_t from = function->edges.items[function->entries[block->first_entry + i]].from;
            if (!waiting[from])
                LIST_ADD(&pending, from);
            waiting[from] = true;
        }
        on_entry[index] = live;
    }
    free(waiting);
    free(pending.items);
}

static bool moves_stack(const Instruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_LEA && instruction->base == REGISTER_RSP &&
           instruction->operands[0].number == REGISTER_RSP;
}

/* Its assembler inserts the same ten instructions everywhere, which restore all that they touch. */
static void take_gcc_sequence(const Function *function, Probe *probe) {
    const Block *block = &function->blocks.items[probe->block];
    if (probe->instruction < block->first + GCC_BEFORE ||
        probe->instruction + GCC_AFTER >= block->first + block->count)
        return;
    const Instruction *call = &function->instructions.items[probe->instruction];
    const Instruction *first = call - GCC_BEFORE, *last = call + GCC_AFTER;
    bool whole = moves_stack(first) && moves_stack(last) &&
                 (int64_t)first->displacement + last->displacement == 0;
    for (const Instruction *at = first + 1; at < last; at++)
        whole &= at == call || at->mnemonic == ZYDIS_MNEMONIC_MOV;
    for (uint32_t i = 0; whole && i <= GCC_BEFORE + GCC_AFTER; i++)
        probe->parts[probe->part_count++] = probe->instruction - GCC_BEFORE + i;
}

/* Some hooks, as Angora's, return a value that the program goes on with. */
static bool uses_result(const Function *function, const Probe *probe) {
    const Block *block = &function->blocks.items[probe->block];
    uint32_t end = MIN(block->first + block->count, probe->instruction + WINDOW);
    RegisterSet result = SET_OF_REGISTER(REGISTER_RAX);
    for (uint32_t i = probe->instruction + 1; i < end && (result & 1); i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (instruction->reads & result & 1)
            return true;
        result = instruction_calls(instruction) ? 0 : result & ~instruction->writes;
    }
    return false;
}

/* Walks back from the probe's stores. `live` is what all other code still needs, and `wanted` what
 * the probe does. */
static void take_slice(const Function *function, const RegisterSet *on_entry,
                       const RegisterSet *after, Probe *probe) {
    uint32_t last = probe->companion == NO_INDEX ? probe->instruction : probe->companion;
    uint32_t first = function->blocks.items[probe->block].first, found[PROBE_MAX_PARTS], count = 0;
    RegisterSet live = after[last], wanted = 0;
    for (uint32_t back = 0; back <= last - first && back < WINDOW; back++) {
        uint32_t i = last - back;
        const Instruction *instruction = &function->instructions.items[i];
        bool essential = i == probe->instruction || i == probe->companion;
        bool calls = instruction_calls(instruction);
        bool unused = !(instruction->writes & live) || (essential && calls);
        if (essential && (!unused || count == PROBE_MAX_PARTS))
            return;
        bool serves = (instruction->traits & TRAIT_PURE) && (instruction->writes & wanted);
        wanted &= ~instruction->writes;
        if (essential || (serves && unused && count < PROBE_MAX_PARTS)) {
            found[count++] = i;
            wanted |= instruction->reads | (calls ? SET_OF_REGISTER(REGISTER_RDI) : 0);
        } else {
            live = live_before(instruction, live, on_entry);
            wanted = calls && i < probe->instruction ? 0 : wanted;
        }
    }
    while (count)
        probe->parts[probe->part_count++] = found[--count];
}

void removal_find(const Function *function, ProbeList *probes) {
    RegisterSet *on_entry = memory_new(function->blocks.count, sizeof *on_entry);
    RegisterSet *after = memory_new(function->instructions.count, sizeof *after);
    find_live(function, on_entry, after);
    for (size_t i = 0; i < probes->count; i++) {
        Probe *probe = &probes->items[i];
        const Instruction *counting = &function->instructions.items[probe->instruction];
        bool plain = counting->flow == FLOW_NEXT && counting->mnemonic != ZYDIS_MNEMONIC_CMPXCHG;
        if (probe->kind == PROBE_AFL_GCC)
            take_gcc_sequence(function, probe);
        else if (plain || (instruction_calls(counting) && !uses_result(function, probe)))
            take_slice(function, on_entry, after, probe);
    }
    free(on_entry);
    free(after);
}
