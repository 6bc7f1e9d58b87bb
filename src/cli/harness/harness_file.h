/* Tells harnesses from the other files that a build leaves beside them, without running any. */
#ifndef MIRAGE_CLI_HARNESS_HARNESS_FILE_H
#define MIRAGE_CLI_HARNESS_HARNESS_FILE_H

#include "base/file.h"

/* Whether it has one of libFuzzer's entry points, or is named as if it had. It may yet be unfit
 * to run. */
bool harness_file_is(const char *path);

/* Adds the names of the harnesses that are directly in a folder, and those of the other programs.
 */
bool harness_file_list(const char *folder, PathList *names, PathList *others, Error *error);

/* Whether a target's first word names a folder, and not a program in PATH that can be fuzzed. */
bool harness_file_is_folder(const char *word);

#endif
