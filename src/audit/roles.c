#include "audit/roles.h"

#include "audit/function_origin.h"

#include <string.h>

static bool calls_checker(const Code *code, const Instruction *call) {
    static const char *const prefixes[] = {"__asan_report_", "__asan_stack_", "__ubsan_handle_",
                                           "__msan_warning", "__stack_chk_fail"};
    const Symbol *symbols = NULL;
    size_t count = image_symbols_at(code->image, code_callee(code, call), &symbols);
    for (size_t i = 0; i < MIN(count, COUNT_OF(prefixes)); i++)
        for (size_t j = 0; j < COUNT_OF(prefixes); j++)
            if (strncmp(symbols[i].name, prefixes[j], strlen(prefixes[j])) == 0)
                return true;
    return false;
}

/* ud1 is the trap of -fsanitize-trap. */
static bool reports(const Code *code, const Function *function, uint32_t index) {
    const Block *block = &function->blocks.items[index];
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (instruction_calls(instruction))
            return calls_checker(code, instruction);
        if (instruction->mnemonic == ZYDIS_MNEMONIC_UD1)
            return true;
    }
    return false;
}

/* If the block ends with a branch of which one side is `side`: the other. Else NO_INDEX. */
static uint32_t other_side(const Function *function, uint32_t index, uint32_t side) {
    const Block *block = &function->blocks.items[index];
    if (function_block_end(function, index)->flow != FLOW_BRANCH || block->edge_count < 2)
        return NO_INDEX;
    const Edge *edges = &function->edges.items[block->first_edge];
    if (edges[0].to == side)
        return edges[1].to;
    return edges[1].to == side ? edges[0].to : NO_INDEX;
}

/* If the block's branch has a check on just one side: the other. Else NO_INDEX. */
static uint32_t passing_side(const Function *function, const BlockAudit *blocks, uint32_t index) {
    const Block *block = &function->blocks.items[index];
    for (uint32_t i = 0; i < MIN(block->edge_count, 2); i++) {
        uint32_t side = function->edges.items[block->first_edge + i].to;
        if (side == NO_INDEX || blocks[side].role != ROLE_CHECK)
            continue;
        uint32_t other = other_side(function, index, side);
        return other != NO_INDEX && blocks[other].role != ROLE_CHECK ? other : NO_INDEX;
    }
    return NO_INDEX;
}

/* AddressSanitizer looks twice at an access of under 8 bytes: this is the second look. */
static bool is_slow_path(const Function *function, const BlockAudit *blocks, uint32_t index) {
    const Block *block = &function->blocks.items[index];
    uint32_t passed = passing_side(function, blocks, index);
    if (passed == NO_INDEX || blocks[index].probe_count || block->entry_count != 1)
        return false;
    uint32_t before = function->edges.items[function->entries[block->first_entry]].from;
    return other_side(function, before, index) == passed;
}

static bool follows_only(const Function *function, const BlockAudit *blocks, uint32_t index,
                         uint32_t before) {
    const Block *block = &function->blocks.items[index];
    for (uint32_t i = 0; i < block->entry_count; i++) {
        uint32_t from = function->edges.items[function->entries[block->first_entry + i]].from;
        if (from != before && blocks[from].role != ROLE_CHECK &&
            (function->blocks.items[from].flags & BLOCK_REACHED))
            return false;
    }
    return index != 0 && index != before && blocks[index].role == ROLE_COUNTED;
}

/* `next` gets, for each block, its continuation or 0. */
static void find_continuations(const Audit *audit, const Function *function, BlockAudit *blocks,
                               uint32_t *next) {
    uint32_t dispatch = function_origin_dispatches(&audit->scheme, function);
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        uint32_t passed = i < dispatch ? i + 1 : passing_side(function, blocks, i);
        blocks[i].checks = passed != NO_INDEX;
        if (blocks[i].checks && blocks[i].role != ROLE_CHECK && blocks[i].role != ROLE_IGNORED &&
            follows_only(function, blocks, passed, i)) {
            next[i] = passed;
            blocks[passed].role = ROLE_CONTINUED;
        }
    }
}

void roles_find(const Audit *audit, const Function *function, BlockAudit *blocks) {
    uint32_t count = (uint32_t)function->blocks.count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t flags = function->blocks.items[i].flags;
        blocks[i].head = i;
        if ((flags & BLOCK_PADDING) || !(function->doubt || (flags & BLOCK_REACHED)))
            blocks[i].role = ROLE_IGNORED;
        else if (i && !blocks[i].probe_count && reports(audit->code, function, i))
            blocks[i].role = ROLE_CHECK;
    }
    for (uint32_t i = 0; i < count; i++)
        if (is_slow_path(function, blocks, i))
            blocks[i].role = ROLE_CHECK;
    uint32_t *next = memory_new(count, sizeof *next);
    find_continuations(audit, function, blocks, next);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = next[i]; at && blocks[i].role == ROLE_COUNTED; at = next[at])
            blocks[at].head = i;
    free(next);
}
