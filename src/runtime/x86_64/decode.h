/* Finds the size of an instruction, and what ties it to its address. The fuzzer's decoder is a
 * shared library, which a target cannot be made to load. */
#ifndef MIRAGE_RUNTIME_X86_64_DECODE_H
#define MIRAGE_RUNTIME_X86_64_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum DecodedKind {
    DECODED_PLAIN,  /* always goes on to the next */
    DECODED_BRANCH, /* a jump on a condition of the flags */
    DECODED_RETURN,
    DECODED_INDIRECT_JUMP,
    DECODED_OTHER /* any other jump, a call or a trap */
} DecodedKind;

typedef struct Decoded {
    uintptr_t address;
    uintptr_t goal; /* of a direct jump or call, or 0 */
    DecodedKind kind;
    uint8_t size;
    uint8_t condition;   /* of a branch */
    uint8_t relative_at; /* where it has a 32-bit distance from its end to its operand, or 0 */
} Decoded;

/* Returns false for what it does not know, or what does not lie before `end`. */
bool mirage_decode(uintptr_t address, uintptr_t end, Decoded *decoded);

#endif
