#include "unit.h"

#include "state/cells.h"

static bool note(Cells *cells, uint64_t key, uint64_t steps, uint32_t gap, Bytes input) {
    MirageStateNote made = {{key, steps << MIRAGE_COST_SIZE_BITS | input.size}, .gap = gap};
    return cells_note(cells, &made, input, 0);
}

TEST(a_cell_keeps_the_input_with_the_fewest_steps_and_then_bytes) {
    Cells *cells = cells_new();
    assert_true(note(cells, 1, 5, 0, TEXT("long way")));
    assert_false(note(cells, 1, 3, 0, TEXT("a shorter way")));
    assert_false(note(cells, 1, 3, 0, TEXT("shorter")));
    assert_false(note(cells, 1, 3, 0, TEXT("no shorter")));
    assert_int_equal(cells_count(cells), 1);
    assert_true(bytes_equal(cells_input(cells, cells_pick_nearest(cells)->input), TEXT("shorter")));
    cells_free(cells);
}

TEST(every_cell_gets_its_tries) {
    Cells *cells = cells_new();
    Rng rng = {1};
    unsigned tries[100] = {0};
    for (uint64_t key = 0; key < COUNT_OF(tries); key++)
        note(cells, key + 1, 1, 0, TEXT("x"));
    while (!cells_are_tried(cells))
        tries[cells_pick_untried(cells, &rng)->state.key - 1]++;
    for (size_t i = 0; i < COUNT_OF(tries); i++)
        assert_int_equal(tries[i], 4);
    cells_free(cells);
}

TEST(the_nearest_cell_gives_way_when_it_leads_nowhere) {
    Cells *cells = cells_new();
    note(cells, 1, 1, 10, TEXT("near"));
    note(cells, 2, 1, 15, TEXT("far"));
    unsigned picks = 0;
    while (cells_pick_nearest(cells)->gap == 10)
        picks++;
    assert_int_equal(picks, 3);
    assert_int_equal(cells_least_gap(cells), 10);
    cells_free(cells);
}

TEST(no_flood_of_notes_outgrows_the_limit) {
    Cells *cells = cells_new();
    for (uint64_t key = 1; key <= MIRAGE_KNOWN_STATES; key++)
        note(cells, key, 1, 0, TEXT("x"));
    assert_true(cells_are_full(cells) && cells_count(cells) < MIRAGE_KNOWN_STATES);
    cells_free(cells);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_keeps_the_input_with_the_fewest_steps_and_then_bytes),
        cmocka_unit_test(every_cell_gets_its_tries),
        cmocka_unit_test(the_nearest_cell_gives_way_when_it_leads_nowhere),
        cmocka_unit_test(no_flood_of_notes_outgrows_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
