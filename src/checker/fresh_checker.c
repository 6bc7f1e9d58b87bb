#include "checker/fresh_checker.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "checker/leak_suspects.h"
#include "minimise/reproducer.h"

/* What each kind of input has in hand, and its thousandths of the worker's time. */
#define START_NANOS (30 * NANOS_PER_MILLI)
#define ENTRIES_SHARE 10U
#define ENTRIES_SHARE_WITH_LEAKS 150U
#define LIKELY_START_NANOS (500 * NANOS_PER_MILLI)
#define LIKELY_SHARE 100U
#define SAMPLE_SHARE 40U
#define SAMPLE_SHARE_IF_SEARCHED 10U
/* At the end, so many more entries are certain of a run, if leaks are no reason to run all. */
#define LAST_ENTRIES 32U
#define STEP_NANOS (50 * NANOS_PER_MILLI)

struct FreshChecker {
    Triage *triage;
    const Binary *binary;
    Diagnoser *diagnoser;
    Backlog backlog;
    LeakSuspects suspects;
    uint64_t started;
    Budget on_entries, on_likely, on_sample;
    Map submitted; /* the bugs that a sequence has shown, by `key_of` */
};

FreshChecker *fresh_checker_new(Triage *triage, const Binary *binary, Backlog backlog) {
    FreshChecker *checker = memory_new(1, sizeof *checker);
    checker->triage = triage;
    checker->binary = binary;
    checker->backlog = backlog;
    checker->started = clock_nanos();
    checker->on_entries = (Budget){START_NANOS, ENTRIES_SHARE};
    checker->on_likely = (Budget){LIKELY_START_NANOS, LIKELY_SHARE};
    checker->on_sample = (Budget){0, SAMPLE_SHARE};
    return checker;
}

void fresh_checker_free(FreshChecker *checker) {
    if (!checker)
        return;
    diagnoser_close(checker->diagnoser);
    backlog_free(&checker->backlog);
    leak_suspects_free(&checker->suspects);
    map_free(&checker->submitted);
    free(checker);
}

void fresh_checker_sample(FreshChecker *checker, const Run *runs, size_t count) {
    if (checker && checker->binary->finds_leaks)
        leak_suspects_note(&checker->suspects, runs, count);
}

bool fresh_checker_needs_seeds(FreshChecker *checker) {
    return checker && backlog_has_seeds(&checker->backlog);
}

static bool is_check_build(const FreshChecker *checker) {
    return checker->binary == &triage_options(checker->triage)->check;
}

static uint64_t key_of(const ObservedBug *observed) {
    const Fingerprint *fingerprint = &observed->diagnosis.bug.fingerprint;
    return hash_bytes(text_bytes(fingerprint->signature)) + fingerprint->lines;
}

static bool examine(FreshChecker *checker, const Sequence *earlier, Bytes input,
                    DiagnosedRun *diagnosed, Error *error) {
    if (!checker->diagnoser) {
        checker->diagnoser = diagnoser_open(checker->binary, triage_symboliser(checker->triage),
                                            SANITIZE_FOR_GROUPING, error);
        if (!checker->diagnoser)
            return false;
        diagnoser_seek_plainly(checker->diagnoser);
    }
    if (checker->binary->finds_leaks)
        triage_count_checks(checker->triage, 1 + sequence_runs(earlier));
    return diagnoser_run(checker->diagnoser, earlier, input, diagnosed, error);
}

static bool submit(FreshChecker *checker, const Sequence *earlier, Bytes input,
                   const DiagnosedRun *diagnosed, uint64_t key, Error *error) {
    const FreshRun *fresh = &diagnosed->run;
    Run run = {.input = input, .status = fresh->status, .signature = key, .nanos = fresh->nanos};
    unsigned reporter = BY_FRESH | (is_check_build(checker) ? BY_CHECK : 0);
    *map_at(&checker->submitted, key) = true;
    return (fresh->status != RUN_CRASH && is_check_build(checker)) ||
           triage_submit(checker->triage,
                         (FailedRun){&run, reporter, .fresh = fresh, .earlier = earlier}, error);
}

static bool check_one(FreshChecker *checker, Bytes input, Error *error) {
    DiagnosedRun diagnosed = {0};
    bool ok = examine(checker, NULL, input, &diagnosed, error);
    for (size_t i = 0; ok && i < diagnosed.observed_bugs.count; i++)
        ok = submit(checker, NULL, input, &diagnosed, key_of(&diagnosed.observed_bugs.items[i]),
                    error);
    diagnosed_free(&diagnosed);
    return ok;
}

