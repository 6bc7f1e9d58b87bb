#include "triage/known_bugs.h"

#include "base/clock.h"
#include "store/bugs/bug_folder.h"
#include "triage/ages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* A target that damages its own memory fails all over the place, and seldom twice alike. */
#define MAX_UNCONFIRMED 32U
/* For a bug whose input the base refuses: the time to find one on which the base fails too. */
#define DOUBT_NANOS (10 * NANOS_PER_SECOND)

/* What is known of a bug in this start alone. */
typedef struct BugActivity {
    bool seen;               /* so that its lines are those of this build */
    bool handed_out;         /* to be minimised */
    bool has_few_options;    /* or has been handed out for that */
    uint64_t confirmed_from; /* when it may stop the campaign, or 0 if that is not known yet */
} BugActivity;

struct KnownBugs {
    Store *store;
    const PathList *ignored;
    const Baseline *baseline;
    size_t saved_count;              /* the first bugs, which the store had */
    atomic_size_t unchecked;         /* the first of them whose recheck has not begun */
    _Atomic uint64_t confirmed_from; /* by the clock, or UINT64_MAX */
    pthread_mutex_t lock;            /* held briefly, for the three lists */
    pthread_mutex_t saving;          /* held for any change to a bug, which may take a second */
    BugList all;
    LIST(BugActivity) recent;
    Tolerated tolerated;
    Map old_stacks; /* for `ages_ask`, under `saving` */
};

static void set(KnownBugs *bugs, size_t index, const Bug *bug, BugActivity recent) {
    pthread_mutex_lock(&bugs->lock);
    if (index == bugs->all.count) {
        LIST_ADD(&bugs->all, *bug);
        LIST_ADD(&bugs->recent, recent);
    }
    recent.confirmed_from = bugs->recent.items[index].confirmed_from;
    bugs->all.items[index] = *bug;
    bugs->recent.items[index] = recent;
    pthread_mutex_unlock(&bugs->lock);
}

static bool update(KnownBugs *bugs, size_t index, const Bug *bug, Error *error) {
    pthread_mutex_lock(&bugs->lock);
    bugs->all.items[index] = *bug;
    pthread_mutex_unlock(&bugs->lock);
    return bug_folder_update(bugs->store, bug, error);
}

KnownBugs *known_bugs_open(Store *store, const PathList *ignored, const Baseline *baseline,
                           Error *error) {
    KnownBugs *bugs = memory_new(1, sizeof *bugs);
    bugs->store = store;
    bugs->ignored = ignored;
    bugs->baseline = baseline;
    bugs->confirmed_from = UINT64_MAX;
    pthread_mutex_init(&bugs->lock, NULL);
    pthread_mutex_init(&bugs->saving, NULL);
    bool ok = bug_folder_load_all(store, &bugs->all, error);
    for (size_t i = 0; ok && i < bugs->all.count; i++) {
        Bug bug = bugs->all.items[i];
        LIST_ADD(&bugs->recent, (BugActivity){0});
        bug.ignored = bug_is_listed(&bug, &bugs->all, ignored);
        bug.base = ages_at_start(baseline, &bug);
        ok = (bug.ignored == bugs->all.items[i].ignored && bug.base == bugs->all.items[i].base) ||
             update(bugs, i, &bug, error);
    }
    bugs->saved_count = bugs->all.count;
    if (ok)
        return bugs;
    known_bugs_close(bugs);
    return NULL;
}

void known_bugs_close(KnownBugs *bugs) {
    if (!bugs)
        return;
    pthread_mutex_destroy(&bugs->lock);
    pthread_mutex_destroy(&bugs->saving);
    free(bugs->all.items);
    free(bugs->recent.items);
    map_free(&bugs->old_stacks);
    free(bugs);
}

size_t known_bugs_count(KnownBugs *bugs) {
    pthread_mutex_lock(&bugs->lock);
    size_t count = bugs->all.count;
    pthread_mutex_unlock(&bugs->lock);
    return count;
}

Bug known_bugs_at(KnownBugs *bugs, size_t index) {
    pthread_mutex_lock(&bugs->lock);
    Bug bug = bugs->all.items[index];
    pthread_mutex_unlock(&bugs->lock);
    return bug;
}

