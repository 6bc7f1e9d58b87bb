/* Finds the hazards that a corpus controls, and the input that comes nearest to each. */
#ifndef MIRAGE_SURVEY_NEAR_MISSES_H
#define MIRAGE_SURVEY_NEAR_MISSES_H

#include "survey/survey.h"
#include "taintlog/hazards.h"

/* There is one for each line and kind. */
typedef struct NearMiss {
    MirageHazard hazard;
    char *file, *function;
    uint32_t input_number;
    Origins origins; /* of the first operand that has any */
    uint32_t rank;   /* among those of its kind */
} NearMiss;

/* Starts as `{0}`. */
typedef LIST(NearMiss) NearMisses;

/* Adds those in the target's own code. The kinds take turns, each with its nearest first. */
bool near_misses_gather(Survey *survey, NearMisses *misses, Error *error);
void near_misses_free(NearMisses *misses);

#endif
