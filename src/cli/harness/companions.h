/* The files that OSS-Fuzz's conventions put beside a harness: NAME.options, NAME.dict and
 * NAME_seed_corpus.zip. They are read anew by every command, and yield to what the user gives. */
#ifndef MIRAGE_CLI_HARNESS_COMPANIONS_H
#define MIRAGE_CLI_HARNESS_COMPANIONS_H

#include "store/target.h"

/* Starts as `{0}`. */
typedef struct Companions {
    char *dictionary, *seed_corpus;         /* absolute, or NULL */
    Setting timeout_ms, memory_mb, max_len; /* only those that the target lacks */
    bool only_ascii;
    PathList former; /* private: NAME=VALUE or NAME, for each variable as it was */
} Companions;

/* Finds them, and says what NAME.options sets. Its variables are set in this process until
 * `companions_free`, and its flags for the harness are added to the target's command. The memory
 * limit is `usual_mb` unless the target or the file has one. The caller frees `companions` either
 * way. */
bool companions_apply(Companions *companions, Target *target, unsigned usual_mb, Error *error);
void companions_free(Companions *companions);

#endif
