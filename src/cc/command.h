/* Turns the arguments of mirage-cc into a clang command line. */
#ifndef MIRAGE_CC_COMMAND_H
#define MIRAGE_CC_COMMAND_H

#include "cc/request.h"

typedef struct Toolchain {
    const char *clang;
    const char *library; /* the folder of the runtime */
    const char *plugin;  /* NULL if the request has no code to compile */
    bool is_cxx;
} Toolchain;

/* The clang, and the option that sets its mode if its name does not. */
CompilerArguments command_start(const Toolchain *toolchain);

/* The result ends with NULL. */
CompilerArguments command_build(const Toolchain *toolchain, const CompilerRequest *request);

#endif
