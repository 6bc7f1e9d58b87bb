/* One build of the target, and what judging its failures needs to know about it. */
#ifndef MIRAGE_TRIAGE_BINARY_H
#define MIRAGE_TRIAGE_BINARY_H

#include "executor/executor.h"

/* Starts as `{0}`, which is no build. May be copied; one copy is freed, after the others' use. */
typedef struct Binary {
    ExecutorOptions executor; /* with the user's timeout, not a calibrated one */
    char *folder;             /* the working folder that its command is meant for */
    unsigned startup_ms;      /* what a fresh process needs before it gets to its input */
    bool harness;             /* it takes an input's path as its argument */
    bool finds_leaks;
} Binary;

/* Replaces `binary` with what an executor shows, which these options started in so much time. What
 * they point to must outlive the binary. */
void binary_describe(Binary *binary, const ExecutorOptions *options, const Executor *executor,
                     uint64_t startup_nanos);

/* Starts an executor for that, and so refuses a program that cannot be run. With `sanitized`, it is
 * that program with the target's arguments, as for --check. */
bool binary_probe(Binary *binary, const ExecutorOptions *options, const char *sanitized,
                  Error *error);
void binary_free(Binary *binary);

static inline bool binary_exists(const Binary *binary) {
    return binary->executor.argv != NULL;
}

/* How long a fresh run must last to be a hang. */
unsigned binary_hang_ms(const Binary *binary);

#endif
