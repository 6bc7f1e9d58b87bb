/* Chooses the entry that a turn works on. */
#ifndef MIRAGE_SEARCH_PICK_H
#define MIRAGE_SEARCH_PICK_H

#include "runner/runner.h"
#include "schedule/picker.h"

/* The picker's choice, passing over slow entries for which there is no time. The rest of the turn
 * gets the timeout that the entry needs. */
static inline Entry *pick_entry(Picker *picker, Runner *runner, Rng *rng) {
    const unsigned max_draws = 8;
    Entry *entry;
    unsigned draws = 0;
    do
        entry = picker_next(picker, runner_now(runner), rng);
    while (!runner_expect(runner, entry) && ++draws < max_draws);
    return entry;
}

#endif
