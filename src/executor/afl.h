/* Knows the binaries that AFL++ built, and finds the helpers that stand in for afl-fuzz. */
#ifndef MIRAGE_EXECUTOR_AFL_H
#define MIRAGE_EXECUTOR_AFL_H

#include "base/error.h"

/* For a program that `program_file_check` has refused. If AFL++ built it, clears the error and
 * returns the path of the bridge, which the caller frees. The bridge is executed in the program's
 * place, with the program's arguments, and is a server like any other. Otherwise returns NULL. */
char *afl_find_bridge(const char *program, Error *error);

/* The harness that hosts the custom mutators which its arguments name. The caller frees it. */
char *afl_find_mutator_host(Error *error);

#endif
