/* A bug's stack, and its form in JSON. */
#ifndef MIRAGE_STORE_BUGS_STACK_H
#define MIRAGE_STORE_BUGS_STACK_H

#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* One function on the stack. Its text is printable, and bears no trace of the variants. */
typedef struct Call {
    char *function; /* NULL if unknown */
    char *file;     /* NULL without debug information */
    unsigned line;
    char *module;
    uint64_t address;
    bool inlined; /* into the next call */
    bool own;     /* the target's code: not a system library's, a sanitizer's or Mirage's */
    /* These three are not saved. */
    bool has_variants; /* mirage-cc has instrumented it */
    bool never_returns;
    bool takes_verdict; /* its parameters are those of a check or of a message */
} Call;

/* Innermost first. Owns its strings. Starts as `{0}`. */
typedef LIST(Call) Stack;

void stack_add_copy(Stack *stack, const Call *call);
void stack_free(Stack *stack);

json_t *stack_to_json(const Stack *stack);

/* Adds the calls of `json`, which is untrusted and may be NULL. */
void stack_from_json(Stack *stack, const json_t *json);

#endif
