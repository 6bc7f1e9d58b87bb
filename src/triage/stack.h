/* Turns the addresses of a failed run into functions, files and lines. */
#ifndef MIRAGE_TRIAGE_STACK_H
#define MIRAGE_TRIAGE_STACK_H

#include "executor/fresh.h"
#include "store/calls.h"

/* Looking into libc's debug information costs more than a fresh process, and only people need it.
 */
typedef enum StackDetail {
    STACK_INSTRUMENTED_MODULES,
    STACK_ALL_MODULES
} StackDetail;

/* Ends at `main`, or at a harness's entry point. */
void stack_symbolise(Stack *stack, const Frame *frames, size_t count, StackDetail detail);

/* Adds `text` without the suffixes that tell a function's variants apart. */
void stack_hide_variants(Buffer *out, Bytes text);

#endif
