/* Runs a worker's inputs in fresh processes of one build, as its user would. Those show what a fast
 * executor can miss: a heap that is laid out otherwise, a harness's first call, exit handlers, and
 * leaks. They see each seed and entry, and under LeakSanitizer the runs that look like leaks. */
#ifndef MIRAGE_CHECKER_FRESH_CHECKER_H
#define MIRAGE_CHECKER_FRESH_CHECKER_H

#include "checker/backlog.h"

typedef struct FreshChecker FreshChecker;

/* `binary` is one of the triage's. Takes over `backlog`. */
FreshChecker *fresh_checker_new(Triage *triage, const Binary *binary, Backlog backlog);
void fresh_checker_free(FreshChecker *checker);

/* Copies some inputs of a batch that an executor of the same build has run. */
void fresh_checker_sample(FreshChecker *checker, const Run *runs, size_t count);

/* Makes the runs that there is time for. */
bool fresh_checker_step(FreshChecker *checker, Error *error);

/* Checks what is left, until `deadline` or an interruption. */
bool fresh_checker_finish(FreshChecker *checker, uint64_t deadline, Error *error);

bool fresh_checker_needs_seeds(FreshChecker *checker);

#endif
