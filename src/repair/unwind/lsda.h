/* Translates a part's exception table: which calls land where, and for which types. */
#ifndef MIRAGE_REPAIR_UNWIND_LSDA_H
#define MIRAGE_REPAIR_UNWIND_LSDA_H

#include "repair/rewrite/placement.h"
#include "repair/unwind/writer.h"

/* The part must have an LSDA. Sets the writer's `failed` for what cannot be translated. */
void lsda_translate(const Image *image, MovedPart part, Writer *writer);

#endif
