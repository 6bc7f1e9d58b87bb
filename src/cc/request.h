/* Reads the user's arguments: what they ask for, and which of them clang is to see. */
#ifndef MIRAGE_CC_REQUEST_H
#define MIRAGE_CC_REQUEST_H

#include "cc/arguments.h"

#include <stdbool.h>

typedef struct CompilerRequest {
    CompilerArguments passed;         /* for clang */
    CompilerArguments plugin_options; /* the lists of what to instrument */
    char *output;                     /* NULL if nothing is linked and none is named */
    const char *refusal;              /* why the result could not be fuzzed, or NULL */
    bool has_input;                   /* something that would be linked */
    bool preprocesses;                /* -E */
    bool links;                       /* a program or a shared library */
    bool links_program;               /* which gets the runtime */
    bool freestanding; /* a program that does without libc's start, and so the runtime */
    bool harness;      /* -fsanitize=fuzzer, or libFuzzer's archive */
    bool lto;
    bool is_static;
    bool own_libraries; /* -nodefaultlibs or -nostdlib */
    bool own_start;     /* -nostartfiles or -nostdlib */
    bool conda_sysroot; /* a copy of an old glibc stands in for the system's */
    bool tracks_heap;   /* by a sanitizer, which notes each allocation's stack */
    bool foreign;       /* for another processor, or in 32 bits: nothing is instrumented */
} CompilerRequest;

/* Without regard to configuration files. */
CompilerRequest request_read(int count, char *const *arguments);

/* `config_files` are the paths of those that clang would read. They and response files stay as they
 * are, unless something in them has to change. */
CompilerRequest request_read_configured(const CompilerArguments *config_files, int count,
                                        char *const *arguments);
void request_free(CompilerRequest *request);

#endif
