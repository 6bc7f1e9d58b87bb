/* How a target is to be run, by an executor or in fresh processes. */
#ifndef MIRAGE_EXECUTOR_OPTIONS_H
#define MIRAGE_EXECUTOR_OPTIONS_H

#include "base/parts.h"
#include "containment/surroundings.h"
#include "executor/sanitizers.h"
#include "store/target.h"

#include <stdatomic.h>

/* The strings must outlive whatever is started with these. */
typedef struct ExecutorOptions {
    char *const *argv;   /* ends with NULL; "@@" anywhere in an argument is the input's path */
    size_t max_input;    /* at most MIRAGE_MAX_INPUT */
    InputForm form;      /* of every input */
    unsigned timeout_ms; /* for a run of the source variant; the others get a multiple */
    unsigned memory_mb;  /* resident; 0 for no limit */
    bool without_snapshot, without_deferral;
    bool without_checks;   /* of memory, which the source variant otherwise has */
    bool allows_plain;     /* a program without any instrumentation, which then has no coverage */
    bool random_addresses; /* as outside Mirage */
    uint64_t stack_bytes;  /* 0 for the limit that Mirage has itself */
    Surroundings surroundings;
    const TargetVariables *variables; /* may be NULL */
    SanitizerUse sanitizer_use;       /* of fresh runs */
    bool schedules_threads;           /* of fresh runs, as a snapshot does */
    bool keeps_output;       /* of fresh runs: standard output goes where standard error does */
    const char *guard_heap;  /* of fresh runs: a mode of guard-heap.so, or NULL */
    struct BytePool *pool;   /* may be NULL; holds the site tables, for other executors too */
    const atomic_bool *stop; /* may be NULL; once true, works like `executor_interrupt` */
} ExecutorOptions;

/* For runs that only observe the target, and that a memory error need not cut short. */
static inline ExecutorOptions options_without_checks(ExecutorOptions options) {
    options.without_checks = true;
    return options;
}

#endif
