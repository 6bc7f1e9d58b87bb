#include "elf/instruction.h"

#define LOW_BYTE_OF(number) (UINT64_C(1) << (number))

void instruction_decoder(ZydisDecoder *decoder) {
    ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

static bool is_high_byte(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

/* Zydis lists the general registers by width, and the high bytes after the first four low ones. */
static Register number_of(ZydisRegister name) {
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15)
        return REGISTER_NONE;
    if (name >= ZYDIS_REGISTER_AX)
        return (name - ZYDIS_REGISTER_AX) % REGISTER_COUNT;
    return name - (name >= ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AH : ZYDIS_REGISTER_AL);
}

static Operand note_register(Instruction *instruction, const ZydisDecodedOperand *operand) {
    ZydisRegister name = operand->reg.value;
    Register number = number_of(name);
    if (number == REGISTER_NONE) {
        if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) && name != ZYDIS_REGISTER_RFLAGS)
            instruction->traits &= ~TRAIT_PURE;
        return (Operand){.kind = OPERAND_OTHER};
    }
    bool high = is_high_byte(name);
    RegisterSet set = operand->size == 8 && !high ? LOW_BYTE_OF(number) : SET_OF_REGISTER(number);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        instruction->writes |= set;
    if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE || high || operand->size == 16)
        instruction->reads |= set;
    return (Operand){high ? OPERAND_OTHER : OPERAND_REGISTER, number, operand->size / 8};
}

static Operand note_memory(Instruction *instruction, const ZydisDecodedInstruction *decoded,
                           const ZydisDecodedOperand *operand) {
    Register base = number_of(operand->mem.base), index = number_of(operand->mem.index);
    instruction->reads |= base == REGISTER_NONE ? 0 : SET_OF_REGISTER(base);
    instruction->reads |= index == REGISTER_NONE ? 0 : SET_OF_REGISTER(index);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        instruction->traits = (instruction->traits | TRAIT_STORES) & ~TRAIT_PURE;
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        return (Operand){0};
    instruction->base = base;
    instruction->index = index;
    instruction->scale = operand->mem.scale;
    instruction->displacement = (int32_t)operand->mem.disp.value;
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        instruction->traits |= TRAIT_THREAD;
    if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP) {
        instruction->traits |= TRAIT_RIP_RELATIVE;
        instruction->target = instruction_end(instruction) + (uint64_t)operand->mem.disp.value;
        instruction->target_offset = decoded->raw.disp.offset;
        instruction->target_size = decoded->raw.disp.size / 8;
    }
    return (Operand){OPERAND_MEMORY, REGISTER_NONE, (uint8_t)(operand->size / 8)};
}

static Operand note_immediate(Instruction *instruction, const ZydisDecodedInstruction *decoded,
                              const ZydisDecodedOperand *operand) {
    if (!instruction->immediate)
        instruction->immediate = operand->imm.value.s;
    if (operand->imm.is_relative) {
        instruction->target = instruction_end(instruction) + operand->imm.value.u;
        instruction->target_offset = decoded->raw.imm[0].offset;
        instruction->target_size = decoded->raw.imm[0].size / 8;
    }
    return (Operand){OPERAND_IMMEDIATE, REGISTER_NONE, (uint8_t)(operand->size / 8)};
}

static Flow flow_of(const ZydisDecodedInstruction *decoded) {
    bool direct = decoded->raw.imm[0].is_relative;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
    case ZYDIS_MNEMONIC_JMP:
        return direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_STOP;
    default:
        if (decoded->meta.category == ZYDIS_CATEGORY_RET)
            return FLOW_RETURN;
        return direct ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static bool may_be_pure(const ZydisDecodedInstruction *decoded) {
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
        return decoded->mnemonic != ZYDIS_MNEMONIC_DIV && decoded->mnemonic != ZYDIS_MNEMONIC_IDIV;
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_LEA;
    }
}

static void note_flags(Instruction *instruction, const ZydisDecodedInstruction *decoded) {
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    if (!flags)
        return;
    RegisterSet written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    instruction->writes |= written << 32 & SET_OF_FLAGS;
    instruction->reads |= (RegisterSet)flags->tested << 32 & SET_OF_FLAGS;
    /* With a count of zero, these leave the flags as they were. */
    bool shifts = decoded->meta.category == ZYDIS_CATEGORY_SHIFT ||
                  decoded->meta.category == ZYDIS_CATEGORY_ROTATE;
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP ||
        (shifts && instruction->immediate % 32 == 0))
        instruction->reads |= instruction->writes & SET_OF_FLAGS;
}

/* `xor %eax, %eax` does not depend on eax. */
static void note_zeroing(Instruction *instruction) {
    const Operand *operands = instruction->operands;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_XOR && operands[0].kind == OPERAND_REGISTER &&
        operands[1].kind == OPERAND_REGISTER && operands[0].number == operands[1].number &&
        operands[0].size != 2)
        instruction->reads = 0;
}

bool instruction_decode(const ZydisDecoder *decoder, Bytes bytes, uint64_t address,
                        Instruction *instruction) {
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!bytes.size || ZYAN_FAILED(ZydisDecoderDecodeInstruction(decoder, &context, bytes.data,
                                                                 bytes.size, &decoded)))
        return false;
    *instruction = (Instruction){.address = address,
                                 .pad = NO_INDEX,
                                 .mnemonic = decoded.mnemonic,
                                 .length = decoded.length,
                                 .flow = flow_of(&decoded),
                                 .traits = may_be_pure(&decoded) ? TRAIT_PURE : 0,
                                 .base = REGISTER_NONE,
                                 .index = REGISTER_NONE};
    if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3) {
        instruction->traits = TRAIT_PADDING;
        return true;
    }
    if (decoded.operand_count && ZYAN_FAILED(ZydisDecoderDecodeOperands(
                                     decoder, &context, &decoded, operands, decoded.operand_count)))
        return false;
    for (size_t i = 0; i < decoded.operand_count; i++) {
        Operand operand = {.kind = OPERAND_OTHER};
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            operand = note_register(instruction, &operands[i]);
        else if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            operand = note_memory(instruction, &decoded, &operands[i]);
        else if (operands[i].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            operand = note_immediate(instruction, &decoded, &operands[i]);
        if (i < 2 && i < decoded.operand_count_visible)
            instruction->operands[i] = operand;
    }
    note_flags(instruction, &decoded);
    note_zeroing(instruction);
    return true;
}
