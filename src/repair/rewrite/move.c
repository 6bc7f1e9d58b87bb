#include "repair/rewrite/move.h"

#include "repair/rewrite/link.h"
#include "repair/unwind/frames.h"

#define FUNCTION_ALIGNMENT 16
#define OPCODE_JUMP_SHORT 0xeb
#define OPCODE_JUMP_NEAR 0xe9
#define OPCODE_ESCAPE 0x0f
#define OPCODE_BRANCH_SHORT 0x70
#define OPCODE_BRANCH_NEAR 0x80
#define CONDITION_BITS 0x0f

typedef struct Move {
    const Mover *mover;
    const Function *function;
    const FunctionAudit *audit;
    const FunctionPlan *plan;
    Placement *placement;
    ProbeStyle style;
    RegisterSet *live;
    bool *is_short; /* for each instruction: a jump that one byte is enough for */
} Move;

static const uint8_t *bytes_of(const Move *move, const Instruction *instruction) {
    return image_bytes(move->mover->audit->code->image, instruction->address).data;
}

/* All but jrcxz, loop and xbegin have a short and a near form. */
static bool has_two_forms(const Move *move, const Instruction *instruction) {
    if (!instruction_jumps_directly(instruction))
        return false;
    uint8_t opcode = bytes_of(move, instruction)[instruction->target_offset - 1] & ~CONDITION_BITS;
    return instruction->flow == FLOW_JUMP || opcode == OPCODE_BRANCH_SHORT ||
           opcode == OPCODE_BRANCH_NEAR;
}

static void write_jump(const Move *move, const Instruction *instruction, bool is_short) {
    uint8_t bytes[6] = {is_short ? OPCODE_JUMP_SHORT : OPCODE_JUMP_NEAR};
    size_t length = is_short ? 2 : 5;
    if (instruction->flow == FLOW_BRANCH) {
        uint8_t condition =
            bytes_of(move, instruction)[instruction->target_offset - 1] & CONDITION_BITS;
        bytes[0] = is_short ? OPCODE_BRANCH_SHORT | condition : OPCODE_ESCAPE;
        bytes[1] = OPCODE_BRANCH_NEAR | condition;
        length += !is_short;
    }
    buffer_append(&move->mover->assembly->bytes, (Bytes){bytes, length});
}

/* Others keep their bytes, and so the prefixes that pad a thread-local access. */
static void write_instruction(const Move *move, uint32_t index) {
    const Instruction *instruction = &move->function->instructions.items[index];
    if (has_two_forms(move, instruction))
        write_jump(move, instruction, move->is_short[index]);
    else
        buffer_append(&move->mover->assembly->bytes,
                      (Bytes){bytes_of(move, instruction), instruction->length});
}

/* The instruction before which a probe costs least. It comes after endbr64, and before the first
 * call, which may not return, and the first probe. */
static uint32_t choose_spot(const Move *move, uint32_t number) {
    const Block *block = &move->function->blocks.items[number];
    const BlockAudit *audit = &move->audit->blocks[number];
    const Instruction *instructions = move->function->instructions.items;
    uint32_t last = block->first + block->count - 1;
    if (audit->probe_count)
        last = move->audit->probes.items[audit->first_probe].instruction;
    uint32_t best = block->first + (instructions[block->first].mnemonic == ZYDIS_MNEMONIC_ENDBR64);
    if (best > last)
        return best;
    unsigned lowest = probe_cost(&move->style, move->live[best]);
    for (uint32_t i = best + 1; lowest && i <= last && !instruction_calls(&instructions[i - 1]);
         i++) {
        unsigned cost = probe_cost(&move->style, move->live[i]);
        if (cost < lowest) {
            best = i;
            lowest = cost;
        }
    }
    return best;
}

static void write_probe(const Move *move, uint32_t before) {
    bool known = before < move->function->instructions.count;
    probe_write(&move->style, counters_next(move->mover->counters),
                known ? move->live[before] : ~(RegisterSet)0, move->mover->assembly);
}

static void write_block(const Move *move, uint32_t number) {
    Assembly *assembly = move->mover->assembly;
    const Block *block = &move->function->blocks.items[number];
    uint8_t additions = move->plan->additions[number];
    uint32_t spot = additions & PROBE_INSIDE ? choose_spot(move, number) : NO_INDEX;
    uint32_t end = block->first + block->count;
    for (uint32_t i = block->first; i < end; i++) {
        Position *position = &move->placement->positions[i];
        position->entry = (uint32_t)assembly_here(assembly);
        if (i == spot)
            write_probe(move, i);
        position->start = (uint32_t)assembly_here(assembly);
        /* Padding would no longer align anything. */
        bool pads = (block->flags & BLOCK_PADDING) &&
                    move->function->instructions.items[i].mnemonic == ZYDIS_MNEMONIC_NOP;
        if (!move->plan->deletions[i] && !pads)
            write_instruction(move, i);
        position->end = (uint32_t)assembly_here(assembly);
    }
    if (spot == end)
        write_probe(move, end);
    if (additions & PROBE_FALLING)
        write_probe(move, end);
}

