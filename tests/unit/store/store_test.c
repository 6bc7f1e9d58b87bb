#include "folder.h"

#include "base/hash.h"
#include "base/rng.h"
#include "store/entries.h"
#include "store/status.h"
#include "store/target.h"

static Store *claim(void) {
    Error error = {0};
    Store *store = store_new("out");
    store_claim(store, &error);
    assert_string_equal(error.message, "");
    return store;
}

static void expect_refusal(const char *cause) {
    Error error = {0};
    Store *store = store_new("out");
    assert_false(store_claim(store, &error));
    assert_contains(error.message, cause);
    store_free(store);
}

TEST(one_campaign_at_a_time) {
    Store *store = claim();
    expect_refusal("out is in use");
    store_free(store);
    store_free(claim());
}

TEST(a_strange_folder_is_left_alone) {
    put_file("out/status.json", TEXT("{\"format\": 1}"));
    expect_refusal("out is not an output folder of Mirage (it holds status.json)");
    assert_false(file_exists("out/.mirage"));
    assert_false(file_exists("out/corpus"));
}

TEST(a_bare_corpus_is_adopted) {
    put_file("out/corpus/kept", TEXT("entry"));
    store_free(claim());
    assert_true(file_holds("out/corpus/kept", TEXT("entry")));
}

TEST(a_newer_format_is_refused) {
    store_free(claim());
    put_file("out/status.json", TEXT("{\"format\": 2}"));
    expect_refusal("out has the newer format 2");
}

TEST(a_link_in_the_private_folder_leads_to_no_loss) {
    put_file("precious/file", TEXT("kept"));
    put_file("out/.mirage/lock", TEXT(""));
    assert_int_equal(symlink("../../precious", "out/.mirage/incoming"), 0);
    expect_refusal("out/.mirage/incoming is a link");
    assert_true(file_holds("precious/file", TEXT("kept")));
    assert_int_equal(symlink("precious/file", "link"), 0);
    assert_false(file_append_lines("link", TEXT("row\n"), &(Error){0}));
    assert_false(file_write("page", "link", TEXT("page"), FILE_CACHED, &(Error){0}));
    assert_true(file_holds("precious/file", TEXT("kept")));
}

TEST(entries_are_named_by_content) {
    Error error = {0};
    Store *store = claim();
    assert_int_equal(chdir("out"), 0);
    assert_true(entries_save(store, TEXT("entry"), &error));
    assert_true(entries_flush(store, &error));
    PathList paths = {0};
    assert_true(entries_find(store, &paths, &error));
    assert_int_equal(paths.count, 1);
    assert_string_equal(path_name(paths.items[0]), hash_name(TEXT("entry")).text);
    assert_true(file_holds(paths.items[0], TEXT("entry")));
    path_list_free(&paths);
    store_free(store);
}

static void random_word(Rng *rng, char word[8]) {
    memset(word, 0, 8);
    for (size_t i = rng_below(rng, 8); i > 0; i--)
        word[i - 1] = (char)(1 + rng_below(rng, rng_one_in(rng, 4) ? 255 : 127));
}

TEST(any_command_is_remembered_exactly) {
    Rng rng = {1};
    Error error = {0};
    Store *store = claim();
    Target saved = {.folder = memory_format("/caf\xe9"), .memory_mb = {true, 0}}, loaded;
    for (int i = 0; i < 500; i++) {
        char word[8];
        random_word(&rng, word);
        target_add_word(&saved, word);
    }
    assert_true(target_save(store, &saved, &error));
    assert_true(target_load(store, &loaded));
    assert_string_equal(loaded.folder, saved.folder);
    assert_int_equal(loaded.command.count, 500);
    for (size_t i = 0; i < 500; i++)
        assert_string_equal(loaded.command.items[i], saved.command.items[i]);
    assert_null(loaded.command.items[500]);
    assert_int_equal(setting_or(loaded.memory_mb, 9), 0);
    assert_false(loaded.timeout_ms.given);
    target_free(&saved);
    target_free(&loaded);
    store_free(store);
}

TEST(status_comes_back_as_it_was_saved) {
    Rng rng = {1};
    Error error = {0};
    Store *store = claim();
    for (int round = 0; round < 20; round++) {
        Status saved = {.runs = rng_next(&rng) >> 1,
                        .seconds = (double)rng_below(&rng, 1 << 30) / 4,
                        .executor = "fork"};
        status_stage(&saved, "havoc")->finds = rng_next(&rng) >> 1;
        assert_true(status_save(store, &saved, &error));
        Status loaded;
        status_load(store, &loaded);
        assert_int_equal(loaded.runs, saved.runs);
        assert_true(loaded.seconds == saved.seconds);
        assert_string_equal(loaded.executor, "fork");
        assert_int_equal(status_stage(&loaded, "havoc")->finds, saved.stages[0].finds);
    }
    store_free(store);
}

TEST(damaged_files_give_sane_values) {
    static const char *const values[] = {
        "-1", "1e300", "null", "\"\\u001b\"", "[]", "[{}]", "{\"a\":[]}", "[\"a\"]", "{"};
    Rng rng = {1};
    Store *store = claim();
    for (int round = 0; round < 200; round++) {
        const char *picks[6];
        for (size_t i = 0; i < COUNT_OF(picks); i++)
            picks[i] = values[rng_below(&rng, COUNT_OF(values))];
        char *json = memory_format("{\"runs\":%s,\"seconds\":%s,\"stages\":%s,\"executor\":%s,"
                                   "\"command\":%s,\"folder\":%s,\"max_len\":-1}",
                                   picks[0], picks[1], picks[2], picks[3], picks[4], picks[5]);
        put_file("out/status.json", text_bytes(json));
        put_file("out/target.json", text_bytes(json));
        Status status;
        status_load(store, &status);
        assert_int_equal(status.runs, 0);
        assert_true(status.seconds >= 0 && status.seconds <= 1e12);
        assert_null(strchr(status.executor, '\033'));
        Target target;
        if (target_load(store, &target))
            assert_true(target.command.items[0] && !target.max_len.given);
        target_free(&target);
        free(json);
    }
    store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(one_campaign_at_a_time),
        IN_FOLDER(a_strange_folder_is_left_alone),
        IN_FOLDER(a_bare_corpus_is_adopted),
        IN_FOLDER(a_newer_format_is_refused),
        IN_FOLDER(a_link_in_the_private_folder_leads_to_no_loss),
        IN_FOLDER(entries_are_named_by_content),
        IN_FOLDER(any_command_is_remembered_exactly),
        IN_FOLDER(status_comes_back_as_it_was_saved),
        IN_FOLDER(damaged_files_give_sane_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
