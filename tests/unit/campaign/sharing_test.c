#include "unit.h"

#include "base/memory.h"
#include "campaign/sharing.h"

#define CLAIMS 4U

/* Each core of a round costs 1, and gains its campaign's yield. Adds up the cores in `given`. */
static void play(CoreClaim *claims, const double *yields, unsigned cores, unsigned rounds,
                 unsigned *given) {
    for (unsigned round = 0; round < rounds; round++) {
        unsigned sum = 0;
        for (size_t i = 0; i < CLAIMS; i++) {
            claims[i].cores = 0;
            claims[i].wants = true;
        }
        sharing_assign(claims, CLAIMS, cores, 1);
        for (size_t i = 0; i < CLAIMS; i++) {
            unsigned own = claims[i].cores;
            claims[i].has_begun |= own > 0;
            sharing_account(claims, CLAIMS, i, own, own * yields[i]);
            given[i] += own;
            sum += own;
        }
        assert_int_equal(sum, cores);
    }
}

TEST(shares_follow_the_yield_on_any_number_of_cores) {
    static const unsigned counts[] = {1, 2, 4, 16};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        CoreClaim claims[CLAIMS] = {0};
        unsigned given[CLAIMS] = {0};
        play(claims, (const double[]){0, 1, 2, 0}, counts[i], 1600 / counts[i], given);
        assert_in_range(given[0], 90, 110);
        assert_in_range(given[1], 480, 520);
        assert_in_range(given[2], 880, 920);
    }
}

TEST(a_campaign_that_dries_up_gives_way) {
    CoreClaim claims[CLAIMS] = {0};
    unsigned before[CLAIMS] = {0}, after[CLAIMS] = {0};
    play(claims, (const double[]){5, 0, 0, 0}, 1, 100, before);
    play(claims, (const double[]){0, 5, 0, 0}, 1, 200, after);
    assert_true(before[0] > 70 && after[1] > 2 * after[0]);
}

TEST(without_finds_all_are_equal_but_the_retired) {
    CoreClaim claims[CLAIMS] = {[1] = {.retired = true}};
    unsigned given[CLAIMS] = {0};
    play(claims, (const double[CLAIMS]){0}, 2, 45, given);
    assert_int_equal(given[1], 0);
    assert_in_range(given[0], 29, 31);
    assert_in_range(given[3], 29, 31);
}

TEST(newcomers_are_first_from_the_youngest_up) {
    CoreClaim claims[CLAIMS] = {
        {.has_begun = true, .credit = 99}, {.age = 3}, {.age = 1}, {.age = 2}};
    unsigned given[CLAIMS] = {0};
    play(claims, (const double[CLAIMS]){0}, 2, 1, given);
    assert_memory_equal(given, ((unsigned[]){0, 0, 1, 1}), sizeof given);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_the_yield_on_any_number_of_cores),
        cmocka_unit_test(a_campaign_that_dries_up_gives_way),
        cmocka_unit_test(without_finds_all_are_equal_but_the_retired),
        cmocka_unit_test(newcomers_are_first_from_the_youngest_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
