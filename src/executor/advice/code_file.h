/* Reads from a program, a library, an archive or an object file what it is, and who has built it.
 */
#ifndef MIRAGE_EXECUTOR_ADVICE_CODE_FILE_H
#define MIRAGE_EXECUTOR_ADVICE_CODE_FILE_H

#include "executor/advice/entry_functions.h"

typedef enum CodeKind {
    CODE_NONE, /* not ELF, or damaged */
    CODE_PROGRAM,
    CODE_SHARED_LIBRARY,
    CODE_ARCHIVE,
    CODE_OBJECT,
    CODE_CORE_DUMP
} CodeKind;

typedef enum CodeCompiler {
    COMPILER_UNKNOWN,
    COMPILER_GCC, /* whose start files are in most programs, so any later one says more */
    COMPILER_CLANG,
    COMPILER_RUST,
    COMPILER_GO,
    COMPILER_MIRAGE
} CodeCompiler;

typedef struct CodeFile {
    CodeKind kind;
    CodeCompiler compiler;
    const char *other_processor; /* the name of one that is not x86-64, or NULL */
    bool has_main, has_harness, is_cxx;
    EntryFunctions entries;
} CodeFile;

/* The file may hold anything. */
CodeFile code_file_read(int descriptor);

#endif
