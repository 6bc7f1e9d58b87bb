#include "triage/triage.h"

#include "base/clock.h"
#include "triage/diagnosis.h"
#include "triage/docket.h"
#include "triage/writeup.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* Workers give up on a run far sooner. One that ends within this time is slow, but no bug. */
#define MIN_HANG_MS 1000U
/* Added for a crash, since a sanitizer may need seconds to write its report. */
#define REPORT_MS 10000U
/* After this, `triage_finish` starts nothing more: a user is waiting. */
#define FINISH_NANOS (400 * NANOS_PER_MILLI)

struct Triage {
    TriageOptions options;
    Store *store;
    uint64_t started;
    atomic_bool confirmed;
    size_t old_count; /* the first bugs, which the store had */
    atomic_size_t rechecked;

    pthread_mutex_t lock; /* held briefly, for these three */
    Docket *docket;
    TriageCounts counts;
    BugList bugs; /* changed only with `filing` held as well */

    pthread_mutex_t filing; /* held while a bug is symbolised and written */
};

/* An input, and what a fresh process made of it. */
typedef struct Evidence {
    Bytes input;
    ExecutorOptions options;
    FreshRun run;
    Bug bug;
} Evidence;

Triage *triage_start(const TriageOptions *options, Store *store, Error *error) {
    Triage *triage = memory_new(1, sizeof *triage);
    triage->options = *options;
    triage->store = store;
    triage->started = clock_nanos();
    triage->docket = docket_new();
    pthread_mutex_init(&triage->lock, NULL);
    pthread_mutex_init(&triage->filing, NULL);
    if (!bug_load_all(store, &triage->bugs, error)) {
        triage_free(triage);
        return NULL;
    }
    triage->old_count = triage->bugs.count;
    return triage;
}

void triage_free(Triage *triage) {
    if (!triage)
        return;
    pthread_mutex_destroy(&triage->lock);
    pthread_mutex_destroy(&triage->filing);
    docket_free(triage->docket);
    free(triage->bugs.items);
    free(triage);
}

static bool run_fresh(const Triage *triage, Bytes input, bool expect_hang, Evidence *evidence,
                      Error *error) {
    *evidence = (Evidence){.input = input, .options = triage->options.executor};
    evidence->options.max_input = MAX(evidence->options.max_input, input.size);
    evidence->options.timeout_ms = MAX(evidence->options.timeout_ms, MIN_HANG_MS) +
                                   triage->options.startup_ms + (expect_hang ? 0 : REPORT_MS);
    return fresh_run(&evidence->options, input, &evidence->run, error);
}

static bool has_failed(const Evidence *evidence) {
    return evidence->run.status != RUN_OK && evidence->run.status != RUN_REJECTED;
}

static void examine(Evidence *evidence) {
    Stack stack = {0};
    stack_symbolise(&stack, evidence->run.frames, evidence->run.frame_count,
                    STACK_INSTRUMENTED_MODULES);
    evidence->bug = diagnose(&evidence->run, &stack);
    evidence->bug.input_size = evidence->input.size;
    stack_free(&stack);
}

static bool save(const Triage *triage, const Evidence *evidence, Error *error) {
    char *input_path = bug_input_path(triage->store, evidence->bug.id);
    Trial trial = {&evidence->options, triage->options.harness, triage->options.folder, input_path};
    BugDetails details = {0};
    buffer_assign(&details.input, evidence->input);
    stack_symbolise(&details.stack, evidence->run.frames, evidence->run.frame_count,
                    STACK_ALL_MODULES);
    writeup_add(&details.report, &evidence->bug, &evidence->run, &details.stack, &trial);
    bool ok = bug_save(triage->store, &evidence->bug, &details, error);
    bug_details_free(&details);
    free(input_path);
    return ok;
}

static void record(Triage *triage, size_t index, Bug bug) {
    pthread_mutex_lock(&triage->lock);
    if (index == triage->bugs.count)
        LIST_ADD(&triage->bugs, bug);
    else
        triage->bugs.items[index] = bug;
    pthread_mutex_unlock(&triage->lock);
}

/* Saves the evidence if its bug is new, or has a larger input, or one that no longer shows it. */
static bool file(Triage *triage, const Evidence *evidence, bool refresh, Verdict *verdict,
                 Error *error) {
    const BugList *bugs = &triage->bugs;
    size_t index = 0;
    while (index < bugs->count && strcmp(bugs->items[index].id, evidence->bug.id) != 0)
        index++;
    *verdict = index == bugs->count ? VERDICT_NEW_BUG : VERDICT_KNOWN_BUG;
    if (refresh || *verdict == VERDICT_NEW_BUG || bugs->items[index].gone ||
        evidence->input.size < bugs->items[index].input_size) {
        if (!save(triage, evidence, error))
            return false;
        record(triage, index, evidence->bug);
    }
    triage->confirmed = true;
    return true;
}

