#include "table.h"

#include "abi/bucket.h"
#include "abi/module.h"
#include "base/rng.h"
#include "corpus/corpus.h"
#include "corpus/donors.h"
#include "corpus/packing.h"

TEST(the_cheapest_entry_is_the_best) {
    Corpus *corpus = corpus_new();
    Entry *large = corpus_add(corpus, TEXT("a rather long input"), TRACE(HIT(0, 1), HIT(5, 9)), 1);
    Entry *small = corpus_add(corpus, TEXT("short"), TRACE(HIT(0, 1), HIT(5, 1)), 1);
    assert_ptr_equal(corpus_feature(corpus, 5)->best, small);
    assert_int_equal(corpus_feature(corpus, 5)->holders, 2);
    assert_null(corpus_feature(corpus, 4));
    assert_null(corpus_feature(corpus, 100000));
    assert_int_equal(large->favoured_for, 1);
    assert_true(corpus_can_replace(corpus, large, TRACE(HIT(5, 15))));
    assert_false(corpus_can_replace(corpus, large, TRACE(HIT(0, 1), HIT(5, 16))));
    assert_false(corpus_can_replace(corpus, small, TRACE(HIT(5, 1))));
    assert_true(corpus_hits(corpus, small, 3, 6));
    assert_false(corpus_hits(corpus, small, 1, 5));
    corpus_add(corpus, TEXT("!"), TRACE(HIT(5, 9)), 1);
    assert_int_equal(large->favoured_for + corpus_trace(corpus, large).size, 0);
    corpus_free(corpus);
}

TEST(entries_that_others_cover_are_retired_and_keep_their_index) {
    Corpus *corpus = corpus_new();
    Entry *covered = corpus_add(corpus, TEXT("long"), TRACE(HIT(0, 1)), 1);
    Entry *best = corpus_add(corpus, TEXT("ab"), TRACE(HIT(0, 1)), 1);
    Entry *kept = corpus_add(corpus, TEXT("kept for its path"), TRACE(HIT(0, 1)), 1);
    assert_int_equal(corpus_bytes(corpus).favoured, 2);
    assert_int_equal(corpus_active_count(corpus), 3);
    corpus_retire(corpus);
    assert_true(covered->retired && !best->retired && !kept->retired);
    assert_ptr_equal(corpus_entry(corpus, 0), covered);
    assert_int_equal(corpus_bytes(corpus).covered, 0);
    Rng rng = {1};
    for (int i = 0; i < 100; i++)
        assert_ptr_not_equal(corpus_draw(corpus, &rng), covered);
    corpus_free(corpus);
}

TEST(a_packed_trace_keeps_its_counters_and_buckets) {
    Rng rng = {1};
    HitList room = {0};
    for (int round = 0; round < 2000; round++) {
        Hit hits[16];
        size_t count = rng_below(&rng, COUNT_OF(hits));
        for (uint32_t i = 0, counter = 0; i < count; i++, counter++) {
            counter += (uint32_t)rng_below(&rng, UINT64_C(1) << rng_below(&rng, 21));
            hits[i] = HIT(counter, 1 + (uint32_t)rng_below(&rng, UINT8_MAX));
        }
        Bytes packed = trace_pack((Trace){hits, count});
        Trace trace = trace_unpack(packed, &room);
        assert_int_equal(trace.size, count);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(hit_counter(trace.hits[i]), hit_counter(hits[i]));
            assert_int_equal(mirage_bucket(hit_count(trace.hits[i])),
                             mirage_bucket(hit_count(hits[i])));
        }
        free((void *)packed.data);
    }
    free(room.items);
}

static uint8_t watched(Donors *donors, const uint8_t *controls) {
    donors_watch(donors, 0, 1);
    assert_int_equal(controls[1], 0);
    return controls[0];
}

TEST(donors_are_kept_until_the_source_covers_their_outcome) {
    static MiragePhantomArea area;
    uint8_t controls[TABLE_SITES] = {0};
    Table table = sample_table();
    Program program = {0};
    add_table(&program, &table, sizeof table);
    Donors *donors = donors_new(&program, &area, controls);
    donors_retire(donors, 1);
    assert_int_equal(watched(donors, controls), MIRAGE_WATCH);

    donors_note(donors, (MirageNote){.site = 0, .outcome = 1, .score = 2}, TEXT("near"));
    donors_note(donors, (MirageNote){.site = 0, .outcome = 1, .score = 1}, TEXT("far"));
    donors_note(donors, (MirageNote){.site = 0, .outcome = 0, .score = 9}, TEXT("covered"));
    donors_note(donors, (MirageNote){.site = 0, .outcome = 2, .score = 9}, TEXT("damaged"));
    donors_note(donors, (MirageNote){.site = 99, .outcome = 0, .score = 9}, TEXT("damaged"));
    assert_int_equal(donors_place_count(donors), 1);
    assert_true(bytes_equal(donors_place(donors, 0)->input, TEXT("near")));
    assert_null(donors_find(donors, 2));

    donors_note(donors, (MirageNote){.site = 0, .outcome = 1, .group = 3, .score = MIRAGE_TAKEN},
                TEXT("there"));
    assert_true(bytes_equal(donors_find(donors, 2)->input, TEXT("there")));
    assert_null(donors_place(donors, 0)->input.data);
    assert_int_equal(watched(donors, controls), 0);

    donors_dismiss(donors, donors_find(donors, 2), true);
    assert_int_equal(watched(donors, controls), MIRAGE_WATCH);
    assert_int_equal(area.best[2][3], 0);

    donors_note(donors, (MirageNote){.site = 0, .outcome = 1, .score = MIRAGE_TAKEN},
                TEXT("again"));
    assert_int_equal(donors_count(donors), 1);
    donors_retire(donors, 2);
    assert_int_equal(donors_count(donors), 0);
    assert_int_equal(watched(donors, controls), 0);
    donors_free(donors);
    program_free(&program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cheapest_entry_is_the_best),
        cmocka_unit_test(entries_that_others_cover_are_retired_and_keep_their_index),
        cmocka_unit_test(a_packed_trace_keeps_its_counters_and_buckets),
        cmocka_unit_test(donors_are_kept_until_the_source_covers_their_outcome),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
