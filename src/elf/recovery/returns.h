/* Decides which calls do not return. */
#ifndef MIRAGE_ELF_RECOVERY_RETURNS_H
#define MIRAGE_ELF_RECOVERY_RETURNS_H

#include "elf/code.h"

/* Sets `never_returns` of each function, from its instructions alone. */
void returns_find(Code *code);

/* For a call, or a jump to another function. */
bool returns_never(const Code *code, const Instruction *instruction);

#endif
