/* Keeps the private copies of /tmp and other folders as the target's start left them. Each server
 * has its own, or none: see abi/scratch.h. */
#ifndef MIRAGE_RUNTIME_FILES_PRIVATE_COPIES_H
#define MIRAGE_RUNTIME_FILES_PRIVATE_COPIES_H

#include "runtime/base/runtime.h"

/* Once, before the others. */
void mirage_private_copies_start(const char *root);

/* Keeps all that is there now: for as long as the server lives, or only this run process. Returns
 * whether any of it was not kept before. */
bool mirage_private_copies_adopt(bool for_server);

/* Forgets what was kept for a run process. */
void mirage_private_copies_renew(void);

/* Undoes all changes that are not kept, and returns their number. */
size_t mirage_private_copies_sweep(void);

/* The folder in which an entry appears when copy `number` is first changed, or NULL. */
const char *mirage_private_copies_layer(unsigned number);

/* Whether the last sweep left folders in the layers, in which changes would not appear like that.
 */
bool mirage_private_copies_have_folders(void);

#endif
