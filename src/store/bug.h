/* The folders of a campaign's bugs. */
#ifndef MIRAGE_STORE_BUG_H
#define MIRAGE_STORE_BUG_H

#include "base/sequence.h"
#include "store/calls.h"
#include "store/store.h"
#include "store/target.h"

/* What tells one fault from another. */
typedef struct Fingerprint {
    char signature[64]; /* in the form of an ID: of its kind and its functions */
    uint32_t lines;     /* a hash of where in them it is; 0 if unknown */
    uint32_t text;      /* a hash of the source text there, which outlasts edits; 0 if unknown */
} Fingerprint;

/* Whether two that were taken from one build are of one fault. */
bool fingerprints_match(const Fingerprint *a, const Fingerprint *b);

/* All its text is printable. */
typedef struct Bug {
    char id[64];    /* the name of its folder */
    char alias[64]; /* the ID that its input would get today, if that is another */
    char kind[48];
    char place[256];         /* function, file and line, as far as they are known */
    Fingerprint fingerprint; /* has no signature until a bug of 0.1.0 has been run again */
    uint32_t first_stack;    /* a hash of the stack with which it was found */
    uint32_t arguments;      /* `target_hash_arguments` of its own target, or 0 if unknown */
    uint32_t build;          /* a stamp of the target's files when it was last seen */
    size_t input_size;
    uint64_t earlier_runs;      /* that a process must make before that input */
    uint64_t found;             /* Unix time, or 0 if unknown */
    unsigned tries, reproduced; /* fresh processes, and those that showed it; 0 if unknown */
    bool minimised;
    bool checked;   /* it shows in the build that --check names */
    bool sanitized; /* a sanitizer reports it */
    bool gone;      /* its input no longer fails in this way */
    bool ignored;   /* by the last campaign's --ignore-bug */
    bool lacks_input;
} Bug;

/* Starts as `{0}`. Its owner frees `items`. */
typedef LIST(Bug) BugList;

static inline bool bug_is_flaky(const Bug *bug) {
    return bug->reproduced < bug->tries;
}

/* Whether it was only ever seen while fuzzing. */
static inline bool bug_is_unconfirmed(const Bug *bug) {
    return bug->tries && !bug->reproduced;
}

/* Whether it makes the exit status 1. */
static inline bool bug_fails(const Bug *bug) {
    return !bug->gone && !bug->ignored;
}

size_t bug_count_failing(const BugList *bugs);

/* "gone", "ignored", "unconfirmed", "flaky" or "open": the first that applies. */
const char *bug_state(const Bug *bug);

/* Whether `id` is its ID or its alias. */
bool bug_is_named(const Bug *bug, const char *id);

/* Whether `name` is its kind, its ID, its folder's path, or an alias that none of `all` has as its
 * ID. White space around it does not count. */
bool bug_answers_to(const Bug *bug, const BugList *all, const char *name);
/* The same for any of `names`, which may be NULL. */
bool bug_is_listed(const Bug *bug, const BugList *all, const PathList *names);

/* Sets its ID to one of its kind that follows from another ID and a number. */
void bug_derive_id(Bug *bug, const char *from, uint32_t number);

/* If one of `all` goes by the ID of a new bug, gives that the next free ID of a series. */
void bug_choose_id(Bug *bug, const BugList *all);

/* Gives `bug` the folder of `old`, and makes its own ID the alias if that differs. */
void bug_inherit_id(Bug *bug, const Bug *old);

/* What is known of a bug beyond that. Owns all of it. Starts as `{0}`. */
typedef struct BugDetails {
    Buffer input;
    Sequence earlier;   /* what the process must run before it */
    Buffer report;      /* printable */
    char *command;      /* for a shell, printable; NULL if unknown */
    Stack stack;        /* empty if bug.json has none */
    Target target;      /* with which it showed; has no command if that is unknown */
    bool target_is_own; /* this user saved it on this machine, so that it may be run */
} BugDetails;

void bug_details_free(BugDetails *details);

/* Both are absolute, and the caller frees them. */
char *bug_input_path(const Store *store, const char *id);
char *bug_report_path(const Store *store, const char *id);

/* The absolute path of the input, if `folder` is a bug's. The caller frees it. */
char *bug_input_in(const char *folder);

/* The output folder that `path` is, or whose corpus or bug's file it is; or NULL. Sets `id`, unless
 * that is NULL, for a file of a bug. The caller frees both. */
char *bug_find_output(const char *path, char **id);

/* Makes the bug's folder, whole or not at all, or replaces the files in it. The first input that a
 * folder had stays there as `original`. All of it survives a loss of power. */
bool bug_save(Store *store, const Bug *bug, const BugDetails *details, Error *error);

/* Saves a change to `bug` alone, which has a folder. */
bool bug_update(Store *store, const Bug *bug, Error *error);

/* Gives a bug that has no target the one that its output folder remembers. */
bool bug_adopt_target(Store *store, const Bug *bug, const Target *target, bool is_own,
                      Error *error);

/* Keeps an input that shows the bug by another stack, unless it has one for that stack or hundreds
 * in all. */
bool bug_save_other(Store *store, const char *id, uint32_t stack, Bytes input, Error *error);

/* Keeps the input and the report of a crash that did not recur, and that the bug may have caused.
 * There is one for each stack, at this path, which the caller frees. */
bool bug_save_unconfirmed(Store *store, const char *id, uint32_t stack, const BugDetails *details,
                          Error *error);
char *bug_unconfirmed_path(const Store *store, const char *id, uint32_t stack);

/* Adds the paths of the inputs of `bug_save_other`, after that of the original if there is one. */
void bug_list_others(const Store *store, const char *id, PathList *paths);

/* Adds a bug for each folder. */
bool bug_load_all(const Store *store, BugList *bugs, Error *error);

/* Fails only if the input cannot be read. The caller frees `details` either way. */
bool bug_load_details(const Store *store, const char *id, BugDetails *details, Error *error);

/* What bug.json holds, but for the target. `details` may be NULL. */
json_t *bug_to_json(const Bug *bug, const BugDetails *details);

/* The reverse, for untrusted `facts`. The caller sets `id` and `input_size` first, and the input
 * and report of `details`, which may be NULL. */
void bug_from_json(const json_t *facts, Bug *bug, BugDetails *details);

#endif
