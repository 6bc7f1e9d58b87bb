/* The arguments and environment with which a target is started in its scratch folder. */
#ifndef MIRAGE_EXECUTOR_INVOCATION_H
#define MIRAGE_EXECUTOR_INVOCATION_H

#include "base/file.h"
#include "executor/sanitizers.h"

/* Starts as `{0}`. */
typedef struct Invocation {
    PathList arguments, environment; /* both end with NULL */
    bool names_input;                /* an argument had "@@" */
    char *launcher; /* executed in place of the program, with the same arguments; or NULL */
} Invocation;

/* `program` takes the place of `argv[0]`. Only a start for fuzzing is tuned for speed. */
void invocation_build(Invocation *invocation, const char *program, char *const *argv,
                      const char *input_path, SanitizerUse use);

/* Chooses the lane that the next process to be started serves. */
void invocation_set_lane(Invocation *invocation, unsigned lane);

void invocation_free(Invocation *invocation);

#endif
