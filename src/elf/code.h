/* The functions of an image: which one holds an address, and where a call leads. */
#ifndef MIRAGE_ELF_CODE_H
#define MIRAGE_ELF_CODE_H

#include "elf/function.h"

typedef struct FunctionSpan {
    AddressSpan code;
    uint32_t function;
} FunctionSpan;

/* Read-only for its users. */
typedef struct Code {
    const Image *image;
    LIST(Function) functions;  /* by address; the PLT is not among them */
    LIST(FunctionSpan) owners; /* one for each part, by address; they never overlap */
    ZydisDecoder decoder;
} Code;

void code_free(Code *code);

/* The function with a part that covers `address`, or NO_INDEX. */
uint32_t code_function_at(const Code *code, uint64_t address);

/* Where a call or jump leads, seen through the PLT, the GOT and functions that are only a jump: an
 * address in the image, that of an imported symbol, or 0 if it is not known. */
uint64_t code_callee(const Code *code, const Instruction *instruction);

/* The same for a call of this address. */
uint64_t code_follow(const Code *code, uint64_t callee);

#endif
