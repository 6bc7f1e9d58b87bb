/* The table of blind changes to an input. */
#ifndef MIRAGE_MUTATE_MUTATORS_H
#define MIRAGE_MUTATE_MUTATORS_H

#include "base/rng.h"
#include "mutate/dictionary.h"

/* An input that is being changed in place. It never outgrows its capacity. */
typedef struct Mutant {
    uint8_t *data;
    size_t size, capacity;
    size_t cursor; /* where the last change was made */
} Mutant;

#define DICTIONARY_SLOTS 2

/* What mutators draw on. Any of it may be empty or NULL. */
typedef struct Material {
    Bytes partner;          /* another input, to splice from */
    uint32_t partner_focus; /* 1 more than the offset of the change that made it an entry, or 0 */
    const Dictionary *dictionaries[DICTIONARY_SLOTS];
    const uint32_t *hot; /* offsets that are more likely to matter than the rest */
    size_t hot_count;
} Material;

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

#define MUTATOR_COUNT 25
extern const Mutator mutators[MUTATOR_COUNT];

/* Gives one to a few of the bytes at `offsets` new values. */
void mutate_offsets(Mutant *mutant, const uint32_t *offsets, size_t count, Rng *rng);

/* A length from 1 to `limit`, which is not 0. Short ones are the most likely. */
size_t mutate_length(Rng *rng, size_t limit);

/* Adds copies of a chunk behind it. Returns false if it has no such chunk, or no room. */
bool mutate_repeat(Mutant *mutant, size_t offset, size_t size, Rng *rng);

#endif
