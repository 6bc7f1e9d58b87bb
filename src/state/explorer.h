/* Explores the states of one view: it returns to a state that was reached, and goes on from there.
 * Its runs are the phantom's, and the source variant sees each input that it keeps. */
#ifndef MIRAGE_STATE_EXPLORER_H
#define MIRAGE_STATE_EXPLORER_H

#include "search/checksum_repair.h"
#include "search/mutation_engine.h"
#include "solve/solvers.h"
#include "state/cells.h"

#define STATE_ACCOUNT "state"

typedef struct Explorer Explorer;

/* The pointers must outlive the explorer. */
typedef struct ExplorerOptions {
    Runner *runner;
    MutationEngine *engine;
    ChecksumRepair *checksums;
    SolverSet solvers;
    Rng *rng;
} ExplorerOptions;

typedef struct StateView {
    MirageView shared;
    MirageSlope conditions[MIRAGE_MAX_MEMBERS]; /* for a view of those: the goal, then its guards */
} StateView;

/* Explorers that share a runner must have views of different kinds. */
Explorer *explorer_new(const ExplorerOptions *options);
void explorer_free(Explorer *explorer);

/* Forgets all states. With `goes_on`, a few of their inputs are the first of the new view. */
void explorer_restart(Explorer *explorer, const StateView *view, bool goes_on);

/* Has the next turn run an input under the view. */
void explorer_offer(Explorer *explorer, Bytes input);

/* Runs what was offered, and tries to get on from one state. Returns how many new ones it found.
 * `nanos` is about what a run of the source takes. */
size_t explorer_turn(Explorer *explorer, uint64_t nanos);

StateView *explorer_view(Explorer *explorer);
const Cells *explorer_cells(const Explorer *explorer);

#endif
