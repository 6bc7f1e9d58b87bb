/* A hazard that a corpus comes near to, for people and for JSON. */
#ifndef MIRAGE_REPORT_COVERAGE_NEAR_MISSES_H
#define MIRAGE_REPORT_COVERAGE_NEAR_MISSES_H

#include "survey/near_misses.h"

#include <jansson.h>

/* It lacks the line's source, which the caller adds. */
json_t *near_miss_to_json(const Survey *survey, const NearMiss *miss);

#endif
