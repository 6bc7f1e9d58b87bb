#include "repair/rewrite/probe.h"

/* A leaf function may keep data in so many bytes below the stack pointer. */
#define RED_ZONE 128
/* A hook's frame: the old stack pointer, and then the area for vectors, both aligned for xsave. */
#define FRAME_ALIGNMENT 64
#define LEGACY_AREA 512
#define XSAVE_HEADER 64
/* x87, SSE, AVX and AVX-512, and the size of their area. */
#define XSAVE_COMPONENTS 0xe7
#define XSAVE_AREA 2688

#define BYTE(number) operand_register(number, 1)
#define DWORD(number) operand_register(number, 4)
#define QWORD(number) operand_register(number, 8)
#define STACK(offset, size) operand_memory(REGISTER_RSP, REGISTER_NONE, offset, size)

/* Those with the shortest encodings first. Unwinders restore none of these, and no frame hangs on
 * one; gcc uses r10 for that. */
static const Register scratch_registers[] = {REGISTER_RAX, REGISTER_RCX, REGISTER_RDX,
                                             REGISTER_RSI, REGISTER_RDI, REGISTER_R8,
                                             REGISTER_R9,  REGISTER_R11};

/* The registers that a probe works in. */
typedef struct ScratchRegisters {
    Register registers[COUNT_OF(scratch_registers) + 1];
    size_t count;
    RegisterSet saved; /* those that are live, and the flags if they are to be saved */
    bool lowers_stack;
    uint32_t depth;
} ScratchRegisters;

static void lend(ScratchRegisters *scratch, Register number, RegisterSet live) {
    scratch->registers[scratch->count++] = number;
    scratch->saved |= live & SET_OF_REGISTER(number) ? SET_OF_REGISTER(number) : 0;
    scratch->lowers_stack |= scratch->saved != 0;
}

/* Takes dead registers before live ones. */
static ScratchRegisters borrow(size_t count, RegisterSet live) {
    ScratchRegisters scratch = {0};
    for (int spill = 0; spill <= 1; spill++)
        for (size_t i = 0; i < COUNT_OF(scratch_registers) && scratch.count < count; i++)
            if (((live & SET_OF_REGISTER(scratch_registers[i])) != 0) == spill)
                lend(&scratch, scratch_registers[i], live);
    return scratch;
}

static ScratchRegisters choose_scratch(const Counters *counters, RegisterSet live) {
    ScratchRegisters scratch = {.lowers_stack = true};
    switch (counters->counting) {
    case COUNTING_AFL_GCC:
        /* __afl_maybe_log keeps the flags and all other registers. */
        for (Register number = REGISTER_RAX; number <= REGISTER_RDX; number++)
            lend(&scratch, number, live);
        return scratch;
    case COUNTING_HOOK:
    case COUNTING_NUMBERED_HOOK:
        /* Hooks that keep other conventions may hide registers from the liveness analysis. */
        scratch = borrow(COUNT_OF(scratch_registers), ~(RegisterSet)0);
        lend(&scratch, REGISTER_R10, ~(RegisterSet)0);
        scratch.saved |= live & SET_OF_FLAGS;
        return scratch;
    default:
        /* One register holds the counter's address. Adding to it, or to the counter, without a
         * second one changes the flags, and a library needs that to reach its guard as well. */
        if ((live & SET_OF_FLAGS) ||
            (counters->counting == COUNTING_GUARD && !counters->runtime.linked))
            return borrow(2, live);
        return borrow(1, live);
    }
}

unsigned probe_cost(const ProbeStyle *style, RegisterSet live) {
    ScratchRegisters scratch = choose_scratch(style->counters, live);
    return (unsigned)__builtin_popcount((uint32_t)scratch.saved) + ((live & SET_OF_FLAGS) != 0);
}

static void note_depth(Assembly *assembly, ScratchRegisters *scratch, int change) {
    scratch->depth += change;
    assembly_note(assembly, HELD_IN_RSP, scratch->depth);
}

static void move_stack(Assembly *assembly, ScratchRegisters *scratch, int change) {
    ASSEMBLE(assembly, LEA, QWORD(REGISTER_RSP), STACK(-change, 8));
    note_depth(assembly, scratch, change);
}

static void save(Assembly *assembly, ScratchRegisters *scratch) {
    if (scratch->lowers_stack)
        move_stack(assembly, scratch, RED_ZONE);
    if (scratch->saved & SET_OF_FLAGS) {
        ASSEMBLE(assembly, PUSHFQ, {0});
        note_depth(assembly, scratch, 8);
    }
    for (size_t i = 0; i < scratch->count; i++)
        if (scratch->saved & SET_OF_REGISTER(scratch->registers[i])) {
            ASSEMBLE(assembly, PUSH, QWORD(scratch->registers[i]));
            note_depth(assembly, scratch, 8);
        }
}

