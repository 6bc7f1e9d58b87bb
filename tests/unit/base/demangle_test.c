#include "unit.h"

#include "base/demangle.h"
#include "base/text.h"

#include <stdlib.h>

static void expect(const char *symbol, size_t limit, const char *expected) {
    char *name = demangle(symbol, limit);
    assert_string_equal(name, expected);
    free(name);
}

/* Each of its 36 levels holds the one below three times. */
static char *vast_symbol(const char *start) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Buffer text = {0};
    text_add(&text, "%s1aI", start);
    for (size_t i = 0; digits[i]; i++)
        text_add(&text, "S_I");
    text_add(&text, "iiE");
    for (size_t i = 0; digits[i]; i++)
        text_add(&text, "S%c_S%c_E", digits[i], digits[i]);
    return text_take(&text);
}

TEST(names_are_as_the_source_has_them) {
    expect("_ZN6parser4readEPKci", DEMANGLE_ROOM, "parser::read(char const*, int)");
    expect("_Z1fIJicEEvDpT_", DEMANGLE_ROOM, "void f<int, char>(int, char)");
    expect("_Z25a_______________________bv", DEMANGLE_ROOM, "a_______________________b()");
    expect("_ZN6parser4readEPKci", 6, "parser");
}

TEST(other_symbols_stand_for_themselves_and_are_printable) {
    expect("i", DEMANGLE_ROOM, "i");
    expect("_Z99short", DEMANGLE_ROOM, "_Z99short");
    expect("main\033[2J", 5, "main\\x1b");
    expect("_Z2a\nv", DEMANGLE_ROOM, "a\\x0a()");
}

TEST(a_vast_name_is_cut) {
    char *symbol = vast_symbol("_Z1f"), *name = demangle(symbol, DEMANGLE_ROOM);
    assert_memory_equal(name, "f(a<a<a<", 8);
    assert_int_equal(strlen(name), DEMANGLE_ROOM);
    free(name);
    free(symbol);
}

TEST(a_vast_search_for_a_pack_is_given_up) {
    char *symbol = vast_symbol("_Z1fDp");
    expect(symbol, DEMANGLE_ROOM, symbol);
    free(symbol);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_as_the_source_has_them),
        cmocka_unit_test(other_symbols_stand_for_themselves_and_are_printable),
        cmocka_unit_test(a_vast_name_is_cut),
        cmocka_unit_test(a_vast_search_for_a_pack_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
