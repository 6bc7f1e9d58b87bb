/* Chooses what is to count as a state: some of the variables that runs write, or the distances at
 * an open condition and at its guards. */
#ifndef MIRAGE_STATE_VIEWS_H
#define MIRAGE_STATE_VIEWS_H

#include "state/explorer.h"

/* The entry of one of the latest edges, which is where a search has got to. It may be NULL. */
const Entry *views_draw_entry(Runner *runner, Rng *rng);

/* Runs an entry, some mutants and some other entries to see which variables they write, and takes a
 * few that are written near one another. Sets a bit of `rising` for each member that never fell.
 * Returns false if there is none. */
bool views_of_variables(const ExplorerOptions *options, const Entry *entry, StateView *view,
                        uint32_t *rising);

/* For a view with too many states: blurs or drops a member, most likely one with many values that
 * only rise, as a position in the input does. Returns false if none is left. */
bool views_narrow(StateView *view, uint32_t *rising, const Cells *cells, Rng *rng);

/* For one of the open outcomes beside a trace. Returns false if numbers decide none of those. */
bool views_of_conditions(const Program *program, Coverage *coverage, Trace trace, StateView *view,
                         Rng *rng);

#endif
