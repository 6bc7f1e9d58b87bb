/* The harnesses of a suite, for people and as JSON. */
#ifndef MIRAGE_REPORT_SUITE_H
#define MIRAGE_REPORT_SUITE_H

#include "report/bugs.h"
#include "store/suite.h"

#include <jansson.h>

/* A line for each harness that could not be fuzzed. */
void suite_add_problems(Buffer *text, const Suite *suite);

/* The bugs by harness, the problems, and a line that sums up. `note` may be NULL. */
void suite_add_bugs(Buffer *text, const Suite *suite, BugNote *note);

/* As `bugs_add_next_step`. `store` is the suite's. */
void suite_add_next_step(Buffer *text, const Suite *suite, uint64_t pending, const Store *store);

/* An object with its `name`, `folder`, `state` and `problem`, which the caller owns. */
json_t *suite_member_json(const SuiteMember *member);

/* Adds the key `harness` to a bug's object, and returns that. */
json_t *suite_mark_bug(json_t *bug, const SuiteMember *member);

#endif
