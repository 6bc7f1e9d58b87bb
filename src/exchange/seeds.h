/* The inputs that a campaign starts from: the entries of its output folder, and the user's seeds.
 */
#ifndef MIRAGE_EXCHANGE_SEEDS_H
#define MIRAGE_EXCHANGE_SEEDS_H

#include "abi/channel.h"
#include "sharing/input_space.h"
#include "store/store.h"

/* An archive of up to this size may be meant as one seed, for a program that reads archives. */
#define SEEDS_MAX_WHOLE_ARCHIVE (1U << 20)
/* NAME_seed_corpus.zip is never meant so. */
#define SEED_CORPUS_SUFFIX "_seed_corpus"

typedef struct SeedArchive {
    char *path;
    size_t files, others; /* the others, such as links, were left out */
    bool is_seed;         /* itself */
} SeedArchive;

/* Owns all that it holds. Starts as `{0}`, but for the first group. */
typedef struct Seeds {
    /* If set, it is called about once a second while files are being read. */
    void (*tell)(size_t read, size_t files);
    bool cuts; /* a seed that is too large is cut, as libFuzzer does it, and not left out */
    MirageEndpoint endpoint; /* if there is one, a capture gives a seed for each conversation */

    LIST(Bytes) inputs; /* all different; the two kinds in turn, each from the smallest up */
    size_t entry_count;
    InputSpace *space;   /* holds the entries, and later those that the campaign finds */
    size_t limit;        /* the size of the largest input that the campaign can run */
    size_t largest;      /* in bytes */
    PathList too_large;  /* the files that were left out */
    PathList unreadable; /* a message for each entry that was */
    size_t cut_count;
    LIST(SeedArchive) archives;
} Seeds;

/* Each of `paths` is an archive, or what `inputs_find` takes. Leaves out files of more than `limit`
 * bytes, and refuses seeds that would fill over half of the memory. The caller frees `seeds` either
 * way. */
bool seeds_load(Seeds *seeds, const Store *store, const PathList *paths, size_t limit,
                Error *error);
void seeds_free(Seeds *seeds);

#endif
