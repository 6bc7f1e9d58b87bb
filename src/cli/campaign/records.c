#include "cli/campaign/records.h"

#include "base/clock.h"
#include "diagnosis/kinds.h"
#include "store/entries.h"

/* What a loss of power can cost, against the number of waits for the disk. */
#define FLUSH_NANOS (250 * NANOS_PER_MILLI)
#define SAVE_NANOS NANOS_PER_SECOND

static bool is_hang(const Bug *bug) {
    return kind_is(bug->kind, KIND_IS_HANG);
}

Records records_open(Store *store, const char *program) {
    return (Records){.store = store, .afl_stats = afl_stats_new(store, program, is_hang)};
}

void records_close(Records *records) {
    afl_stats_free(records->afl_stats);
    free(records->history.items);
}

/* The entries go first, so that no record counts one that the corpus lacks. */
bool records_keep(Records *records, Campaign *campaign, const Status *status, const BugList *bugs,
                  Error *error) {
    if (!status->executor[0]) /* no worker has started */
        return true;
    uint64_t now = clock_nanos();
    bool last = !status->running, save = last || now - records->saved >= SAVE_NANOS;
    if (!save && now - records->flushed < FLUSH_NANOS)
        return true;
    records->flushed = now;
    if (save)
        records->saved = now;
    return entries_flush(records->store, error) &&
           (!save || (afl_stats_update(records->afl_stats, status, bugs, error) &&
                      status_save(records->store, status, error))) &&
           history_record(records->store, &records->history, status, error) &&
           phantom_outcomes_save(records->store, campaign_passed(campaign), last, error);
}
