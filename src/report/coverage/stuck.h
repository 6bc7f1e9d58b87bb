/* The sites that hold a campaign back, for people and for JSON. */
#ifndef MIRAGE_REPORT_COVERAGE_STUCK_H
#define MIRAGE_REPORT_COVERAGE_STUCK_H

#include "survey/evidence.h"

#include <jansson.h>

/* `evidence` is on the highest of `frontier_size` sites. */
json_t *stuck_to_json(Survey *survey, const EvidenceList *evidence, size_t frontier_size);

/* Lays out what `stuck_to_json` made. */
void stuck_add_text(const json_t *stuck, Buffer *text);

#endif
