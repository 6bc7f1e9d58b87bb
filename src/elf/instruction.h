/* One machine instruction, reduced to what analyses ask about. */
#ifndef MIRAGE_ELF_INSTRUCTION_H
#define MIRAGE_ELF_INSTRUCTION_H

#include "base/buffer.h"

#include <Zydis/Zydis.h>

/* In place of the index of an instruction, block, table or function. */
#define NO_INDEX UINT32_MAX

/* The general registers, numbered as the processor encodes them. */
typedef enum Register {
    REGISTER_RAX,
    REGISTER_RCX,
    REGISTER_RDX,
    REGISTER_RBX,
    REGISTER_RSP,
    REGISTER_RBP,
    REGISTER_RSI,
    REGISTER_RDI,
    REGISTER_R8,
    REGISTER_R9,
    REGISTER_R10,
    REGISTER_R11,
    REGISTER_R12,
    REGISTER_R13,
    REGISTER_R14,
    REGISTER_R15,
    REGISTER_COUNT,
    REGISTER_NONE = REGISTER_COUNT
} Register;

/* Bit n is the low byte of register n, bit 16 + n the rest of it. Above them lie the status flags,
 * at 32 plus their place in RFLAGS. */
typedef uint64_t RegisterSet;
#define SET_OF_REGISTER(number) (UINT64_C(0x10001) << (number))
#define SET_OF_CARRY (UINT64_C(1) << 32)
#define SET_OF_FLAGS (UINT64_C(0x8d5) << 32)

typedef enum Flow {
    FLOW_NEXT,
    FLOW_CALL,          /* to `target` */
    FLOW_CALL_INDIRECT, /* `target` is the pointer's address, if that is RIP-relative */
    FLOW_BRANCH,        /* to `target` or on: jcc, and also jrcxz, loop and xbegin */
    FLOW_JUMP,          /* to `target` */
    FLOW_JUMP_INDIRECT,
    FLOW_RETURN,
    FLOW_STOP /* ud2, hlt, int3 */
} Flow;

typedef enum OperandKind {
    OPERAND_NONE,
    OPERAND_REGISTER, /* a general one, and not ah, bh, ch or dh */
    OPERAND_MEMORY,
    OPERAND_IMMEDIATE,
    OPERAND_OTHER
} OperandKind;

typedef struct Operand {
    uint8_t kind;   /* OperandKind */
    uint8_t number; /* of a register */
    uint8_t size;   /* in bytes */
} Operand;

enum {
    TRAIT_RIP_RELATIVE = 1, /* its memory operand is at `target` */
    TRAIT_THREAD = 2,       /* its memory operand is relative to fs or gs */
    TRAIT_STORES = 4,       /* it writes memory */
    TRAIT_PURE = 8,         /* it changes only what is in `writes`, and goes on */
    TRAIT_PADDING = 16      /* nop or int3 */
};

typedef struct Instruction {
    uint64_t address;
    uint64_t target;   /* of a direct call or jump, or of a RIP-relative operand; else 0 */
    int64_t immediate; /* the first, sign-extended if the instruction does that */
    /* What may be left unchanged, as by cmov or a write of 16 bits, is in both sets. For a call or
     * return they hold the instruction's own effect, and nothing of the calling convention. */
    RegisterSet reads, writes;
    int32_t displacement; /* of the memory operand */
    uint32_t pad;         /* for a call, the block at which an exception lands, or NO_INDEX */
    uint16_t mnemonic;    /* ZydisMnemonic */
    uint8_t length;
    uint8_t flow;                       /* Flow */
    uint8_t traits;                     /* TRAIT_ */
    uint8_t target_offset, target_size; /* the bytes that encode `target`; size 0 without one */
    uint8_t base, index, scale;         /* of the memory operand; REGISTER_NONE if it lacks one */
    Operand operands[2];                /* the first visible ones, destination first */
} Instruction;

void instruction_decoder(ZydisDecoder *decoder);

/* Decodes the start of `bytes`, which lie at `address`. */
bool instruction_decode(const ZydisDecoder *decoder, Bytes bytes, uint64_t address,
                        Instruction *instruction);

static inline uint64_t instruction_end(const Instruction *instruction) {
    return instruction->address + instruction->length;
}

static inline bool instruction_calls(const Instruction *instruction) {
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
}

static inline bool instruction_jumps_directly(const Instruction *instruction) {
    return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

#endif
