/* Translates a part's call frame instructions to its new addresses, and adds rows for the probes
 * that move the stack pointer: a signal handler can unwind from any instruction. */
#ifndef MIRAGE_REPAIR_UNWIND_CFI_H
#define MIRAGE_REPAIR_UNWIND_CFI_H

#include "elf/unwind/cie.h"
#include "repair/rewrite/assembly.h"
#include "repair/rewrite/placement.h"
#include "repair/unwind/writer.h"

/* `notes` may tell of other code too. Sets the writer's `failed` for what cannot be translated. */
void cfi_translate(const Image *image, const Cie *cie, MovedPart part, const StackNotes *notes,
                   Writer *writer);

#endif
