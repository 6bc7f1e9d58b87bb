#include "folder.h"

#include "base/rng.h"
#include "store/archive.h"

#include <archive.h>
#include <archive_entry.h>

#define MEMBERS 20U
#define MEMBER_BYTES 3000U
#define LIMIT 1000U

static const char *const names[] = {"a.zip", "a.tar.gz", "a.7z"};

static void pack(const char *name) {
    static const uint8_t zeros[MEMBER_BYTES];
    struct archive *archive = archive_write_new();
    assert_int_equal(archive_write_set_format_filter_by_ext(archive, name), ARCHIVE_OK);
    assert_int_equal(archive_write_open_filename(archive, name), ARCHIVE_OK);
    for (size_t i = 0; i < MEMBERS; i++) {
        struct archive_entry *member = archive_entry_new();
        archive_entry_set_pathname(member, "seed");
        archive_entry_set_mode(member, AE_IFREG | 0644);
        archive_entry_set_size(member, MEMBER_BYTES);
        assert_int_equal(archive_write_header(archive, member), ARCHIVE_OK);
        assert_int_equal(archive_write_data(archive, zeros, MEMBER_BYTES), MEMBER_BYTES);
        archive_entry_free(member);
    }
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
}

static void take(void *total, const char *name, Bytes content) {
    assert_non_null(name);
    assert_in_range(content.size, 0, LIMIT + 1);
    *(size_t *)total += content.size;
}

static size_t read_within(const char *name, size_t members, uint64_t bytes, Error *error) {
    size_t total = 0;
    ArchiveReading reading = {LIMIT, bytes, members, take, &total, 0, 0};
    *error = (Error){0};
    bool ok = archive_read_files(name, &reading, error);
    assert_int_equal(ok, !error->message[0]);
    return total;
}

TEST(the_limits_are_exact) {
    const uint64_t all = (uint64_t)MEMBERS * MEMBER_BYTES;
    Error error;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        pack(names[i]);
        assert_int_equal(read_within(names[i], MEMBERS, all, &error), MEMBERS * (LIMIT + 1));
        assert_string_equal(error.message, "");
        read_within(names[i], MEMBERS - 1, all, &error);
        assert_contains(error.message, "has over 19 members");
        read_within(names[i], MEMBERS, all - 1, &error);
        assert_contains(error.message, "unpacks to over");
    }
    assert_int_equal(read_within("a.zip", MEMBERS, all - 1, &error), 0);
}

TEST(damage_gives_a_message_or_stays_within_the_limits) {
    Rng rng = {1};
    Buffer whole = {0}, damaged = {0};
    Error error;
    size_t refused = 0;
    for (size_t i = 0; i < 2; i++) {
        pack(names[i]);
        assert_true(file_read(names[i], SIZE_MAX, &whole, &error));
        for (size_t round = 0; round < 200; round++) {
            buffer_assign(&damaged, buffer_bytes(&whole));
            damaged.data[rng_below(&rng, damaged.size)] = (uint8_t)rng_next(&rng);
            if (rng_one_in(&rng, 4))
                damaged.size = rng_below(&rng, damaged.size);
            put_file("damaged.zip", buffer_bytes(&damaged));
            assert_true(read_within("damaged.zip", MEMBERS, 1 << 20, &error) <=
                        (size_t)MEMBERS * (LIMIT + 1));
            refused += strstr(error.message, "damaged.zip") != NULL;
        }
    }
    assert_true(refused > 50);
    buffer_free(&whole);
    buffer_free(&damaged);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_limits_are_exact),
        IN_FOLDER(damage_gives_a_message_or_stays_within_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
