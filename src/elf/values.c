#include "elf/values.h"

#include "elf/address_search.h"

/* Code from a compiler settles within a few sweeps. Crafted code must not take more time or memory
 * than these allow. */
#define MAX_SWEEPS 24U
#define MAX_BLOCKS (1U << 19)
#define MAX_ADDITIONS 2U
/* Keeps the slots of a realigned stack apart from all others. */
#define FRAME_SHIFT 32U

struct Values {
    const Image *image;
    const Function *function;
    const Focus *focus;
    State *states; /* at the start of each block; NULL if there are too many */
    bool *known, *changed;
};

static Value constant(uint64_t number) {
    return (Value){.term = TERM_CONSTANT, .number = number};
}

static Value anchored(Anchor anchor, uint64_t address) {
    return (Value){.anchor = anchor, .address = address, .term = TERM_CONSTANT};
}

static Value from_address(const Values *values, uint64_t address) {
    size_t at = SEARCH(values->focus, end, address + 1);
    if (at < values->focus->count && span_holds(values->focus->items[at], address))
        return anchored(ANCHOR_ADDRESS, address);
    return constant(address);
}

/* Only in position-dependent code can a number be an address. */
static Value from_number(const Values *values, int64_t number) {
    return values->image->header.e_type == ET_EXEC ? from_address(values, (uint64_t)number)
                                                   : constant((uint64_t)number);
}

/* Where paths meet, the higher rank wins. An address is kept in a register from block to block,
 * and what was loaded through it is more likely a left-over. */
typedef enum Rank {
    RANK_NONE,
    RANK_STACK,
    RANK_LOADED,
    RANK_ADDRESS
} Rank;

static Rank rank(const Value *value) {
    if (value->anchor == ANCHOR_ADDRESS)
        return RANK_ADDRESS;
    if (value->anchor == ANCHOR_POINTER || value->term >= TERM_ENTRY)
        return RANK_LOADED;
    return value->anchor == ANCHOR_STACK ? RANK_STACK : RANK_NONE;
}

static void add_term(Value *sum, const Value *other) {
    if (sum->term == TERM_CONSTANT && other->term == TERM_CONSTANT) {
        sum->number += other->number;
        sum->term_choice = MAX(sum->term_choice, other->term_choice);
    } else if (sum->term == TERM_CONSTANT) {
        sum->term = other->term;
        sum->number = other->number;
        sum->term_choice = other->term_choice;
        sum->wrapped = other->wrapped;
        sum->loader = other->term == TERM_ENTRY ? other->loader : sum->loader;
    } else if (other->term != TERM_CONSTANT) {
        sum->term = TERM_UNKNOWN;
    }
}

static Value add(Value a, Value b) {
    if (a.term == TERM_COUNT || b.term == TERM_COUNT) {
        Value count = a.term == TERM_COUNT ? a : b;
        count.number = MIN(count.number + 1, MAX_ADDITIONS);
        return count;
    }
    Value sum = a.anchor >= b.anchor ? a : b, other = a.anchor >= b.anchor ? b : a;
    if (other.anchor != ANCHOR_NONE)
        other = (Value){0};
    add_term(&sum, &other);
    sum.unsure |= other.unsure;
    if (sum.term == TERM_CONSTANT && (sum.anchor == ANCHOR_ADDRESS || sum.anchor == ANCHOR_STACK)) {
        sum.address += sum.number;
        sum.anchor_choice = MAX(sum.anchor_choice, sum.term_choice);
        sum.number = sum.term_choice = 0;
    }
    return sum;
}

/* Returns whether `known` changed. */
static bool meet(Value *known, const Value *other, Choice choice) {
    Value was = *known;
    if (rank(known) != rank(other)) {
        *known = rank(known) > rank(other) ? was : *other;
        known->unsure = true;
        return rank(&was) < rank(other) || !was.unsure;
    }
    if (known->anchor != other->anchor ||
        (rank(known) == RANK_LOADED && known->term != other->term &&
         known->anchor == ANCHOR_NONE)) {
        known->unsure = true;
        return !was.unsure;
    }
    known->unsure |= other->unsure;
    known->anchor_choice = MAX(known->anchor_choice, other->anchor_choice);
    if (known->anchor >= ANCHOR_ADDRESS && known->address != other->address)
        known->anchor_choice = MAX(known->anchor_choice, choice);
    if (known->term != other->term)
        known->term = TERM_UNKNOWN;
    if (known->term != TERM_UNKNOWN) {
        known->term_choice = MAX(known->term_choice, other->term_choice);
        if (known->number != other->number)
            known->term_choice = MAX(known->term_choice, choice);
    }
    return known->term != was.term || known->unsure != was.unsure ||
           known->anchor_choice != was.anchor_choice || known->term_choice != was.term_choice;
}

