/* Keeps the runtime's hooks among a program's dynamic symbols, in spite of its version script.
 * Shared libraries refer to them weakly, and record nothing if they are hidden. No option of a
 * linker overrides a script's `local:`, and a second script cannot join an anonymous one. */
#ifndef MIRAGE_CC_LINK_EXPORTS_H
#define MIRAGE_CC_LINK_EXPORTS_H

#include "base/buffer.h"

/* Makes the hooks global in the script's first version. Returns false if it has none. */
bool exports_amend(Buffer *script);

/* The same for the VERSION command of a linker script. */
bool exports_amend_command(Buffer *script);

/* The path of an amended copy, which lasts as long as this process and its children, or NULL if the
 * file is left for the linker to complain about. The caller frees the path. */
char *exports_amend_file(const char *path, bool (*amend)(Buffer *script));

#endif
