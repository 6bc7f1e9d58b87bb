#include "folder.h"

#include "store/trust/origin.h"

#include <pthread.h>
#include <sys/stat.h>

#define RACERS 8

static void move_to(const char *name) {
    char *home = path_absolute(name);
    unsetenv("XDG_STATE_HOME");
    setenv("HOME", home, 1);
    free(home);
}

TEST(a_seal_fits_one_content_and_one_secret) {
    move_to("mine");
    assert_false(origin_is_sealed(TEXT("command"), "00"));
    assert_false(file_exists("mine"));
    char *seal = origin_seal(TEXT("command"));
    assert_int_equal(strspn(seal, "0123456789abcdef"), 64);
    assert_true(origin_is_sealed(TEXT("command"), seal));
    assert_false(origin_is_sealed(TEXT("commanD"), seal));
    assert_false(origin_is_sealed(TEXT("command"), NULL));
    assert_false(origin_is_sealed(TEXT("command"), ""));
    move_to("theirs");
    free(origin_seal((Bytes){0}));
    assert_false(origin_is_sealed(TEXT("command"), seal));
    free(seal);
}

TEST(a_secret_that_others_can_read_or_replace_counts_for_nothing) {
    move_to("mine");
    char *seal = origin_seal(TEXT("command"));
    assert_int_equal(chmod("mine/.local/state/mirage", 0777), 0);
    assert_false(origin_is_sealed(TEXT("command"), seal));
    assert_int_equal(chmod("mine/.local/state/mirage", 0700), 0);
    assert_true(origin_is_sealed(TEXT("command"), seal));
    assert_int_equal(chmod("mine/.local/state/mirage/secret", 0644), 0);
    assert_false(origin_is_sealed(TEXT("command"), seal));
    free(seal);
}

TEST(a_place_that_cannot_be_written_gives_way_to_the_next) {
    move_to("mine");
    put_file("state", TEXT("no folder"));
    char *blocked = path_absolute("state");
    setenv("XDG_STATE_HOME", blocked, 1);
    char *seal = origin_seal(TEXT("command"));
    assert_int_equal(unlink("state"), 0);
    char *later = origin_seal(TEXT("command"));
    assert_string_not_equal(seal, later);
    assert_true(origin_is_sealed(TEXT("command"), seal));
    assert_true(origin_is_sealed(TEXT("command"), later));
    free(later);
    free(seal);
    free(blocked);
}

static void *race(void *start) {
    pthread_barrier_wait(start);
    return origin_seal(TEXT("command"));
}

TEST(all_that_make_the_secret_at_once_get_the_same) {
    move_to("mine");
    pthread_barrier_t start;
    pthread_t threads[RACERS];
    void *seals[RACERS];
    pthread_barrier_init(&start, NULL, RACERS);
    for (size_t i = 0; i < RACERS; i++)
        pthread_create(&threads[i], NULL, race, &start);
    for (size_t i = 0; i < RACERS; i++)
        pthread_join(threads[i], &seals[i]);
    char *seal = origin_seal(TEXT("command"));
    for (size_t i = 0; i < RACERS; i++) {
        assert_string_equal(seals[i], seal);
        free(seals[i]);
    }
    free(seal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_seal_fits_one_content_and_one_secret),
        IN_FOLDER(a_secret_that_others_can_read_or_replace_counts_for_nothing),
        IN_FOLDER(a_place_that_cannot_be_written_gives_way_to_the_next),
        IN_FOLDER(all_that_make_the_secret_at_once_get_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
