/* Finds out whether a bug of an earlier start is still there. */
#ifndef MIRAGE_TRIAGE_RECHECK_H
#define MIRAGE_TRIAGE_RECHECK_H

#include "triage/verdict.h"

/* Brings its report up to date, or marks it as gone, and saves what else its inputs show. A bug
 * that this campaign cannot run as it was found keeps its state. */
bool recheck_bug(const TriageContext *context, size_t index, Error *error);

#endif
