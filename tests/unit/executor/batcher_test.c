#include "unit.h"

#include "base/rng.h"
#include "executor/batcher.h"

#define ROOM 64U

/* These definitions take the place of the real executor's. A batch holds ROOM bytes. */
struct Executor {
    uint8_t bytes[ROOM];
    Run runs[EXECUTOR_MAX_BATCH];
    size_t used, count, batches;
    bool is_broken;
};

uint8_t *executor_reserve(Executor *executor, size_t capacity) {
    return executor->used + capacity <= ROOM ? executor->bytes + executor->used : NULL;
}

void executor_commit(Executor *executor, size_t size) {
    executor->runs[executor->count++] = (Run){.input = {executor->bytes + executor->used, size}};
    executor->used += size;
}

bool executor_run(Executor *executor, MirageVariant variant, unsigned reports, const Run **runs,
                  size_t *count, Error *error) {
    assert_int_equal(variant, MIRAGE_TAINT);
    assert_int_equal(reports, REPORT_PATHS);
    *runs = executor->runs;
    *count = executor->count;
    executor->used = executor->count = 0;
    executor->batches++;
    return !executor->is_broken || error_set(error, "the target is gone");
}

typedef struct Seen {
    size_t count, largest_batch;
    bool refuses;
} Seen;

/* Each input is filled with the low byte of its tag, and tags count up. */
static bool see(void *context, const Run *runs, const size_t *tags, size_t count, Error *error) {
    Seen *seen = context;
    seen->largest_batch = MAX(seen->largest_batch, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(tags[i], seen->count++);
        for (size_t at = 0; at < runs[i].input.size; at++)
            assert_int_equal(runs[i].input.data[at], (uint8_t)tags[i]);
    }
    return !seen->refuses || error_set(error, "refused");
}

static Batcher batcher_of(Executor *executor, size_t most, Seen *seen) {
    return (Batcher){executor, MIRAGE_TAINT, REPORT_PATHS, most, see, .context = seen};
}

TEST(every_input_comes_back_once_and_in_order) {
    static const size_t limits[] = {0, 1, 3};
    Rng rng = {1};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        Executor executor = {0};
        Seen seen = {0};
        Batcher batcher = batcher_of(&executor, limits[i], &seen);
        for (size_t tag = 0; tag < 500; tag++) {
            uint8_t input[ROOM];
            memset(input, (int)tag, sizeof input);
            assert_true(
                batcher_add(&batcher, (Bytes){input, rng_next(&rng) % 30}, tag, &(Error){0}));
        }
        assert_true(batcher_flush(&batcher, &(Error){0}));
        assert_int_equal(seen.count, 500);
        assert_true(limits[i] ? seen.largest_batch == limits[i] : seen.largest_batch > 3);
    }
}

TEST(an_empty_batch_is_not_run) {
    Executor executor = {0};
    Batcher batcher = batcher_of(&executor, 0, &(Seen){0});
    assert_true(batcher_flush(&batcher, &(Error){0}));
    assert_int_equal(executor.batches, 0);
}

TEST(failures_reach_the_caller) {
    static const uint8_t large[ROOM + 1];
    Error error = {0};
    Executor executor = {0};
    Batcher batcher = batcher_of(&executor, 1, &(Seen){.refuses = true});
    assert_false(batcher_add(&batcher, (Bytes){large, sizeof large}, 0, &error));
    assert_contains(error.message, "does not fit");
    assert_true(batcher_add(&batcher, (Bytes){0}, 0, &error));
    assert_false(batcher_add(&batcher, (Bytes){0}, 1, &error));
    assert_contains(error.message, "refused");
    executor.is_broken = true;
    assert_null(batcher_run_once(&executor, MIRAGE_TAINT, REPORT_PATHS, &TEXT("a"), 1, &error));
    assert_contains(error.message, "gone");
}

TEST(a_few_inputs_share_one_batch) {
    Executor executor = {0};
    Bytes inputs[] = {TEXT("one"), {0}, TEXT("three")};
    const Run *runs =
        batcher_run_once(&executor, MIRAGE_TAINT, REPORT_PATHS, inputs, 3, &(Error){0});
    assert_int_equal(executor.batches, 1);
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        assert_true(bytes_equal(runs[i].input, inputs[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_input_comes_back_once_and_in_order),
        cmocka_unit_test(an_empty_batch_is_not_run),
        cmocka_unit_test(failures_reach_the_caller),
        cmocka_unit_test(a_few_inputs_share_one_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
