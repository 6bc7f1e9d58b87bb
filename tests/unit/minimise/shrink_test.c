#include "unit.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/rng.h"
#include "minimise/shrink.h"

#include <stdlib.h>

typedef bool Property(Bytes input);

/* Each refusal costs 1. Also checks what is promised of the candidates. Returns their number. */
static size_t shrink_in_batches(Buffer *input, Property *holds, uint64_t patience, size_t most) {
    assert_true(holds(buffer_bytes(input)));
    Shrinker *shrinker = shrink_new(buffer_bytes(input), patience);
    Map seen = {0};
    Bytes candidates[SHRINK_MAX_OPEN];
    for (size_t count; (count = shrink_next(shrinker, candidates, most));) {
        assert_in_range(count, 1, most);
        for (size_t i = 0; i < count; i++) {
            assert_true(candidates[i].size <= shrink_best(shrinker).size);
            assert_int_equal((*map_at(&seen, hash_bytes(candidates[i])))++, 0);
            if (holds(candidates[i])) {
                shrink_accept(shrinker);
                break;
            }
            shrink_refuse(shrinker, 1);
        }
    }
    buffer_assign(input, shrink_best(shrinker));
    assert_true(holds(buffer_bytes(input)));
    shrink_free(shrinker);
    size_t count = seen.count;
    map_free(&seen);
    return count;
}

static size_t shrink(Buffer *input, Property *holds, uint64_t patience) {
    return shrink_in_batches(input, holds, patience, 1);
}

static void fill(Buffer *input, size_t size, Rng *rng) {
    buffer_resize(input, size);
    for (size_t i = 0; i < size; i++)
        input->data[i] = (uint8_t)(128 + rng_below(rng, 128));
}

static bool has_abc_in_order(Bytes input) {
    uint8_t next = 'a';
    for (size_t i = 0; i < input.size; i++)
        next += input.data[i] == next;
    return next > 'c';
}

TEST(scattered_bytes_come_out_alone_in_few_runs) {
    Rng rng = {1};
    Buffer input = {0};
    for (int round = 0; round < 50; round++) {
        size_t third = 1 + rng_below(&rng, 3000);
        fill(&input, 3 * third, &rng);
        for (size_t i = 0; i < 3; i++)
            input.data[i * third + rng_below(&rng, third)] = (uint8_t)('a' + i);
        assert_in_range(shrink(&input, has_abc_in_order, 0), 0, 200);
        assert_true(bytes_equal(buffer_bytes(&input), TEXT("abc")));
    }
    buffer_free(&input);
}

/* A length of 16 bits for what follows, of which the first byte is the offset of an X. */
static bool is_record(Bytes input) {
    const uint8_t *data = input.data;
    return input.size > 3 && (size_t)(data[0] | data[1] << 8) == input.size - 2 && data[2] &&
           data[2] < input.size - 2 && data[2 + data[2]] == 'X';
}

TEST(lengths_and_offsets_follow_the_cuts) {
    Rng rng = {2};
    Buffer input = {0};
    for (int round = 0; round < 30; round++) {
        size_t length = 256 + rng_below(&rng, 1000);
        fill(&input, length + 2, &rng);
        input.data[0] = (uint8_t)length;
        input.data[1] = (uint8_t)(length >> 8);
        input.data[2] = (uint8_t)(1 + rng_below(&rng, 255));
        input.data[2 + input.data[2]] = 'X';
        shrink_in_batches(&input, is_record, 500, 1 + rng_below(&rng, SHRINK_MAX_OPEN));
        assert_true(bytes_equal(buffer_bytes(&input), TEXT("\2\0\1X")));
    }
    buffer_free(&input);
}

static bool is_balanced_with_x(Bytes input) {
    int depth = 0;
    for (size_t i = 0; i < input.size && depth >= 0; i++)
        depth += (input.data[i] == '(') - (input.data[i] == ')');
    return depth == 0 && input.size && memchr(input.data, 'x', input.size);
}

