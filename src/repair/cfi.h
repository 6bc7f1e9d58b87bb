/* Translates a part's call frame instructions to its new addresses, and adds rows for the probes
 * that move the stack pointer: a signal handler can unwind from any instruction. */
#ifndef MIRAGE_REPAIR_CFI_H
#define MIRAGE_REPAIR_CFI_H

#include "elf/cie.h"
#include "repair/assembly.h"
#include "repair/placement.h"
#include "repair/writer.h"

/* `notes` may tell of other code too. Sets the writer's `failed` for what cannot be translated. */
void cfi_translate(const Image *image, const Cie *cie, MovedPart part, const StackNotes *notes,
                   Writer *writer);

#endif
