/* Who refers to which place in the code, other than by a jump within a function. */
#ifndef MIRAGE_ELF_REFERENCES_H
#define MIRAGE_ELF_REFERENCES_H

#include "elf/code.h"

typedef enum ReferenceKind {
    REFERENCE_CALL,
    REFERENCE_JUMP,
    REFERENCE_OPERAND, /* an instruction takes the address */
    REFERENCE_DATA     /* a pointer holds it */
} ReferenceKind;

typedef struct Reference {
    uint64_t target, from;
    ReferenceKind kind;
} Reference;

typedef LIST(Reference) ReferenceList;

/* Needs only the functions' instructions. Sorts by target. */
void references_find(const Code *code, ReferenceList *references);

/* The number in an instruction that may be an address, or 0. */
uint64_t references_operand(const Image *image, const Instruction *instruction);

#endif
