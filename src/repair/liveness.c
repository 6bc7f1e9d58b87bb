#include "repair/liveness.h"

#define EVERYTHING (~(RegisterSet)0)
/* LLVM returns a third value in rcx. */
#define RESULTS                                                                                    \
    (SET_OF_REGISTER(REGISTER_RAX) | SET_OF_REGISTER(REGISTER_RDX) | SET_OF_REGISTER(REGISTER_RCX))
/* rax counts a variadic call's vectors, and r10 is a nested function's static chain. */
#define ARGUMENTS                                                                                  \
    (RESULTS | SET_OF_REGISTER(REGISTER_RDI) | SET_OF_REGISTER(REGISTER_RSI) |                     \
     SET_OF_REGISTER(REGISTER_R8) | SET_OF_REGISTER(REGISTER_R9) | SET_OF_REGISTER(REGISTER_R10))
#define VOLATILE (ARGUMENTS | SET_OF_REGISTER(REGISTER_R11))
#define PRESERVED (UINT32_MAX & ~VOLATILE)

/* How deep in the call graph destruction is followed. Stopping early only costs spills. */
#define CALL_DEPTH 3
/* Bounds the time for contrived control flow, in which all is then taken to be live. */
#define MAX_SWEEPS 64

typedef struct Effect {
    RegisterSet destroys;
    RegisterSet restores; /* by pop */
    RegisterSet takes;    /* beyond ARGUMENTS, as a retpoline takes r11 */
} Effect;

struct Liveness {
    const Audit *audit;
    Effect *effects;
};

/* Of a call, or of a jump that leaves its function. */
static Effect callee_effect(const Liveness *liveness, const Instruction *instruction) {
    const Code *code = liveness->audit->code;
    /* A TLS descriptor's function is called through rax, and preserves all else. */
    if (instruction->flow == FLOW_CALL_INDIRECT && instruction->base == REGISTER_RAX &&
        instruction->index == REGISTER_NONE && instruction->displacement == 0)
        return (Effect){.destroys = SET_OF_FLAGS};
    uint64_t callee = code_callee(code, instruction);
    /* A hook that an assembler put in must preserve everything. */
    if (scheme_hook(&liveness->audit->scheme, callee))
        return (Effect){0};
    if (callee == 0 || callee >= IMAGE_IMPORTS)
        return (Effect){.destroys = VOLATILE | SET_OF_FLAGS};
    uint32_t index = code_function_at(code, callee);
    if (index == NO_INDEX)
        return (Effect){.destroys = SET_OF_FLAGS, .takes = VOLATILE};
    if (code->functions.items[index].address != callee)
        return (Effect){.takes = EVERYTHING};
    return liveness->effects[index];
}

static Effect own_effect(const Function *function) {
    RegisterSet reads = 0;
    RegisterSet writes = 0;
    RegisterSet restores = 0;
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        reads |= instruction->reads;
        writes |= instruction->writes;
        if (instruction->mnemonic == ZYDIS_MNEMONIC_POP)
            restores |= instruction->writes;
    }
    return (Effect){(writes & ~restores & VOLATILE) | SET_OF_FLAGS, restores,
                    reads & ~writes & VOLATILE};
}

static void add_callees(const Liveness *liveness, const Function *function, Effect *effect) {
    RegisterSet possible = VOLATILE & ~effect->restores;
    for (size_t i = 0; i < function->instructions.count && (possible & ~effect->destroys); i++)
        if (instruction_calls(&function->instructions.items[i]))
            effect->destroys |=
                callee_effect(liveness, &function->instructions.items[i]).destroys & possible;
}

Liveness *liveness_new(const Audit *audit) {
    const Function *functions = audit->code->functions.items;
    size_t count = audit->code->functions.count;
    Liveness *liveness = memory_new(1, sizeof *liveness);
    *liveness = (Liveness){audit, memory_new(count, sizeof(Effect))};
    for (size_t i = 0; i < count; i++)
        liveness->effects[i] = own_effect(&functions[i]);
    for (int depth = 0; depth < CALL_DEPTH; depth++)
        for (size_t i = 0; i < count; i++)
            add_callees(liveness, &functions[i], &liveness->effects[i]);
    return liveness;
}

void liveness_free(Liveness *liveness) {
    if (liveness)
        free(liveness->effects);
    free(liveness);
}

static RegisterSet before_call(const Liveness *liveness, const Instruction *call,
                               RegisterSet after) {
    Effect callee = callee_effect(liveness, call);
    return (after & ~callee.destroys) | ARGUMENTS | callee.takes;
}

static RegisterSet after_block(const Liveness *liveness, uint32_t index, uint32_t number,
                               const RegisterSet *live) {
    const Function *function = &liveness->audit->code->functions.items[index];
    const Block *block = &function->blocks.items[number];
    const Instruction *last = function_block_end(function, number);
    RegisterSet at_return = RESULTS | (VOLATILE & ~liveness->effects[index].destroys);
    RegisterSet after = 0;
    bool leaves = block->flags & BLOCK_RETURNS;
    bool falls_off = last->flow == FLOW_NEXT || last->flow == FLOW_BRANCH;
    for (uint32_t i = 0; i < block->edge_count; i++) {
        const Edge *edge = &function->edges.items[block->first_edge + i];
        if (edge->to == NO_INDEX)
            leaves = true;
        else if (edge->kind != EDGE_UNWIND)
            after |= live[function->blocks.items[edge->to].first];
        falls_off &= edge->kind != EDGE_NEXT || edge->to == NO_INDEX;
    }
    if (falls_off)
        return EVERYTHING;
    if (leaves)
        after |= last->flow == FLOW_RETURN ? at_return : before_call(liveness, last, at_return);
    return after;
}

/* Returns whether anything changed. */
static bool sweep(const Liveness *liveness, uint32_t index, RegisterSet *live) {
    const Function *function = &liveness->audit->code->functions.items[index];
    bool changed = false;
    for (uint32_t number = function->blocks.count; number-- > 0;) {
        const Block *block = &function->blocks.items[number];
        RegisterSet set = after_block(liveness, index, number, live);
        for (uint32_t i = block->first + block->count; i-- > block->first;) {
            const Instruction *instruction = &function->instructions.items[i];
            set = instruction_calls(instruction) ? before_call(liveness, instruction, set)
                                                 : set & ~instruction->writes;
            if (instruction->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
                set |= ARGUMENTS;
            set |= instruction->reads | PRESERVED;
            changed |= set != live[i];
            live[i] = set;
        }
    }
    return changed;
}

RegisterSet *liveness_of(const Liveness *liveness, uint32_t function) {
    size_t count = liveness->audit->code->functions.items[function].instructions.count;
    RegisterSet *live = memory_new(count, sizeof *live);
    for (int i = 0; i < MAX_SWEEPS; i++)
        if (!sweep(liveness, function, live))
            return live;
    for (size_t i = 0; i < count; i++)
        live[i] = EVERYTHING;
    return live;
}
