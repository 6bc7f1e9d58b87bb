#include "folder.h"

#include "containment/links.h"

static void assert_heads(const char *word, const char *expected) {
    PathList heads = {0};
    Buffer text = {0};
    links_find(word, &heads);
    for (size_t i = 0; i < heads.count; i++)
        text_add(&text, "%s%s", i ? " " : "", heads.items[i]);
    char *found = text_take(&text);
    assert_string_equal(found, expected);
    free(found);
    path_list_free(&heads);
}

TEST(a_path_is_found_anywhere_in_an_argument) {
    put_file("data/rules", TEXT(""));
    put_file("a=b c", TEXT(""));
    put_file("conf.ini", TEXT(""));
    assert_heads("./data//new", "data");
    assert_heads("--config=conf.ini", "conf.ini");
    assert_heads("-isystemdata", "data");
    assert_heads("-Wl,data/rules:conf.ini,data", "data conf.ini");
    assert_heads("@conf.ini", "conf.ini");
    assert_heads("a=b c", "a=b c");
    assert_heads("-I.././../new/file", "../../new");
}

TEST(other_words_have_no_heads) {
    put_file("data/rules", TEXT(""));
    const char *words[] = {"", ".", "..", "/data", "--metadata", "new/data", "--in=/data"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        assert_heads(words[i], "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_path_is_found_anywhere_in_an_argument),
        IN_FOLDER(other_words_have_no_heads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
