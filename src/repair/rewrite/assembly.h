/* New machine code at a known address, with notes on how it moves the stack pointer. */
#ifndef MIRAGE_REPAIR_REWRITE_ASSEMBLY_H
#define MIRAGE_REPAIR_REWRITE_ASSEMBLY_H

#include "base/memory.h"
#include "elf/instruction.h"

/* Where a probe keeps the stack pointer, less `depth` bytes, that the program had. */
typedef enum StackHolder {
    HELD_IN_RSP,
    HELD_IN_RAX,
    HELD_ON_STACK
} StackHolder;

/* Holds from `address` until the next note. */
typedef struct StackNote {
    uint64_t address;
    StackHolder holder;
    uint32_t depth;
} StackNote;

typedef LIST(StackNote) StackNotes;

/* Starts as `{.address = ...}`. */
typedef struct Assembly {
    uint64_t address;
    Buffer bytes;
    StackNotes notes;
    bool failed; /* an instruction had no encoding, as when its target is out of reach */
} Assembly;

void assembly_free(Assembly *assembly);

static inline uint64_t assembly_here(const Assembly *assembly) {
    return assembly->address + assembly->bytes.size;
}

/* Forgets all from `address` on. */
void assembly_rewind(Assembly *assembly, uint64_t address);

/* Pads with int3. */
void assembly_align(Assembly *assembly, size_t alignment);

void assembly_note(Assembly *assembly, StackHolder holder, uint32_t depth);

/* Sizes are in bytes. The immediate of a jump or call is its target's address. */
ZydisEncoderOperand operand_register(Register number, uint16_t size);
ZydisEncoderOperand operand_immediate(int64_t value);
ZydisEncoderOperand operand_memory(Register base, Register index, int64_t offset, uint16_t size);
ZydisEncoderOperand operand_at(uint64_t address, uint16_t size);

/* The operands end with a zeroed one. Use the macro: ASSEMBLE(assembly, MOV, to, from). */
void assembly_add(Assembly *assembly, ZydisMnemonic mnemonic, const ZydisEncoderOperand *operands);

#define ASSEMBLE(assembly, mnemonic, ...)                                                          \
    assembly_add(assembly, ZYDIS_MNEMONIC_##mnemonic, (ZydisEncoderOperand[4]){__VA_ARGS__})

/* Adds a short forward jump, and returns what `assembly_land` needs to make it lead there. */
size_t assembly_jump_ahead(Assembly *assembly, ZydisMnemonic mnemonic);
void assembly_land(Assembly *assembly, size_t jump);

#endif
