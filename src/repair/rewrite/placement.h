/* Where the instructions of moved functions lie now. */
#ifndef MIRAGE_REPAIR_REWRITE_PLACEMENT_H
#define MIRAGE_REPAIR_REWRITE_PLACEMENT_H

#include "elf/code.h"

/* Addresses fit, since a rewritten file spans under 2 GB. */
typedef struct Position {
    uint32_t entry;      /* where control arrives: at the new probe, if one comes first */
    uint32_t start, end; /* of the instruction itself; the same if it is deleted */
} Position;

/* Both arrays are NULL for a function that stays. */
typedef struct Placement {
    Position *positions; /* for each instruction */
    AddressSpan *parts;
} Placement;

/* One part of a moved function. */
typedef struct MovedPart {
    const Function *function;
    const Placement *placement;
    uint32_t index;
} MovedPart;

void placement_free(Placement *placement);

/* Where control must go in place of `address`, or 0 if no moved instruction starts there. There is
 * a placement for each function of the code. */
uint64_t placement_find(const Code *code, const Placement *placements, uint64_t address);

/* The same within a part, whose end is a valid address too. */
uint64_t placement_in_part(MovedPart part, uint64_t address);

#endif
