#include "unit.h"

#include "base/clock.h"
#include "base/rng.h"
#include "triage/pending_findings.h"

#define HANG_MS 2000U
#define WANT_ANY_CRASH (WANT_CRASHES | WANT_SMALLER_CRASHES)

static void add(PendingFindings *pending, RunStatus status, uint64_t signature, size_t size) {
    static const uint8_t zeros[1000];
    pending_findings_add(pending, (FailedRun){.run = &(Run){.input = {zeros, size},
                                                            .status = status,
                                                            .signature = signature}});
}

typedef struct Flood {
    RunStatus status;
    uint64_t signatures, cost_ms;
    Verdict verdict;
} Flood;

/* The percentage of ten minutes that goes on confirming, with a finding every 10 ms. */
static uint64_t share_taken(PendingFindings *pending, Flood flood) {
    const uint64_t end = 600 * NANOS_PER_SECOND, cost = flood.cost_ms * NANOS_PER_MILLI;
    Rng rng = {1};
    uint64_t spent = 0;
    for (uint64_t now = 0; now < end; now += 10 * NANOS_PER_MILLI) {
        add(pending, flood.status, rng_below(&rng, flood.signatures), rng_below(&rng, 1000));
        Finding item;
        if (pending_findings_next(pending, now, &item)) {
            pending_findings_close(pending, &item, flood.verdict, cost);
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
        PendingFindings *pending = pending_findings_new(HANG_MS);
        assert_in_range(share_taken(pending, floods[i]), 0, 2);
        pending_findings_free(pending);
    }
}

TEST(a_new_crash_never_waits_for_hangs_or_repeats) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    share_taken(pending, (Flood){RUN_TIMEOUT, 1000000, 1000, VERDICT_KNOWN_BUG});
    share_taken(pending, (Flood){RUN_CRASH, 5, 200, VERDICT_KNOWN_BUG});
    for (uint64_t signature = 100; signature < 200; signature++) {
        add(pending, RUN_CRASH, signature, 7);
        Finding item;
        assert_true(pending_findings_next(pending, 0, &item));
        assert_int_equal(item.input.size, 7);
        pending_findings_close(pending, &item, VERDICT_NEW_BUG, NANOS_PER_SECOND);
    }
    pending_findings_free(pending);
}

static void add_at(PendingFindings *pending, uint64_t address, uint64_t signature) {
    static MirageStack stack = {.frame_count = 1};
    stack.frames[0].address = address;
    Run run = {.input = TEXT(""), .status = RUN_CRASH, .stack = &stack, .signature = signature};
    pending_findings_add(pending, (FailedRun){.run = &run});
}

TEST(a_crash_in_a_new_place_never_waits_for_other_callers_of_a_known_one) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    for (uint64_t signature = 0; signature < 1000; signature++)
        add_at(pending, 1, signature);
    Finding item;
    while (pending_findings_next(pending, 0, &item))
        pending_findings_close(pending, &item, VERDICT_KNOWN_BUG, NANOS_PER_SECOND);
    add_at(pending, 2, 1000);
    assert_true(pending_findings_next(pending, 0, &item));
    pending_findings_close(pending, &item, VERDICT_NEW_BUG, 0);
    pending_findings_free(pending);
}

TEST(timeouts_can_be_held_back_and_crashes_cannot) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    pending_findings_hold_timeouts(pending, true);
    add(pending, RUN_TIMEOUT, 1, 1);
    add(pending, RUN_CRASH, 2, 1);
    Finding item;
    assert_true(pending_findings_next(pending, 0, &item));
    pending_findings_close(pending, &item, VERDICT_NEW_BUG, 0);
    assert_false(pending_findings_next(pending, 0, &item));
    pending_findings_hold_timeouts(pending, false);
    assert_true(pending_findings_next(pending, 0, &item));
    pending_findings_close(pending, &item, VERDICT_NEW_BUG, 0);
    pending_findings_free(pending);
}

TEST(workers_do_not_all_wait_for_hangs_at_once) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    add(pending, RUN_TIMEOUT, 1, 1);
    add(pending, RUN_TIMEOUT, 2, 1);
    Finding first, second;
    assert_true(pending_findings_next(pending, 0, &first));
    assert_false(pending_findings_next(pending, 0, &second));
    pending_findings_close(pending, &first, VERDICT_UNCONFIRMED, 30 * NANOS_PER_MILLI);
    assert_true(pending_findings_next(pending, 0, &second));
    pending_findings_close(pending, &second, VERDICT_NEW_BUG, NANOS_PER_SECOND);
    pending_findings_free(pending);
}

