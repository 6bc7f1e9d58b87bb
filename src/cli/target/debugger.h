/* Hands a target and an input over to gdb. */
#ifndef MIRAGE_CLI_TARGET_DEBUGGER_H
#define MIRAGE_CLI_TARGET_DEBUGGER_H

#include "diagnosis/binary.h"

/* Runs the target under gdb with the folder, arguments and environment of a fresh run, but without
 * its limits and containment. Returns when gdb ends. */
bool debugger_run(const Binary *binary, Bytes input, bool checks, Error *error);

#endif