static void restore(Assembly *assembly, ScratchRegisters *scratch) {
    for (size_t i = scratch->count; i-- > 0;)
        if (scratch->saved & SET_OF_REGISTER(scratch->registers[i])) {
            ASSEMBLE(assembly, POP, QWORD(scratch->registers[i]));
            note_depth(assembly, scratch, -8);
        }
    if (scratch->saved & SET_OF_FLAGS) {
        ASSEMBLE(assembly, POPFQ, {0});
        note_depth(assembly, scratch, -8);
    }
    if (scratch->lowers_stack)
        move_stack(assembly, scratch, -RED_ZONE);
}

/* Leaves the second scratch register free, and returns the counter. */
static ZydisEncoderOperand reach_counter(Assembly *assembly, const Counters *counters,
                                         uint64_t counter, const ScratchRegisters *scratch) {
    Register base = scratch->registers[0];
    Register index = scratch->registers[1];
    ZydisEncoderOperand area = operand_at(counters->runtime.area, 8);
    bool guarded = counters->counting == COUNTING_GUARD;
    if (guarded && scratch->count == 1) {
        ASSEMBLE(assembly, MOVSXD, QWORD(base), operand_at(counter, 4));
        ASSEMBLE(assembly, ADD, QWORD(base), area);
        return operand_memory(base, REGISTER_NONE, 0, 1);
    }
    ASSEMBLE(assembly, MOV, QWORD(base), area);
    if (!counters->runtime.linked)
        ASSEMBLE(assembly, MOV, QWORD(base), operand_memory(base, REGISTER_NONE, 0, 8));
    if (guarded) {
        ASSEMBLE(assembly, MOVSXD, QWORD(index), operand_at(counter, 4));
        ASSEMBLE(assembly, LEA, QWORD(base), operand_memory(base, index, 0, 8));
    }
    return operand_memory(base, REGISTER_NONE, guarded ? 0 : (int64_t)counter, 1);
}

/* Stops at 255, so that a hit never reads as none; unless the flags are live: then it wraps as
 * AFL's probes did, which is far cheaper than saving them. Both forms read before they write, since
 * in a forked child a read maps 16 pages of the map at once, and a write only one. */
static void increment(Assembly *assembly, ZydisEncoderOperand counter,
                      const ScratchRegisters *scratch, RegisterSet live) {
    if (live & SET_OF_FLAGS) {
        Register value = scratch->registers[1];
        ASSEMBLE(assembly, MOVZX, DWORD(value), counter);
        ASSEMBLE(assembly, LEA, DWORD(value), operand_memory(value, REGISTER_NONE, 1, 8));
        ASSEMBLE(assembly, MOV, counter, BYTE(value));
    } else {
        ASSEMBLE(assembly, CMP, counter, operand_immediate(-1));
        ASSEMBLE(assembly, ADC, counter, operand_immediate(0));
    }
}

static void call_hook(Assembly *assembly, const Instruction *model) {
    if (model->traits & TRAIT_RIP_RELATIVE)
        ASSEMBLE(assembly, CALL, operand_at(model->target, 8));
    else
        ASSEMBLE(assembly, CALL, operand_immediate((int64_t)model->target));
}

static void move_vectors(Assembly *assembly, Vectors vectors, bool saving) {
    ZydisEncoderOperand legacy = STACK(FRAME_ALIGNMENT, LEGACY_AREA);
    ZydisEncoderOperand extended = STACK(FRAME_ALIGNMENT, LEGACY_AREA + XSAVE_HEADER);
    if (vectors == VECTORS_SSE && saving) {
        ASSEMBLE(assembly, FXSAVE64, legacy);
    } else if (vectors == VECTORS_SSE) {
        ASSEMBLE(assembly, FXRSTOR64, legacy);
    } else if (vectors == VECTORS_AVX) {
        ASSEMBLE(assembly, MOV, DWORD(REGISTER_RAX), operand_immediate(XSAVE_COMPONENTS));
        ASSEMBLE(assembly, XOR, DWORD(REGISTER_RDX), DWORD(REGISTER_RDX));
        /* xsave writes only a part of the header, and xrstor wants the rest to be zero. */
        for (int at = 0; saving && at < XSAVE_HEADER; at += 8)
            ASSEMBLE(assembly, MOV, STACK(FRAME_ALIGNMENT + LEGACY_AREA + at, 8),
                     QWORD(REGISTER_RDX));
        if (saving)
            ASSEMBLE(assembly, XSAVE64, extended);
        else
            ASSEMBLE(assembly, XRSTOR64, extended);
    }
}

