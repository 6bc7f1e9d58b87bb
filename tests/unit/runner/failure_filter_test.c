#include "unit.h"

#include "base/memory.h"
#include "base/rng.h"
#include "runner/failure_filter.h"

#define RUN_NANOS 2000U
#define BATCH 256U
#define MAX_SIZE 48U
#define RUNS 300000U

typedef bool Trigger(Bytes input);

typedef struct Result {
    uint64_t nanos, failed_nanos, refused;
    bool passed[MAX_SIZE][UINT8_MAX + 1];
} Result;

static Bytes mutate(uint8_t *data, Rng *rng) {
    memset(data, 'a', MAX_SIZE);
    size_t size = rng_one_in(rng, 8) ? 8 + rng_below(rng, MAX_SIZE - 8) : 24;
    for (size_t i = 1 + rng_below(rng, 3); i > 0; i--) {
        size_t at = rng_below(rng, size - 3);
        if (rng_one_in(rng, 20))
            memcpy(data + at, (uint8_t[]){'B', 'U', 'G'}, 3);
        else
            data[at] = (uint8_t)rng_next(rng);
    }
    return (Bytes){data, size};
}

static size_t fill_batch(FailureFilter *filter, Run *runs, Rng *rng, Result *result) {
    static uint8_t inputs[BATCH][MAX_SIZE];
    size_t count = 0;
    for (size_t tries = 0; count < BATCH && (!count || tries < (size_t)16 * BATCH); tries++) {
        runs[count] = (Run){.input = mutate(inputs[count], rng)};
        if (failure_filter_admits(filter, runs[count].input) || tries >= (size_t)16 * BATCH)
            count++;
        else
            result->refused++;
    }
    return count;
}

/* The times are those of the second half. */
static void campaign(Trigger *fails, uint64_t failure_nanos, Result *result) {
    FailureFilter *filter = failure_filter_new();
    Rng rng = {1};
    memset(result, 0, sizeof *result);
    for (size_t done = 0; done < RUNS;) {
        Run runs[BATCH];
        size_t count = fill_batch(filter, runs, &rng, result), failures = 0;
        for (size_t i = 0; i < count; i++) {
            runs[i].status = fails(runs[i].input) ? RUN_CRASH : RUN_OK;
            failures += runs[i].status == RUN_CRASH;
            for (size_t at = 0; runs[i].status == RUN_OK && at < runs[i].input.size; at++)
                result->passed[at][runs[i].input.data[at]] = true;
        }
        uint64_t failed = failures * failure_nanos, all = failed + (count - failures) * RUN_NANOS;
        failure_filter_learn(filter, runs, count, all, failed);
        done += count;
        result->nanos += done > RUNS / 2 ? all : 0;
        result->failed_nanos += done > RUNS / 2 ? failed : 0;
    }
    failure_filter_free(filter);
}

static bool by_range(Bytes input) {
    return input.data[0] >= 0x80 || input.data[4] >= 0xc0;
}

static bool by_word(Bytes input) {
    return memmem(input.data, input.size, "BUG", 3);
}

static bool by_size(Bytes input) {
    return input.size > 30;
}

TEST(failures_are_held_to_a_third_and_other_bytes_are_still_tried) {
    static Trigger *const triggers[] = {by_range, by_word, by_size};
    static const uint64_t costs[] = {200000, 10000000};
    static Result result;
    for (size_t i = 0; i < COUNT_OF(triggers) * COUNT_OF(costs); i++) {
        campaign(triggers[i / 2], costs[i % 2], &result);
        assert_in_range(result.failed_nanos * 100 / result.nanos, 0, 33);
        size_t values = 0;
        for (size_t value = 0; value <= UINT8_MAX; value++)
            values += result.passed[10][value];
        assert_in_range(values, 250, 256);
    }
}

TEST(cheap_failures_cost_no_mutant) {
    static Result result;
    campaign(by_range, (uint64_t)4 * RUN_NANOS, &result);
    assert_true(result.failed_nanos > 0);
    assert_int_equal(result.refused, 0);
}

TEST(an_aimed_input_is_refused_only_where_failures_point) {
    FailureFilter *filter = failure_filter_new();
    static uint8_t inputs[BATCH][8];
    Run runs[BATCH];
    uint64_t failed = 0;
    for (size_t i = 0; i < BATCH; i++) {
        inputs[i][0] = (uint8_t)i;
        runs[i] = (Run){.input = {inputs[i], 8}, .status = i >= 0x80 ? RUN_TIMEOUT : RUN_OK};
        failed += i >= 0x80 ? 10000000 : 0;
    }
    assert_true(failure_filter_admits_aimed(filter, runs[BATCH - 1].input));
    for (int round = 0; round < 2; round++) {
        failure_filter_learn(filter, runs, BATCH, failed + (uint64_t)BATCH * RUN_NANOS, failed);
        failure_filter_learn(filter, runs, 0x80, (uint64_t)0x80 * RUN_NANOS, 0);
    }
    assert_false(failure_filter_admits_aimed(filter, runs[BATCH - 1].input));
    Bytes magic = TEXT("\0\0\0\0HEAD");
    assert_false(failure_filter_admits(filter, magic));
    assert_true(failure_filter_admits_aimed(filter, magic));
    failure_filter_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failures_are_held_to_a_third_and_other_bytes_are_still_tried),
        cmocka_unit_test(cheap_failures_cost_no_mutant),
        cmocka_unit_test(an_aimed_input_is_refused_only_where_failures_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
