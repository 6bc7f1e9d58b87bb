/* Fits a campaign to what its target and the user's custom mutators turn out to be. */
#ifndef MIRAGE_CLI_TARGET_ADAPT_H
#define MIRAGE_CLI_TARGET_ADAPT_H

#include "worker/worker.h"

/* Adds the libraries of AFL_CUSTOM_MUTATOR_LIBRARY if there are none, and makes all absolute. */
void adapt_find_mutators(PathList *libraries);

/* Turns off what `target` cannot have, and says so. Adds the tokens that it brings along. Fails if
 * the custom mutators do not start. `options->mutators` is set. */
bool adapt_to_target(Executor *target, WorkerOptions *options, Dictionary *dictionary,
                     Error *error);

#endif
