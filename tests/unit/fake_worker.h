/* A runner on the fake executor, and what it has reported. */
#ifndef MIRAGE_TESTS_FAKE_WORKER_H
#define MIRAGE_TESTS_FAKE_WORKER_H

#include "fake_executor.h"

#include "runner/runner.h"
#include "search/custom_mutators.h"

#define FAKE_TIMEOUT_MS 1000U

static struct {
    Runner *runner;
    CustomMutators *custom;
    BufferList found, failed, unconfirmed, donated;
    size_t source_runs, novel_failures;
    uint64_t last_passed;
} worker;

/* NOLINTBEGIN(misc-unused-parameters): the signatures are given */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunused-parameter"

static inline void fake_ran(void *context, const Run *runs, size_t count) {
    worker.source_runs += count;
}

static inline void fake_found(void *context, Bytes *input, Error *error) {
    buffer_list_add(&worker.found, *input);
    *input = buffer_bytes(&worker.found.items[worker.found.count - 1]);
}

static inline void fake_failed(void *context, const Run *run, uint64_t novelty, Error *error) {
    buffer_list_add(&worker.failed, run->input);
    worker.novel_failures += novelty != 0;
}

static inline void fake_unconfirmed(void *context, Bytes input) {
    buffer_list_add(&worker.unconfirmed, input);
}

static inline void fake_passed(void *context, uint64_t key) {
    worker.last_passed = key;
}

static inline void fake_donated(void *context, uint32_t counter, Bytes input) {
    buffer_list_add(&worker.donated, input);
}

#pragma clang diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

static inline void fake_worker_stop(void) {
    runner_stop(worker.runner);
    custom_mutators_stop(worker.custom);
    buffer_list_free(&worker.found);
    buffer_list_free(&worker.failed);
    buffer_list_free(&worker.unconfirmed);
    buffer_list_free(&worker.donated);
    memset(&worker, 0, sizeof worker);
    executor_stop(fake);
    fake = NULL;
}

/* Replaces any earlier one. It is the first of two workers. */
static inline Runner *fake_worker_start(FakeTarget target) {
    Error error = {0};
    fake_worker_stop();
    fake_start(target);
    worker.custom = custom_mutators_start(fake, &(ExecutorOptions){.max_input = FAKE_MAX_INPUT},
                                          NULL, 1, &error);
    RunnerOptions options = {.max_input = FAKE_MAX_INPUT,
                             .timeout_ms = FAKE_TIMEOUT_MS,
                             .count = 2,
                             .repeatable = true,
                             .donors = true,
                             .run_batch = custom_mutators_run,
                             .run_context = worker.custom,
                             .sink = {NULL, fake_ran, fake_found, fake_failed, fake_unconfirmed,
                                      fake_passed, fake_donated}};
    worker.runner = runner_start(fake, &options, &error);
    assert_string_equal(error.message, "");
    return worker.runner;
}

static inline StageStats fake_account(const char *name) {
    const RunnerStats *stats = runner_stats(worker.runner);
    for (size_t i = 0; i < stats->stage_count; i++)
        if (strcmp(stats->stages[i].account, name) == 0)
            return stats->stages[i];
    return (StageStats){0};
}

/* Whether the source variant has found the site's operands equal. */
static inline bool fake_covers(uint32_t site) {
    return !coverage_is_open(runner_coverage(worker.runner), FAKE_EQUAL(site));
}

#endif
