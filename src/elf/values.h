/* Follows a few chosen addresses, and what is loaded through them, across a function's registers
 * and stack slots.
 *
 * The addresses are those that only a compiler uses: jump tables, and the variables of a coverage
 * map. No program mixes them with its own pointers, so where paths meet, a value that comes from
 * one of them on any path is taken to do so on all. That makes the result immune to edges that are
 * never taken, such as the one behind a call that is not known to be final. */
#ifndef MIRAGE_ELF_VALUES_H
#define MIRAGE_ELF_VALUES_H

#include "elf/function.h"

#define STATE_SLOTS 12U

typedef enum Anchor {
    ANCHOR_NONE,
    ANCHOR_STACK,   /* `address` counts from the stack pointer on entry */
    ANCHOR_ADDRESS, /* `address`, which is in the focus or was computed from one that is */
    ANCHOR_POINTER  /* the 8 bytes at `address` */
} Anchor;

typedef enum ValueTerm {
    TERM_UNKNOWN,
    TERM_CONSTANT, /* `number` */
    TERM_XORED,    /* anything, xor `number` */
    TERM_ENTRY,    /* the 4 bytes at `number`, an address in the focus, perhaps xor anything */
    TERM_COUNT     /* a byte that was loaded through an anchor, after `number` additions, up to 2 */
} ValueTerm;

/* With any but the first, the address or number is one among several. */
typedef enum Choice {
    CHOICE_FIXED,
    CHOICE_PATH,
    CHOICE_DATA
} Choice;

/* The sum of an anchor and a term. All zero, it is unknown. */
typedef struct Value {
    uint64_t address, number;
    uint32_t loader; /* the instruction that loaded the pointer or entry */
    uint8_t anchor, term;
    uint8_t anchor_choice : 2, term_choice : 2;
    uint8_t unsure : 1;  /* on some path it is something else */
    uint8_t wrapped : 1; /* the term is the remainder of a division of what it says */
} Value;

typedef struct Slot {
    uint64_t place;
    Value value;
} Slot;

typedef struct State {
    Value registers[REGISTER_COUNT];
    uint32_t slot_count;
    Slot slots[STATE_SLOTS];
} State;

/* Sorted, and disjoint. */
typedef LIST(AddressSpan) Focus;

typedef struct Values Values;

/* All three must outlive the result. */
Values *values_solve(const Image *image, const Function *function, const Focus *focus);
void values_free(Values *values);

/* The state at the start of a block. Nothing is known in one that the entry does not lead to. */
void values_enter(const Values *values, uint32_t block, State *state);

/* Moves the state past an instruction. */
void values_step(const Values *values, uint32_t instruction, State *state);

/* The address of the instruction's memory operand. */
Value values_address(const Values *values, const State *state, const Instruction *instruction);

Value values_operand(const Values *values, const State *state, uint32_t instruction,
                     size_t operand);

#endif