static uint32_t find_slot(const State *state, uint64_t place) {
    uint32_t at = 0;
    while (at < state->slot_count && state->slots[at].place != place)
        at++;
    return at;
}

/* Addresses are kept for long, and all else for a few instructions: that is what gives way. */
static uint32_t cheap_slot(const State *state) {
    uint32_t at = 0;
    while (at < state->slot_count && state->slots[at].value.anchor == ANCHOR_ADDRESS)
        at++;
    return at;
}

static void drop_slot(State *state, uint32_t at) {
    if (at < state->slot_count)
        memmove(&state->slots[at], &state->slots[at + 1],
                (--state->slot_count - at) * sizeof(Slot));
}

static void store(State *state, Value address, Value value) {
    if (address.anchor != ANCHOR_STACK || address.term != TERM_CONSTANT)
        return;
    drop_slot(state, find_slot(state, address.address));
    if (rank(&value) < RANK_LOADED)
        return;
    if (state->slot_count == STATE_SLOTS)
        drop_slot(state, cheap_slot(state) % STATE_SLOTS);
    state->slots[state->slot_count++] = (Slot){address.address, value};
}

static bool meet_slot(State *known, const Slot *slot) {
    uint32_t at = find_slot(known, slot->place);
    if (at < known->slot_count)
        return meet(&known->slots[at].value, &slot->value, CHOICE_PATH);
    if (known->slot_count == STATE_SLOTS && slot->value.anchor == ANCHOR_ADDRESS)
        drop_slot(known, cheap_slot(known));
    if (known->slot_count == STATE_SLOTS)
        return false;
    known->slots[known->slot_count] = *slot;
    known->slots[known->slot_count++].value.unsure = true;
    return true;
}

static Value load(const State *state, Value address, uint32_t instruction, unsigned size) {
    if (address.anchor == ANCHOR_STACK && address.term == TERM_CONSTANT) {
        uint32_t at = find_slot(state, address.address);
        return at < state->slot_count ? state->slots[at].value : (Value){0};
    }
    Value value = {.loader = instruction, .unsure = address.unsure};
    Choice choice = address.term == TERM_CONSTANT ? address.anchor_choice : CHOICE_DATA;
    if (address.anchor >= ANCHOR_ADDRESS && size == 1) {
        value.term = TERM_COUNT;
    } else if (address.anchor == ANCHOR_ADDRESS && size == 4) {
        value.term = TERM_ENTRY;
        value.number = address.address;
        value.term_choice = choice;
        /* One of several tables, at an unknown index, is no table. */
        if (address.term != TERM_CONSTANT && address.anchor_choice != CHOICE_FIXED)
            value.number = 0;
    } else if (address.anchor == ANCHOR_ADDRESS && size == 8 &&
               address.anchor_choice == CHOICE_FIXED) {
        value.anchor = ANCHOR_POINTER;
        value.address = address.address;
        value.anchor_choice = choice;
        value.term = TERM_CONSTANT;
    }
    return value;
}

Value values_address(const Values *values, const State *state, const Instruction *instruction) {
    if (instruction->traits & TRAIT_THREAD)
        return (Value){0};
    if (instruction->traits & TRAIT_RIP_RELATIVE)
        return from_address(values, instruction->target);
    Value address = from_number(values, instruction->displacement);
    if (instruction->base != REGISTER_NONE)
        address = add(state->registers[instruction->base], address);
    if (instruction->index == REGISTER_NONE)
        return address;
    Value index = state->registers[instruction->index];
    /* What seems a constant index, as in a loop's first round, must not hide where a table starts.
     */
    return add(address, instruction->scale == 1 ? index : (Value){0});
}

Value values_operand(const Values *values, const State *state, uint32_t instruction,
                     size_t operand) {
    const Instruction *at = &values->function->instructions.items[instruction];
    const Operand *source = &at->operands[operand];
    if (source->kind == OPERAND_IMMEDIATE)
        return from_number(values, at->immediate);
    if (source->kind == OPERAND_REGISTER) {
        Value value = state->registers[source->number];
        return source->size >= 4 || value.term == TERM_COUNT ? value : (Value){0};
    }
    if (source->kind != OPERAND_MEMORY)
        return (Value){0};
    uint64_t pointer = 0;
    if (span_holds(values->image->got, at->target) &&
        image_pointer(values->image, at->target, &pointer))
        return from_address(values, pointer);
    return load(state, values_address(values, state, at), instruction, source->size);
}

