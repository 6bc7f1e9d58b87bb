#include "campaign/checker.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/rng.h"
#include "base/text.h"
#include "triage/docket.h"
#include "triage/examiner.h"

#include <string.h>

/* Of the worker's time: all checks together stop at the first while entries wait, and at the second
 * otherwise. A run in search of leaks costs milliseconds, and its samples have the third. */
#define ENTRIES_PERCENT 40U
#define SAMPLES_PERCENT 25U
#define LEAK_SAMPLES_PERCENT 4U
/* What a batch of samples should take, and the longest that a step goes on with entries. */
#define BATCH_NANOS (5 * NANOS_PER_MILLI)
#define STEP_NANOS (50 * NANOS_PER_MILLI)
#define OVERTIME_NANOS NANOS_PER_SECOND
#define SHAPE_BITS (1U << 20)

struct Checker {
    Triage *triage;
    Exchange *exchange;
    unsigned worker;
    uint64_t started, spent, spent_on_leak_samples;
    size_t offers_seen;

    const Binary *check, *leak_finder; /* either may be NULL */
    Executor *executor;                /* of the first */
    Examiner *examiner;                /* of the second */

    /* The samples, one after another. */
    Buffer bytes;
    LIST(size_t) sizes;
    size_t wanted;
    uint8_t shapes[SHAPE_BITS / 8]; /* of the runs that were sampled */
};

Checker *checker_new(Triage *triage, Exchange *exchange, unsigned worker) {
    const TriageOptions *options = triage_options(triage);
    const Binary *check = binary_exists(&options->check) ? &options->check : NULL;
    const Binary *leak_finder = options->check.finds_leaks    ? check
                                : options->target.finds_leaks ? &options->target
                                                              : NULL;
    if (!check && !leak_finder)
        return NULL;
    Checker *checker = memory_new(1, sizeof *checker);
    checker->triage = triage;
    checker->exchange = exchange;
    checker->worker = worker;
    checker->started = clock_nanos();
    checker->check = check;
    checker->leak_finder = leak_finder;
    checker->wanted = 1;
    return checker;
}

void checker_free(Checker *checker) {
    if (!checker)
        return;
    executor_stop(checker->executor);
    examiner_close(checker->examiner);
    buffer_free(&checker->bytes);
    free(checker->sizes.items);
    free(checker);
}

/* A run's sum of counters is a free stand-in for its path. Runs with a sum that no sample has had
 * may fill the batch, and the others half of it. */
void checker_sample(Checker *checker, const Run *runs, size_t count) {
    for (size_t i = 0; checker && i < count && checker->sizes.count < checker->wanted; i++) {
        uint64_t shape = rng_mix(runs[i].hits) % SHAPE_BITS;
        uint8_t *byte = &checker->shapes[shape / 8], bit = (uint8_t)(1U << shape % 8);
        if (runs[i].status != RUN_OK ||
            (*byte & bit && 2 * checker->sizes.count >= checker->wanted))
            continue;
        *byte |= bit;
        buffer_append(&checker->bytes, runs[i].input);
        LIST_ADD(&checker->sizes, runs[i].input.size);
    }
}

static bool flush(Checker *checker, Error *error) {
    const Run *runs = NULL;
    size_t count = 0;
    if (!executor_run(checker->executor, MIRAGE_SOURCE, 0, &runs, &count, error))
        return false;
    triage_count_checks(checker->triage, count);
    for (size_t i = 0; i < count; i++)
        if (runs[i].status == RUN_CRASH &&
            !triage_submit_from(checker->triage, &runs[i], WITNESS_CHECK, error))
            return false;
    return true;
}

static bool enqueue(Checker *checker, Bytes input, Error *error) {
    if (!checker->executor) {
        ExecutorOptions options = checker->check->executor;
        options.max_input = MIRAGE_MAX_INPUT;
        checker->executor = executor_start(&options, error);
        if (!checker->executor)
            return false;
        /* Its coverage interests nobody, so no trace is to look new. */
        for (size_t i = 0; i < executor_module_count(checker->executor); i++) {
            const MiragePlacement *placement = &executor_module(checker->executor, i)->placement;
            memset(executor_known(checker->executor) + placement->first_counter, UINT8_MAX,
                   placement->counter_count);
        }
    }
    if (!executor_reserve(checker->executor, input.size) && !flush(checker, error))
        return false;
    uint8_t *room = executor_reserve(checker->executor, input.size);
    if (input.size)
        memcpy(room, input.data, input.size);
    executor_commit(checker->executor, input.size);
    return true;
}

