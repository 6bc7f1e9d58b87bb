#include "table.h"

#include "base/rng.h"
#include "survey/frontier.h"
#include "survey/operand_gap.h"
#include "survey/source_code.h"

/* For the sample table: f has line 1 and 2 at its entry, 3 behind site 0 and 4 behind site 1; and g
 * has lines 9 and 10. */
static const uint8_t sample_lines[] = {1, 'a', '.', 'c', 0, 2, 'f', 0, 1, 3, 1, 0,
                                       2, 1,   1,   3,   1, 2, 1,   3, 3, 1, 4, 1,
                                       4, 2,   'g', 0,   9, 3, 1,   8, 1, 10};

typedef struct Subject {
    Table table;
    uint8_t lines[64];
    Survey survey;
} Subject;

static void ignore(void *context, const char *task, size_t done, size_t total) {
    (void)context, (void)task, (void)done, (void)total;
}

/* One input has reached site 0, and not passed it. */
static void survey_sample(Subject *subject) {
    Survey *survey = &subject->survey;
    subject->table = sample_table();
    subject->table.unit.size = sizeof subject->table + sizeof subject->lines;
    *survey = (Survey){.progress.report = ignore};
    assert_true(add_table(&survey->program, &subject->table, subject->table.unit.size));
    sources_grow(&survey->sources, &survey->program);
    sources_visit(&survey->sources, TRACE(HIT(0, 1), HIT(1, 1)), 0);
    LIST_RESERVE(&survey->counter_inputs, TABLE_COUNTERS);
    LIST_RESERVE(&survey->sites, TABLE_SITES);
    survey->counter_inputs.items[0] = survey->counter_inputs.items[1] = 1;
    survey->sites.items[0].visits.inputs = 1;
    sources_sum(&survey->sources, &survey->program, survey->counter_inputs.items);
}

TEST(a_callee_lies_behind_its_call) {
    Subject subject = {0};
    memcpy(subject.lines, sample_lines, sizeof sample_lines);
    survey_sample(&subject);
    Portions expected = {.lines = {2, 6}, .functions = {1, 2}, .edges = {2, 8}};
    assert_memory_equal(&subject.survey.sources.portions, &expected, sizeof expected);
    Frontier frontier = {0};
    frontier_rank(&subject.survey, &frontier);
    assert_int_equal(frontier.count, 1);
    assert_int_equal(frontier.items[0].own.lines, 4);
    assert_int_equal(frontier.items[0].own.edges, 6);
    free(frontier.items);
    survey_free(&subject.survey);
}

TEST(damaged_lines_do_no_harm) {
    Rng rng = {1};
    for (unsigned round = 0; round < 1000; round++) {
        Subject subject = {0};
        memcpy(subject.lines, sample_lines, sizeof sample_lines);
        for (uint64_t changes = 1 + rng_below(&rng, 4); changes; changes--)
            subject.lines[rng_below(&rng, sizeof sample_lines)] =
                (uint8_t)rng_below(&rng, rng_one_in(&rng, 2) ? 12 : 256);
        if (round % 8 == 0)
            memset(subject.lines + round / 8 % 32, 0xff, sizeof subject.lines - round / 8 % 32);
        survey_sample(&subject);
        Frontier frontier = {0};
        frontier_rank(&subject.survey, &frontier);
        Portion lines = subject.survey.sources.portions.lines;
        assert_in_range(frontier.count ? frontier.items[0].all.lines : 0, 0,
                        lines.total - lines.covered);
        free(frontier.items);
        survey_free(&subject.survey);
    }
}

static OperandGap gap_between(const Site *site, uint32_t left, uint32_t right) {
    OperandValues values = {.size = {sizeof left, sizeof right}};
    memcpy(values.bytes[0], &left, sizeof left);
    memcpy(values.bytes[1], &right, sizeof right);
    return operand_gap_measure(site, &values, 1);
}

TEST(equalities_are_close_by_bytes_and_orders_by_distance) {
    Site site = {.kind = MIRAGE_SITE_INTEGER, .predicate = MIRAGE_EQUAL, .bits = 32};
    assert_true(operand_gap_is_less(gap_between(&site, 0x77000100, 0x100),
                                    gap_between(&site, 0xff, 0x100)));
    site.predicate = MIRAGE_GREATER | MIRAGE_SIGNED;
    assert_true(operand_gap_is_less(gap_between(&site, -1U, 9), gap_between(&site, -5U, 9)));
    assert_true(
        operand_gap_is_less(gap_between(&site, -1U, 1000), gap_between(&site, 0x80000000, 1000)));
}

TEST(paths_of_files_that_are_gone_are_tidied) {
    const char *cases[][2] = {
        {"/no/such/./x/../y.c", "/no/such/y.c"}, {"../../a//b.c", "../../a/b.c"}, {"./a.c", "a.c"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = source_code_resolve_path(cases[i][0]);
        assert_string_equal(path, cases[i][1]);
        free(path);
    }
    assert_true(bytes_equal(source_code_line(TEXT("a\n \tb c \nd"), 2), TEXT("b c")));
    assert_int_equal(source_code_line(TEXT("a\n"), 3).size, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callee_lies_behind_its_call),
        cmocka_unit_test(damaged_lines_do_no_harm),
        cmocka_unit_test(equalities_are_close_by_bytes_and_orders_by_distance),
        cmocka_unit_test(paths_of_files_that_are_gone_are_tidied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