static bool falls_off(const Function *function, const Part *part) {
    for (uint32_t i = part->first + part->count; i-- > part->first;) {
        const Instruction *last = &function->instructions.items[i];
        if (last->mnemonic != ZYDIS_MNEMONIC_NOP)
            return last->flow == FLOW_NEXT || last->flow == FLOW_BRANCH;
    }
    return false;
}

static void write_parts(const Move *move) {
    Assembly *assembly = move->mover->assembly;
    const Function *function = move->function;
    uint32_t block = 0;
    for (size_t i = 0; i < function->parts.count; i++) {
        const Part *part = &function->parts.items[i];
        assembly_align(assembly, FUNCTION_ALIGNMENT);
        uint64_t start = assembly_here(assembly);
        for (; block < function->blocks.count &&
               function->blocks.items[block].first < part->first + part->count;
             block++)
            write_block(move, block);
        if (falls_off(function, part))
            ASSEMBLE(assembly, JMP, operand_immediate((int64_t)part->code.end));
        move->placement->parts[i] = (AddressSpan){start, assembly_here(assembly)};
        /* For a case that cannot happen, or a call that should not have returned. */
        ASSEMBLE(assembly, INT3, {0});
    }
}

/* Whether one byte reaches a jump's target in the same part, where no alignment lies between. */
static bool is_close(const Move *move, uint32_t part, uint32_t index) {
    uint64_t old = move->function->instructions.items[index].target;
    if (!span_holds(move->function->parts.items[part].code, old))
        return false;
    uint64_t target = placement_in_part((MovedPart){move->function, move->placement, part}, old);
    int64_t distance = (int64_t)(target - move->placement->positions[index].end);
    return target && distance == (int8_t)distance;
}

/* Distances only shrink, so a jump that is close stays so. Returns false if a jump that has no
 * near form is not close. */
static bool shorten_jumps(const Move *move) {
    bool reaches = true;
    for (uint32_t number = 0; number < move->function->parts.count; number++) {
        const Part *part = &move->function->parts.items[number];
        for (uint32_t i = part->first; i < part->first + part->count; i++) {
            const Instruction *instruction = &move->function->instructions.items[i];
            if (!instruction_jumps_directly(instruction))
                continue;
            move->is_short[i] = is_close(move, number, i);
            reaches &= move->is_short[i] || instruction->target_size == 4 ||
                       has_two_forms(move, instruction);
        }
    }
    return reaches;
}

/* Lays the function out twice: first with near jumps alone, to learn which can be short. */
static const char *write_function(const Move *move) {
    const Mover *mover = move->mover;
    uint64_t start = assembly_here(mover->assembly);
    Counters counters = *mover->counters;
    const char *obstacle = NULL;
    write_parts(move);
    if (shorten_jumps(move)) {
        assembly_rewind(mover->assembly, start);
        *mover->counters = counters;
        write_parts(move);
        if (!frames_can_follow(mover->audit->code->image, move->function, move->placement,
                               &mover->assembly->notes))
            obstacle = "its unwind tables cannot be translated";
    } else {
        obstacle = "a jrcxz or loop would no longer reach its target";
    }
    if (obstacle) {
        assembly_rewind(mover->assembly, start);
        *mover->counters = counters;
        placement_free(move->placement);
    }
    return obstacle;
}

const char *move_function(const Mover *mover, uint32_t function, const FunctionPlan *plan,
                          Placement *placement) {
    const Code *code = mover->audit->code;
    const Function *old = &code->functions.items[function];
    const char *obstacle =
        old->doubt == DOUBT_NONE ? link_obstacle(code->image, old) : doubt_text(old->doubt);
    if (obstacle)
        return obstacle;
    *placement = (Placement){memory_new(old->instructions.count, sizeof(Position)),
                             memory_new(old->parts.count, sizeof(AddressSpan))};
    Move move = {.mover = mover,
                 .function = old,
                 .audit = &mover->audit->functions[function],
                 .plan = plan,
                 .placement = placement,
                 .style = probe_style(mover->audit, mover->counters, function),
                 .live = liveness_of(mover->liveness, function),
                 .is_short = memory_new(old->instructions.count, sizeof(bool))};
    obstacle = write_function(&move);
    free(move.live);
    free(move.is_short);
    return obstacle;
}
