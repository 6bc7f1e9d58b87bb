/* Reads and checks the libraries of AFL_PRELOAD. The loader only warns of one that it cannot load,
 * and the target would then run without it. */
#ifndef MIRAGE_CLI_TARGET_PRELOADS_H
#define MIRAGE_CLI_TARGET_PRELOADS_H

#include "store/target.h"

/* Adds each library of a list in the loader's format. Paths are made absolute. */
void preloads_parse(const char *list, PathList *libraries);

/* Fails if a library cannot be loaded. Runs none of its code. */
bool preloads_check_libraries(const TargetVariables *variables, Error *error);

/* Fails also if `program` loads no library. */
bool preloads_check(const TargetVariables *variables, const char *program, Error *error);

#endif
