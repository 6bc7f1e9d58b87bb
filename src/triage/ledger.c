#include "triage/ledger.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

/* A target that damages its own memory fails all over the place, and seldom twice alike. */
#define MAX_UNCONFIRMED 32U

typedef struct Record {
    Bug bug;
    bool handed_out; /* to be minimised */
} Record;

struct Ledger {
    Store *store;
    const PathList *ignored;
    atomic_bool confirmed;
    pthread_mutex_t lock;   /* held briefly, for the records */
    pthread_mutex_t filing; /* held for any change to a bug, which may take a second */
    LIST(Record) records;
};

static bool update(Ledger *ledger, size_t index, Bug bug, Error *error) {
    pthread_mutex_lock(&ledger->lock);
    ledger->records.items[index].bug = bug;
    pthread_mutex_unlock(&ledger->lock);
    return bug_update(ledger->store, &bug, error);
}

Ledger *ledger_open(Store *store, const PathList *ignored, Error *error) {
    Ledger *ledger = memory_new(1, sizeof *ledger);
    ledger->store = store;
    ledger->ignored = ignored;
    pthread_mutex_init(&ledger->lock, NULL);
    pthread_mutex_init(&ledger->filing, NULL);
    BugList bugs = {0};
    bool ok = bug_load_all(store, &bugs, error);
    for (size_t i = 0; ok && i < bugs.count; i++) {
        Bug bug = bugs.items[i];
        LIST_ADD(&ledger->records, (Record){.bug = bug});
        bug.ignored = bug_is_listed(&bug, ignored);
        ok = bug.ignored == bugs.items[i].ignored || update(ledger, i, bug, error);
    }
    free(bugs.items);
    if (ok)
        return ledger;
    ledger_close(ledger);
    return NULL;
}

void ledger_close(Ledger *ledger) {
    if (!ledger)
        return;
    pthread_mutex_destroy(&ledger->lock);
    pthread_mutex_destroy(&ledger->filing);
    free(ledger->records.items);
    free(ledger);
}

size_t ledger_count(Ledger *ledger) {
    pthread_mutex_lock(&ledger->lock);
    size_t count = ledger->records.count;
    pthread_mutex_unlock(&ledger->lock);
    return count;
}

Bug ledger_bug(Ledger *ledger, size_t index) {
    pthread_mutex_lock(&ledger->lock);
    Bug bug = ledger->records.items[index].bug;
    pthread_mutex_unlock(&ledger->lock);
    return bug;
}

void ledger_list(Ledger *ledger, BugList *bugs) {
    pthread_mutex_lock(&ledger->lock);
    bugs->count = 0;
    for (size_t i = 0; i < ledger->records.count; i++)
        LIST_ADD(bugs, ledger->records.items[i].bug);
    pthread_mutex_unlock(&ledger->lock);
}

bool ledger_has_confirmed(const Ledger *ledger) {
    return ledger->confirmed;
}

/* The number of records if there is no such bug. A folder's name counts before an alias. */
static size_t index_of(const Ledger *ledger, const char *id) {
    size_t found = ledger->records.count;
    for (size_t i = 0; i < ledger->records.count; i++) {
        const Bug *bug = &ledger->records.items[i].bug;
        if (strcmp(bug->id, id) == 0)
            return i;
        if (bug_is_named(bug, id))
            found = i;
    }
    return found;
}

/* Not if a bug at its place explains it. */
static bool has_room_for_unconfirmed(const Ledger *ledger, const Bug *bug) {
    size_t count = 0;
    for (size_t i = 0; i < ledger->records.count; i++) {
        const Bug *other = &ledger->records.items[i].bug;
        if (!other->gone && bug->place[0] && !diagnosis_is_leak(other->kind) &&
            strcmp(other->place, bug->place) == 0)
            return false;
        count += bug_is_unconfirmed(other);
    }
    return count < MAX_UNCONFIRMED;
}

static bool is_wanted(const Ledger *ledger, const Bug *bug, const Bug *old, Occasion occasion) {
    switch (occasion) {
    case OCCASION_FINDING:
        return !old || old->gone || bug_is_unconfirmed(old) || bug->input_size < old->input_size;
    case OCCASION_UNCONFIRMED:
        return !old && has_room_for_unconfirmed(ledger, bug);
    case OCCASION_RECHECK:
        return true;
    default:
        return old && bug->input_size <= old->input_size;
    }
}

static void succeed(Bug *bug, const Bug *old, Occasion occasion) {
    bug_inherit_id(bug, old);
    bug->found = old->found;
    bug->minimised |= occasion == OCCASION_RECHECK && old->minimised;
}

