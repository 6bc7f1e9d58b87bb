#include "folder.h"

#include "executor/server/invocation.h"

#include <string.h>

static Invocation build(char *const *argv, bool fresh) {
    static const InvocationPaths paths = {"/scratch/input", NULL, "/scratch", "/scratch"};
    Invocation invocation = {0};
    invocation_build(&invocation, "/bin/target", argv, &paths,
                     fresh ? SANITIZE_FOR_PEOPLE : SANITIZE_FOR_FUZZING);
    return invocation;
}

static const char *value_of(const Invocation *invocation, const char *prefix) {
    const char *value = NULL;
    for (char **item = invocation->environment.items; *item; item++) {
        if (strncmp(*item, prefix, strlen(prefix)) == 0) {
            assert_null(value);
            value = *item + strlen(prefix);
        }
    }
    return value;
}

static void assert_anchored(const char *actual, const char *before, const char *path) {
    char *absolute = path_absolute(path), *expected = memory_format("%s%s", before, absolute);
    assert_string_equal(actual, expected);
    free(absolute);
    free(expected);
}

TEST(every_mark_becomes_the_inputs_path) {
    Invocation invocation = build((char *[]){"target", "@@", "-i@@,@@", "@", NULL}, false);
    char **arguments = invocation.arguments.items;
    assert_true(invocation.names_input);
    assert_string_equal(arguments[0], "/bin/target");
    assert_string_equal(arguments[1], "/scratch/input");
    assert_string_equal(arguments[2], "-i/scratch/input,/scratch/input");
    assert_string_equal(arguments[3], "@");
    assert_null(arguments[4]);
    invocation_free(&invocation);
}

TEST(only_paths_that_the_target_cannot_reach_are_anchored) {
    put_file("data/rules", TEXT(""));
    Invocation invocation = build(
        (char *[]){"target", "data/rules", "--in=data/", "out", "data", "", "a=", NULL}, false);
    char **arguments = invocation.arguments.items;
    assert_false(invocation.names_input);
    assert_anchored(arguments[1], "", "data/rules");
    assert_anchored(arguments[2], "--in=", "data/");
    assert_string_equal(arguments[3], "out");
    assert_string_equal(arguments[4], "data");
    assert_string_equal(arguments[5], "");
    assert_string_equal(arguments[6], "a=");
    invocation_free(&invocation);
}

TEST(the_users_environment_is_kept_and_anchored) {
    put_file("lib/known", TEXT(""));
    setenv("LD_LIBRARY_PATH", "/usr/lib:lib", 1);
    setenv("ASAN_OPTIONS", "malloc_context_size=5:abort_on_error=0:suppressions=lib/known", 1);
    setenv("MIRAGE_VARIANT", "taint", 1);
    Invocation invocation = build((char *[]){"target", NULL}, false);
    invocation_set_lane(&invocation, 2);

    assert_string_equal(value_of(&invocation, "MIRAGE_LANE="), "2");
    assert_string_equal(value_of(&invocation, "MIRAGE_VARIANT="), "");
    invocation_set_checks(&invocation, true);
    assert_string_equal(value_of(&invocation, "MIRAGE_VARIANT="), "checked");
    assert_anchored(value_of(&invocation, "LD_LIBRARY_PATH="), "/usr/lib:", "lib");
    const char *options = value_of(&invocation, "ASAN_OPTIONS=");
    assert_non_null(strstr(strstr(options, "context_size=0"), "context_size=5"));
    assert_non_null(strstr(strstr(options, "abort_on_error=0"), "abort_on_error=1"));
    assert_non_null(strstr(options, "suppressions=/"));
    assert_non_null(strstr(options, "detect_leaks=0"));
    invocation_free(&invocation);

    invocation = build((char *[]){"target", NULL}, true);
    assert_null(strstr(value_of(&invocation, "ASAN_OPTIONS="), "detect_leaks=0"));
    invocation_free(&invocation);
}

TEST(libraries_are_preloaded_after_the_users) {
    unsetenv("LD_PRELOAD");
    Invocation invocation = build((char *[]){"target", NULL}, true);
    invocation_preload(&invocation, "/lib/first.so");
    assert_string_equal(value_of(&invocation, "LD_PRELOAD="), "/lib/first.so");
    invocation_preload(&invocation, "/lib/second.so");
    assert_string_equal(value_of(&invocation, "LD_PRELOAD="), "/lib/first.so:/lib/second.so");
    invocation_free(&invocation);
}

TEST(only_mirages_own_option_is_turned_to_symbolise) {
    setenv("ASAN_OPTIONS", "symbolize=0", 1);
    setenv("OTHER", "a:symbolize=0", 1);
    Invocation invocation = build((char *[]){"target", NULL}, false);
    invocation_symbolise(&invocation);
    assert_contains(value_of(&invocation, "ASAN_OPTIONS="), ":symbolize=0:");
    assert_string_equal(strrchr(value_of(&invocation, "ASAN_OPTIONS="), ':'), ":symbolize=1");
    assert_string_equal(strrchr(value_of(&invocation, "LSAN_OPTIONS="), ':'), ":symbolize=1");
    assert_string_equal(value_of(&invocation, "OTHER="), "a:symbolize=0");
    invocation_free(&invocation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(every_mark_becomes_the_inputs_path),
        IN_FOLDER(only_paths_that_the_target_cannot_reach_are_anchored),
        IN_FOLDER(the_users_environment_is_kept_and_anchored),
        cmocka_unit_test(libraries_are_preloaded_after_the_users),
        cmocka_unit_test(only_mirages_own_option_is_turned_to_symbolise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
