#include "stages/search.h"

#include "abi/module.h"
#include "solve/arithmetic.h"
#include "solve/operands.h"

/* Bounds the memory of attempts. Forgetting them all only repeats some work. */
#define MAX_ATTEMPT_KEYS (1U << 18)
/* For an entry that there is time for. */
#define MAX_DRAWS 8U

bool search_has(const Search *search, Feature feature) {
    return !(search->options->without >> feature & 1);
}

bool search_owns(const Search *search, uint32_t site) {
    return team_owns(search->options->team, site);
}

Entry *search_pick(Search *search) {
    Entry *entry;
    unsigned draws = 0;
    do
        entry = picker_next(search->picker, runner_now(&search->runner), &search->rng);
    while (!runner_expect(&search->runner, entry) && ++draws < MAX_DRAWS);
    return entry;
}

EntryNotes *search_notes(Search *search, const Entry *entry) {
    LIST_RESERVE(&search->entry_notes, (size_t)entry->index + 1);
    search->entry_notes.count = MAX(search->entry_notes.count, (size_t)entry->index + 1);
    return &search->entry_notes.items[entry->index];
}

void search_focus(Search *search, Entry *entry, size_t offset) {
    if (offset >= entry->input.size)
        return;
    search_notes(search, entry)->focus = (uint32_t)offset + 1;
    if (entry->new_state && search_has(search, STAGE_SWEEP))
        LIST_ADD(&search->stepped, entry);
}

Lane search_lane(const Search *search, bool sealed) {
    return sealed && search->runner.forced.count ? LANE_FORCED : LANE_SOURCE;
}

bool search_taint(Search *search, Bytes input, bool operands_only) {
    if (!runner_taint(&search->runner, input, operands_only, &search->log))
        return false;
    compares_check(&search->log, &search->runner.program);
    return true;
}

static bool taint_under(Search *search, Bytes input, const uint32_t *sites, size_t count,
                        uint8_t bit) {
    runner_run(&search->runner, 0);
    runner_control(&search->runner, sites, count, bit, true);
    bool tainted = search_taint(search, input, false);
    runner_control(&search->runner, sites, count, bit, false);
    return tainted;
}

bool search_taint_hoisted(Search *search, Bytes input, const uint32_t *sites, size_t count) {
    return taint_under(search, input, sites, count, MIRAGE_LOG_HOISTED | MIRAGE_LOG_ALWAYS);
}

bool search_taint_forced(Search *search, Bytes input) {
    return taint_under(search, input, search->runner.forced.items, search->runner.forced.count,
                       MIRAGE_FORCE);
}

bool search_read(const Search *search, uint32_t site, uint32_t occurrence, Reading *reading) {
    for (size_t i = 0; i < search->log.compares.count; i++) {
        const MirageCompare *compare = &search->log.compares.items[i];
        if (compare->site == site && compare->occurrence == occurrence && !compare->hoisted) {
            reading_take(reading, &search->log, compare, &search->runner.program.sites.items[site]);
            return true;
        }
    }
    return false;
}

size_t search_solve(Search *search, const Goal *goal, Patch *patches) {
    size_t count = operands_solve(&search->log, goal, patches);
    return count || !search_has(search, STAGE_ARITHMETIC)
               ? count
               : arithmetic_solve(&search->log, goal, &search->rng, patches);
}

void search_try(Search *search, const Patch *patch) {
    patch_apply(patch, buffer_bytes(&search->log.input), &search->candidate);
    runner_propose(&search->runner, buffer_bytes(&search->candidate));
}

bool search_attempt(Search *search, uint64_t key, uint32_t certain) {
    if (search->attempts.count >= MAX_ATTEMPT_KEYS)
        map_free(&search->attempts);
    uint32_t *times = map_at(&search->attempts, key);
    return rng_below(&search->rng, ++*times) < certain;
}