static bool submit_shortest(FreshChecker *checker, const Reproducer *all, const DiagnosedRun *shown,
                            const ObservedBug *observed, Error *error) {
    Reproducer shortest = {0};
    DiagnosedRun diagnosed = {0};
    sequence_assign(&shortest.earlier, &all->earlier);
    buffer_assign(&shortest.input, buffer_bytes(&all->input));
    fresh_copy(&diagnosed.run, &shown->run);
    bool ok = reproducer_shorten(checker->diagnoser, &shortest, &observed->diagnosis.bug,
                                 &diagnosed, error) &&
              submit(checker, &shortest.earlier, buffer_bytes(&shortest.input), &diagnosed,
                     key_of(observed), error);
    diagnosed_free(&diagnosed);
    reproducer_free(&shortest);
    return ok;
}

/* One process looks for the leaks of all, which costs little more than those of one. */
static bool check_together(FreshChecker *checker, Sequence *inputs, Error *error) {
    Reproducer all = {0};
    DiagnosedRun diagnosed = {0};
    size_t last = sequence_length(inputs) - 1;
    sequence_add_range(&all.earlier, inputs, 0, last);
    buffer_assign(&all.input, sequence_input(inputs, last));
    sequence_free(inputs);
    bool ok = examine(checker, &all.earlier, buffer_bytes(&all.input), &diagnosed, error);
    for (size_t i = 0; ok && diagnosed.run.status == RUN_CRASH && i < diagnosed.observed_bugs.count;
         i++)
        if (!map_get(&checker->submitted, key_of(&diagnosed.observed_bugs.items[i])))
            ok = submit_shortest(checker, &all, &diagnosed, &diagnosed.observed_bugs.items[i],
                                 error);
    diagnosed_free(&diagnosed);
    reproducer_free(&all);
    return ok;
}

/* Takes all of them, or the last. */
static bool check_some(FreshChecker *checker, Sequence *inputs, Error *error) {
    if (checker->binary->keeps_state)
        return check_together(checker, inputs, error);
    size_t last = sequence_length(inputs) - 1;
    bool ok = check_one(checker, sequence_input(inputs, last), error);
    sequence_cut(inputs, last);
    return ok;
}

static bool has_time(const FreshChecker *checker, Budget budget) {
    return budget_left(budget, clock_nanos() - checker->started) >= 0;
}

static bool check_within(FreshChecker *checker, Sequence *inputs, Budget *budget, Error *error) {
    if (!sequence_length(inputs) || !has_time(checker, *budget))
        return true;
    uint64_t started = clock_nanos();
    bool ok = check_some(checker, inputs, error);
    budget_spend(budget, clock_nanos() - started);
    return ok;
}

static bool may_miss_leaks(const FreshChecker *checker) {
    return checker->binary->finds_leaks && !leak_suspects_are_complete(&checker->suspects);
}

bool fresh_checker_step(FreshChecker *checker, Error *error) {
    if (!checker)
        return true;
    bool leaks = may_miss_leaks(checker);
    checker->on_entries.thousandths = leaks ? ENTRIES_SHARE_WITH_LEAKS : ENTRIES_SHARE;
    checker->on_sample.thousandths = leaks ? SAMPLE_SHARE : SAMPLE_SHARE_IF_SEARCHED;
    bool ok = true;
    Bytes input;
    for (uint64_t started = clock_nanos(), last = started;
         ok && last - started < STEP_NANOS && has_time(checker, checker->on_entries) &&
         backlog_take(&checker->backlog, &input);) {
        ok = check_one(checker, input, error);
        budget_spend(&checker->on_entries, clock_nanos() - last);
        last = clock_nanos();
    }
    LeakSuspects *suspects = &checker->suspects;
    return ok && check_within(checker, &suspects->likely, &checker->on_likely, error) &&
           check_within(checker, &suspects->sample, &checker->on_sample, error);
}

bool fresh_checker_finish(FreshChecker *checker, uint64_t deadline, Error *error) {
    bool ok = true;
    Bytes input;
    for (unsigned done = 0;
         checker && ok && clock_nanos() < deadline && !*checker->binary->executor.stop;) {
        if (sequence_length(&checker->suspects.likely))
            ok = check_some(checker, &checker->suspects.likely, error);
        else if ((done++ < LAST_ENTRIES || may_miss_leaks(checker) ||
                  backlog_has_seeds(&checker->backlog)) &&
                 backlog_take(&checker->backlog, &input))
            ok = check_one(checker, input, error);
        else
            break;
    }
    return ok;
}
