/* The table of blind changes to an input. */
#ifndef MIRAGE_MUTATE_MUTATORS_H
#define MIRAGE_MUTATE_MUTATORS_H

#include "mutate/mutant.h"

enum {
    MUTATOR_RESIZES = 1, /* moves the bytes after it, which breaks formats with offsets */
    MUTATOR_TOKEN = 2
};

typedef struct Mutator {
    const char *name;
    /* Returns false, having changed nothing, if it cannot apply. */
    bool (*apply)(Mutant *mutant, const Material *material, Rng *rng);
    unsigned weight; /* before anything is learnt */
    unsigned traits;
} Mutator;

/* Each row gives the name, weight and traits of a function mutator_NAME in mutators/. The order
 * decides which one a random draw picks, and so what a campaign with --seed finds. */
#define MUTATORS(ROW)                                                                              \
    ROW(flip_bit, 8, 0)                                                                            \
    ROW(random_byte, 10, 0)                                                                        \
    ROW(small_byte, 6, 0)                                                                          \
    ROW(set_letter, 5, 0)                                                                          \
    ROW(set_boundary, 10, 0)                                                                       \
    ROW(set_offset, 3, 0)                                                                          \
    ROW(add_delta, 8, 0)                                                                           \
    ROW(fill_chunk, 3, 0)                                                                          \
    ROW(copy_chunk, 5, 0)                                                                          \
    ROW(swap_chunks, 2, 0)                                                                         \
    ROW(splice_over, 5, 0)                                                                         \
    ROW(splice_in_place, 5, 0)                                                                     \
    ROW(token_over, 4, MUTATOR_TOKEN)                                                              \
    ROW(token_insert, 4, MUTATOR_TOKEN | MUTATOR_RESIZES)                                          \
    ROW(token_for_word, 2, MUTATOR_TOKEN | MUTATOR_RESIZES)                                        \
    ROW(change_decimal, 2, MUTATOR_RESIZES)                                                        \
    ROW(insert_letters, 5, MUTATOR_RESIZES)                                                        \
    ROW(insert_fill, 3, MUTATOR_RESIZES)                                                           \
    ROW(clone_chunk, 5, MUTATOR_RESIZES)                                                           \
    ROW(repeat_chunk, 2, MUTATOR_RESIZES)                                                          \
    ROW(delete_chunk, 6, MUTATOR_RESIZES)                                                          \
    ROW(splice_insert, 7, MUTATOR_RESIZES)                                                         \
    ROW(splice_tail, 3, MUTATOR_RESIZES)                                                           \
    ROW(cut_tail, 1, MUTATOR_RESIZES)                                                              \
    ROW(add_tail, 2, 0)

#define MUTATOR_DECLARE(name, weight, traits)                                                      \
    bool mutator_##name(Mutant *mutant, const Material *material, Rng *rng);
MUTATORS(MUTATOR_DECLARE)

#define MUTATOR_INDEX(name, weight, traits) MUTATOR_INDEX_##name,
enum {
    MUTATORS(MUTATOR_INDEX) MUTATOR_COUNT
};

extern const Mutator mutators[MUTATOR_COUNT];

#endif
