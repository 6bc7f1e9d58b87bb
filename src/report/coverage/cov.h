/* Coverage by file and function, for people, for JSON and for lcov's tools. */
#ifndef MIRAGE_REPORT_COVERAGE_COV_H
#define MIRAGE_REPORT_COVERAGE_COV_H

#include "survey/survey.h"

#include <jansson.h>

/* Each table has at most `limit` rows: those with the most uncovered code. */
void cov_add_text(const Survey *survey, size_t limit, Buffer *text);
json_t *cov_to_json(const Survey *survey);

/* Leaves out the files that cannot be read, at which genhtml would stop, and adds a note on them.
 * Fails if the target has no lines. */
bool cov_add_lcov(Survey *survey, Buffer *text, PathList *notes, Error *error);

/* Adds sentences on what makes the survey less telling than it could be, and what to do. */
void cov_list_notes(const Survey *survey, PathList *notes);

#endif