/* A hook is an ordinary function, and needs an aligned stack. */
static void call_in_frame(Assembly *assembly, const ProbeStyle *style, uint64_t number,
                          const ScratchRegisters *scratch) {
    static const int areas[] = {[VECTORS_SSE] = LEGACY_AREA, [VECTORS_AVX] = XSAVE_AREA};
    ASSEMBLE(assembly, MOV, QWORD(REGISTER_RAX), QWORD(REGISTER_RSP));
    assembly_note(assembly, HELD_IN_RAX, scratch->depth);
    ASSEMBLE(assembly, SUB, QWORD(REGISTER_RSP),
             operand_immediate(FRAME_ALIGNMENT + areas[style->vectors]));
    ASSEMBLE(assembly, AND, QWORD(REGISTER_RSP), operand_immediate(-FRAME_ALIGNMENT));
    ASSEMBLE(assembly, MOV, STACK(0, 8), QWORD(REGISTER_RAX));
    assembly_note(assembly, HELD_ON_STACK, scratch->depth);
    move_vectors(assembly, style->vectors, true);
    if (style->counters->counting == COUNTING_NUMBERED_HOOK)
        ASSEMBLE(assembly, MOV, DWORD(REGISTER_RDI), operand_immediate((int64_t)number));
    call_hook(assembly, style->hook);
    move_vectors(assembly, style->vectors, false);
    ASSEMBLE(assembly, MOV, QWORD(REGISTER_RSP), STACK(0, 8));
    assembly_note(assembly, HELD_IN_RSP, scratch->depth);
}

void probe_write(const ProbeStyle *style, uint64_t counter, RegisterSet live, Assembly *assembly) {
    ScratchRegisters scratch = choose_scratch(style->counters, live);
    save(assembly, &scratch);
    if (style->counters->counting == COUNTING_AFL_GCC) {
        ASSEMBLE(assembly, MOV, DWORD(REGISTER_RCX), operand_immediate((int64_t)counter));
        call_hook(assembly, style->hook);
    } else if (style->hook) {
        call_in_frame(assembly, style, counter, &scratch);
    } else {
        increment(assembly, reach_counter(assembly, style->counters, counter, &scratch), &scratch,
                  live);
    }
    restore(assembly, &scratch);
}

static Vectors vectors_of(const Code *code, const Instruction *instruction) {
    Bytes bytes = image_bytes(code->image, instruction->address);
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&code->decoder, NULL, bytes.data, bytes.size, &decoded)))
        return VECTORS_AVX;
    if (decoded.meta.isa_ext == ZYDIS_ISA_EXT_BASE || decoded.meta.isa_ext == ZYDIS_ISA_EXT_CET ||
        decoded.meta.isa_ext == ZYDIS_ISA_EXT_LONGMODE)
        return VECTORS_NONE;
    bool extended =
        decoded.avx.vector_length > 128 || decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    return extended ? VECTORS_AVX : VECTORS_SSE;
}

/* Whether a hook is in the binary, calls nothing, and uses only general registers. */
static bool spares_vectors(const Code *code, const Instruction *call) {
    uint32_t index = code_function_at(code, code_callee(code, call));
    if (index == NO_INDEX)
        return false;
    const Function *hook = &code->functions.items[index];
    for (size_t i = 0; i < hook->instructions.count; i++) {
        const Instruction *step = &hook->instructions.items[i];
        if (instruction_calls(step) || step->flow == FLOW_JUMP_INDIRECT ||
            (instruction_jumps_directly(step) && !function_holds(hook, step->target)) ||
            vectors_of(code, step) != VECTORS_NONE)
            return false;
    }
    return hook->doubt == DOUBT_NONE;
}

/* Arguments may pass through a function that never names them, so the least is VECTORS_SSE. */
static Vectors vectors_needed(const Code *code, const Function *function) {
    for (size_t i = 0; i < function->instructions.count; i++)
        if (vectors_of(code, &function->instructions.items[i]) == VECTORS_AVX)
            return VECTORS_AVX;
    return VECTORS_SSE;
}

ProbeStyle probe_style(const Audit *audit, const Counters *counters, uint32_t function) {
    const Function *code = &audit->code->functions.items[function];
    const ProbeList *probes = &audit->functions[function].probes;
    ProbeStyle style = {counters, counters->hook, VECTORS_NONE};
    if (counters->counting == COUNTING_AFL_GCC) {
        /* Each object file has its own copy of the hook, with its own record of the last block. */
        for (size_t i = 0; i < probes->count; i++)
            if (probes->items[i].kind == PROBE_AFL_GCC)
                style.hook = &code->instructions.items[probes->items[i].instruction];
    } else if (style.hook && !spares_vectors(audit->code, style.hook)) {
        style.vectors = vectors_needed(audit->code, code);
    }
    return style;
}
