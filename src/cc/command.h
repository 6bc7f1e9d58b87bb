/* Turns the arguments of mirage-cc into a clang command line. */
#ifndef MIRAGE_CC_COMMAND_H
#define MIRAGE_CC_COMMAND_H

#include "cc/arguments.h"

/* `library` is the folder of the plugin and the runtime. The result ends with NULL. */
CompilerArguments command_build(const char *compiler, const char *library, int count,
                                char *const *arguments);

#endif
