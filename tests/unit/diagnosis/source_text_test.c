#include "folder.h"

#include "diagnosis/source_text.h"

#include <sys/stat.h>

static void expect_line(const char *path, unsigned line, const char *expected) {
    char *text = source_text(path, line);
    assert_string_equal(text ? text : "(none)", expected);
    free(text);
}

TEST(any_line_ends_give_the_same_lines) {
    static const char *const files[] = {"a\n\n\tb();\nc", "a\r\n\r\n\tb();\r\nc\r\n",
                                        "a\r\r\tb();\rc\r"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        put_file("a.c", text_bytes(files[i]));
        expect_line("a.c", 3, "b();");
        expect_line("a.c", 4, "c");
        expect_line("a.c", 5, "(none)");
    }
}

TEST(a_pipe_is_not_read_and_an_escape_is_not_passed_on) {
    assert_int_equal(mkfifo("pipe.c", 0600), 0);
    expect_line("pipe.c", 1, "(none)");
    put_file("a.c", TEXT("a\x1b[2J"));
    char *text = source_text("a.c", 1);
    assert_null(strchr(text, '\x1b'));
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(any_line_ends_give_the_same_lines),
        IN_FOLDER(a_pipe_is_not_read_and_an_escape_is_not_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
