/* Lets symbols follow their code, so that backtraces name the moved functions. */
#ifndef MIRAGE_REPAIR_REWRITE_SYMBOLS_H
#define MIRAGE_REPAIR_REWRITE_SYMBOLS_H

#include "repair/rewrite/output.h"
#include "repair/rewrite/placement.h"

/* A dynamic symbol gives other modules a pointer, and so follows only if it is in `identities`. */
void symbols_follow(const Code *code, const Placement *placements, const Map *identities,
                    Output *output);

#endif
