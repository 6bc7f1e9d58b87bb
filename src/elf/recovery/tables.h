/* Finds jump tables: where they may start, which jump uses which, and where each ends. */
#ifndef MIRAGE_ELF_RECOVERY_TABLES_H
#define MIRAGE_ELF_RECOVERY_TABLES_H

#include "base/map.h"
#include "elf/values.h"

/* Adds the addresses that the function refers to and whose first entry leads back into it. */
void tables_candidates(const Image *image, const Function *function, Focus *candidates);

/* Replaces the function's tables with those that its present edges reveal. A table ends before the
 * first entry that leads to none of its instructions, or at a key of `starts`: the candidates of
 * all functions. Returns how many indirect jumps are left that cannot be tail calls. */
size_t tables_resolve(const Image *image, Function *function, const Focus *candidates,
                      const Map *starts);

#endif
