/* One worker's stages: makes them and the modules that they share, and gives them turns. */
#ifndef MIRAGE_STAGES_STAGE_SET_H
#define MIRAGE_STAGES_STAGE_SET_H

#include "cluster/team.h"
#include "runner/runner.h"
#include "search/custom_mutators.h"
#include "stages/techniques.h"

typedef struct StageSet StageSet;

/* What these point to must outlive the set. */
typedef struct StageSetOptions {
    TechniqueSet without; /* with all that goes when those go */
    int phantom_share;    /* percent of the time, or -1 to go by yield */
    uint64_t seed;
    const Dictionary *dictionary; /* these four may be NULL */
    struct RemovedCode *removed;
    CustomMutators *custom;
    Team *team;
} StageSetOptions;

StageSet *stage_set_new(Runner *runner, const StageSetOptions *options);
void stage_set_free(StageSet *set);

/* To be called after `corpus_retire`. */
void stage_set_drop_retired(StageSet *set);

/* Gives a turn to the stage that is owed the most time and has work. Returns false if none has.
 * The corpus must not be empty. */
bool stage_set_take_turn(StageSet *set);

#endif