static bool is_conditional_move(const Instruction *instruction) {
    return instruction->mnemonic >= ZYDIS_MNEMONIC_CMOVB &&
           instruction->mnemonic <= ZYDIS_MNEMONIC_CMOVZ;
}

/* What an instruction with two operands makes of them. */
static Value combine(const Instruction *instruction, Value first, Value second) {
    bool by_constant = instruction->operands[1].kind == OPERAND_IMMEDIATE;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
        return add(first, second);
    case ZYDIS_MNEMONIC_ADC:
        return add(add(first, second), (Value){0});
    case ZYDIS_MNEMONIC_INC:
        return add(first, constant(1));
    case ZYDIS_MNEMONIC_SUB:
        return by_constant ? add(first, constant(-(uint64_t)instruction->immediate)) : (Value){0};
    case ZYDIS_MNEMONIC_XOR:
        if (!instruction->reads)
            return constant(0);
        if (!by_constant && (first.term == TERM_ENTRY) != (second.term == TERM_ENTRY))
            return first.term == TERM_ENTRY ? first : second;
        return by_constant ? (Value){.term = TERM_XORED, .number = (uint32_t)instruction->immediate}
                           : (Value){0};
    default:
        if (!is_conditional_move(instruction))
            return (Value){0};
        if (first.term == TERM_COUNT || second.term == TERM_COUNT)
            return add(first, second);
        meet(&first, &second, CHOICE_DATA);
        first.anchor_choice = first.term_choice = CHOICE_DATA;
        return first;
    }
}

static Value result_of(const Values *values, const State *state, uint32_t index) {
    const Instruction *instruction = &values->function->instructions.items[index];
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSXD:
        return values_operand(values, state, index, 1);
    case ZYDIS_MNEMONIC_LEA:
        return values_address(values, state, instruction);
    case ZYDIS_MNEMONIC_POP:
        return load(state, state->registers[REGISTER_RSP], index, sizeof(uint64_t));
    default:
        return combine(instruction, values_operand(values, state, index, 0),
                       values_operand(values, state, index, 1));
    }
}

/* Returns false for an instruction that needs no treatment of its own. */
static bool step_special(const Values *values, uint32_t index, State *state) {
    const Instruction *instruction = &values->function->instructions.items[index];
    Value *registers = state->registers, *stack = &registers[REGISTER_RSP];
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        /* gcc keeps values in scratch registers if it knows the callee, and afl-gcc's hook spoils
         * none. But rdx may be half of a result, and a number in rdi was this call's argument. */
        registers[REGISTER_RAX] = (Value){0};
        registers[REGISTER_RDX].unsure = true;
        if (registers[REGISTER_RDX].anchor != ANCHOR_ADDRESS)
            registers[REGISTER_RDX] = (Value){0};
        if (registers[REGISTER_RDI].anchor != ANCHOR_ADDRESS)
            registers[REGISTER_RDI] = (Value){0};
        return true;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        stack->address -= sizeof(uint64_t);
        store(state, *stack, values_operand(values, state, index, 0));
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        *stack = add(registers[REGISTER_RBP], constant(sizeof(uint64_t)));
        registers[REGISTER_RBP] = (Value){0};
        return true;
    case ZYDIS_MNEMONIC_CDQE:
        return true;
    case ZYDIS_MNEMONIC_DIV:
        /* With IJON's states, a counter's index is (state ^ number) % the size of the map. */
        if (instruction->operands[0].size != sizeof(uint32_t) || registers[REGISTER_RAX].anchor ||
            (registers[REGISTER_RAX].term != TERM_ENTRY &&
             registers[REGISTER_RAX].term != TERM_XORED))
            return false;
        registers[REGISTER_RDX] = registers[REGISTER_RAX];
        registers[REGISTER_RDX].wrapped = true;
        registers[REGISTER_RAX] = (Value){0};
        return true;
    default:
        return false;
    }
}

