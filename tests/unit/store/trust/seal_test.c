#include "folder.h"

#include "store/trust/seal.h"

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
    assert_false(seal_matches(TEXT("command"), "00"));
    assert_false(file_exists("mine"));
    char *seal = seal_make(TEXT("command"));
    assert_int_equal(strspn(seal, "0123456789abcdef"), 64);
    assert_true(seal_matches(TEXT("command"), seal));
    assert_false(seal_matches(TEXT("commanD"), seal));
    assert_false(seal_matches(TEXT("command"), NULL));
    assert_false(seal_matches(TEXT("command"), ""));
    move_to("theirs");
    free(seal_make((Bytes){0}));
    assert_false(seal_matches(TEXT("command"), seal));
    free(seal);
}

TEST(a_secret_that_others_can_read_or_replace_counts_for_nothing) {
    move_to("mine");
    char *seal = seal_make(TEXT("command"));
    assert_int_equal(chmod("mine/.local/state/mirage", 0777), 0);
    assert_false(seal_matches(TEXT("command"), seal));
    assert_int_equal(chmod("mine/.local/state/mirage", 0700), 0);
    assert_true(seal_matches(TEXT("command"), seal));
    assert_int_equal(chmod("mine/.local/state/mirage/secret", 0644), 0);
    assert_false(seal_matches(TEXT("command"), seal));
    free(seal);
}

TEST(a_place_that_cannot_be_written_gives_way_to_the_next) {
    move_to("mine");
    put_file("state", TEXT("no folder"));
    char *blocked = path_absolute("state");
    setenv("XDG_STATE_HOME", blocked, 1);
    char *seal = seal_make(TEXT("command"));
    assert_int_equal(unlink("state"), 0);
    char *later = seal_make(TEXT("command"));
    assert_string_not_equal(seal, later);
    assert_true(seal_matches(TEXT("command"), seal));
    assert_true(seal_matches(TEXT("command"), later));
    free(later);
    free(seal);
    free(blocked);
}

static void *race(void *start) {
    pthread_barrier_wait(start);
    return seal_make(TEXT("command"));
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
    char *seal = seal_make(TEXT("command"));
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
