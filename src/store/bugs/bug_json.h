/* Writes and reads what bug.json holds. */
#ifndef MIRAGE_STORE_BUGS_BUG_JSON_H
#define MIRAGE_STORE_BUGS_BUG_JSON_H

#include "store/bugs/bug.h"

/* All but the target. `details` may be NULL. */
json_t *bug_json_encode(const Bug *bug, const BugDetails *details);

/* The reverse, for untrusted `facts`. The caller sets `id` and `input_size` first, and the input
 * and report of `details`, which may be NULL. */
void bug_json_decode(const json_t *facts, Bug *bug, BugDetails *details);

/* Adds the target with which the bug showed, and a seal if this user may run it again. */
void bug_json_set_target(json_t *facts, const Target *target, bool is_own);

#endif
