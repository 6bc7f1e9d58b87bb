#include "unit.h"

#include "base/rng.h"
/* The runtime as a whole takes over the program that it is linked into. */
#include "runtime/x86_64/scan_counters.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdalign.h>

#define SIZE 4096U

static alignas(SCAN_LINE) uint8_t counters[SIZE], known[SIZE];

/* Checks every scanner that this processor has against the definition. */
static void expect_agreement(size_t size) {
    uint32_t expected_lines[SIZE / SCAN_LINE], expected_hits = 0;
    size_t expected_count = 0;
    bool expected_new = false;
    for (uint32_t i = 0; i < size; i++) {
        uint32_t line = i - i % SCAN_LINE;
        if (counters[i] && (!expected_count || expected_lines[expected_count - 1] != line))
            expected_lines[expected_count++] = line;
        expected_hits += counters[i];
        expected_new |= (mirage_bucket(counters[i]) & ~known[i]) != 0;
    }
    for (const Scanner *scanner = mirage_scan_counters_versions;
         scanner < mirage_scan_counters_versions + SCANNER_COUNT; scanner++) {
        if (!scanner->available())
            continue;
        uint32_t lines[SIZE / SCAN_LINE + 1], hits = 0;
        size_t count = scanner->find(counters, size, lines);
        assert_int_equal(count, expected_count);
        assert_memory_equal(lines, expected_lines, count * sizeof *lines);
        assert_int_equal(scanner->judge(counters, known, lines, count, &hits), expected_new);
        assert_int_equal(hits, expected_hits);
    }
}

TEST(every_count_has_its_bucket_at_every_place_in_a_line) {
    memset(counters, 0, SIZE);
    for (size_t at = SCAN_LINE; at < 2 * SCAN_LINE; at++) {
        for (unsigned count = 0; count <= UINT8_MAX; count++) {
            counters[at] = (uint8_t)count;
            known[at] = mirage_bucket(counters[at]);
            expect_agreement(3 * SCAN_LINE);
            known[at] = (uint8_t)~known[at];
            expect_agreement(3 * SCAN_LINE);
        }
        counters[at] = 0;
    }
}

TEST(random_traces_of_any_size_and_density) {
    Rng rng = {1};
    for (unsigned round = 0; round < 2000; round++) {
        size_t size = 1 + rng_below(&rng, SIZE);
        uint64_t odds = 1 + rng_below(&rng, 1 + rng_below(&rng, 400));
        memset(counters, 0, SIZE);
        for (size_t i = 0; i < size; i++) {
            counters[i] = rng_one_in(&rng, odds) ? (uint8_t)rng_next(&rng) : 0;
            known[i] = mirage_bucket(counters[i]) | (uint8_t)rng_next(&rng);
        }
        if (round % 2)
            known[rng_below(&rng, size)] = 0;
        expect_agreement(size);
    }
}

TEST(the_best_scanner_is_the_first_that_is_available) {
    const Scanner *best = mirage_scan_counters_best();
    assert_true(best->available());
    for (const Scanner *scanner = mirage_scan_counters_versions; scanner < best; scanner++)
        assert_false(scanner->available());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_count_has_its_bucket_at_every_place_in_a_line),
        cmocka_unit_test(random_traces_of_any_size_and_density),
        cmocka_unit_test(the_best_scanner_is_the_first_that_is_available),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