TEST(brackets_go_in_pairs) {
    Buffer input = {0};
    buffer_assign(&input, TEXT("(a(b)((c(x)d)e)(f))"));
    shrink(&input, is_balanced_with_x, 500);
    assert_true(bytes_equal(buffer_bytes(&input), TEXT("x")));
    buffer_free(&input);
}

#define NESTED_BYTES (5000 * strlen("<group>"))

static bool is_nested_deeply(Bytes input) {
    return input.size > NESTED_BYTES && memcmp(input.data, "<group>", 7) == 0 &&
           memcmp(input.data, input.data + 7, NESTED_BYTES - 7) == 0 &&
           input.data[input.size - 1] == '!';
}

TEST(a_needed_repetition_is_not_tried_byte_by_byte) {
    Buffer input = {0};
    for (int i = 0; i < 6000; i++)
        buffer_append(&input, TEXT("<group>"));
    buffer_append(&input, TEXT("!"));
    assert_in_range(shrink(&input, is_nested_deeply, 100), 0, NESTED_BYTES / 8);
    assert_int_equal(input.size, NESTED_BYTES + 1);
    buffer_free(&input);
}

static bool always(Bytes input) {
    (void)input;
    return true;
}

static bool by_chance(Bytes input) {
    return input.size == 300 || (input.size && hash_bytes(input) % 4 == 0);
}

TEST(it_ends_whatever_the_answers) {
    Rng rng = {3};
    Buffer input = {0};
    assert_int_equal(shrink(&input, always, 500), 0);
    for (int round = 0; round < 100; round++) {
        fill(&input, 300, &rng);
        shrink(&input, by_chance, 100);
        shrink(&input, always, 100);
        assert_int_equal(input.size, 0);
    }
    buffer_free(&input);
}

TEST(batches_change_no_cut) {
    Rng rng = {4};
    Buffer single = {0}, batched = {0};
    for (int round = 0; round < 100; round++) {
        fill(&single, 300, &rng);
        buffer_assign(&batched, buffer_bytes(&single));
        size_t answers = shrink(&single, by_chance, 0);
        size_t most = 2 + rng_below(&rng, SHRINK_MAX_OPEN - 1);
        assert_int_equal(shrink_in_batches(&batched, by_chance, 0, most), answers);
        assert_true(bytes_equal(buffer_bytes(&batched), buffer_bytes(&single)));
    }
    buffer_free(&single);
    buffer_free(&batched);
}

/* Brackets are paired, no list has an empty item, and `bad` is called. */
static bool is_program_with_bad_call(Bytes input) {
    long depth = 0;
    for (size_t i = 0; i < input.size && depth >= 0; i++) {
        uint8_t byte = input.data[i], last = i ? input.data[i - 1] : ';';
        depth += (byte == '(') - (byte == ')');
        if ((byte == ',' && strchr("(,;", last)) || (last == ',' && strchr(");", byte)))
            return false;
    }
    return !depth && input.size && input.data[input.size - 1] == ';' &&
           memmem(input.data, input.size, "bad(", 4);
}

TEST(a_program_is_cut_by_its_phrases) {
    Buffer input = {0};
    buffer_assign(&input,
                  TEXT("one(two(3,4),5);six(seven(8,nine(bad(ten(11),12)),13),14);end(15);"));
    shrink(&input, is_program_with_bad_call, 0);
    assert_true(bytes_equal(buffer_bytes(&input), TEXT("bad();")));
    buffer_free(&input);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scattered_bytes_come_out_alone_in_few_runs),
        cmocka_unit_test(lengths_and_offsets_follow_the_cuts),
        cmocka_unit_test(brackets_go_in_pairs),
        cmocka_unit_test(a_program_is_cut_by_its_phrases),
        cmocka_unit_test(a_needed_repetition_is_not_tried_byte_by_byte),
        cmocka_unit_test(it_ends_whatever_the_answers),
        cmocka_unit_test(batches_change_no_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
