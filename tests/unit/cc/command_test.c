#include "unit.h"

#include "cc/command.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Whether the command for `line`, with a space around each word, contains `part`. */
static bool yields(const char *line, const char *part) {
    char *copy = memory_format("%s", line);
    char *words[16];
    int count = 0;
    for (char *rest = copy; rest;)
        words[count++] = strsep(&rest, " ");
    Arguments command = command_build("clang", "LIB", count, words);
    char *joined = memory_format(" ");
    for (char **word = command.items; *word; word++) {
        char *longer = memory_format("%s%s ", joined, *word);
        free(joined);
        joined = longer;
    }
    bool found = strstr(joined, part);
    free(joined);
    free(copy);
    arguments_free(&command);
    return found;
}

TEST(only_programs_get_the_runtime) {
    const char *programs[] = {"a.c", "-o a a.o", "-x c -", "-lfoo", "-static a.o -MD -MF a.d"};
    const char *others[] = {"-c a.c",      "-E a.c",
                            "-shared a.o", "-r a.o",
                            "-Wl,-r a.o",  "-Wl,-soname,a.so,-shared a.o",
                            "-v",          "-I a -o b",
                            "a.h",         "-x c++-header a.c",
                            "a.c -o"};
    assert_true(yields("-o a -- -b.c", " -o a ./-b.c -Xlinker "));
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_true(yields(programs[i], " LIB/runtime.o "));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(yields(others[i], "runtime.o"));
}

TEST(the_fuzzer_is_taken_out_of_lists_of_sanitizers) {
    assert_true(
        yields("-fsanitize=address,fuzzer,undefined a.c", " -fsanitize=address,undefined a.c "));
    assert_true(yields("-fsanitize=address,fuzzer a.c", " LIB/harness.a "));
    assert_false(yields("-fsanitize=fuzzer a.c", "-fsanitize="));
    assert_false(yields("-fsanitize=fuzzer-no-link a.c", "harness.a"));
    assert_false(yields("-fsanitize=fuzzer -fno-sanitize=fuzzer a.c", "harness.a"));
    assert_false(yields("-fsanitize=fuzzer -fno-sanitize=all a.c", "harness.a"));
    assert_true(yields("-o -fsanitize=fuzzer a.c", " -o -fsanitize=fuzzer "));
}

TEST(response_files_are_read_and_kept_where_they_can_be) {
    char argument[] = "@/tmp/mirage-response-XXXXXX";
    int descriptor = mkstemp(argument + 1);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file) {
        fail();
        return;
    }
    fputs("-c 'a b.c'\n", file);
    fflush(file);
    assert_true(yields(argument, argument));
    assert_false(yields(argument, "runtime.o"));
    fputs("\"-fsanitize=fuzzer,address\" -DX=\\\"y\\\"", file);
    fclose(file);
    assert_true(yields(argument, " -c a b.c -fsanitize=address -DX=\"y\" "));
    unlink(argument + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_programs_get_the_runtime),
        cmocka_unit_test(the_fuzzer_is_taken_out_of_lists_of_sanitizers),
        cmocka_unit_test(response_files_are_read_and_kept_where_they_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
