#include "unit.h"

#include "base/rng.h"
#include "base/text.h"
#include "cc/command.h"
#include "cc/link/exports.h"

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
    CompilerRequest request = request_read(count, words);
    CompilerArguments command =
        command_build(&(Toolchain){"clang", "LIB", "LIB/plugin.so", false}, &request);
    request_free(&request);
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

TEST(other_fuzzers_archives_give_way) {
    const char *with_main[] = {
        "-lFuzzingEngine",         "-l Fuzzer",       "/x/libclang_rt.fuzzer-x86_64.a",
        "-Xlinker libAFLDriver.a", "-Wl,libFuzzer.a", "-l:libFuzzer.a"};
    for (size_t i = 0; i < COUNT_OF(with_main); i++) {
        char *line = memory_format("a.o %s b.o", with_main[i]);
        assert_true(yields(line, " a.o b.o ") && yields(line, " LIB/harness.a "));
        free(line);
    }
    assert_true(yields("a.o -Wl,-s,libclang_rt.fuzzer_no_main.a,-x",
                       " a.o -Wl,-s,-x -Xlinker LIB/compat.a "));
    assert_true(yields("a.o -o libFuzzer.a", " -o libFuzzer.a -Xlinker LIB/compat.a "));
}

TEST(other_machines_get_no_plugin_and_no_runtime) {
    const char *foreign[] = {"-m32 a.c", "--target=aarch64-linux-gnu a.c", "-target wasm32 a.c"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        assert_false(yields(foreign[i], "LIB"));
    assert_true(yields("-m32 -m64 --target=x86_64-linux-gnu a.c", "runtime.o"));
}

TEST(a_sanitizer_of_the_heap_gets_frame_pointers) {
    assert_false(yields("a.c", "frame-pointer"));
    assert_true(yields("-fsanitize=leak a.c", " -fno-omit-frame-pointer "));
}

TEST(only_a_programs_version_script_is_amended) {
    char option[] = "-Wl,--version-script=/tmp/mirage-script-XXXXXX";
    char *path = strchr(option, '/');
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, "{};", 3), 3);
    close(descriptor);
    char *library = memory_format("%s -shared", option);
    assert_true(yields(option, " -Wl,--version-script=/proc/self/fd/"));
    assert_true(yields(library, option));
    unlink(path);
    assert_true(yields(option, option));
    free(library);
}

TEST(the_hooks_go_into_the_version_command_of_a_linker_script) {
    static const char *const cases[][2] = {
        {"SECTIONS{} VERSION/**/{{local:*;};}",
         "SECTIONS{} VERSION/**/{{ global: __mirage_*; __afl_*; local:*;};}"},
        {"/* VERSION { */ MY_VERSION { a { } }", "/* VERSION { */ MY_VERSION { a { } }"},
        {"VERSION", "VERSION"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer script = {0};
        text_add(&script, "%s", cases[i][0]);
        exports_amend_command(&script);
        assert_true(bytes_equal(buffer_bytes(&script), text_bytes(cases[i][1])));
        buffer_free(&script);
    }
}

TEST(a_harness_leaves_the_choice_of_the_cxx_library_to_clang) {
    assert_true(yields("-fsanitize=fuzzer a.o", " -lstdc++ "));
    assert_false(yields("-fsanitize=fuzzer a.o", ",-lstdc++"));
}

TEST(words_that_were_written_are_read_again_from_either_kind_of_file) {
    static const char letters[] = "a \t\"'\\\\#$";
    Rng rng = {1};
    for (int round = 0; round < 200; round++) {
        CompilerArguments words = {0}, response = {0}, config = {0};
        for (uint64_t count = 1 + rng_below(&rng, 4); count; count--) {
            char word[6] = "";
            for (uint64_t size = 1 + rng_below(&rng, sizeof word - 1); size; size--)
                word[size - 1] = letters[rng_below(&rng, sizeof letters - 1)];
            arguments_add(&words, word);
        }
        char *path = arguments_write(&words, 0), *argument = memory_format("@%s", path);
        arguments_expand(&response, argument);
        arguments_read_config(&config, path);
        assert_int_equal(response.count, words.count);
        assert_int_equal(config.count, words.count);
        for (size_t i = 0; i < words.count; i++) {
            assert_string_equal(response.items[i], words.items[i]);
            assert_string_equal(config.items[i], words.items[i]);
        }
        close((int)strtol(strrchr(path, '/') + 1, NULL, 10));
        free(argument);
        free(path);
        arguments_free(&words);
        arguments_free(&response);
        arguments_free(&config);
    }
}

TEST(a_long_response_file_that_changes_stays_a_file) {
    CompilerArguments words = {0};
    arguments_add(&words, "-fsanitize=fuzzer");
    for (int i = 0; i < 10000; i++)
        arguments_add(&words, "object.o");
    char *path = arguments_write(&words, 0), *argument = memory_format("@%s", path);
    assert_true(yields(argument, " @/proc/self/fd/") && yields(argument, "harness.a"));
    assert_false(yields(argument, path) || yields(argument, "object.o"));
    free(argument);
    free(path);
    arguments_free(&words);
}

TEST(the_hooks_go_where_each_linker_takes_them) {
    static const char *const cases[][2] = {
        {"{local:*;};", "{ global: __mirage_*; __afl_*; local:*;};"},
        {"# {\nV /* { */ { /**/ global\n:a;};",
         "# {\nV /* { */ { /**/ global\n: __mirage_*; __afl_*; a;};"},
        {"V{globals;};W{};", "V{ __mirage_*; __afl_*; globals;};W{};"},
        {"{local::f;};", "{ __mirage_*; __afl_*; local::f;};"},
        {"/* {", "/* {"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer script = {0};
        text_add(&script, "%s", cases[i][0]);
        exports_amend(&script);
        assert_true(bytes_equal(buffer_bytes(&script), text_bytes(cases[i][1])));
        buffer_free(&script);
    }
}

TEST(noise_is_amended_or_left_alone) {
    static const char *const pieces[] = {"{", "/*", "*/", "#", "\n", "global", "local", ":", "/"};
    Rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        Buffer script = {0};
        for (uint64_t count = rng_below(&rng, 7); count; count--)
            text_add(&script, "%s", pieces[rng_below(&rng, COUNT_OF(pieces))]);
        size_t size = script.size;
        bool amended = exports_amend(&script);
        assert_int_equal(amended, script.size > size);
        buffer_free(&script);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_programs_get_the_runtime),
        cmocka_unit_test(the_fuzzer_is_taken_out_of_lists_of_sanitizers),
        cmocka_unit_test(response_files_are_read_and_kept_where_they_can_be),
        cmocka_unit_test(other_fuzzers_archives_give_way),
        cmocka_unit_test(other_machines_get_no_plugin_and_no_runtime),
        cmocka_unit_test(a_sanitizer_of_the_heap_gets_frame_pointers),
        cmocka_unit_test(only_a_programs_version_script_is_amended),
        cmocka_unit_test(the_hooks_go_where_each_linker_takes_them),
        cmocka_unit_test(the_hooks_go_into_the_version_command_of_a_linker_script),
        cmocka_unit_test(a_harness_leaves_the_choice_of_the_cxx_library_to_clang),
        cmocka_unit_test(words_that_were_written_are_read_again_from_either_kind_of_file),
        cmocka_unit_test(a_long_response_file_that_changes_stays_a_file),
        cmocka_unit_test(noise_is_amended_or_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
