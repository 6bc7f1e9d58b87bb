/* The folder in which a target runs, in memory where the system has room for that. */
#ifndef MIRAGE_CONTAINMENT_SCRATCH_H
#define MIRAGE_CONTAINMENT_SCRATCH_H

#include "base/error.h"
#include "base/memory.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct Scratch {
    char *path; /* real; NULL if there is no folder */
    char *root; /* above it, with the files of abi/scratch.h */
    int folder;
    int lock;         /* on the root, held for as long as the folder is in use */
    LIST(int) layers; /* of each server, what it sees at MIRAGE_COPIES_NAME */
} Scratch;

/* Puts at least `climbs` + 1 folders of its own above it, the root included. */
bool scratch_make(Scratch *scratch, unsigned climbs, Error *error);

/* Counts a server's private copies as part of the folder, until they are forgotten. Returns a
 * number for that, or -1. */
int scratch_add_layers(Scratch *scratch, pid_t server);
void scratch_forget_layers(Scratch *scratch, int layers);

/* Removes the folder with all that is in it. Does nothing to a `{0}`. */
void scratch_remove(Scratch *scratch);

/* Removes the entries that `keeps`, which may be NULL, does not want. */
void scratch_clear(const Scratch *scratch, bool (*keeps)(const char *name, const void *context),
                   const void *context);

/* The bytes that its files take, each counted as at least a page. Stops counting past `limit`, and
 * 32 folders down. */
uint64_t scratch_usage(const Scratch *scratch, uint64_t limit);

/* The bytes that its disk has free. */
uint64_t scratch_room(const Scratch *scratch);

/* Removes a file, or a folder with all that is in it, wherever that is. Follows no link. */
void scratch_remove_tree(const char *path);

/* Removes this user's folders that killed fuzzers left behind. */
void scratch_sweep(void);

#endif
