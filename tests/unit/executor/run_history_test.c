#include "unit.h"

#include "base/rng.h"
#include "executor/run_history.h"

#define BATCH 50U

/* Each input is the number of its run. */
static uint64_t add_batch(RunHistory *history, uint64_t first) {
    uint64_t numbers[BATCH];
    MirageInput inputs[BATCH];
    for (uint32_t i = 0; i < BATCH; i++) {
        numbers[i] = first + i;
        inputs[i] = (MirageInput){i * (uint32_t)sizeof *numbers, sizeof *numbers};
    }
    assert_int_equal(
        run_history_add(history, inputs, BATCH, (Bytes){(const uint8_t *)numbers, sizeof numbers}),
        first);
    return first + BATCH;
}

static uint64_t number_at(const Sequence *sequence, size_t index) {
    uint64_t number;
    memcpy(&number, sequence_input(sequence, index).data, sizeof number);
    return number;
}

TEST(it_recalls_the_runs_since_the_last_failure_in_their_order) {
    RunHistory *history = run_history_new();
    Rng rng = {1};
    for (uint64_t next = 0; next < 100000;) {
        uint64_t failed = next + rng_below(&rng, BATCH);
        next = add_batch(history, next);
        run_history_mark_failed(history, failed);
        next = add_batch(history, next);
        uint64_t run = next - 1 - rng_below(&rng, BATCH), made = rng_below(&rng, 3ULL * BATCH);
        Sequence earlier = {0};
        run_history_recall(history, run, made, &earlier);
        size_t length = sequence_length(&earlier);
        assert_int_equal(length, MIN(made, run - failed - 1));
        for (size_t i = 0; i < length; i++)
            assert_int_equal(number_at(&earlier, i), run - length + i);
        sequence_free(&earlier);
    }
    run_history_free(history);
}

TEST(runs_with_new_coverage_stand_in_for_those_that_are_forgotten) {
    RunHistory *history = run_history_new();
    uint64_t next = add_batch(history, 0);
    run_history_mark_new(history, 7);
    while (next < 100000)
        next = add_batch(history, next);
    Sequence earlier = {0};
    run_history_recall(history, next - 1, next - 1, &earlier);
    assert_in_range(sequence_length(&earlier), 2, 50000);
    assert_int_equal(number_at(&earlier, 0), 7);
    assert_int_equal(number_at(&earlier, sequence_length(&earlier) - 1), next - 2);
    sequence_free(&earlier);
    run_history_free(history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_recalls_the_runs_since_the_last_failure_in_their_order),
        cmocka_unit_test(runs_with_new_coverage_stand_in_for_those_that_are_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
