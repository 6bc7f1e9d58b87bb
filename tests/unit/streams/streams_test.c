#include "unit.h"

#include "base/number.h"
#include "base/rng.h"
#include "streams/sealer.h"
#include "streams/split_stream.h"
#include "streams/stream_finder.h"

#include <zlib.h>

static void append_number(Buffer *buffer, uint64_t value, bool big_endian) {
    uint8_t bytes[4];
    number_write(bytes, sizeof bytes, big_endian, value);
    buffer_append(buffer, (Bytes){bytes, sizeof bytes});
}

static Buffer random_text(Rng *rng, size_t size) {
    Buffer text = {0};
    buffer_resize(&text, size);
    for (size_t i = 0; i < size; i++)
        text.data[i] = (uint8_t)('a' + rng_below(rng, 8));
    return text;
}

/* A magic number and the file's size, then a chunk as PNG has them, then a tail. */
static Buffer file_with(Bytes plain, int level) {
    Buffer packed = {0}, file = {0};
    uLongf size = compressBound(plain.size);
    buffer_resize(&packed, size);
    assert_int_equal(compress2(packed.data, &size, plain.data, plain.size, level), Z_OK);
    buffer_append(&file, TEXT("FILE"));
    append_number(&file, size + 24, true);
    append_number(&file, size, true);
    buffer_append(&file, TEXT("DATA"));
    buffer_append(&file, (Bytes){packed.data, size});
    append_number(&file, crc32(0, file.data + 12, (uInt)size + 4), true);
    buffer_append(&file, TEXT("tail"));
    buffer_free(&packed);
    return file;
}

static void assert_holds(const Buffer *file, Bytes plain) {
    static uint8_t unpacked[200000];
    uLongf unpacked_size = sizeof unpacked;
    size_t size = number_read(file->data + 8, 4, true);
    assert_int_equal(number_read(file->data + 4, 4, true), file->size);
    assert_int_equal(size + 24, file->size);
    assert_int_equal(number_read(file->data + 16 + size, 4, true),
                     crc32(0, file->data + 12, (uInt)size + 4));
    assert_int_equal(uncompress(unpacked, &unpacked_size, file->data + 16, size), Z_OK);
    assert_true(bytes_equal((Bytes){unpacked, unpacked_size}, plain));
}

TEST(a_replaced_stream_leaves_its_lengths_and_sums_true) {
    Rng rng = {1};
    Codec *codec = codec_new();
    StreamList streams = {0};
    for (unsigned round = 0; round < 100; round++) {
        size_t most = round % 25 ? 600 : 150000;
        Buffer old = random_text(&rng, 1 + rng_below(&rng, most)), result = {0};
        Buffer plain = random_text(&rng, 1 + rng_below(&rng, most));
        Buffer file = file_with(buffer_bytes(&old), (int)rng_below(&rng, 10));
        streams_find(codec, buffer_bytes(&file), 0, SEARCH_ANNOUNCED, &streams);
        assert_int_equal(streams.count, 1);
        assert_true(bytes_equal(stream_plain(streams.items, codec, buffer_bytes(&file)),
                                buffer_bytes(&old)));
        assert_true(stream_replace(streams.items, codec, buffer_bytes(&file), buffer_bytes(&plain),
                                   round % 2 ? PACKING_STORED : PACKING_COMPRESSED, &result));
        assert_holds(&result, buffer_bytes(&plain));
        buffer_free(&old);
        buffer_free(&plain);
        buffer_free(&file);
        buffer_free(&result);
    }
    free(streams.items);
    codec_free(codec);
}

TEST(a_change_to_stored_bytes_is_sealed) {
    Rng rng = {2};
    Sealer *sealer = sealer_new();
    for (unsigned round = 0; round < 200; round++) {
        Buffer plain = random_text(&rng, 40 + rng_below(&rng, 500));
        Buffer file = file_with(buffer_bytes(&plain), 0);
        sealer_set_parent(sealer, buffer_bytes(&file));
        size_t offset = rng_below(&rng, plain.size - 8), removed = rng_below(&rng, 8);
        buffer_replace(&plain, offset, removed, TEXT("XYZ"));
        buffer_replace(&file, 18 + STORED_HEADER + offset, removed, TEXT("XYZ"));
        sealer_seal(sealer, file.data, file.size);
        assert_holds(&file, buffer_bytes(&plain));
        buffer_free(&plain);
        buffer_free(&file);
    }
    sealer_free(sealer);
}

