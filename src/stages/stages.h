/* The names of a worker's stages, and of all that `--without` can turn off. */
#ifndef MIRAGE_STAGES_STAGES_H
#define MIRAGE_STAGES_STAGES_H

#include <stdint.h>

typedef enum Feature {
    STAGE_SEEDS, /* with other workers' entries; cannot be turned off */
    STAGE_HAVOC,
    STAGE_TRIM,
    STAGE_PHANTOM,
    STAGE_TRANSPLANT,
    STAGE_TAINT,
    STAGE_OPERANDS,
    STAGE_ARITHMETIC,
    STAGE_SWEEP,
    STAGE_INFER,
    STAGE_TOKENS,
    STAGE_LENGTHS,
    STAGE_CHECKSUMS,
    STAGE_CLIMB,
    STAGE_CUSTOM,
    STAGE_COUNT,
    FEATURE_TABLES = STAGE_COUNT,
    FEATURE_FRONTIER,
    FEATURE_ADAPTIVE,
    FEATURE_SOLVER,
    FEATURE_SNAPSHOT,
    FEATURE_COUNT
} Feature;

/* A bit for each Feature. */
typedef uint32_t FeatureSet;

const char *feature_name(Feature feature);
/* One line, for help texts. */
const char *feature_summary(Feature feature);

/* `without`, and all that goes when those go. */
FeatureSet feature_closure(FeatureSet without);

#endif
