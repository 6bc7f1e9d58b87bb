#include "unit.h"

#include "base/text.h"
#include "report/figures.h"
#include "report/panel.h"

TEST(figures_read_well) {
    const Figure figures[] = {figure_count(0),   figure_count(999),  figure_count(1234567),
                              figure_time(0.44), figure_time(59.9),  figure_time(185),
                              figure_time(7620), figure_time(273600)};
    const char *const expected[] = {"0",   "999",   "1,234,567", "0.4s",
                                    "59s", "3m05s", "2h07m",     "3d04h"};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        assert_string_equal(figures[i].text, expected[i]);
}

TEST(the_panel_fits_any_screen) {
    Status status = {.runs = UINT64_MAX, .edges = UINT64_MAX, .executor = "in-process"};
    status_stage(&status, "havoc")->runs = UINT64_MAX;
    for (unsigned rows = 1; rows < 14; rows++) {
        for (unsigned columns = 1; columns < 90; columns++) {
            Buffer text = {0};
            unsigned drawn = panel_draw(&text, (Screen){columns, rows, false}, &status, 1e9);
            unsigned lines = 0, width = 0;
            for (size_t i = 0; i < text.size; i++) {
                lines += text.data[i] == '\n';
                width = text.data[i] == '\n' ? 0 : width + 1;
                assert_true(width < columns);
            }
            assert_int_equal(lines, drawn);
            assert_true(drawn < rows);
            buffer_free(&text);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_read_well),
        cmocka_unit_test(the_panel_fits_any_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