void known_bugs_list(KnownBugs *bugs, BugList *list) {
    pthread_mutex_lock(&bugs->lock);
    list->count = 0;
    for (size_t i = 0; i < bugs->all.count; i++)
        LIST_ADD(list, bugs->all.items[i]);
    pthread_mutex_unlock(&bugs->lock);
}

bool known_bugs_has_confirmed(const KnownBugs *bugs) {
    return clock_nanos() >= bugs->confirmed_from;
}

bool known_bugs_any_fails(KnownBugs *bugs) {
    pthread_mutex_lock(&bugs->lock);
    bool fails = bug_count_failing(&bugs->all);
    pthread_mutex_unlock(&bugs->lock);
    return fails;
}

bool known_bugs_ignores(const KnownBugs *bugs, const char *kind) {
    Bug any = {.id = "/"};
    snprintf(any.kind, sizeof any.kind, "%s", kind);
    return bug_is_listed(&any, &(BugList){0}, bugs->ignored);
}

/* The number of bugs if there is no such one. */
static size_t find_by_id(const KnownBugs *bugs, const char *id) {
    size_t index = 0;
    while (index < bugs->all.count && strcmp(bugs->all.items[index].id, id) != 0)
        index++;
    return index;
}

/* How well a diagnosis fits a bug: 0 if it is another. The lines of a bug that has not shown itself
 * in this build may have moved. */
static int fit(const Diagnosis *diagnosis, const Bug *bug, bool seen) {
    const Fingerprint *now = &diagnosis->bug.fingerprint, *then = &bug->fingerprint;
    if (!then->signature[0])
        return bug_is_named(bug, diagnosis->coarse_id);
    if (strcmp(now->signature, then->signature) != 0)
        return 0;
    bool same_text = now->text == then->text || !now->text || !then->text;
    if (bug_fingerprints_match(now, then))
        return 3 + 2 * (now->lines == then->lines) + !bug->gone;
    return !seen && same_text ? 2 : 0;
}

static size_t find_by_diagnosis(const KnownBugs *bugs, const Diagnosis *diagnosis) {
    size_t found = bugs->all.count;
    int best = 0;
    for (size_t i = 0; i < bugs->all.count; i++) {
        int its = fit(diagnosis, &bugs->all.items[i], bugs->recent.items[i].seen);
        found = its > best ? i : found;
        best = MAX(its, best);
    }
    return found;
}

bool known_bugs_can_reproduce(KnownBugs *bugs, const Diagnosis *diagnosis) {
    pthread_mutex_lock(&bugs->lock);
    size_t index = find_by_diagnosis(bugs, diagnosis);
    bool can = index < bugs->all.count && bugs->recent.items[index].seen &&
               bugs->all.items[index].reproduced;
    pthread_mutex_unlock(&bugs->lock);
    return can;
}

bool known_bugs_is_same_access(const Bug *a, const Bug *b) {
    return a->access != ACCESS_UNKNOWN && a->access == b->access && a->fingerprint.lines &&
           a->fingerprint.lines == b->fingerprint.lines;
}

bool known_bugs_find_same_access(KnownBugs *bugs, const Diagnosis *diagnosis, Bug *same) {
    pthread_mutex_lock(&bugs->lock);
    bool is_new = find_by_diagnosis(bugs, diagnosis) == bugs->all.count, found = false;
    for (size_t i = 0; is_new && !found && i < bugs->all.count; i++) {
        *same = bugs->all.items[i];
        found = bugs->recent.items[i].seen && same->reproduced && same->options_size &&
                !bug_is_old(same) && known_bugs_is_same_access(same, &diagnosis->bug);
    }
    pthread_mutex_unlock(&bugs->lock);
    return found;
}

static bool is_set_aside(const Bug *bug) {
    return bug->ignored || bug_is_old(bug);
}

bool known_bugs_is_ignored(KnownBugs *bugs, const Diagnosis *diagnosis) {
    pthread_mutex_lock(&bugs->lock);
    size_t index = find_by_diagnosis(bugs, diagnosis);
    bool ignored = index < bugs->all.count && is_set_aside(&bugs->all.items[index]);
    pthread_mutex_unlock(&bugs->lock);
    return ignored;
}

Tolerated known_bugs_tolerated(KnownBugs *bugs) {
    pthread_mutex_lock(&bugs->lock);
    Tolerated tolerated = bugs->tolerated;
    pthread_mutex_unlock(&bugs->lock);
    return tolerated;
}

