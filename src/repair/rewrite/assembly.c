#include "repair/rewrite/assembly.h"

#define INT3 0xcc

void assembly_free(Assembly *assembly) {
    buffer_free(&assembly->bytes);
    free(assembly->notes.items);
}

void assembly_rewind(Assembly *assembly, uint64_t address) {
    StackNotes *notes = &assembly->notes;
    assembly->bytes.size = address - assembly->address;
    while (notes->count && notes->items[notes->count - 1].address > address)
        notes->count--;
}

void assembly_align(Assembly *assembly, size_t alignment) {
    while (assembly_here(assembly) % alignment)
        buffer_append(&assembly->bytes, (Bytes){&(uint8_t){INT3}, 1});
}

void assembly_note(Assembly *assembly, StackHolder holder, uint32_t depth) {
    LIST_ADD(&assembly->notes, (StackNote){assembly_here(assembly), holder, depth});
}

static ZydisRegister register_of(Register number, uint16_t size) {
    if (number == REGISTER_NONE)
        return ZYDIS_REGISTER_NONE;
    /* Zydis counts ah, ch, dh and bh between bl and spl. */
    if (size == 1)
        return ZydisRegisterEncode(ZYDIS_REGCLASS_GPR8, number < 4 ? number : number + 4);
    return ZydisRegisterEncode(size == 4 ? ZYDIS_REGCLASS_GPR32 : ZYDIS_REGCLASS_GPR64, number);
}

ZydisEncoderOperand operand_register(Register number, uint16_t size) {
    return (ZydisEncoderOperand){ZYDIS_OPERAND_TYPE_REGISTER,
                                 .reg.value = register_of(number, size)};
}

ZydisEncoderOperand operand_immediate(int64_t value) {
    return (ZydisEncoderOperand){ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value};
}

ZydisEncoderOperand operand_memory(Register base, Register index, int64_t offset, uint16_t size) {
    return (ZydisEncoderOperand){
        ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {register_of(base, 8), register_of(index, 8), index != REGISTER_NONE, offset, size}};
}

ZydisEncoderOperand operand_at(uint64_t address, uint16_t size) {
    return (ZydisEncoderOperand){
        ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {.base = ZYDIS_REGISTER_RIP, .displacement = (int64_t)address, .size = size}};
}

void assembly_add(Assembly *assembly, ZydisMnemonic mnemonic, const ZydisEncoderOperand *operands) {
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .mnemonic = mnemonic};
    for (; operands->type != ZYDIS_OPERAND_TYPE_UNUSED; operands++)
        request.operands[request.operand_count++] = *operands;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize length = sizeof bytes;
    if (ZYAN_SUCCESS(ZydisEncoderEncodeInstructionAbsolute(&request, bytes, &length,
                                                           assembly_here(assembly))))
        buffer_append(&assembly->bytes, (Bytes){bytes, length});
    else
        assembly->failed = true;
}

size_t assembly_jump_ahead(Assembly *assembly, ZydisMnemonic mnemonic) {
    ZydisEncoderOperand itself[2] = {operand_immediate((int64_t)assembly_here(assembly))};
    assembly_add(assembly, mnemonic, itself);
    return assembly->bytes.size;
}

void assembly_land(Assembly *assembly, size_t jump) {
    size_t distance = assembly->bytes.size - jump;
    assembly->failed |= distance > INT8_MAX;
    if (!assembly->failed)
        assembly->bytes.data[jump - 1] = (uint8_t)distance;
}