TEST(a_timeout_gets_ever_more_time_up_to_that_of_a_hang) {
    PendingFindings *pending = pending_findings_new(20000);
    add(pending, RUN_TIMEOUT, 1, 1);
    static const unsigned limits[] = {250, 2000, 20000};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        Finding item;
        assert_true(pending_findings_next_last(pending, WANT_TIMEOUTS, &item));
        assert_int_equal(pending_findings_patience(pending, &item), limits[i]);
        pending_findings_postpone(pending, &item, 0, limits[i]);
    }
    assert_int_equal(pending_findings_count(pending), 1);
    pending_findings_free(pending);
}

TEST(a_hang_is_not_lost_behind_a_slow_run_of_its_signature) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    Finding item;
    add(pending, RUN_TIMEOUT, 1, 1);
    assert_true(pending_findings_next_last(pending, WANT_TIMEOUTS, &item));
    pending_findings_close(pending, &item, VERDICT_UNCONFIRMED, 0);
    add(pending, RUN_TIMEOUT, 1, 2);
    Run hang = {.status = RUN_TIMEOUT, .signature = 1, .nanos = HANG_MS * NANOS_PER_MILLI};
    assert_true(pending_findings_add(pending, (FailedRun){.run = &hang})->first);
    assert_true(pending_findings_next_last(pending, WANT_LATER_TIMEOUTS, &item));
    assert_int_equal(item.input.size, 2);
    pending_findings_close(pending, &item, VERDICT_UNCONFIRMED, 0);
    pending_findings_free(pending);
}

TEST(the_smallest_input_waits_for_the_end) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    Finding item;
    for (size_t size = 100; size > 98; size--) {
        add(pending, RUN_CRASH, 1, size);
        assert_true(pending_findings_next(pending, 0, &item));
        pending_findings_close(pending, &item, VERDICT_KNOWN_BUG, NANOS_PER_SECOND);
    }
    add(pending, RUN_CRASH, 1, 50);
    add(pending, RUN_CRASH, 1, 5);
    add(pending, RUN_CRASH, 1, 20);
    assert_false(pending_findings_next(pending, 0, &item));
    assert_true(pending_findings_next_last(pending, WANT_ANY_CRASH, &item));
    assert_int_equal(item.input.size, 5);
    pending_findings_close(pending, &item, VERDICT_KNOWN_BUG, 0);
    assert_false(pending_findings_next_last(pending, WANT_ANY_CRASH, &item));
    pending_findings_free(pending);
}

TEST(every_new_hang_gets_a_last_turn_and_a_postponed_one_comes_back) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    Finding item;
    for (uint64_t signature = 0; signature < 100; signature++)
        add(pending, RUN_TIMEOUT, signature, signature);
    assert_false(pending_findings_next_last(pending, WANT_ANY_CRASH, &item));
    assert_true(pending_findings_next(pending, 0, &item));
    pending_findings_postpone(pending, &item, 0, 0);
    size_t tried = 0;
    for (; pending_findings_next_last(pending, WANT_TIMEOUTS, &item); tried++)
        pending_findings_close(pending, &item, VERDICT_NEW_BUG, NANOS_PER_SECOND);
    assert_int_equal(tried, 100);
    pending_findings_free(pending);
}

TEST(peers_cannot_crowd_out_a_hosts_own_crash) {
    PendingFindings *pending = pending_findings_new(HANG_MS);
    Finding item;
    for (uint64_t signature = 0; pending_findings_has_room(pending); signature++) {
        pending_findings_add(pending,
                             (FailedRun){.run = &(Run){.status = RUN_CRASH, .signature = signature},
                                         .reporter = BY_PEER});
        if (pending_findings_next(pending, 0, &item))
            pending_findings_close(pending, &item, VERDICT_UNCONFIRMED, NANOS_PER_SECOND);
    }
    add(pending, RUN_CRASH, 1, 7);
    assert_true(pending_findings_next(pending, 0, &item));
    assert_int_equal(item.input.size, 7);
    pending_findings_postpone(pending, &item, 0, 0);
    assert_true(pending_findings_next_last(pending, WANT_ANY_CRASH, &item));
    assert_int_equal(item.input.size, 7);
    pending_findings_close(pending, &item, VERDICT_NEW_BUG, 0);
    pending_findings_free(pending);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_flood_takes_over_three_percent),
        cmocka_unit_test(a_new_crash_never_waits_for_hangs_or_repeats),
        cmocka_unit_test(a_crash_in_a_new_place_never_waits_for_other_callers_of_a_known_one),
        cmocka_unit_test(timeouts_can_be_held_back_and_crashes_cannot),
        cmocka_unit_test(workers_do_not_all_wait_for_hangs_at_once),
        cmocka_unit_test(a_timeout_gets_ever_more_time_up_to_that_of_a_hang),
        cmocka_unit_test(a_hang_is_not_lost_behind_a_slow_run_of_its_signature),
        cmocka_unit_test(the_smallest_input_waits_for_the_end),
        cmocka_unit_test(every_new_hang_gets_a_last_turn_and_a_postponed_one_comes_back),
        cmocka_unit_test(peers_cannot_crowd_out_a_hosts_own_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
