#include "unit.h"

#include "base/rng.h"
#include "sync/port.h"

#define WORKERS 3U

static Bytes bytes_of(const uint32_t *number) {
    return (Bytes){(const uint8_t *)number, sizeof *number};
}

TEST(an_entry_has_the_origin_of_its_proposal) {
    Port *port = port_new(4);
    assert_int_equal(port_propose(port, TEXT("large"), ORIGIN_AFL), RECEIPT_TOO_LARGE);
    assert_int_equal(port_propose(port, TEXT("new"), ORIGIN_AFL), RECEIPT_TAKEN);
    Bytes input;
    assert_true(port_borrow(port, 0, &input));
    assert_int_equal(port_announce(port, (Saved){TEXT("new"), ORIGIN_LOCAL}), ORIGIN_AFL);
    assert_int_equal(port_announce(port, (Saved){TEXT("own"), ORIGIN_LOCAL}), ORIGIN_LOCAL);
    port_judged(port, 0);

    assert_int_equal(port_propose(port, TEXT("own"), ORIGIN_CLUSTER), RECEIPT_TAKEN);
    assert_false(port_borrow(port, 0, &input));
    Saved entry;
    assert_true(port_entry(port, 0, &entry) && entry.origin == ORIGIN_AFL);
    assert_false(port_entry(port, 2, &entry));
    port_free(port);
}

TEST(proposals_are_bounded_in_bytes) {
    Buffer large = {0};
    buffer_resize(&large, PORT_MAX_BYTES);
    Port *port = port_new(large.size);
    assert_int_equal(port_propose(port, buffer_bytes(&large), ORIGIN_AFL), RECEIPT_TAKEN);
    assert_int_equal(port_propose(port, TEXT("x"), ORIGIN_AFL), RECEIPT_FULL);
    port_free(port);
    buffer_free(&large);
}

TEST(each_proposal_is_lent_once_and_waits_until_it_is_judged) {
    Rng rng = {1};
    Port *port = port_new(4);
    uint32_t proposed = 0, lent = 0, judged = 0, held[WORKERS] = {0}, refused = 0;
    for (int step = 0; step < 20000; step++) {
        unsigned worker = (unsigned)rng_below(&rng, WORKERS);
        Bytes input;
        if (rng_one_in(&rng, 2)) {
            bool full = proposed - judged == PORT_MAX_PROPOSALS;
            assert_int_equal(port_propose(port, bytes_of(&proposed), ORIGIN_AFL),
                             full ? RECEIPT_FULL : RECEIPT_TAKEN);
            proposed += !full;
            refused += full;
        } else if (rng_one_in(&rng, 5)) {
            port_judged(port, worker);
            judged += held[worker];
            held[worker] = 0;
        } else if (port_borrow(port, worker, &input)) {
            assert_true(bytes_equal(input, bytes_of(&lent)));
            lent++;
            held[worker]++;
        }
        assert_int_equal(port_waiting(port, ORIGIN_AFL), proposed - judged);
    }
    assert_true(refused && judged);
    port_free(port);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_has_the_origin_of_its_proposal),
        cmocka_unit_test(proposals_are_bounded_in_bytes),
        cmocka_unit_test(each_proposal_is_lent_once_and_waits_until_it_is_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
