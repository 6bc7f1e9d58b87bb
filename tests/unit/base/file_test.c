#include "folder.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

TEST(read_stops_one_byte_past_the_limit) {
    Error error = {0};
    Buffer content = {0};
    put_file("file", TEXT("0123456789"));
    for (size_t limit = 0; limit < 12; limit++) {
        assert_true(file_read("file", limit, &content, &error));
        assert_int_equal(content.size, MIN(limit + 1, 10));
    }
    assert_false(file_read("missing", 1, &content, &error));
    assert_contains(error.message, "cannot read missing: No such file");
    buffer_free(&content);
}

TEST(failed_write_keeps_the_old_file_and_no_draft) {
    Error error = {0};
    put_file("file", TEXT("old"));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, before.rlim_max});
    bool written = file_write("file", "draft", TEXT("new"), FILE_CACHED, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(written);
    assert_contains(error.message, "cannot write file: File too large");
    assert_true(file_holds("file", TEXT("old")));
    assert_false(file_exists("draft"));
}

TEST(find_is_ordered_and_survives_links_and_pipes) {
    put_file("top/b", TEXT(""));
    put_file("top/a/deep/c", TEXT(""));
    put_file("top/.hidden/d", TEXT(""));
    assert_int_equal(symlink("..", "top/a/loop"), 0);
    assert_int_equal(symlink("nowhere", "top/broken"), 0);
    assert_int_equal(symlink("b", "top/link"), 0);
    assert_int_equal(mkfifo("top/pipe", 0600), 0);
    Error error = {0};
    PathList paths = {0};
    assert_true(file_find("top/", &paths, &error));
    assert_int_equal(paths.count, 3);
    assert_string_equal(paths.items[0], "top/a/deep/c");
    assert_string_equal(paths.items[1], "top/b");
    assert_string_equal(paths.items[2], "top/link");
    path_list_free(&paths);
}

TEST(a_file_is_not_made_a_folder) {
    Error error = {0};
    put_file("file", TEXT("kept"));
    assert_false(file_make_folder("file", &error));
    assert_string_equal(error.message, "file is not a folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(read_stops_one_byte_past_the_limit),
        IN_FOLDER(failed_write_keeps_the_old_file_and_no_draft),
        IN_FOLDER(find_is_ordered_and_survives_links_and_pipes),
        IN_FOLDER(a_file_is_not_made_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
