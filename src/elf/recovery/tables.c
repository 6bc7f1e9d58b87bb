#include "elf/recovery/tables.h"

#include "elf/address_search.h"
#include "elf/references.h"

/* Bounds the edges of a crafted function whose many jumps share a large table. */
#define ENTRIES_FREE 65536U
#define ENTRIES_PER_INSTRUCTION 16U

static bool is_case(const Function *function, uint64_t target) {
    for (size_t i = 0; i < function->parts.count; i++)
        if (target == function->parts.items[i].code.end)
            return true;
    return target != function->address && function_instruction_at(function, target) != NO_INDEX;
}

static bool may_be_table(const Image *image, const Function *function, uint64_t address) {
    JumpTable relative = {.address = address, .base = address, .entry_size = 4};
    JumpTable absolute = {.address = address, .entry_size = 8};
    return address && address % 4 == 0 &&
           (is_case(function, jump_table_target(image, &relative, 0)) ||
            is_case(function, jump_table_target(image, &absolute, 0)));
}

static bool jumps_indirectly(const Function *function) {
    for (size_t i = 0; i < function->instructions.count; i++)
        if (function->instructions.items[i].flow == FLOW_JUMP_INDIRECT)
            return true;
    return false;
}

void tables_candidates(const Image *image, const Function *function, Focus *candidates) {
    if (!jumps_indirectly(function))
        return;
    Map seen = {0};
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        uint64_t address = references_operand(image, instruction);
        bool loads_variable = instruction->target && instruction->mnemonic != ZYDIS_MNEMONIC_LEA;
        if (address && !loads_variable && !(*map_at(&seen, address))++ &&
            may_be_table(image, function, address))
            LIST_ADD(candidates, (AddressSpan){address, address + 1});
    }
    map_free(&seen);
    SORT_BY_ADDRESS(candidates);
}

/* Leaves `entry_size` 0 if the target comes from no table. */
static JumpTable table_of(Value target) {
    JumpTable table = {.load = target.loader};
    if (target.anchor == ANCHOR_ADDRESS && target.anchor_choice == CHOICE_FIXED &&
        target.term == TERM_ENTRY && target.number == target.address) {
        table.address = table.base = target.address;
        table.entry_size = 4;
    } else if (target.anchor == ANCHOR_POINTER && target.anchor_choice == CHOICE_DATA &&
               target.term == TERM_CONSTANT && target.number == 0) {
        table.address = target.address;
        table.entry_size = 8;
    }
    return table;
}

static void measure(const Image *image, const Function *function, const Map *starts,
                    JumpTable *table, size_t *budget) {
    bool leads_inside = false;
    for (; *budget; --*budget, table->count++) {
        uint64_t target = jump_table_target(image, table, table->count);
        uint64_t place = table->address + (uint64_t)table->count * table->entry_size;
        if (!is_case(function, target) || (table->count && map_get(starts, place)))
            break;
        leads_inside |= function_holds(function, target);
    }
    if (!*budget || !leads_inside)
        table->count = 0;
}

static bool may_be_tail_call(const State *state, const Instruction *jump, Value target) {
    const Value *stack = &state->registers[REGISTER_RSP];
    return (jump->traits & TRAIT_RIP_RELATIVE) ||
           (stack->address == 0 && target.term != TERM_ENTRY && target.anchor != ANCHOR_ADDRESS);
}

size_t tables_resolve(const Image *image, Function *function, const Focus *candidates,
                      const Map *starts) {
    if (!jumps_indirectly(function))
        return 0;
    Values *values = values_solve(image, function, candidates);
    size_t unknown = 0;
    size_t budget = ENTRIES_FREE + ENTRIES_PER_INSTRUCTION * function->instructions.count;
    function->tables.count = 0;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        const Block *block = &function->blocks.items[i];
        const Instruction *jump = function_block_end(function, i);
        if (jump->flow != FLOW_JUMP_INDIRECT)
            continue;
        State state;
        values_enter(values, i, &state);
        uint32_t last = block->first + block->count - 1;
        for (uint32_t j = block->first; j < last; j++)
            values_step(values, j, &state);
        Value target = values_operand(values, &state, last, 0);
        JumpTable table = table_of(target);
        table.jump = last;
        if (table.entry_size)
            measure(image, function, starts, &table, &budget);
        if (table.count)
            LIST_ADD(&function->tables, table);
        else
            unknown += !may_be_tail_call(&state, jump, target);
    }
    values_free(values);
    return unknown;
}
