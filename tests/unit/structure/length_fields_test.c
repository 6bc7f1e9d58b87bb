#include "unit.h"

#include "structure/length_fields.h"

#include <string.h>

/* An offset to the last record, then two records, of which the first holds another. */
static const uint8_t sample[] = "\x0c"
                                "A\x00\x08"
                                "..B\x03xyz."
                                "C\x02pq";
static const LengthFields sample_records = {
    {{0, 0, 1, false}, {2, 4, 2, true}, {7, 8, 1, false}, {13, 14, 1, false}}, 4};

static Mutant sample_in(uint8_t *room, size_t capacity) {
    return (Mutant){memcpy(room, sample, sizeof sample - 1), sizeof sample - 1, capacity, 0};
}

TEST(an_insertion_updates_the_records_around_it_and_offsets_past_it) {
    uint8_t room[32];
    Mutant mutant = sample_in(room, sizeof room);
    LengthFields fields = sample_records;
    assert_true(length_fields_insert(&fields, &mutant, 11, 2, true));
    assert_true(bytes_equal((Bytes){room, mutant.size}, TEXT("\x0e"
                                                             "A\x00\x0a"
                                                             "..B\x05xyz\0\0."
                                                             "C\x02pq")));
    assert_true(length_fields_remove(&fields, &mutant, 11, 2));
    assert_memory_equal(room, sample, sizeof sample - 1);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(fields.items[i].field, sample_records.items[i].field);
        assert_int_equal(fields.items[i].start, sample_records.items[i].start);
    }
    assert_false(length_fields_insert(&fields, &mutant, 0, sizeof room, true));
}

TEST(removing_a_record_drops_its_field) {
    uint8_t room[32];
    Mutant mutant = sample_in(room, sizeof room);
    LengthFields fields = sample_records;
    assert_true(length_fields_remove(&fields, &mutant, 6, 5));
    assert_true(bytes_equal((Bytes){room, mutant.size}, TEXT("\x07"
                                                             "A\x00\x03"
                                                             "..."
                                                             "C\x02pq")));
    assert_int_equal(fields.count, 3);
}

TEST(a_record_is_stretched_at_its_end) {
    Buffer result = {0};
    assert_true(
        length_field_stretch(&(FieldStretch){{0, 1, 1, false}, 4}, TEXT("\x02xy!"), &result));
    assert_true(bytes_equal(buffer_bytes(&result), TEXT("\x04xy\0\0!")));
    assert_true(
        length_field_stretch(&(FieldStretch){{0, 1, 1, false}, 1}, TEXT("\x02xy!"), &result));
    assert_true(bytes_equal(buffer_bytes(&result), TEXT("\x01x!")));
    assert_false(
        length_field_stretch(&(FieldStretch){{0, 1, 1, false}, 1}, TEXT("\x09xy!"), &result));
    buffer_free(&result);
}

TEST(any_series_of_edits_stays_inside_the_input) {
    Rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        size_t capacity = sizeof sample + rng_below(&rng, 400);
        Mutant mutant = sample_in(memory_new(capacity, 1), capacity);
        LengthFields fields = sample_records;
        for (int edit = 0; edit < 6; edit++) {
            length_fields_mutate(&fields, &mutant, TEXT("partner"), &rng);
            assert_true(mutant.size <= capacity);
            for (uint32_t i = 0; i < fields.count; i++)
                assert_true(fields.items[i].field + fields.items[i].width <= mutant.size);
        }
        free(mutant.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_insertion_updates_the_records_around_it_and_offsets_past_it),
        cmocka_unit_test(removing_a_record_drops_its_field),
        cmocka_unit_test(a_record_is_stretched_at_its_end),
        cmocka_unit_test(any_series_of_edits_stays_inside_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
