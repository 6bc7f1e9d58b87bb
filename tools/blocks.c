/* Prints the control flow that Mirage recovers from a binary, so that it can be checked:
 *
 *     function ADDRESS DOUBTFUL
 *     block START END ENDS_WITH_FINAL_CALL FALLS_THROUGH
 *     edge FROM TO            from a jump or a call that may throw, within the function
 */
#include "elf/code.h"
#include "elf/recovery/recover.h"

#include <inttypes.h>
#include <stdio.h>

static void print_edge(const Function *function, const Instruction *from, uint32_t to) {
    if (to != NO_INDEX)
        printf("edge %" PRIu64 " %" PRIu64 "\n", from->address,
               function_block_address(function, to));
}

static void print_block(const Function *function, uint32_t index) {
    const Block *block = &function->blocks.items[index];
    const Instruction *last = function_block_end(function, index);
    bool falls = false;
    for (uint32_t i = 0; i < block->edge_count; i++) {
        const Edge *edge = &function->edges.items[block->first_edge + i];
        falls |= edge->kind == EDGE_NEXT;
        if (edge->kind == EDGE_TAKEN || edge->kind == EDGE_TABLE)
            print_edge(function, last, edge->to);
    }
    for (const Instruction *at = &function->instructions.items[block->first]; at <= last; at++)
        print_edge(function, at, at->pad);
    printf("block %" PRIu64 " %" PRIu64 " %d %d\n", function_block_address(function, index),
           instruction_end(last), (block->flags & BLOCK_NO_RETURN) != 0, falls);
}

int main(int argc, char **argv) {
    Error error = {"usage: blocks BINARY"};
    Image *image = argc == 2 ? image_open(argv[1], &error) : NULL;
    Code *code = image ? recover_code(image, NULL, &error) : NULL;
    for (size_t i = 0; code && i < code->functions.count; i++) {
        const Function *function = &code->functions.items[i];
        printf("function %" PRIu64 " %d\n", function->address, function->doubt != DOUBT_NONE);
        for (uint32_t j = 0; j < function->blocks.count; j++)
            print_block(function, j);
    }
    int status = code ? 0 : 2;
    if (!code)
        fprintf(stderr, "%s\n", error.message);
    code_free(code);
    image_close(image);
    return status;
}
