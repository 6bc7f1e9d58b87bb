#include "table.h"

#include "schedule/picker.h"

typedef struct Fixture {
    Table table;
    Program program;
    uint8_t published[TABLE_COUNTERS];
    Coverage *coverage;
    Corpus *corpus;
    Picker *picker;
} Fixture;

static void open_fixture(Fixture *fixture, bool frontier) {
    *fixture = (Fixture){.table = sample_table(), .corpus = corpus_new()};
    assert_true(add_table(&fixture->program, &fixture->table, sizeof fixture->table));
    fixture->coverage = coverage_new(&fixture->program, fixture->published, true);
    fixture->picker = picker_new(&fixture->program, fixture->coverage, fixture->corpus, frontier);
}

static void close_fixture(Fixture *fixture) {
    picker_free(fixture->picker);
    corpus_free(fixture->corpus);
    coverage_free(fixture->coverage);
    program_free(&fixture->program);
}

static Entry *add(Fixture *fixture, Trace trace) {
    coverage_merge(fixture->coverage, trace);
    return corpus_add(fixture->corpus, (Bytes){(const uint8_t *)"x", 1}, trace, 1000);
}

/* Much lies behind site 0, and one case behind site 2. */
TEST(scouts_go_by_what_lies_behind_and_not_by_age) {
    Fixture fixture;
    open_fixture(&fixture, true);
    Entry *older = add(&fixture, TRACE(HIT(0, 1), HIT(1, 1)));
    Entry *newer = add(&fixture, TRACE(HIT(6, 1)));
    assert_ptr_equal(picker_most_promising(fixture.picker), older);

    /* Other entries' logs have had site 0. */
    picker_note_study(fixture.picker, TRACE(HIT(1, 1)));
    picker_note_study(fixture.picker, TRACE(HIT(1, 1)));
    assert_ptr_equal(picker_most_promising(fixture.picker), newer);

    newer->studied = true;
    assert_ptr_equal(picker_most_promising(fixture.picker), older);
    for (int i = 0; i < 300; i++)
        picker_note_study(fixture.picker, TRACE(HIT(1, 1)));
    assert_null(picker_most_promising(fixture.picker));
    close_fixture(&fixture);
}

TEST(nothing_is_scouted_without_the_frontier) {
    Fixture fixture;
    open_fixture(&fixture, false);
    add(&fixture, TRACE(HIT(0, 1), HIT(1, 1)));
    assert_null(picker_most_promising(fixture.picker));
    close_fixture(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scouts_go_by_what_lies_behind_and_not_by_age),
        cmocka_unit_test(nothing_is_scouted_without_the_frontier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
