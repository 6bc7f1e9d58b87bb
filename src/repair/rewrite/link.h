/* Makes all that led to a function's old code lead to the new, and the new to all that it named. */
#ifndef MIRAGE_REPAIR_REWRITE_LINK_H
#define MIRAGE_REPAIR_REWRITE_LINK_H

#include "repair/rewrite/assembly.h"
#include "repair/rewrite/output.h"
#include "repair/rewrite/placement.h"

/* Why a function could not be linked once it had moved, or NULL. */
const char *link_obstacle(const Image *image, const Function *function);

/* Patches code, jump tables and pointers. `identities` is from `function_pointers_changes`. Sets
 * the assembly's `failed` if a target is out of reach. */
void link_all(const Code *code, const Placement *placements, const Map *identities,
              Assembly *assembly, Output *output);

#endif
