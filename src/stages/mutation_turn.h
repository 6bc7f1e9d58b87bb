/* One turn of random mutants of one input: what all the blind stages have in common. */
#ifndef MIRAGE_STAGES_MUTATION_TURN_H
#define MIRAGE_STAGES_MUTATION_TURN_H

#include "stages/search.h"

typedef struct Turn Turn;

/* Changes a copy of the turn's input. A recipe with any mutators is learnt from. */
typedef Recipe Mutation(Search *search, const Turn *turn, Mutant *mutant);

struct Turn {
    Bytes input;
    uint64_t nanos; /* what one run is expected to cost; updated by the turn */
    uint32_t focus; /* as in a EntryNotes */
    Material material;
    Mutation *mutation;
    const void *detail; /* for the mutation */
};

/* A turn of havoc on an entry, with all that is known about it. */
Turn turn_of(Search *search, const Entry *entry);

/* Havoc on the turn's material. */
Recipe turn_havoc(Search *search, const Turn *turn, Mutant *mutant);

/* Makes the turn resize parts of its input with their length fields kept true. */
void turn_keep_frames(Turn *turn, const LengthFields *frames);

/* Takes the turn in the current lane. */
Batch turn_take(Search *search, Turn *turn);

/* The same, and charges the entry's features with the effort unless it paid. */
void turn_take_on(Search *search, Turn *turn, Entry *entry);

#endif
