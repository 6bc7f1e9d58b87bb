/* Keeps the scratch folder as the target's start left it. All lanes share it, and each lists in the
 * channel the entries that are to stay. The same calls look after the private copies, and after the
 * links and leftovers that the fuzzer lists. */
#ifndef MIRAGE_RUNTIME_FILES_SCRATCH_FOLDER_H
#define MIRAGE_RUNTIME_FILES_SCRATCH_FOLDER_H

#include "runtime/base/runtime.h"

/* Before the others. May be called again. */
void mirage_folder_start(void);

/* Keeps the entry of the folder in which `path` lies, if there is one. */
void mirage_folder_keep(const char *path);

/* Keeps all that is there now: for as long as the server lives, or only this run process. Returns
 * whether any of it was not kept before. */
bool mirage_folder_adopt(bool for_server);

/* Removes all that no lane keeps, and returns the number of those entries. */
size_t mirage_folder_sweep(void);

/* In a new run process: also removes what was kept for the last one. */
void mirage_folder_renew(void);

/* Removes a file, or a folder with all that is in it. */
void mirage_folder_remove(const char *path);

/* Removes all that is in a folder. */
void mirage_folder_empty(int parent, const char *name);

/* `path` has room for MIRAGE_MAX_PATH bytes. */
void mirage_folder_join(char *path, const char *folder_path, const char *name);

const char *mirage_folder_path(void);

#endif