static void record(Ledger *ledger, size_t index, Record record) {
    pthread_mutex_lock(&ledger->lock);
    if (index == ledger->records.count)
        LIST_ADD(&ledger->records, record);
    else
        ledger->records.items[index] = record;
    pthread_mutex_unlock(&ledger->lock);
}

static bool save(Ledger *ledger, size_t index, Hearing *hearing, const Symptom *symptom,
                 Record entry, Error *error) {
    char *path = bug_input_path(ledger->store, entry.bug.id);
    BugDetails details = {0};
    bool ok = hearing_describe(hearing, symptom, &entry.bug, path, &details, error);
    if (ok && details.report.size) {
        ok = bug_save(ledger->store, &entry.bug, &details, error);
        if (ok)
            record(ledger, index, entry);
    }
    bug_details_free(&details);
    free(path);
    return ok;
}

/* Sets `index` to the bug's, or to the number of records if it has none. */
static bool file(Ledger *ledger, Hearing *hearing, const Symptom *symptom, Filing filing,
                 size_t *index, Error *error) {
    Bug bug = symptom->diagnosis.bug;
    bug.input_size = hearing->input.size;
    bug.found = (uint64_t)time(NULL);
    bug.tries = hearing->tries;
    bug.minimised = filing.occasion == OCCASION_MINIMISED;
    bug.checked = filing.checked;
    *index = index_of(ledger, filing.id ? filing.id : bug.id);
    Bug known = *index < ledger->records.count ? ledger->records.items[*index].bug : (Bug){0};
    const Bug *old = known.id[0] ? &known : NULL;
    if (!is_wanted(ledger, &bug, old, filing.occasion))
        return true;
    if (old)
        succeed(&bug, old, filing.occasion);
    bug.ignored = bug_is_listed(&bug, ledger->ignored);
    if (filing.occasion != OCCASION_UNCONFIRMED && !hearing_measure(hearing, &bug, error))
        return false;
    if (bug.reproduced == 1 && bug_is_flaky(&bug) && !fresh_is_own_doing(&hearing->testimony.run))
        return true;
    /* An input that always works is worth more than a smaller one. */
    if (old && !old->gone && !bug_is_flaky(old) && bug_is_flaky(&bug) &&
        filing.occasion != OCCASION_RECHECK)
        return true;
    return save(ledger, *index, hearing, symptom,
                (Record){bug, filing.occasion == OCCASION_PROGRESS}, error);
}

bool ledger_file(Ledger *ledger, Hearing *hearing, const Symptom *symptom, Filing filing,
                 Verdict *verdict, Error *error) {
    pthread_mutex_lock(&ledger->filing);
    size_t known = ledger->records.count, index = 0;
    bool ok = file(ledger, hearing, symptom, filing, &index, error);
    if (ok && filing.occasion != OCCASION_UNCONFIRMED) {
        bool listed = index < ledger->records.count;
        if (*verdict != VERDICT_NEW_BUG)
            *verdict = listed && index == known ? VERDICT_NEW_BUG : VERDICT_KNOWN_BUG;
        if (listed && bug_fails(&ledger->records.items[index].bug))
            ledger->confirmed = true;
    }
    pthread_mutex_unlock(&ledger->filing);
    return ok;
}

bool ledger_mark_gone(Ledger *ledger, size_t index, Error *error) {
    pthread_mutex_lock(&ledger->filing);
    Bug bug = ledger->records.items[index].bug;
    bool ok = bug.gone;
    bug.gone = true;
    ok = ok || update(ledger, index, bug, error);
    pthread_mutex_unlock(&ledger->filing);
    return ok;
}

bool ledger_next_to_minimise(Ledger *ledger, bool slow, bool with_check, Bug *bug) {
    pthread_mutex_lock(&ledger->lock);
    bool found = false;
    for (size_t i = 0; i < ledger->records.count && !found; i++) {
        Record *record = &ledger->records.items[i];
        const Bug *next = &record->bug;
        found = !record->handed_out && !next->minimised && !next->gone && next->reproduced &&
                (with_check || !next->checked) && diagnosis_wanders(next->kind) == slow;
        if (found) {
            record->handed_out = true;
            *bug = *next;
        }
    }
    pthread_mutex_unlock(&ledger->lock);
    return found;
}

bool ledger_mark_minimised(Ledger *ledger, const Bug *bug, Error *error) {
    pthread_mutex_lock(&ledger->filing);
    size_t index = index_of(ledger, bug->id);
    Bug now = ledger->records.items[index].bug;
    bool ok = now.minimised || now.input_size != bug->input_size;
    now.minimised = true;
    ok = ok || update(ledger, index, now, error);
    pthread_mutex_unlock(&ledger->filing);
    return ok;
}
