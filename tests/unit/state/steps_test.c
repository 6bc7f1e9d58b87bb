#include "unit.h"

#include "state/steps.h"

#include <string.h>

#define ROUNDS 20000U
#define CAPACITY 96U

/* The room is exact, so that a sanitizer sees any write beyond it. */
TEST(steps_stay_in_their_room_and_leave_what_follows_the_file) {
    Rng rng = {1};
    Steps steps = {0};
    steps_learn(&steps, TEXT("go 12\n"));
    for (unsigned round = 0; round < ROUNDS; round++) {
        size_t capacity = 1 + rng_below(&rng, CAPACITY), size = rng_below(&rng, capacity + 1);
        Mutant mutant = {memory_new(capacity, 1), size, capacity, 0};
        uint8_t before[CAPACITY];
        for (size_t i = 0; i < size; i++)
            before[i] = mutant.data[i] = (uint8_t)('+' + rng_below(&rng, 16));
        StepPlace place = {.limit = rng_below(&rng, size + 1)};
        place.needed = rng_below(&rng, place.limit + 1);
        place.end = rng_below(&rng, place.needed + 1);
        steps_take(&steps, &mutant, place, &(Material){.partner = TEXT("partner")}, &rng);
        size_t rest = size - place.limit;
        assert_in_range(mutant.size, rest, capacity);
        assert_true(!rest ||
                    memcmp(mutant.data + mutant.size - rest, before + place.limit, rest) == 0);
        free(mutant.data);
    }
}

static bool is_among_results(const Steps *steps, Bytes start, Bytes wanted) {
    Rng rng = {2};
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t room[CAPACITY];
        Mutant mutant = {memcpy(room, start.data, start.size), start.size, sizeof room, 0};
        steps_take(steps, &mutant, (StepPlace){start.size, start.size, start.size}, &(Material){0},
                   &rng);
        if (bytes_common_prefix((Bytes){room, mutant.size}, wanted) == wanted.size)
            return true;
    }
    return false;
}

TEST(a_series_goes_on_in_bytes_and_in_text) {
    assert_true(is_among_results(&(Steps){0}, TEXT("ab"), TEXT("abcdefgh")));
    assert_true(is_among_results(&(Steps){0}, TEXT("7,8,"), TEXT("7,8,9,10,11,")));
}

TEST(a_step_that_was_learnt_is_taken_again) {
    Steps steps = {0};
    assert_false(is_among_results(&steps, TEXT("x"), TEXT("xnorth;north;")));
    steps_learn(&steps, TEXT("north;"));
    assert_true(is_among_results(&steps, TEXT("x"), TEXT("xnorth;north;")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_stay_in_their_room_and_leave_what_follows_the_file),
        cmocka_unit_test(a_series_goes_on_in_bytes_and_in_text),
        cmocka_unit_test(a_step_that_was_learnt_is_taken_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
