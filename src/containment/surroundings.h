/* What the user says about where a target runs and what it may write. */
#ifndef MIRAGE_CONTAINMENT_SURROUNDINGS_H
#define MIRAGE_CONTAINMENT_SURROUNDINGS_H

#include "abi/channel.h"
#include "containment/path_rules.h"

/* `{0}` is a scratch folder, and nothing outside it.
 * Relative paths start from the fuzzer's working folder. */
typedef struct Surroundings {
    const char *work_folder; /* --work-folder */
    const char *extension;   /* -e: of the input's file, with or without its dot */
    const char *input_file;  /* -f; if it is relative, then to the target's folder */
    char *const *writable;   /* --allow-write */
    size_t writable_count;
    bool allow_network;
    bool has_own_network;    /* which has only a loopback device */
    MirageEndpoint endpoint; /* --listen or --connect */
    PathRules *path_rules;   /* what trial runs have shown; may be NULL */
} Surroundings;

#endif
