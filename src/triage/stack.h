/* Turns the addresses of a failed run into functions, files and lines. */
#ifndef MIRAGE_TRIAGE_STACK_H
#define MIRAGE_TRIAGE_STACK_H

#include "base/memory.h"
#include "executor/fresh.h"

/* One function on the stack. Its text is printable, and bears no trace of the variants. */
typedef struct Call {
    char *function; /* NULL if unknown */
    char *file;     /* NULL without debug information */
    unsigned line;
    char *module;
    uint64_t address;
    bool inlined; /* into the next call */
    bool own;     /* the target's code: not a system library's, a sanitizer's or Mirage's */
} Call;

/* Innermost first. Starts as `{0}`. */
typedef LIST(Call) Stack;

/* Looking into libc's debug information costs more than a fresh process, and only people need it.
 */
typedef enum StackDetail {
    STACK_INSTRUMENTED_MODULES,
    STACK_ALL_MODULES
} StackDetail;

/* Ends at `main`, or at a harness's entry point. */
void stack_symbolise(Stack *stack, const Frame *frames, size_t count, StackDetail detail);
void stack_free(Stack *stack);

/* Adds `text` without the suffixes that tell a function's variants apart. */
void stack_hide_variants(Buffer *out, Bytes text);

#endif
