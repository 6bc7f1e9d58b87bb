/* Says which bug a failed run shows: its kind, its place and its ID. */
#ifndef MIRAGE_TRIAGE_DIAGNOSIS_H
#define MIRAGE_TRIAGE_DIAGNOSIS_H

#include "store/bug.h"
#include "triage/stack.h"

/* The ID comes from the kind and from names of functions, never from lines or paths, so that it
 * survives a rebuild. Only code without symbols is told apart by address. */
Bug diagnose(const FreshRun *run, const Stack *stack);

bool diagnosis_is_hang(const char *kind);

/* Whether the same input can stop at another place each time, as a hang does. */
bool diagnosis_wanders(const char *kind);

/* Whether the run died so deep in a recursion that the stack's top may be a matter of chance. */
bool diagnosis_is_recursion(const FreshRun *run, const Stack *stack);

#endif
