#include "unit.h"

#include "base/clock.h"
#include "base/rng.h"
#include "triage/docket.h"

static void add(Docket *docket, RunStatus status, uint64_t signature, size_t size) {
    static const uint8_t zeros[1000];
    docket_add(docket, &(Run){.input = {zeros, size}, .status = status, .signature = signature}, 0);
}

typedef struct Flood {
    RunStatus status;
    uint64_t signatures, cost_ms;
    Verdict verdict;
} Flood;

/* The percentage of ten minutes that goes on confirming, with a finding every 10 ms. */
static uint64_t share_taken(Docket *docket, Flood flood) {
    const uint64_t end = 600 * NANOS_PER_SECOND, cost = flood.cost_ms * NANOS_PER_MILLI;
    Rng rng = {1};
    uint64_t spent = 0;
    for (uint64_t now = 0; now < end; now += 10 * NANOS_PER_MILLI) {
        add(docket, flood.status, rng_below(&rng, flood.signatures), rng_below(&rng, 1000));
        Case item;
        if (docket_next(docket, now, &item)) {
            docket_close(docket, &item, flood.verdict, cost);
            spent += cost;
            now += cost;
        }
    }
    return spent * 100 / end;
}

TEST(no_flood_takes_over_three_percent) {
    static const Flood floods[] = {
        {RUN_TIMEOUT, 1000000, 1000, VERDICT_NEW_BUG},
        {RUN_TIMEOUT, 1, 300, VERDICT_UNCONFIRMED},
        {RUN_OUT_OF_MEMORY, 50, 1500, VERDICT_KNOWN_BUG},
        {RUN_CRASH, 1, 200, VERDICT_KNOWN_BUG},
        {RUN_CRASH, 1, 200, VERDICT_UNCONFIRMED},
        {RUN_CRASH, 1000000, 200, VERDICT_KNOWN_BUG},
    };
    for (size_t i = 0; i < sizeof floods / sizeof *floods; i++) {
        Docket *docket = docket_new();
        assert_in_range(share_taken(docket, floods[i]), 0, 2);
        docket_free(docket);
    }
}

TEST(a_new_crash_never_waits_for_hangs_or_repeats) {
    Docket *docket = docket_new();
    share_taken(docket, (Flood){RUN_TIMEOUT, 1000000, 1000, VERDICT_KNOWN_BUG});
    share_taken(docket, (Flood){RUN_CRASH, 5, 200, VERDICT_KNOWN_BUG});
    for (uint64_t signature = 100; signature < 200; signature++) {
        add(docket, RUN_CRASH, signature, 7);
        assert_false(docket_is_settled(docket));
        Case item;
        assert_true(docket_next(docket, 0, &item));
        assert_int_equal(item.input.size, 7);
        docket_close(docket, &item, VERDICT_NEW_BUG, NANOS_PER_SECOND);
    }
    docket_free(docket);
}

TEST(workers_do_not_all_wait_for_hangs_at_once) {
    Docket *docket = docket_new();
    add(docket, RUN_TIMEOUT, 1, 1);
    add(docket, RUN_TIMEOUT, 2, 1);
    assert_true(docket_is_settled(docket));
    Case first, second;
    assert_true(docket_next(docket, 0, &first));
    assert_false(docket_next(docket, 0, &second));
    docket_close(docket, &first, VERDICT_UNCONFIRMED, 30 * NANOS_PER_MILLI);
    assert_true(docket_next(docket, 0, &second));
    docket_close(docket, &second, VERDICT_NEW_BUG, NANOS_PER_SECOND);
    docket_free(docket);
}

TEST(the_smallest_input_waits_for_the_end) {
    Docket *docket = docket_new();
    Case item;
    for (size_t size = 100; size > 98; size--) {
        add(docket, RUN_CRASH, 1, size);
        assert_true(docket_next(docket, 0, &item));
        docket_close(docket, &item, VERDICT_KNOWN_BUG, NANOS_PER_SECOND);
    }
    add(docket, RUN_CRASH, 1, 50);
    add(docket, RUN_CRASH, 1, 5);
    add(docket, RUN_CRASH, 1, 20);
    assert_false(docket_next(docket, 0, &item));
    assert_true(docket_next_last(docket, false, &item));
    assert_int_equal(item.input.size, 5);
    docket_close(docket, &item, VERDICT_KNOWN_BUG, 0);
    assert_false(docket_next_last(docket, false, &item));
    docket_free(docket);
}

TEST(every_new_hang_gets_a_last_turn_and_a_postponed_case_comes_back) {
    Docket *docket = docket_new();
    Case item;
    for (uint64_t signature = 0; signature < 100; signature++)
        add(docket, RUN_TIMEOUT, signature, signature);
    assert_false(docket_next_last(docket, false, &item));
    assert_true(docket_next(docket, 0, &item));
    docket_postpone(docket, &item);
    size_t heard = 0;
    for (; docket_next_last(docket, true, &item); heard++)
        docket_close(docket, &item, VERDICT_NEW_BUG, NANOS_PER_SECOND);
    assert_int_equal(heard, 100);
    docket_free(docket);
}

TEST(peers_cannot_crowd_out_a_hosts_own_crash) {
    Docket *docket = docket_new();
    Case item;
    for (uint64_t signature = 0; docket_has_room(docket); signature++) {
        docket_add(docket, &(Run){.status = RUN_CRASH, .signature = signature}, WITNESS_PEER);
        if (docket_next(docket, 0, &item))
            docket_close(docket, &item, VERDICT_UNCONFIRMED, NANOS_PER_SECOND);
    }
    add(docket, RUN_CRASH, 1, 7);
    assert_true(docket_next(docket, 0, &item));
    assert_int_equal(item.input.size, 7);
    docket_postpone(docket, &item);
    assert_true(docket_next_last(docket, false, &item));
    assert_int_equal(item.input.size, 7);
    docket_close(docket, &item, VERDICT_NEW_BUG, 0);
    docket_free(docket);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_flood_takes_over_three_percent),
        cmocka_unit_test(a_new_crash_never_waits_for_hangs_or_repeats),
        cmocka_unit_test(workers_do_not_all_wait_for_hangs_at_once),
        cmocka_unit_test(the_smallest_input_waits_for_the_end),
        cmocka_unit_test(every_new_hang_gets_a_last_turn_and_a_postponed_case_comes_back),
        cmocka_unit_test(peers_cannot_crowd_out_a_hosts_own_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
