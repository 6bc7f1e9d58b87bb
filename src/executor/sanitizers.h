/* What the sanitizers are told, around the user's own options. A sanitizer takes the last value
 * that it reads, so its variable holds the defaults, the user's options and the overrides. */
#ifndef MIRAGE_EXECUTOR_SANITIZERS_H
#define MIRAGE_EXECUTOR_SANITIZERS_H

#include "base/buffer.h"

/* What a report is wanted for. Each line makes a run cheaper than the one before. */
typedef enum SanitizerUse {
    SANITIZE_FOR_PEOPLE,
    SANITIZE_FOR_GROUPING,  /* its stacks have addresses, and no names */
    SANITIZE_WITHOUT_LEAKS, /* the same, and leaks are not looked for */
    SANITIZE_FOR_FUZZING    /* nobody reads it */
} SanitizerUse;

/* Each frame of a report ends in this, its module, "+0x", its offset there, and ")". */
#define SANITIZER_FRAME_MARK " @("

#define SANITIZER_COUNT 5U

/* ASAN_OPTIONS, and so on. */
const char *sanitizers_variable(size_t index);

/* Whether a run's standard error has a report of that sanitizer's, or of any. */
bool sanitizers_reported(size_t index, Bytes errors);
bool sanitizers_any_reported(Bytes errors);

/* Adds options, each followed by a colon. */
void sanitizers_add_defaults(Buffer *text, size_t index, SanitizerUse use);

/* Adds options, each after a colon. */
void sanitizers_add_overrides(Buffer *text, size_t index, SanitizerUse use);

/* Whether the user's options switch the search for leaks off. */
bool sanitizers_leaks_are_unwanted(void);

/* The MIRAGE_HAS_ flag of ASan, MSan or TSan if one of them wrote the report, or else 0. */
unsigned sanitizers_needed_for(Bytes report);

#endif