TEST(a_sum_that_was_changed_alone_stays_wrong) {
    Sealer *sealer = sealer_new();
    Buffer file = file_with(TEXT("some plain bytes"), 0);
    sealer_set_parent(sealer, buffer_bytes(&file));
    uint8_t wrong = ++file.data[file.size - 9];
    sealer_seal(sealer, file.data, file.size);
    assert_int_equal(file.data[file.size - 9], wrong);
    buffer_free(&file);
    sealer_free(sealer);
}

TEST(every_wrapper_is_found_behind_other_bytes) {
    Codec *codec = codec_new();
    StreamList streams = {0};
    Buffer file = {0};
    for (unsigned wrapper = 0; wrapper < WRAPPER_COUNT; wrapper++) {
        codec_wrap(TEXT("plain"), wrapper, &file);
        buffer_replace(&file, 0, 0, TEXT("head"));
        streams_find(codec, buffer_bytes(&file), 0, SEARCH_STORED, &streams);
        assert_int_equal(streams.count, 1);
        assert_int_equal(streams.items[0].outer_start, 4);
        assert_int_equal(streams.items[0].outer_end, file.size);
    }
    buffer_free(&file);
    free(streams.items);
    codec_free(codec);
}

TEST(records_with_one_tag_are_joined) {
    Buffer result = {0};
    assert_true(split_stream_join(TEXT("..\3\0\0\0DATAx\1a\2\0\0\0DATAbc\1\0\0\0NEXTd"), &result));
    assert_true(bytes_equal(buffer_bytes(&result), TEXT("..\5\0\0\0DATAx\1abc\1\0\0\0NEXTd")));
    assert_false(split_stream_join(TEXT("..\3\0\0\0DATAx\1a\3\0\0\0DATAbc"), &result));
    buffer_free(&result);
}

/* The sanitizers see any access outside the damaged file or its mutant. */
TEST(streams_and_fields_of_damaged_files_lie_inside_them) {
    Rng rng = {3};
    Codec *codec = codec_new();
    Sealer *sealer = sealer_new();
    StreamList streams = {0};
    Buffer file = {0}, result = {0};
    size_t found = 0;
    for (unsigned round = 0; round < 2000; round++) {
        codec_wrap((Bytes){(const uint8_t *)"a few plain bytes", round % 17}, round % 3, &file);
        buffer_replace(&file, 0, 0, (Bytes){(const uint8_t *)"\0\0\0\x1c", rng_below(&rng, 5)});
        for (size_t edits = rng_below(&rng, 3); edits; edits--)
            file.data[rng_below(&rng, file.size)] = (uint8_t)rng_below(&rng, 40);
        file.size -= rng_one_in(&rng, 2) ? rng_below(&rng, MIN(file.size, 9)) : 0;
        uint8_t *exact = memory_copy(file.data, file.size);
        Bytes input = {exact, file.size};
        streams_find(codec, input, 0, SEARCH_EVERYWHERE, &streams);
        for (size_t n = 0; n < streams.count; n++, found++) {
            const DeflateStream *stream = &streams.items[n];
            assert_true(stream->start < stream->end && stream->outer_end <= input.size);
            for (size_t i = 0; i < stream->field_count; i++)
                assert_true(stream->fields[i].offset + stream->fields[i].width <= input.size);
            stream_replace(stream, codec, input, TEXT("other"), PACKING_STORED, &result);
        }
        sealer_set_parent(sealer, input);
        exact[rng_below(&rng, input.size)]++;
        sealer_seal(sealer, exact, input.size - rng_below(&rng, 2));
        free(exact);
    }
    assert_true(found > 500);
    buffer_free(&file);
    buffer_free(&result);
    free(streams.items);
    sealer_free(sealer);
    codec_free(codec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replaced_stream_leaves_its_lengths_and_sums_true),
        cmocka_unit_test(a_change_to_stored_bytes_is_sealed),
        cmocka_unit_test(a_sum_that_was_changed_alone_stays_wrong),
        cmocka_unit_test(every_wrapper_is_found_behind_other_bytes),
        cmocka_unit_test(records_with_one_tag_are_joined),
        cmocka_unit_test(streams_and_fields_of_damaged_files_lie_inside_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