bool known_bugs_has_hang(KnownBugs *bugs) {
    pthread_mutex_lock(&bugs->lock);
    bool found = false;
    for (size_t i = 0; i < bugs->all.count; i++)
        found |= kind_is(bugs->all.items[i].kind, KIND_IS_HANG) && !bugs->all.items[i].gone;
    pthread_mutex_unlock(&bugs->lock);
    return found;
}

bool known_bugs_has_old_at_limit(KnownBugs *bugs) {
    pthread_mutex_lock(&bugs->lock);
    bool found = false;
    for (size_t i = 0; i < bugs->all.count; i++)
        found |= kind_is(bugs->all.items[i].kind, KIND_IS_LIMIT) && bug_is_old(&bugs->all.items[i]);
    pthread_mutex_unlock(&bugs->lock);
    return found;
}

static int closeness(const Fingerprint *now, const Fingerprint *then) {
    return strcmp(now->signature, then->signature) != 0
               ? 0
               : 2 * (now->text && now->text == then->text) +
                     (now->lines && now->lines == then->lines);
}

bool known_bugs_has_closer(KnownBugs *bugs, size_t index, const Diagnosis *diagnosis) {
    const Fingerprint *now = &diagnosis->bug.fingerprint;
    pthread_mutex_lock(&bugs->lock);
    int own = closeness(now, &bugs->all.items[index].fingerprint);
    bool found = false;
    for (size_t i = 0; i < bugs->all.count && own < 2; i++)
        found |= closeness(now, &bugs->all.items[i].fingerprint) > own;
    pthread_mutex_unlock(&bugs->lock);
    return found;
}

static bool has_room_for_unconfirmed(const KnownBugs *bugs) {
    size_t count = 0;
    for (size_t i = 0; i < bugs->all.count; i++)
        count += bug_is_unconfirmed(&bugs->all.items[i]) && bug_fails(&bugs->all.items[i]);
    return count < MAX_UNCONFIRMED;
}

static bool is_better(const Bug *bug, const Bug *old) {
    if (bug->has_symptom != old->has_symptom && bug->earlier_runs == old->earlier_runs)
        return bug->has_symptom;
    return bug->earlier_runs != old->earlier_runs ? bug->earlier_runs < old->earlier_runs
                                                  : bug_is_smaller(bug, old);
}

static bool is_wanted(const KnownBugs *bugs, const Bug *bug, const Bug *old, SaveReason reason) {
    bool vacant = !old || old->gone || old->lacks_input;
    switch (reason) {
    case SAVE_FOR_FINDING:
        return vacant || bug_is_unconfirmed(old) ||
               (is_better(bug, old) && bug->arguments == old->arguments && !bug->earlier_runs);
    case SAVE_FOR_UNCONFIRMED:
        return vacant && has_room_for_unconfirmed(bugs);
    case SAVE_FOR_RECHECK:
        return true;
    default:
        return old && !is_better(old, bug);
    }
}

/* An ignore list may have an ID that fits this bug and others like it: that of release 0.1.0, or
 * one from a machine without the sources. The first of them takes that ID, so that the list covers
 * no second one. */
static void choose_id(const KnownBugs *bugs, const Diagnosis *diagnosis, Bug *bug) {
    bug_choose_id(bug, &bugs->all);
    const char *const broad_ids[] = {bug->fingerprint.signature, diagnosis->coarse_id};
    for (size_t i = 0; i < COUNT_OF(broad_ids); i++) {
        Bug broad = {0};
        memcpy(broad.id, broad_ids[i], sizeof broad.id);
        if (!bug_is_listed(bug, &bugs->all, bugs->ignored) &&
            find_by_id(bugs, broad.id) == bugs->all.count &&
            bug_is_listed(&broad, &bugs->all, bugs->ignored)) {
            memcpy(bug->alias, bug->id, sizeof bug->alias);
            memcpy(bug->id, broad.id, sizeof bug->id);
        }
    }
}

static void inherit(Bug *bug, const Bug *old, SaveReason reason) {
    bug_inherit_id(bug, old);
    bug->found = old->found;
    bug->minimised |= reason == SAVE_FOR_RECHECK && old->minimised;
    if (reason != SAVE_FOR_RECHECK && !old->gone)
        bug->first_stack = old->first_stack;
}

