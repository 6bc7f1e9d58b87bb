/* Names the kind of a failure, from its signal and from what the target said. */
#ifndef MIRAGE_DIAGNOSIS_KINDS_H
#define MIRAGE_DIAGNOSIS_KINDS_H

#include "replay/fresh.h"

#define KIND_TIMEOUT "timeout"
#define KIND_OUT_OF_MEMORY "out-of-memory"
#define KIND_MEMORY_GROWTH "memory-growth"
#define KIND_DISK_FULL "disk-full"
#define KIND_LEAK "memory-leak"
#define KIND_ASSERTION "assertion"
#define KIND_UNDEFINED "undefined-behavior"
#define KIND_STACK_OVERFLOW "stack-overflow"
#define KIND_STACK_SMASHING "stack-smashing"
#define KIND_HEAP_OVERFLOW "heap-buffer-overflow"
#define KIND_USE_AFTER_FREE "heap-use-after-free"
#define KIND_DOUBLE_FREE "double-free"

/* All its text is printable. */
typedef struct FailureKind {
    char name[48];    /* fit for a path */
    char detail[256]; /* what sets it apart from others of its name: a check, a type, an access */
    unsigned line;    /* that its message names, or 0 */
    bool by_sanitizer;
} FailureKind;

FailureKind kind_of(const FreshRun *run);

/* What a kind of bug is like. */
enum {
    KIND_IS_LIMIT = 1,      /* a limit stops it, and so at any place and at a high cost */
    KIND_IS_DELIBERATE = 2, /* the target chose to fail, often through helpers */
    KIND_IS_DAMAGE = 4      /* without a sanitizer it shows later, and in many ways */
};

bool kind_is(const char *name, unsigned trait);

static inline bool kind_equals(const char *name, const char *other) {
    return __builtin_strcmp(name, other) == 0;
}

#endif
