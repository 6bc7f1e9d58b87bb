/* The inputs that a campaign starts from: the entries of its output folder, and the user's seeds.
 */
#ifndef MIRAGE_EXCHANGE_SEEDS_H
#define MIRAGE_EXCHANGE_SEEDS_H

#include "store/store.h"

/* Owns all that it holds. Starts as `{0}`, but for `tell`. */
typedef struct Seeds {
    /* If set, it is called about once a second while files are being read. */
    void (*tell)(size_t read, size_t files);

    LIST(Bytes) inputs; /* all different; the two kinds in turn, each from the smallest up */
    size_t entry_count;
    size_t limit;        /* the size of the largest input that the campaign can run */
    size_t largest;      /* in bytes */
    PathList too_large;  /* the files that were left out */
    PathList unreadable; /* a message for each entry that was */
} Seeds;

/* Each of `paths` is what `inputs_find` takes. Leaves out files of more than `limit` bytes, and
 * refuses seeds that would fill over half of the memory. The caller frees `seeds` either way. */
bool seeds_load(Seeds *seeds, const Store *store, const PathList *paths, size_t limit,
                Error *error);
void seeds_free(Seeds *seeds);

#endif
