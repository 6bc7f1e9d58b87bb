#include "unit.h"

#include "abi/bucket.h"
#include "base/memory.h"
#include "base/rng.h"
#include "corpus/cover.h"

#define TRACES 40U
#define COUNTERS 30U

/* Each digit is a counter that was hit once. */
static void add(Cover *cover, const char *digits, size_t weight) {
    Hit hits[10];
    for (size_t i = 0; digits[i]; i++)
        hits[i] = (Hit)(digits[i] - '0') << 8 | 1;
    cover_add(cover, (Trace){hits, strlen(digits)}, weight);
}

TEST(the_lighter_wins_and_the_greedy_first_choice_is_spared) {
    Cover *cover = cover_new();
    static const char *const traces[] = {"1234", "125", "125", "346", "346", ""};
    static const size_t weights[] = {1, 9, 2, 2, 9, 0};
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        add(cover, traces[i], weights[i]);
    bool chosen[COUNT_OF(traces)];
    assert_int_equal(cover_choose(cover, chosen), 2);
    assert_true(chosen[2] && chosen[3]);
    assert_int_equal(cover_counter_count(cover), 6);
    cover_free(cover);
}

static size_t count_features(uint8_t counts[TRACES][COUNTERS], const bool *chosen) {
    size_t features = 0;
    for (size_t counter = 0; counter < COUNTERS; counter++) {
        unsigned buckets = 0;
        for (size_t i = 0; i < TRACES; i++)
            buckets |= !chosen || chosen[i] ? mirage_bucket(counts[i][counter]) : 0;
        features += (size_t)__builtin_popcount(buckets);
    }
    return features;
}

static void add_random(Cover *cover, uint8_t *counts, Rng *rng) {
    Hit hits[COUNTERS];
    size_t size = 0;
    for (uint32_t counter = 0; counter < COUNTERS; counter++) {
        counts[counter] =
            rng_one_in(rng, 3) ? (uint8_t)(rng_one_in(rng, 50) ? rng_next(rng) : 1) : 0;
        if (counts[counter])
            hits[size++] = counter * 1000 << 8 | counts[counter];
    }
    cover_add(cover, (Trace){hits, size}, rng_below(rng, 4));
}

TEST(every_feature_is_kept_and_no_trace_can_be_spared) {
    Rng rng = {1};
    for (int round = 0; round < 100; round++) {
        uint8_t counts[TRACES][COUNTERS];
        bool chosen[TRACES];
        Cover *cover = cover_new();
        for (size_t i = 0; i < TRACES; i++)
            add_random(cover, counts[i], &rng);
        size_t count = cover_choose(cover, chosen), all = count_features(counts, NULL);
        assert_int_equal(cover_feature_count(cover), all);
        assert_int_equal(count_features(counts, chosen), all);
        for (size_t i = 0; i < TRACES; i++) {
            if (!chosen[i])
                continue;
            chosen[i] = false;
            assert_true(count_features(counts, chosen) < all);
            chosen[i] = true;
            count--;
        }
        assert_int_equal(count, 0);
        cover_free(cover);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lighter_wins_and_the_greedy_first_choice_is_spared),
        cmocka_unit_test(every_feature_is_kept_and_no_trace_can_be_spared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
