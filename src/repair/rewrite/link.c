#include "repair/rewrite/link.h"

#include "base/number.h"
#include "elf/address_search.h"
#include "repair/rewrite/function_pointers.h"

#define OPCODE_JUMP_NEAR 0xe9
#define JUMP_LENGTH 5

typedef struct Linker {
    const Code *code;
    const Placement *placements;
    const Map *identities;
    Assembly *assembly;
    Output *output;
} Linker;

/* Where the jump to the new code goes: indirect calls must still find endbr64 at the old start. */
static uint64_t forwarding_address(const Function *function) {
    const Instruction *first = &function->instructions.items[0];
    return first->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ? instruction_end(first) : first->address;
}

static bool is_relocated(const Image *image, AddressSpan code) {
    size_t at = SEARCH(&image->relocations, address, code.start);
    return at < image->relocations.count && image->relocations.items[at].address < code.end;
}

const char *link_obstacle(const Image *image, const Function *function) {
    if (function->instructions.count == 0 ||
        forwarding_address(function) + JUMP_LENGTH > function->parts.items[0].code.end)
        return "it is too short to hold a jump to its new place";
    for (size_t i = 0; i < function->parts.count; i++)
        if (is_relocated(image, function->parts.items[i].code))
            return "the loader relocates its code";
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (instruction->target_size == 2 || instruction->target_size > 4)
            return "an instruction has a relative operand of an unusual size";
        if (instruction->flow == FLOW_CALL && instruction->target != function->address &&
            function_holds(function, instruction->target))
            return "it calls into itself, and may read its own address";
    }
    return NULL;
}

/* A jump to just past the end of a part, where no function starts, is a case that cannot happen. */
static uint64_t destination(const Linker *linker, uint32_t from, uint64_t address, bool is_case) {
    const Function *function = &linker->code->functions.items[from];
    const Placement *placement = &linker->placements[from];
    if (placement->parts && !function_holds(function, address) &&
        (is_case || code_function_at(linker->code, address) == NO_INDEX))
        for (size_t i = 0; i < function->parts.count; i++)
            if (function->parts.items[i].code.end == address)
                return placement->parts[i].end;
    uint64_t moved = placement_find(linker->code, linker->placements, address);
    return moved ? moved : address;
}

static uint64_t new_target(const Linker *linker, uint32_t from, const Instruction *instruction) {
    if (instruction_jumps_directly(instruction))
        return destination(linker, from, instruction->target, false);
    uint64_t moved = 0;
    if (instruction->flow == FLOW_CALL)
        moved = placement_find(linker->code, linker->placements, instruction->target);
    else if (function_pointers_is_known_place(instruction))
        moved = map_get(linker->identities, instruction->target);
    return moved ? moved : instruction->target;
}

static void put_distance(const Linker *linker, uint8_t *field, size_t size, uint64_t distance) {
    int64_t limit = INT64_C(1) << (8 * size - 1);
    if (field && (int64_t)distance >= -limit && (int64_t)distance < limit)
        number_write(field, size, false, distance);
    else
        linker->assembly->failed = true;
}

static void link_moved(const Linker *linker, uint32_t index) {
    const Function *function = &linker->code->functions.items[index];
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        const Position *position = &linker->placements[index].positions[i];
        size_t length = position->end - position->start;
        if (instruction->target_size == 0 || length == 0)
            continue;
        size_t size = instruction->target_size;
        size_t offset = instruction->target_offset;
        if (instruction_jumps_directly(instruction)) {
            size = length < JUMP_LENGTH ? 1 : 4;
            offset = length - size;
        }
        uint8_t *start =
            linker->assembly->bytes.data + (position->start - linker->assembly->address);
        put_distance(linker, start + offset, size,
                     new_target(linker, index, instruction) - position->end);
    }
}

/* A short jump to a moved function goes on by way of its old start. */
static void link_unmoved(const Linker *linker, uint32_t index) {
    const Function *function = &linker->code->functions.items[index];
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        uint64_t target = instruction->target_size == 4 ? new_target(linker, index, instruction)
                                                        : instruction->target;
        uint64_t field = instruction->address + instruction->target_offset;
        if (target != instruction->target)
            put_distance(linker, output_at(linker->output, field, 4), 4,
                         target - instruction_end(instruction));
    }
}

/* Tables stay where they are, so the code that finds them needs no change. */
static void link_table(const Linker *linker, uint32_t index, const JumpTable *table) {
    for (uint32_t i = 0; i < table->count; i++) {
        uint64_t old = jump_table_target(linker->code->image, table, i);
        uint64_t target = destination(linker, index, old, true);
        uint64_t entry = table->address + (uint64_t)i * table->entry_size;
        if (target != old && table->entry_size == sizeof target)
            output_set_pointer(linker->output, entry, target);
        else if (target != old)
            put_distance(linker, output_at(linker->output, entry, 4), 4, target - table->base);
    }
}

static void forward(const Linker *linker, uint32_t index) {
    uint64_t address = forwarding_address(&linker->code->functions.items[index]);
    uint8_t *jump = output_at(linker->output, address, JUMP_LENGTH);
    if (jump)
        *jump++ = OPCODE_JUMP_NEAR;
    put_distance(linker, jump, 4,
                 linker->placements[index].positions[0].entry - (address + JUMP_LENGTH));
}

/* Those with a symbol follow that. */
static void link_pointers(const Linker *linker) {
    const Image *image = linker->code->image;
    for (size_t i = 0; i < image->relocations.count; i++) {
        const Relocation *relocation = &image->relocations.items[i];
        uint64_t moved = map_get(linker->identities, relocation->value);
        if (moved && relocation->type == R_X86_64_RELATIVE)
            output_set_pointer(linker->output, relocation->address, moved);
    }
}

void link_all(const Code *code, const Placement *placements, const Map *identities,
              Assembly *assembly, Output *output) {
    Linker linker = {code, placements, identities, assembly, output};
    link_pointers(&linker);
    for (uint32_t i = 0; i < code->functions.count; i++) {
        const Function *function = &code->functions.items[i];
        if (!placements[i].positions) {
            link_unmoved(&linker, i);
            continue;
        }
        link_moved(&linker, i);
        for (size_t j = 0; j < function->tables.count; j++)
            link_table(&linker, i, &function->tables.items[j]);
        forward(&linker, i);
    }
}