static bool save(KnownBugs *bugs, const Bug *bug, Confirmation *confirmation,
                 const ObservedBug *observed, Error *error) {
    char *path = bug_folder_input_path(bugs->store, bug->id);
    BugDetails details = {.target = *confirmation->binary->target, .target_is_own = true};
    bool ok = confirmation_describe(confirmation, observed, bug, path, &details, error) &&
              bug_folder_save(bugs->store, bug, &details, error);
    details.target = (Target){0};
    bug_details_free(&details);
    free(path);
    return ok;
}

static Bug bug_of(const Confirmation *confirmation, const ObservedBug *observed,
                  SaveRequest request) {
    Bug bug = observed->diagnosis.bug;
    bug.first_stack = observed->stack;
    bug.arguments = target_hash_arguments(confirmation->binary->target);
    bug.build = confirmation->binary->stamp;
    bug_measure_input(&bug, confirmation->input, confirmation->binary->executor.form);
    bug.earlier_runs = sequence_runs(confirmation->earlier);
    bug.found = (uint64_t)time(NULL);
    bug.tries = MAX(confirmation->tries, 1);
    bug.minimised = request.reason == SAVE_FOR_MINIMISED || kind_is(bug.kind, KIND_IS_CUMULATIVE);
    bug.checked = request.checked;
    return bug;
}

/* A run that damages memory unseen can make any later run of its process fail, anywhere. */
static size_t find_damage(const KnownBugs *bugs) {
    size_t index = 0;
    for (; index < bugs->all.count; index++) {
        const Bug *bug = &bugs->all.items[index];
        if (diagnoser_is_unseen_damage(bug) && !bug->gone && !bug->ignored && bug->reproduced &&
            bugs->recent.items[index].seen)
            break;
    }
    return index;
}

static bool save_with_damage(KnownBugs *bugs, const char *id, const Bug *bug,
                             Confirmation *confirmation, const ObservedBug *observed,
                             Error *error) {
    char *path = bug_folder_unconfirmed_path(bugs->store, id, observed->stack);
    BugDetails details = {0};
    bool ok = file_exists(path) ||
              (confirmation_describe(confirmation, observed, bug, path, &details, error) &&
               bug_folder_save_unconfirmed(bugs->store, id, observed->stack, &details, error));
    bug_details_free(&details);
    free(path);
    return ok;
}

/* Changes `is_wanted` so that a bug's input is the one whose answer counts most: that of a new bug
 * must not give way to a smaller one that fails in the base too. */
static bool ask_base(KnownBugs *bugs, Confirmation *confirmation, const ObservedBug *observed,
                     SaveReason reason, size_t index, Bug *bug, bool *is_wanted, Error *error) {
    const Bug *old = index < bugs->all.count ? &bugs->all.items[index] : NULL;
    const Bug *known = old && !old->gone && bugs->recent.items[index].seen ? old : NULL;
    if (old && !old->gone && index >= bugs->unchecked && index < bugs->saved_count) {
        *is_wanted = false;
        return true;
    }
    if (!*is_wanted && (reason == SAVE_FOR_UNCONFIRMED || !old || (known && ages_is_final(known))))
        return true;
    if (!ages_ask(bugs->baseline, &bugs->old_stacks, confirmation, observed,
                  reason != SAVE_FOR_UNCONFIRMED, known, bug, error))
        return false;
    if (known && ages_beside(known, bug) == BASE_PASSES && known->base != BASE_PASSES) {
        Bug sure = *known;
        sure.base = BASE_PASSES;
        *is_wanted = false;
        return update(bugs, index, &sure, error);
    }
    for (size_t i = 0; i < bugs->all.count; i++)
        bug->base = i == index ? bug->base : ages_beside(bug, &bugs->all.items[i]);
    *is_wanted = !known || bug->base > known->base || ages_proves_old(known, bug) ||
                 (*is_wanted && bug->base == known->base);
    return true;
}

static bool pass_answer_on(KnownBugs *bugs, const Bug *bug, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < bugs->all.count; i++) {
        Bug other = bugs->all.items[i];
        other.base = ages_beside(&other, bug);
        ok = other.base == bugs->all.items[i].base || update(bugs, i, &other, error);
    }
    return ok;
}

