/* Reads the user's arguments: what they ask for, and which of them clang is to see. */
#ifndef MIRAGE_CC_REQUEST_H
#define MIRAGE_CC_REQUEST_H

#include "cc/arguments.h"

#include <stdbool.h>

typedef struct CompilerRequest {
    CompilerArguments passed;         /* for clang */
    CompilerArguments plugin_options; /* the lists of what to instrument */
    bool links;                       /* a program or a shared library */
    bool links_program;
    bool harness; /* -fsanitize=fuzzer, or libFuzzer's archive */
    bool lto;
    bool is_static;
    bool own_libraries; /* -nodefaultlibs */
    bool tracks_heap;   /* by a sanitizer, which notes each allocation's stack */
    bool foreign;       /* for another processor, or in 32 bits: nothing is instrumented */
} CompilerRequest;

/* A response file stays as it is, unless something in it has to change. */
CompilerRequest request_read(int count, char *const *arguments);
void request_free(CompilerRequest *request);

#endif
