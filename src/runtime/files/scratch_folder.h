/* Keeps the scratch folder as the target's start left it. All lanes share it, and each lists in the
 * channel the entries that are to stay. The same calls look after the private copies, and after the
 * links and leftovers that the fuzzer lists. */
#ifndef MIRAGE_RUNTIME_FILES_SCRATCH_FOLDER_H
#define MIRAGE_RUNTIME_FILES_SCRATCH_FOLDER_H

#include "runtime/base/runtime.h"

/* Before the others. May be called again. */
void mirage_scratch_folder_start(void);

/* Keeps the entry of the folder in which `path` lies, if there is one. */
void mirage_scratch_folder_keep(const char *path);

/* Keeps all that is there now: for as long as the server lives, or only this run process. Returns
 * whether any of it was not kept before. */
bool mirage_scratch_folder_adopt(bool for_server);

/* Removes all that no lane keeps, and returns the number of those entries. */
size_t mirage_scratch_folder_sweep(void);

/* In a new run process: also removes what was kept for the last one. */
void mirage_scratch_folder_renew(void);

const char *mirage_scratch_folder_path(void);

#endif