static bool seek_leaks(Checker *checker, Bytes input, Error *error) {
    const Binary *binary = checker->leak_finder;
    if (!checker->examiner) {
        checker->examiner =
            examiner_open(binary, triage_symboliser(checker->triage), SANITIZE_FOR_GROUPING, error);
        if (!checker->examiner)
            return false;
        examiner_set_timeout(checker->examiner, binary->executor.timeout_ms + binary->startup_ms);
    }
    Testimony testimony = {0};
    bool ok = examiner_run(checker->examiner, input, &testimony, error);
    triage_count_checks(checker->triage, 1);
    unsigned witness = WITNESS_LEAKS | (binary == checker->check ? WITNESS_CHECK : 0);
    for (size_t i = 0; ok && testimony.run.status == RUN_CRASH && i < testimony.symptoms.count;
         i++) {
        Run finding = {.input = input,
                       .status = RUN_CRASH,
                       .signature =
                           hash_bytes(text_bytes(testimony.symptoms.items[i].diagnosis.bug.id))};
        ok = triage_submit_from(checker->triage, &finding, witness, error);
    }
    testimony_free(&testimony);
    return ok;
}

/* The workers divide the seeds, and each has its own finds. */
static bool next_entry(Checker *checker, Bytes *input) {
    unsigned workers = triage_options(checker->triage)->workers;
    Offer offer;
    while (exchange_offer(checker->exchange, checker->offers_seen, &offer)) {
        size_t owner = offer.finder < 0 ? checker->offers_seen % workers : (size_t)offer.finder;
        checker->offers_seen++;
        if (owner == checker->worker) {
            *input = offer.input;
            return true;
        }
    }
    return false;
}

/* A search for leaks sees all else that its build would. */
static bool check_entry(Checker *checker, Bytes input, Error *error) {
    return (!checker->leak_finder || seek_leaks(checker, input, error)) &&
           (!checker->check || checker->check == checker->leak_finder ||
            (enqueue(checker, input, error) && flush(checker, error)));
}

static bool check_samples(Checker *checker, Error *error) {
    uint64_t started = clock_nanos();
    Bytes input = {checker->bytes.data, 0};
    for (size_t i = 0; i < checker->sizes.count; i++) {
        input = (Bytes){input.size ? input.data + input.size : input.data, checker->sizes.items[i]};
        if (!enqueue(checker, input, error))
            return false;
    }
    if (!flush(checker, error))
        return false;
    uint64_t each = (clock_nanos() - started) / checker->sizes.count + 1;
    checker->wanted = MIN(2 * BATCH_NANOS / each + 2, EXECUTOR_MAX_BATCH);
    return true;
}

static bool is_within(const Checker *checker, uint64_t spent, unsigned percent) {
    return spent <= (clock_nanos() - checker->started) / 100 * percent;
}

static bool use_samples(Checker *checker, uint64_t spent, Error *error) {
    bool leaks = checker->leak_finder &&
                 is_within(checker, checker->spent_on_leak_samples, LEAK_SAMPLES_PERCENT);
    if (!checker->sizes.count || !is_within(checker, spent, SAMPLES_PERCENT) ||
        !(leaks || checker->check))
        return true;
    uint64_t started = clock_nanos();
    bool ok =
        !leaks || seek_leaks(checker, (Bytes){checker->bytes.data, checker->sizes.items[0]}, error);
    checker->spent_on_leak_samples += leaks ? clock_nanos() - started : 0;
    ok = ok && (!checker->check || check_samples(checker, error));
    checker->bytes.size = checker->sizes.count = 0;
    return ok;
}

static bool is_interrupted(const Checker *checker) {
    return *triage_options(checker->triage)->target.executor.stop;
}

static bool excuse(const Checker *checker, bool ok, const Error *trouble, Error *error) {
    return ok || is_interrupted(checker) || error_set(error, "%s", trouble->message);
}

bool checker_step(Checker *checker, Error *error) {
    if (!checker)
        return true;
    uint64_t started = clock_nanos(), now = started;
    Error trouble;
    Bytes input;
    bool ok = true;
    for (; ok && now - started < STEP_NANOS &&
           is_within(checker, checker->spent + now - started, ENTRIES_PERCENT) &&
           next_entry(checker, &input);
         now = clock_nanos())
        ok = check_entry(checker, input, &trouble);
    ok = ok && use_samples(checker, checker->spent + now - started, &trouble);
    checker->spent += clock_nanos() - started;
    return excuse(checker, ok, &trouble, error);
}

bool checker_finish(Checker *checker, bool time_is_up, Error *error) {
    uint64_t started = clock_nanos();
    Error trouble;
    Bytes input;
    bool ok = true;
    while (checker && ok && !is_interrupted(checker) &&
           !(time_is_up && clock_nanos() - started > OVERTIME_NANOS) && next_entry(checker, &input))
        ok = check_entry(checker, input, &trouble);
    return !checker || excuse(checker, ok, &trouble, error);
}
