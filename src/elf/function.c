#include "elf/function.h"

#include "base/number.h"
#include "elf/address_search.h"

uint32_t function_instruction_at(const Function *function, uint64_t address) {
    for (size_t i = 0; i < function->parts.count; i++) {
        const Part *part = &function->parts.items[i];
        if (!part->count || !span_holds(part->code, address))
            continue;
        const Instruction *items = function->instructions.items + part->first;
        size_t at = address_search_from(items, part->count, sizeof *items,
                                        offsetof(Instruction, address), address);
        if (at < part->count && items[at].address == address)
            return part->first + (uint32_t)at;
    }
    return NO_INDEX;
}

uint32_t function_block_of(const Function *function, uint32_t instruction) {
    size_t low = 0, high = function->blocks.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (function->blocks.items[middle].first <= instruction)
            low = middle;
        else
            high = middle;
    }
    return (uint32_t)low;
}

uint32_t function_block_at(const Function *function, uint64_t address) {
    uint32_t instruction = function_instruction_at(function, address);
    if (instruction == NO_INDEX)
        return NO_INDEX;
    uint32_t block = function_block_of(function, instruction);
    return function->blocks.items[block].first == instruction ? block : NO_INDEX;
}

bool function_holds(const Function *function, uint64_t address) {
    for (size_t i = 0; i < function->parts.count; i++)
        if (span_holds(function->parts.items[i].code, address))
            return true;
    return false;
}

uint64_t jump_table_target(const Image *image, const JumpTable *table, uint32_t entry) {
    uint64_t address = table->address + (uint64_t)entry * table->entry_size, target = 0;
    if (table->entry_size == sizeof target)
        return image_pointer(image, address, &target) ? target : 0;
    Bytes bytes = image_bytes(image, address);
    if (bytes.size < sizeof(int32_t))
        return 0;
    return table->base + (uint64_t)(int32_t)number_read(bytes.data, sizeof(int32_t), false);
}

const char *doubt_text(Doubt doubt) {
    static const char *const texts[] = {
        [DOUBT_NONE] = "its control flow is known",
        [DOUBT_UNDECODABLE] = "some of its bytes are not instructions",
        [DOUBT_OVERLAP] = "a jump leads into the middle of an instruction",
        [DOUBT_INDIRECT_JUMP] = "an indirect jump has unknown targets",
        [DOUBT_LABELS] = "the addresses of its blocks are used as data",
        [DOUBT_ENTERED] = "it has more than one entry",
        [DOUBT_UNWIND] = "its exception table is not understood",
    };
    return texts[doubt];
}

void function_free(Function *function) {
    free(function->parts.items);
    free(function->instructions.items);
    free(function->blocks.items);
    free(function->edges.items);
    free(function->entries);
    free(function->tables.items);
    *function = (Function){0};
}
