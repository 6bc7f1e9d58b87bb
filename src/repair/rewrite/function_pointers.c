#include "repair/rewrite/function_pointers.h"

#include "base/number.h"
#include "repair/rewrite/dynamic.h"

#include <string.h>

#define OPCODE_LEA 0x8d
#define MODRM_BUT_REGISTER 0xc7
#define MODRM_RIP_RELATIVE 0x05
/* From the opcode on. */
#define LEA_LENGTH 6

static void pin(Map *changes, uint64_t address) {
    if (map_get(changes, address))
        *map_at(changes, address) = 0;
}

static bool is_known_lea(const Code *code, uint64_t opcode_address) {
    uint64_t start = opcode_address - 1; /* at its REX prefix */
    uint32_t owner = code_function_at(code, start);
    const Function *function = owner == NO_INDEX ? NULL : &code->functions.items[owner];
    uint32_t index = function ? function_instruction_at(function, start) : NO_INDEX;
    return index != NO_INDEX &&
           function_pointers_is_known_place(&function->instructions.items[index]);
}

/* Finds what looks like a lea in code that was not decoded. */
static void pin_by_code(const Code *code, uint64_t address, Bytes bytes, Map *changes) {
    for (size_t at = 0; at + LEA_LENGTH <= bytes.size; at++) {
        const uint8_t *lea = bytes.data + at;
        if (lea[0] != OPCODE_LEA || (lea[1] & MODRM_BUT_REGISTER) != MODRM_RIP_RELATIVE)
            continue;
        uint64_t target = address + at + LEA_LENGTH + (int32_t)number_read(lea + 2, 4, false);
        if (map_get(changes, target) && !is_known_lea(code, address + at))
            pin(changes, target);
    }
}

/* Position-dependent code and data may hold an address anywhere. */
static void pin_by_numbers(const Image *image, uint64_t address, Bytes bytes, Map *changes) {
    AddressSpan symbols = image_section_span(image, ".dynsym");
    for (size_t at = 0; at + 4 <= bytes.size; at++)
        if (!span_holds(symbols, address + at))
            pin(changes, number_read(bytes.data + at, 4, false));
}

/* A packed relocation takes its address from the data, where it may have gone unnoticed. */
static void pin_by_pointers(const Image *image, uint64_t address, Bytes bytes, Map *changes) {
    for (size_t at = -address % 8; at + 8 <= bytes.size; at += 8) {
        uint64_t value = number_read(bytes.data + at, 8, false);
        if (map_get(changes, value) && !image_relocation(image, address + at))
            pin(changes, value);
    }
}

/* The large code model adds a function's distance to the GOT's address. */
static void pin_by_distances(const Code *code, Map *changes) {
    uint64_t table = dynamic_value(code->image, DT_PLTGOT);
    for (size_t i = 0; i < code->functions.count; i++) {
        const Function *function = &code->functions.items[i];
        for (size_t j = 0; j < function->instructions.count; j++)
            if (function->instructions.items[j].length == 10)
                pin(changes, table + (uint64_t)function->instructions.items[j].immediate);
    }
}

static void pin_by_segment(const Code *code, const Elf64_Phdr *segment, Map *changes) {
    const Image *image = code->image;
    Bytes bytes = image_bytes(image, segment->p_vaddr);
    if (segment->p_flags & PF_X)
        pin_by_code(code, segment->p_vaddr, bytes, changes);
    if (image->header.e_type == ET_EXEC)
        pin_by_numbers(image, segment->p_vaddr, bytes, changes);
    else if (segment->p_flags & PF_W)
        pin_by_pointers(image, segment->p_vaddr, bytes, changes);
}

Map function_pointers_changes(const Code *code, const Placement *placements) {
    const Image *image = code->image;
    Map changes = {0};
    /* Without its section, the dynamic symbols cannot follow. */
    if (image_segment(image, PT_DYNAMIC) && !image_section(image, ".dynsym"))
        return changes;
    for (size_t i = 0; i < code->functions.count; i++)
        if (placements[i].positions)
            *map_at(&changes, code->functions.items[i].address) = placements[i].positions[0].entry;
    for (size_t i = 0; i < image->segments.count; i++)
        if (image->segments.items[i].p_type == PT_LOAD)
            pin_by_segment(code, &image->segments.items[i], &changes);
    pin_by_distances(code, &changes);
    return changes;
}
