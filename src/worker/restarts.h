/* Gives a worker's turns to its main search, and on a plateau also to restarts. A restart begins
 * with a few entries, an empty coverage map and stages of its own. It thus solves old conditions
 * again in new surroundings, and keeps the steps that the main search rejects as nothing new. */
#ifndef MIRAGE_WORKER_RESTARTS_H
#define MIRAGE_WORKER_RESTARTS_H

#include "stages/stage_set.h"

typedef struct Restarts Restarts;

/* `stages` are those of the main search, and were made with `options`. `patience` is the least time
 * without progress that makes a plateau, by the runner's clock. The pointers must outlive the
 * result. */
Restarts *restarts_new(Runner *runner, StageSet *stages, const StageSetOptions *options,
                       uint64_t patience);
void restarts_free(Restarts *restarts);

/* As `stage_set_take_turn`. The runner is back in the main search afterwards. */
bool restarts_take_turn(Restarts *restarts);

#endif
