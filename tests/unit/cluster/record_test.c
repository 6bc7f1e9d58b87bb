#include "unit.h"

#include "base/rng.h"
#include "cluster/record.h"

static Record draw_record(Rng *rng, Buffer *content) {
    buffer_resize(content, rng_below(rng, 200));
    for (size_t i = 0; i < content->size; i++)
        content->data[i] = (uint8_t)rng_next(rng);
    Record record = record_of((RecordKind)(RECORD_ENTRY + rng_below(rng, 3)), rng_next(rng),
                              buffer_bytes(content));
    record.outcome = (uint32_t)rng_next(rng);
    return record;
}

TEST(a_record_comes_back_as_it_was_sent) {
    Rng rng = {1};
    Buffer content = {0}, body = {0};
    for (int i = 0; i < 1000; i++) {
        Record sent = draw_record(&rng, &content), read;
        size_t room = RECORD_HEAD_BYTES + rng_below(&rng, 200);
        bool whole = record_encode(&sent, room, &body);
        assert_true(body.size <= room);
        assert_true(record_decode(&read, record_input_key(sent.hash).text, buffer_bytes(&body)));
        assert_true(read.kind == sent.kind && read.build == sent.build &&
                    read.outcome == sent.outcome && read.size == sent.size);
        assert_int_equal(record_verify(&read), whole);
        assert_true(whole ? bytes_equal(read.content, sent.content) : !read.content.size);
    }
    buffer_free(&content);
    buffer_free(&body);
}

TEST(no_damage_passes_for_other_content) {
    Rng rng = {2};
    Buffer content = {0}, body = {0};
    unsigned refused = 0;
    for (int i = 0; i < 10000; i++) {
        Record sent = draw_record(&rng, &content), read;
        record_encode(&sent, SIZE_MAX, &body);
        if (rng_one_in(&rng, 4))
            buffer_resize(&body, rng_below(&rng, 2 * body.size));
        else
            body.data[rng_below(&rng, body.size)] ^= 1U << rng_below(&rng, 8);
        if (record_decode(&read, record_input_key(sent.hash).text, buffer_bytes(&body)) &&
            record_verify(&read))
            assert_true(bytes_equal(read.content, sent.content));
        else
            refused++;
    }
    assert_true(refused > 8000);
    buffer_free(&content);
    buffer_free(&body);
}

TEST(a_key_is_a_prefix_and_a_whole_hash) {
    HashName hash = hash_name(TEXT("x"));
    assert_true(record_is_key(record_input_key(hash).text));
    assert_true(record_is_key(record_bug_key("abort-1", hash).text));
    assert_false(record_is_key("input."));
    assert_false(record_is_key("input.0123456789abcdef0123456789abcde\""));
    assert_false(record_is_key("bug.0123456789abcdef0123456789abcdef0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_comes_back_as_it_was_sent),
        cmocka_unit_test(no_damage_passes_for_other_content),
        cmocka_unit_test(a_key_is_a_prefix_and_a_whole_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
