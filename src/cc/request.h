/* Reads the user's arguments: what they ask for, and which of them clang is to see. */
#ifndef MIRAGE_CC_REQUEST_H
#define MIRAGE_CC_REQUEST_H

#include "cc/arguments.h"

#include <stdbool.h>

typedef struct Request {
    Arguments passed;         /* for clang */
    Arguments plugin_options; /* the lists of what to instrument */
    bool links;               /* a program or a shared library */
    bool links_program;
    bool harness; /* -fsanitize=fuzzer, or libFuzzer's archive */
    bool lto;
    bool is_static;
    bool own_libraries; /* -nodefaultlibs */
    bool tracks_heap;   /* by a sanitizer, which notes each allocation's stack */
    bool foreign;       /* for another processor, or in 32 bits: nothing is instrumented */
} Request;

/* A response file stays as it is, unless something in it has to change. */
Request request_read(int count, char *const *arguments);
void request_free(Request *request);

#endif