void values_step(const Values *values, uint32_t instruction, State *state) {
    const Instruction *at = &values->function->instructions.items[instruction];
    const Operand *target = &at->operands[0];
    if (step_special(values, instruction, state))
        return;
    if ((at->traits & TRAIT_STORES) && target->kind == OPERAND_MEMORY)
        store(state, values_address(values, state, at), result_of(values, state, instruction));
    unsigned written = (at->writes | at->writes >> REGISTER_COUNT) & UINT16_MAX;
    bool has_result = target->kind == OPERAND_REGISTER && (written >> target->number & 1);
    Value result = has_result ? result_of(values, state, instruction) : (Value){0};
    Value *stack = &state->registers[REGISTER_RSP], stack_was = *stack;
    for (unsigned rest = written; rest; rest &= rest - 1)
        state->registers[__builtin_ctz(rest)] = (Value){0};
    if (has_result && (target->size >= 4 || result.term == TERM_COUNT))
        state->registers[target->number] = result;
    if (at->mnemonic == ZYDIS_MNEMONIC_POP || at->mnemonic == ZYDIS_MNEMONIC_POPFQ)
        *stack = add(stack_was, constant(sizeof(uint64_t)));
    if (stack->anchor != ANCHOR_STACK || stack->term != TERM_CONSTANT)
        *stack = anchored(ANCHOR_STACK, (uint64_t)(instruction + 1) << FRAME_SHIFT);
}

void values_enter(const Values *values, uint32_t block, State *state) {
    if (values->known[block]) {
        *state = values->states[block];
    } else {
        *state = (State){0};
        state->registers[REGISTER_RSP] = anchored(ANCHOR_STACK, block ? INT64_MAX : 0);
    }
}

static void flow_into(Values *values, uint32_t block, const State *state) {
    State *known = &values->states[block];
    bool changed = !values->known[block];
    if (changed) {
        *known = *state;
    } else {
        for (size_t i = 0; i < REGISTER_COUNT; i++) {
            Value *value = &known->registers[i];
            /* Constants and the like are cheap to keep, but not worth another sweep. */
            ValueTerm was = value->term;
            changed |= meet(value, &state->registers[i], CHOICE_PATH) &&
                       (rank(value) >= RANK_LOADED || was == TERM_CONSTANT || was == TERM_XORED);
        }
        for (size_t i = 0; i < state->slot_count; i++)
            changed |= meet_slot(known, &state->slots[i]);
    }
    values->known[block] = true;
    values->changed[block] |= changed;
}

static void visit(Values *values, uint32_t index) {
    const Function *function = values->function;
    const Block *block = &function->blocks.items[index];
    State state = values->states[index];
    values->changed[index] = false;
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        values_step(values, i, &state);
        if (function->instructions.items[i].pad != NO_INDEX)
            flow_into(values, function->instructions.items[i].pad, &state);
    }
    for (uint32_t i = 0; i < block->edge_count; i++) {
        const Edge *edge = &function->edges.items[block->first_edge + i];
        if (edge->to != NO_INDEX && edge->kind != EDGE_UNWIND)
            flow_into(values, edge->to, &state);
    }
}

/* Lists the blocks that the entry leads to, each after its successors but for loops. */
static size_t post_order(const Function *function, uint32_t *order) {
    size_t count = 0, depth = 0;
    uint32_t *path = memory_new(function->blocks.count, sizeof *path);
    uint32_t *taken = memory_new(function->blocks.count, sizeof *taken); /* edges, plus 1 */
    path[depth++] = 0;
    taken[0] = 1;
    while (depth) {
        uint32_t at = path[depth - 1];
        const Block *block = &function->blocks.items[at];
        if (taken[at] > block->edge_count) {
            order[count++] = path[--depth];
            continue;
        }
        uint32_t next = function->edges.items[block->first_edge + taken[at]++ - 1].to;
        if (next != NO_INDEX && !taken[next]) {
            taken[next] = 1;
            path[depth++] = next;
        }
    }
    free(path);
    free(taken);
    return count;
}

static void settle(Values *values) {
    uint32_t *order = memory_new(values->function->blocks.count, sizeof *order);
    size_t count = post_order(values->function, order);
    State entry;
    values_enter(values, 0, &entry);
    flow_into(values, 0, &entry);
    bool moved = true;
    for (unsigned sweep = 0; moved && sweep < MAX_SWEEPS; sweep++) {
        moved = false;
        for (size_t i = count; i-- > 0;) {
            if (values->changed[order[i]]) {
                visit(values, order[i]);
                moved = true;
            }
        }
    }
    free(order);
}

Values *values_solve(const Image *image, const Function *function, const Focus *focus) {
    size_t blocks = function->blocks.count;
    Values *values = memory_new(1, sizeof *values);
    *values = (Values){image,
                       function,
                       focus,
                       NULL,
                       memory_new(blocks, sizeof(bool)),
                       memory_new(blocks, sizeof(bool))};
    if (blocks && blocks <= MAX_BLOCKS) {
        values->states = memory_new(blocks, sizeof(State));
        settle(values);
    }
    return values;
}

void values_free(Values *values) {
    free(values->states);
    free(values->known);
    free(values->changed);
    free(values);
}