/* Sets `index` to the bug's, or to the number of bugs if it has none. */
static bool save_if_wanted(KnownBugs *bugs, Confirmation *confirmation, const ObservedBug *observed,
                           SaveRequest request, size_t *index, Error *error) {
    Bug bug = bug_of(confirmation, observed, request);
    *index =
        request.id ? find_by_id(bugs, request.id) : find_by_diagnosis(bugs, &observed->diagnosis);
    Bug known = *index < bugs->all.count ? bugs->all.items[*index] : (Bug){0};
    const Bug *old = known.id[0] ? &known : NULL;
    /* The input of a bug that has yet to be rechecked may have been fixed. */
    if (old && !old->gone && !request.id &&
        (observed->stack != old->first_stack || !bugs->recent.items[*index].seen) &&
        !bug.earlier_runs &&
        !bug_folder_save_other(bugs->store, old->id, observed->stack,
                               confirmation->binary->executor.form, confirmation->input, error))
        return false;
    size_t damage = find_damage(bugs);
    if (!old && request.reason == SAVE_FOR_UNCONFIRMED && damage < bugs->all.count &&
        !bug.sanitized && !bug.by_checks && !kind_is(bug.kind, KIND_IS_LIMIT))
        return save_with_damage(bugs, bugs->all.items[damage].id, &bug, confirmation, observed,
                                error);
    bool wanted = is_wanted(bugs, &bug, old, request.reason);
    if (bugs->baseline &&
        !ask_base(bugs, confirmation, observed, request.reason, *index, &bug, &wanted, error))
        return false;
    if (!wanted)
        return true;
    if (old)
        inherit(&bug, old, request.reason);
    else
        choose_id(bugs, &observed->diagnosis, &bug);
    bug.ignored = bug_is_listed(&bug, &bugs->all, bugs->ignored);
    if (request.reason != SAVE_FOR_UNCONFIRMED && !confirmation_measure(confirmation, &bug, error))
        return false;
    const FreshRun *run = diagnosed_run_of(&confirmation->diagnosed, observed);
    if (bug.reproduced == 1 && bug_is_flaky(&bug) && run->status == RUN_CRASH &&
        !fresh_is_own_doing(run))
        return true;
    /* An input that always works is worth more than a smaller one. */
    if (old && !old->gone && !old->lacks_input && !bug_is_flaky(old) && bug_is_flaky(&bug) &&
        request.reason != SAVE_FOR_RECHECK && bug.base == old->base)
        return true;
    if (!save(bugs, &bug, confirmation, observed, error))
        return false;
    set(bugs, *index, &bug,
        (BugActivity){true, .handed_out = request.reason == SAVE_FOR_PROGRESS,
                      .has_few_options = request.reason == SAVE_FOR_OPTIONS});
    return pass_answer_on(bugs, &bug, error);
}

/* A bug that an earlier campaign has saved has had its time of doubt. */
static void note_shown(KnownBugs *bugs, size_t index) {
    pthread_mutex_lock(&bugs->lock);
    const Bug *bug = &bugs->all.items[index];
    uint64_t *own = &bugs->recent.items[index].confirmed_from, least = UINT64_MAX;
    if (!bug_fails(bug))
        *own = 0;
    else if (!*own && ages_is_settled(bug))
        *own = clock_nanos() + (bug->refused_stack && index >= bugs->saved_count ? DOUBT_NANOS : 0);
    for (size_t i = 0; i < bugs->recent.count; i++)
        if (bugs->recent.items[i].confirmed_from)
            least = MIN(least, bugs->recent.items[i].confirmed_from);
    bugs->confirmed_from = least;
    pthread_mutex_unlock(&bugs->lock);
}

