/* Decides which moved functions also take their new address as the one that pointers to them hold.
 *
 * The old address always leads to the function, so this is not about reaching it. The new one saves
 * a jump and the old page's fault, and lets dladdr name the function. But pointers get compared: a
 * function changes its address only if every place that yields the old one is known. */
#ifndef MIRAGE_REPAIR_REWRITE_FUNCTION_POINTERS_H
#define MIRAGE_REPAIR_REWRITE_FUNCTION_POINTERS_H

#include "base/map.h"
#include "repair/rewrite/placement.h"

/* From old addresses to new ones. The caller frees it. */
Map function_pointers_changes(const Code *code, const Placement *placements);

/* Whether an instruction is one of the known places: a RIP-relative lea. */
static inline bool function_pointers_is_known_place(const Instruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_LEA &&
           (instruction->traits & TRAIT_RIP_RELATIVE);
}

#endif
