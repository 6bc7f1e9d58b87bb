#include "repair/rewrite/symbols.h"

#include <string.h>

static bool follow(const Code *code, const Placement *placements, Elf64_Sym *symbol) {
    uint32_t index = code_function_at(code, symbol->st_value);
    if (index == NO_INDEX || !placements[index].parts)
        return false;
    const Function *function = &code->functions.items[index];
    for (uint32_t i = 0; i < function->parts.count; i++) {
        MovedPart part = {function, &placements[index], i};
        uint64_t start = placement_in_part(part, symbol->st_value);
        if (!start || symbol->st_value == function->parts.items[i].code.end)
            continue;
        uint64_t end = placement_in_part(part, symbol->st_value + symbol->st_size);
        symbol->st_value = start;
        symbol->st_size = (end >= start ? end : placements[index].parts[i].end) - start;
        return true;
    }
    return false;
}

static bool names_code(const Elf64_Sym *symbol) {
    uint8_t type = ELF64_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE &&
           (type == STT_FUNC || type == STT_NOTYPE);
}

void symbols_follow(const Code *code, const Placement *placements, const Map *identities,
                    Output *output) {
    const Image *image = code->image;
    for (size_t i = 0; i < image->sections.count; i++) {
        const Elf64_Shdr *table = &image->sections.items[i].header;
        if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
            table->sh_offset > image->file.size ||
            table->sh_size > image->file.size - table->sh_offset)
            continue;
        Elf64_Sym symbol;
        for (size_t at = 0; at + sizeof symbol <= table->sh_size; at += sizeof symbol) {
            memcpy(&symbol, image->file.data + table->sh_offset + at, sizeof symbol);
            bool may_follow = table->sh_type == SHT_SYMTAB || map_get(identities, symbol.st_value);
            if (may_follow && names_code(&symbol) && follow(code, placements, &symbol)) {
                symbol.st_shndx = output_text_section(output);
                memcpy(output->file.data + table->sh_offset + at, &symbol, sizeof symbol);
            }
        }
    }
}
