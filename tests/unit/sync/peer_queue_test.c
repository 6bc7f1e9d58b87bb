#include "unit.h"

#include "base/rng.h"
#include "sync/peer_queue.h"

#define WORKERS 3U

static Bytes bytes_of(const uint32_t *number) {
    return (Bytes){(const uint8_t *)number, sizeof *number};
}

TEST(an_entry_has_the_origin_of_its_proposal) {
    PeerQueue *queue = peer_queue_new(4);
    assert_int_equal(peer_queue_propose(queue, TEXT("large"), ORIGIN_AFL), PROPOSAL_TOO_LARGE);
    assert_int_equal(peer_queue_propose(queue, TEXT("new"), ORIGIN_AFL), PROPOSAL_TAKEN);
    Bytes input;
    assert_true(peer_queue_borrow(queue, 0, &input));
    assert_int_equal(peer_queue_announce(queue, (SavedEntry){TEXT("new"), ORIGIN_LOCAL}),
                     ORIGIN_AFL);
    assert_int_equal(peer_queue_announce(queue, (SavedEntry){TEXT("own"), ORIGIN_LOCAL}),
                     ORIGIN_LOCAL);
    peer_queue_judged(queue, 0);

    assert_int_equal(peer_queue_propose(queue, TEXT("own"), ORIGIN_CLUSTER), PROPOSAL_TAKEN);
    assert_false(peer_queue_borrow(queue, 0, &input));
    SavedEntry entry;
    assert_true(peer_queue_entry(queue, 0, &entry) && entry.origin == ORIGIN_AFL);
    assert_false(peer_queue_entry(queue, 2, &entry));
    peer_queue_free(queue);
}

TEST(proposals_are_bounded_in_bytes) {
    Buffer large = {0};
    buffer_resize(&large, PEER_QUEUE_MAX_BYTES);
    PeerQueue *queue = peer_queue_new(large.size);
    assert_int_equal(peer_queue_propose(queue, buffer_bytes(&large), ORIGIN_AFL), PROPOSAL_TAKEN);
    assert_int_equal(peer_queue_propose(queue, TEXT("x"), ORIGIN_AFL), PROPOSAL_FULL);
    peer_queue_free(queue);
    buffer_free(&large);
}

TEST(each_proposal_is_lent_once_and_waits_until_it_is_judged) {
    Rng rng = {1};
    PeerQueue *queue = peer_queue_new(4);
    uint32_t proposed = 0, lent = 0, judged = 0, held[WORKERS] = {0}, refused = 0;
    for (int step = 0; step < 20000; step++) {
        unsigned worker = (unsigned)rng_below(&rng, WORKERS);
        Bytes input;
        if (rng_one_in(&rng, 2)) {
            bool full = proposed - judged == PEER_QUEUE_MAX_PROPOSALS;
            assert_int_equal(peer_queue_propose(queue, bytes_of(&proposed), ORIGIN_AFL),
                             full ? PROPOSAL_FULL : PROPOSAL_TAKEN);
            proposed += !full;
            refused += full;
        } else if (rng_one_in(&rng, 5)) {
            peer_queue_judged(queue, worker);
            judged += held[worker];
            held[worker] = 0;
        } else if (peer_queue_borrow(queue, worker, &input)) {
            assert_true(bytes_equal(input, bytes_of(&lent)));
            lent++;
            held[worker]++;
        }
        assert_int_equal(peer_queue_waiting(queue, ORIGIN_AFL), proposed - judged);
    }
    assert_true(refused && judged);
    peer_queue_free(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_has_the_origin_of_its_proposal),
        cmocka_unit_test(proposals_are_bounded_in_bytes),
        cmocka_unit_test(each_proposal_is_lent_once_and_waits_until_it_is_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
