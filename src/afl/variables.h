/* The table of AFL++'s environment variables, and what the compiler wrapper and the fuzzer make of
 * each. The table in docs/afl.md is printed from it. */
#ifndef MIRAGE_AFL_VARIABLES_H
#define MIRAGE_AFL_VARIABLES_H

#include "base/file.h"

/* What a variable is about, and so who reads it. */
typedef enum AflScope {
    SCOPE_BUILD,    /* mirage-cc and mirage-c++ */
    SCOPE_TARGET,   /* every command that runs a target */
    SCOPE_CAMPAIGN, /* mirage fuzz */
    SCOPE_CMIN,
    SCOPE_COUNT
} AflScope;

typedef enum AflTreatment {
    VARIABLE_HONOURED,
    VARIABLE_PASSED,   /* the target or a preloaded library reads it, so it is remembered */
    VARIABLE_WITHHELD, /* it would blind or stop a binary that AFL++ built */
    VARIABLE_REFUSED,
    VARIABLE_INERT /* it changes no verdict, no build and no end of a campaign */
} AflTreatment;

typedef struct AflVariable {
    const char *names; /* shell patterns, with spaces between them */
    AflScope scope;
    AflTreatment treatment;
    const char *text; /* sentences: what it does, or why it is refused and what to do instead */
    /* For clang, with spaces between them. A % at the end stands for the variable's value. */
    const char *flags;
} AflVariable;

/* Ends with a row that has no names. */
extern const AflVariable afl_variables[];

/* The first row that has this name, or NULL. */
const AflVariable *afl_variables_find(const char *name);

/* Adds the names of the row's variables that are in the environment, whatever their values. */
void afl_variables_list_present(const AflVariable *row, PathList *names);

/* The value of any of the row's variables, or NULL. One that is empty or 0 counts as not set. */
const char *afl_variables_row_value(const AflVariable *row);

/* The same for the row that has this name, which must exist. */
const char *afl_variables_value(const char *name);

/* Fails, and names the variable, if one of this scope is set and refused. */
bool afl_variables_check(AflScope scope, Error *error);

/* Adds the names in the environment that look like AFL++'s, and have no row. */
void afl_variables_list_unknown(PathList *names);

/* Removes the row's variables from the environment. Only while there is one thread. */
void afl_variables_unset(const AflVariable *row);

#endif
