/* Finds the inputs in what a user names: a file, a folder, or a fuzzer's output folder. */
#ifndef MIRAGE_STORE_INPUTS_H
#define MIRAGE_STORE_INPUTS_H

#include "base/file.h"

/* As `file_find`. Of an output folder at any depth it takes only the inputs: Mirage's entries and
 * those of its bugs, or afl-fuzz's queue and crashes. */
bool inputs_find(const char *path, PathList *paths, Error *error);

#endif
