#include "elf/references.h"

#include "base/number.h"
#include "elf/address_search.h"

uint64_t references_operand(const Image *image, const Instruction *instruction) {
    if (instruction->target_size)
        return instruction->traits & TRAIT_RIP_RELATIVE ? instruction->target : 0;
    if (image->header.e_type != ET_EXEC)
        return 0;
    bool moves =
        instruction->mnemonic == ZYDIS_MNEMONIC_MOV || instruction->mnemonic == ZYDIS_MNEMONIC_PUSH;
    return (uint64_t)(moves && instruction->immediate ? instruction->immediate
                                                      : instruction->displacement);
}

static void note(const Code *code, Reference reference, ReferenceList *references) {
    if (code_function_at(code, reference.target) != NO_INDEX)
        LIST_ADD(references, reference);
}

/* SanitizerCoverage lists blocks' addresses in `names`, and nothing ever jumps to them. */
static void note_pointer(const Code *code, AddressSpan names, uint64_t place, uint64_t target,
                         ReferenceList *references) {
    if (!span_holds(names, place))
        note(code, (Reference){target, place, REFERENCE_DATA}, references);
}

static void find_in_function(const Code *code, const Function *function,
                             ReferenceList *references) {
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        uint64_t from = instruction->address, target = instruction->target;
        if (instruction->flow == FLOW_CALL)
            note(code, (Reference){target, from, REFERENCE_CALL}, references);
        else if (instruction_jumps_directly(instruction) && !function_holds(function, target))
            note(code, (Reference){target, from, REFERENCE_JUMP}, references);
        else if ((target = references_operand(code->image, instruction)))
            note(code, (Reference){target, from, REFERENCE_OPERAND}, references);
    }
}

static bool holds_data(const Elf64_Shdr *header) {
    return (header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
           (header->sh_type == SHT_PROGBITS || header->sh_type == SHT_INIT_ARRAY ||
            header->sh_type == SHT_FINI_ARRAY);
}

/* For files whose pointers have no relocation that holds their value. */
static void scan_data(const Code *code, AddressSpan names, ReferenceList *references) {
    const Image *image = code->image;
    uint64_t budget = image->file.size; /* only sections that overlap can exceed it */
    for (size_t i = 0; i < image->sections.count; i++) {
        const Elf64_Shdr *header = &image->sections.items[i].header;
        if (!holds_data(header) || header->sh_size > budget)
            continue;
        budget -= header->sh_size;
        for (uint64_t at = -header->sh_addr % 8; at + 8 <= header->sh_size; at += 8) {
            uint64_t target = number_read(image->file.data + header->sh_offset + at, 8, false);
            note_pointer(code, names, header->sh_addr + at, target, references);
        }
    }
}

void references_find(const Code *code, ReferenceList *references) {
    const Image *image = code->image;
    AddressSpan names = image_section_span(image, "__sancov_pcs");
    for (size_t i = 0; i < code->functions.count; i++)
        find_in_function(code, &code->functions.items[i], references);
    for (size_t i = 0; i < image->relocations.count; i++) {
        const Relocation *relocation = &image->relocations.items[i];
        uint64_t target = 0;
        if (image_pointer(image, relocation->address, &target))
            note_pointer(code, names, relocation->address, target, references);
    }
    if (image->header.e_type == ET_EXEC || image_section(image, ".relr.dyn"))
        scan_data(code, names, references);
    SORT_BY_ADDRESS(references);
}