bool known_bugs_save(KnownBugs *bugs, Confirmation *confirmation, const ObservedBug *observed,
                     SaveRequest request, Verdict *verdict, Error *error) {
    pthread_mutex_lock(&bugs->saving);
    size_t known = bugs->all.count, index = 0;
    bool ok = save_if_wanted(bugs, confirmation, observed, request, &index, error);
    bool listed = ok && index < bugs->all.count;
    bool is_judged = listed && (!bugs->baseline || bugs->recent.items[index].seen);
    if (is_judged)
        note_shown(bugs, index);
    const FreshRun *run = diagnosed_run_of(&confirmation->diagnosed, observed);
    pthread_mutex_lock(&bugs->lock);
    if (is_judged && is_set_aside(&bugs->all.items[index]) && run->memory.kind)
        confirmation->is_newly_tolerated |= tolerated_add(&bugs->tolerated, run->frames[0].address);
    pthread_mutex_unlock(&bugs->lock);
    if (ok && request.reason != SAVE_FOR_UNCONFIRMED && *verdict != VERDICT_NEW_BUG)
        *verdict = listed && index == known ? VERDICT_NEW_BUG : VERDICT_KNOWN_BUG;
    pthread_mutex_unlock(&bugs->saving);
    return ok;
}

bool known_bugs_save_other(KnownBugs *bugs, const char *id, const Confirmation *confirmation,
                           const ObservedBug *observed, Error *error) {
    pthread_mutex_lock(&bugs->saving);
    bool ok =
        bug_folder_save_other(bugs->store, id, observed->stack, confirmation->binary->executor.form,
                              confirmation->input, error);
    pthread_mutex_unlock(&bugs->saving);
    return ok;
}

/* The base's lines are not the target's, so the record stands for any bug of its signature. Should
 * the target show one, that takes its place. */
bool known_bugs_save_fixed(KnownBugs *bugs, Confirmation *confirmation, const ObservedBug *observed,
                           Error *error) {
    Bug bug = bug_of(confirmation, observed, (SaveRequest){0});
    memcpy(bug.id, bug.fingerprint.signature, sizeof bug.id);
    bug.fingerprint.lines = bug.fingerprint.text = 0;
    bug.gone = true;
    bug.base = BASE_FAILS_ALONE;
    pthread_mutex_lock(&bugs->saving);
    bool is_known = false;
    for (size_t i = 0; i < bugs->all.count; i++)
        is_known |= bug_fingerprints_match(&bug.fingerprint, &bugs->all.items[i].fingerprint) ||
                    bug_is_named(&bugs->all.items[i], bug.id);
    bool ok = is_known || confirmation_measure(confirmation, &bug, error);
    if (ok && !is_known && !bug_is_flaky(&bug)) {
        ok = save(bugs, &bug, confirmation, observed, error);
        if (ok)
            set(bugs, bugs->all.count, &bug, (BugActivity){0});
    }
    pthread_mutex_unlock(&bugs->saving);
    return ok;
}

void known_bugs_begin_recheck(KnownBugs *bugs, size_t index) {
    bugs->unchecked = index + 1;
}

bool known_bugs_update(KnownBugs *bugs, size_t index, const Bug *bug, Error *error) {
    pthread_mutex_lock(&bugs->saving);
    bool ok = update(bugs, index, bug, error);
    pthread_mutex_unlock(&bugs->saving);
    return ok;
}

bool known_bugs_next_to_minimise(KnownBugs *bugs, MinimiseWork work, uint32_t arguments, Bug *bug) {
    pthread_mutex_lock(&bugs->lock);
    bool found = false;
    for (size_t i = 0; i < bugs->all.count && !found; i++) {
        BugActivity *recent = &bugs->recent.items[i];
        const Bug *next = &bugs->all.items[i];
        found = recent->seen && !recent->handed_out && !next->minimised && next->reproduced &&
                !bug_is_old(next) && next->arguments == arguments &&
                kind_is(next->kind, KIND_IS_LIMIT) == (work == MINIMISE_SLOW) &&
                (work != MINIMISE_OPTIONS || (next->options_size && !recent->has_few_options));
        if (found) {
            recent->handed_out = work != MINIMISE_OPTIONS;
            recent->has_few_options = true;
            *bug = *next;
        }
    }
    pthread_mutex_unlock(&bugs->lock);
    return found;
}

bool known_bugs_mark_minimised(KnownBugs *bugs, const Bug *bug, Error *error) {
    pthread_mutex_lock(&bugs->saving);
    size_t index = find_by_id(bugs, bug->id);
    Bug now = bugs->all.items[index];
    bool ok =
        now.minimised || now.input_size != bug->input_size || now.options_size != bug->options_size;
    now.minimised = true;
    ok = ok || update(bugs, index, &now, error);
    note_shown(bugs, index);
    pthread_mutex_unlock(&bugs->saving);
    return ok;
}
