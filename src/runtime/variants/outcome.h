/* Works out which way a site goes, from its operands. */
#ifndef MIRAGE_RUNTIME_VARIANTS_OUTCOME_H
#define MIRAGE_RUNTIME_VARIANTS_OUTCOME_H

#include "abi/taint.h"
#include "runtime/base/runtime.h"

/* Maps an operand's bits to an unsigned integer of the same order. */
uint64_t mirage_outcome_order(const MirageSite *site, uint64_t value);

/* For an integer, float or switch site. The operands' bits are zero-extended. */
uint32_t mirage_outcome(const MirageSite *site, uint64_t left, uint64_t right);

/* The start of both operands of a memory site. A string's size counts its NUL. */
typedef struct MemoryOperands {
    uint8_t bytes[2][MIRAGE_MAX_OPERAND];
    size_t size[2];
    size_t matched; /* bytes of the right operand that the left has, from the first on */
    bool match;     /* judged by these bytes alone */
} MemoryOperands;

/* Reads the operands without faulting, each up to its limit, which may be SIZE_MAX. Returns false
 * if one of them does not exist. */
bool mirage_outcome_of_memory(const MirageSite *site, const void *left, size_t left_limit,
                              const void *right, size_t right_limit, MemoryOperands *operands);

#endif
