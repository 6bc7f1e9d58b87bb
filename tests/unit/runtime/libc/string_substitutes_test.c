#include "unit.h"

#include "base/rng.h"
/* Its aligned loads take in bytes around a string, so the strings lie well inside one array. */
#include "runtime/libc/string_substitutes.c" /* NOLINT(bugprone-suspicious-include) */

#include <string.h>

#define SIZE 2048U
#define ROUNDS 20000U

static _Alignas(16) char text[SIZE], copy[SIZE];

static void scramble(Rng *rng) {
    for (size_t at = 0; at < SIZE; at++)
        text[at] = "aaaaaaaaaaab\xe9"[rng_next(rng) % 14];
    text[SIZE - 1] = '\0';
}

static int sign(int value) {
    return (value > 0) - (value < 0);
}

TEST(searches_and_comparisons_agree_with_libc) {
    Rng rng = {1};
    scramble(&rng);
    for (unsigned round = 0; round < ROUNDS; round++) {
        const char *a = text + rng_next(&rng) % (SIZE / 2), *b = text + rng_next(&rng) % (SIZE / 2);
        size_t size = rng_next(&rng) % 70;
        int letter = (uint8_t)"abc\xe9"[rng_next(&rng) % 5];
        assert_int_equal(mirage_substitute_strlen(a), strlen(a));
        assert_int_equal(mirage_substitute_strnlen(a, size), strnlen(a, size));
        assert_ptr_equal(mirage_substitute_memchr(a, letter, size), memchr(a, letter, size));
        assert_ptr_equal(mirage_substitute_strchr(a, letter), strchr(a, letter));
        assert_ptr_equal(mirage_substitute_strchrnul(a, letter), strchrnul(a, letter));
        assert_ptr_equal(mirage_substitute_strstr(a, b), strstr(a, b));
        assert_int_equal(sign(mirage_substitute_strcmp(a, b)), sign(strcmp(a, b)));
        assert_int_equal(sign(mirage_substitute_strncmp(a, b, size)), sign(strncmp(a, b, size)));
        assert_int_equal(
            sign(mirage_substitute_memcmp((const uint8_t *)a, (const uint8_t *)b, size)),
            sign(memcmp(a, b, size)));
    }
}

TEST(moves_and_fills_agree_with_libc_however_they_overlap) {
    Rng rng = {2};
    for (unsigned round = 0; round < ROUNDS / 10; round++) {
        scramble(&rng);
        memcpy(copy, text, SIZE);
        size_t span = round % 2 ? 20 : SIZE / 2, size = rng_next(&rng) % (round % 3 ? 40 : 600);
        size_t to = rng_next(&rng) % span, from = rng_next(&rng) % span;
        mirage_substitute_memmove((uint8_t *)text + to, (uint8_t *)text + from, size);
        memmove(copy + to, copy + from, size);
        assert_memory_equal(text, copy, SIZE);
        mirage_substitute_memset((uint8_t *)text + from, (int)round, size);
        memset(copy + from, (int)round, size);
        assert_memory_equal(text, copy, SIZE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_and_comparisons_agree_with_libc),
        cmocka_unit_test(moves_and_fills_agree_with_libc_however_they_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
