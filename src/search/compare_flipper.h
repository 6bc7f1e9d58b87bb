/* Has the solvers patch an input so that the compares in its taint log go the other way. A patch
 * that gets part of the way, such as one more letter of a word, is kept to go on from. */
#ifndef MIRAGE_SEARCH_COMPARE_FLIPPER_H
#define MIRAGE_SEARCH_COMPARE_FLIPPER_H

#include "cluster/team.h"
#include "mutate/dictionary.h"
#include "search/checksum_repair.h"
#include "solve/solvers.h"

typedef struct CompareFlipper CompareFlipper;

/* The pointers must outlive the flipper. */
typedef struct CompareFlipperOptions {
    SolverSet solvers;
    bool lengths;      /* whether it resizes records along with their length fields */
    Dictionary *words; /* takes the words that it has matched whole; may be NULL */
    const Team *team;
    ChecksumRepair *checksums;
    Rng *rng;
} CompareFlipperOptions;

typedef struct FlipScope {
    bool checksummed;   /* the input passes a checksum */
    bool all_sites;     /* also those that another host owns */
    unsigned elsewhere; /* the most covered outcomes to aim at */
} FlipScope;

CompareFlipper *compare_flipper_new(Runner *runner, const CompareFlipperOptions *options);
void compare_flipper_free(CompareFlipper *flipper);

/* For the runner's log: aims at every open outcome, and at covered ones in settings where they have
 * not been tried. */
void compare_flipper_flip(CompareFlipper *flipper, FlipScope scope);

/* Aims at the open outcomes of an input that crashes or hangs, and frees it. */
void compare_flipper_flip_failing(CompareFlipper *flipper, Buffer input);

bool compare_flipper_has_partial(const CompareFlipper *flipper);
/* Takes the newest partial match, and matches one more element of its word. */
void compare_flipper_continue(CompareFlipper *flipper);

#endif