static bool confirm(Triage *triage, Case *item, Error *error) {
    uint64_t started = clock_nanos();
    Verdict verdict = VERDICT_UNCONFIRMED;
    Evidence evidence;
    bool ok = run_fresh(triage, buffer_bytes(&item->input), item->status == RUN_TIMEOUT, &evidence,
                        error);
    if (ok) {
        if (has_failed(&evidence)) {
            pthread_mutex_lock(&triage->filing);
            examine(&evidence);
            ok = file(triage, &evidence, false, &verdict, error);
            pthread_mutex_unlock(&triage->filing);
        }
        fresh_free(&evidence.run);
    }
    pthread_mutex_lock(&triage->lock);
    triage->counts.unconfirmed += ok && verdict == VERDICT_UNCONFIRMED && item->status == RUN_CRASH;
    docket_close(triage->docket, item, verdict, clock_nanos() - started);
    pthread_mutex_unlock(&triage->lock);
    return ok;
}

/* Brings an old bug's report up to date, or marks it as gone and files what took its place. */
static bool revise(Triage *triage, size_t index, Evidence *evidence, Error *error) {
    Bug old = triage->bugs.items[index];
    if (has_failed(evidence))
        examine(evidence);
    if (diagnosis_wanders(old.kind) && strcmp(old.kind, evidence->bug.kind) == 0)
        memcpy(evidence->bug.id, old.id, sizeof old.id);
    old.gone = strcmp(old.id, evidence->bug.id) != 0;
    record(triage, index, old);
    Verdict verdict;
    return !has_failed(evidence) || file(triage, evidence, !old.gone, &verdict, error);
}

bool triage_has_doubts(const Triage *triage) {
    return triage->rechecked < triage->old_count;
}

bool triage_recheck(Triage *triage, Error *error) {
    size_t index = triage->rechecked;
    pthread_mutex_lock(&triage->filing);
    const Bug *bug = &triage->bugs.items[index];
    char *path = bug_input_path(triage->store, bug->id);
    Buffer input = {0};
    Evidence evidence;
    bool ok =
        file_read(path, MIRAGE_MAX_INPUT, &input, error) &&
        (input.size <= MIRAGE_MAX_INPUT ||
         error_set(error, "%s is too large to be an input: move it away", path)) &&
        run_fresh(triage, buffer_bytes(&input), diagnosis_is_hang(bug->kind), &evidence, error);
    if (ok) {
        ok = revise(triage, index, &evidence, error);
        fresh_free(&evidence.run);
    }
    buffer_free(&input);
    free(path);
    pthread_mutex_unlock(&triage->filing);
    triage->rechecked++;
    return ok;
}

bool triage_catch_up(Triage *triage, Error *error) {
    /* A finding must not be taken for a repeat of a bug that then proves to be gone. */
    if (triage_has_doubts(triage))
        return true;
    uint64_t worked = (clock_nanos() - triage->started) * triage->options.workers;
    Case item;
    pthread_mutex_lock(&triage->lock);
    bool due = docket_next(triage->docket, worked, &item);
    pthread_mutex_unlock(&triage->lock);
    return !due || confirm(triage, &item, error);
}

bool triage_submit(Triage *triage, const Run *finding, Error *error) {
    pthread_mutex_lock(&triage->lock);
    triage->counts.findings++;
    bool added = docket_add(triage->docket, finding);
    pthread_mutex_unlock(&triage->lock);
    return !added || triage_catch_up(triage, error);
}

bool triage_finish(Triage *triage, Error *error) {
    uint64_t deadline = clock_nanos() + FINISH_NANOS;
    while (clock_nanos() < deadline) {
        Case item;
        pthread_mutex_lock(&triage->lock);
        bool due = docket_next_last(triage->docket, &item);
        pthread_mutex_unlock(&triage->lock);
        if (!due)
            break;
        if (!confirm(triage, &item, error))
            return false;
    }
    return true;
}

bool triage_has_confirmed(const Triage *triage) {
    return triage->confirmed;
}

TriageCounts triage_counts(Triage *triage) {
    pthread_mutex_lock(&triage->lock);
    TriageCounts counts = triage->counts;
    pthread_mutex_unlock(&triage->lock);
    return counts;
}

void triage_list(Triage *triage, BugList *bugs) {
    pthread_mutex_lock(&triage->lock);
    bugs->count = 0;
    for (size_t i = 0; i < triage->bugs.count; i++)
        LIST_ADD(bugs, triage->bugs.items[i]);
    pthread_mutex_unlock(&triage->lock);
}
