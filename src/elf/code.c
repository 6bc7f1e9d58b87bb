#include "elf/code.h"

#include "elf/address_search.h"

/* A stub in the PLT, and the forwarding jump of a function that a rewriter has moved. */
#define MAX_HOPS 3U

void code_free(Code *code) {
    if (!code)
        return;
    for (size_t i = 0; i < code->functions.count; i++)
        function_free(&code->functions.items[i]);
    free(code->functions.items);
    free(code->owners.items);
    free(code);
}

uint32_t code_function_at(const Code *code, uint64_t address) {
    size_t at = SEARCH(&code->owners, code.end, address + 1);
    return at < code->owners.count && span_holds(code->owners.items[at].code, address)
               ? code->owners.items[at].function
               : NO_INDEX;
}

/* One step, for a call or jump. Only the GOT's pointers are sure to keep their values. */
static uint64_t destination(const Image *image, const Instruction *instruction) {
    if (instruction->flow == FLOW_CALL || instruction_jumps_directly(instruction))
        return instruction->target;
    if (instruction->flow != FLOW_CALL_INDIRECT && instruction->flow != FLOW_JUMP_INDIRECT)
        return 0;
    const Relocation *slot = image_relocation(image, instruction->target);
    uint64_t pointer = 0;
    bool fixed =
        span_holds(image->got, instruction->target) || (slot && slot->type == R_X86_64_JUMP_SLOT);
    return instruction->target && fixed && image_pointer(image, instruction->target, &pointer)
               ? pointer
               : 0;
}

/* The first instruction at an address that does anything. */
static bool first_instruction(const Code *code, uint64_t address, Instruction *instruction) {
    uint32_t index = code_function_at(code, address);
    if (index != NO_INDEX) {
        const Function *function = &code->functions.items[index];
        size_t count = function->parts.items[0].count;
        if (function->address != address || count == 0 || count > 2)
            return false;
        const Instruction *first = function->instructions.items;
        *instruction = first[first->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ? count - 1 : 0];
        return !function_holds(function, instruction->target);
    }
    if (!instruction_decode(&code->decoder, image_bytes(code->image, address), address,
                            instruction))
        return false;
    address = instruction_end(instruction);
    return instruction->mnemonic != ZYDIS_MNEMONIC_ENDBR64 ||
           instruction_decode(&code->decoder, image_bytes(code->image, address), address,
                              instruction);
}

uint64_t code_follow(const Code *code, uint64_t callee) {
    Instruction first;
    for (unsigned hop = 0; hop < MAX_HOPS && callee && first_instruction(code, callee, &first);
         hop++) {
        bool jumps = first.flow == FLOW_JUMP || first.flow == FLOW_JUMP_INDIRECT;
        uint64_t next = jumps ? destination(code->image, &first) : 0;
        if (!next)
            break;
        callee = next;
    }
    return callee;
}

uint64_t code_callee(const Code *code, const Instruction *instruction) {
    return code_follow(code, destination(code->image, instruction));
}
