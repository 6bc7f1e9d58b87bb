#include "folder.h"

#include "store/history.h"
#include "store/phantom_outcomes.h"

static Store *claim(void) {
    Store *store = store_new("out");
    assert_true(store_claim(store, &(Error){0}));
    return store;
}

static void record(Store *store, History *history, double seconds, bool running) {
    Status status = {.seeded = true, .running = running, .seconds = seconds, .edges = 7};
    status.runs = (uint64_t)seconds * 10;
    assert_true(history_record(store, history, &status, &(Error){0}));
}

TEST(samples_come_ever_more_slowly_and_the_last_is_kept) {
    Store *store = claim();
    History history = {0}, loaded = {0};
    for (unsigned tick = 0; tick < 40; tick++)
        record(store, &history, 1 + tick * 0.125, true);
    assert_int_equal(history.count, 10);
    for (unsigned second = 0; second < 10000; second++)
        record(store, &history, 86400 + second, true);
    assert_in_range(history.count, 20, 25);
    record(store, &history, 96400.5, false);
    history_load(store, &loaded);
    assert_int_equal(loaded.count, history.count);
    assert_memory_equal(loaded.items, history.items, history.count * sizeof(Sample));
    assert_int_equal(loaded.items[loaded.count - 1].milliseconds, 96400500);
    free(history.items);
    free(loaded.items);
    store_free(store);
}

TEST(a_full_history_is_thinned_and_continued) {
    Store *store = claim();
    Buffer text = {0};
    for (unsigned i = 1; i <= HISTORY_MAX_SAMPLES; i++)
        text_add(&text, "%u,1,2,3,0\n", i * 1000);
    put_file("out/history.csv", buffer_bytes(&text));
    History history = {0};
    record(store, &history, 5000, false);
    assert_int_equal(history.count, HISTORY_MAX_SAMPLES / 2 + 1);
    assert_int_equal(history.items[0].milliseconds, 2000);
    record(store, &history, 3, true); /* the status was lost */
    assert_int_equal(history.count, 2);
    free(history.items);
    buffer_free(&text);
    store_free(store);
}

TEST(damaged_rows_are_left_out) {
    Store *store = claim();
    put_file("out/history.csv", TEXT("a,b\n1,2,3,4,5\n2,2,3,4\n3,-2,3,4,5\n\n4,2,3,4,5,6\n"
                                     "99999999999999999999,1,1,1,1\n5,2,3,4,5"));
    History history = {0};
    history_load(store, &history);
    assert_int_equal(history.count, 2);
    assert_int_equal(history.items[1].milliseconds, 4);
    free(history.items);
    store_free(store);
}

TEST(the_newest_passed_outcomes_are_kept) {
    Store *store = claim();
    PhantomOutcomes *passed = phantom_outcomes_load(store);
    for (uint64_t key = 0; key <= PHANTOM_OUTCOMES_MAX_KEYS + 1; key++)
        phantom_outcomes_add(passed, key);
    assert_true(phantom_outcomes_save(store, passed, true, &(Error){0}));
    phantom_outcomes_free(passed);
    passed = phantom_outcomes_load(store);
    assert_false(phantom_outcomes_has(passed, 0) ||
                 phantom_outcomes_has(passed, PHANTOM_OUTCOMES_MAX_KEYS / 2));
    assert_true(phantom_outcomes_has(passed, PHANTOM_OUTCOMES_MAX_KEYS / 2 + 1) &&
                phantom_outcomes_has(passed, PHANTOM_OUTCOMES_MAX_KEYS + 1));
    phantom_outcomes_free(passed);
    store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(samples_come_ever_more_slowly_and_the_last_is_kept),
        IN_FOLDER(a_full_history_is_thinned_and_continued),
        IN_FOLDER(damaged_rows_are_left_out),
        IN_FOLDER(the_newest_passed_outcomes_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
