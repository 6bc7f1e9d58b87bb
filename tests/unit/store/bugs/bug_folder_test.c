#include "folder.h"

#include "base/rng.h"
#include "store/bugs/bug_folder.h"
#include "store/bugs/bug_json.h"

static Store *claim(void) {
    Error error = {0};
    Store *store = store_new("out");
    assert_true(store_claim(store, &error));
    return store;
}

static void save(Store *store, const Bug *bug, Bytes input, Bytes report) {
    Error error = {0};
    BugDetails details = {.command = memory_format("./target input")};
    buffer_assign(&details.input, input);
    buffer_assign(&details.report, report);
    stack_add_copy(&details.stack, &(Call){.function = "parse", .line = 3, .own = true});
    assert_true(bug_folder_save(store, bug, &details, &error));
    bug_details_free(&details);
}

static Bug load_only(const Store *store) {
    Error error = {0};
    BugList bugs = {0};
    assert_true(bug_folder_load_all(store, &bugs, &error));
    assert_int_equal(bugs.count, 1);
    Bug bug = bugs.items[0];
    free(bugs.items);
    return bug;
}

TEST(a_bug_is_replaced_in_place) {
    Store *store = claim();
    Bug bug = {.id = "abort-1", .kind = "abort", .place = "parse at a.c:3"};
    save(store, &bug, TEXT("longest"), TEXT("first"));
    put_file("out/bugs/abort-1/notes", TEXT("mine"));
    save(store, &bug, TEXT("long"), TEXT("second"));
    save(store, &bug, TEXT("s"), TEXT("third"));
    assert_true(file_holds("out/bugs/abort-1/report.txt", TEXT("third")));
    assert_true(file_holds("out/bugs/abort-1/original", TEXT("longest")));
    assert_true(file_holds("out/bugs/abort-1/notes", TEXT("mine")));
    Bug loaded = load_only(store);
    assert_string_equal(loaded.kind, "abort");
    assert_string_equal(loaded.place, bug.place);
    assert_int_equal(loaded.input_size, 1);
    store_free(store);
}

TEST(a_folder_without_an_input_is_still_a_bug) {
    Store *store = claim();
    put_file("out/bugs/abort-1/report.txt", TEXT(""));
    Bug loaded = load_only(store);
    assert_true(loaded.lacks_input && bug_fails(&loaded));
    store_free(store);
}

TEST(every_state_survives_an_update_and_so_do_the_details) {
    Error error = {0};
    Store *store = claim();
    Bug bug = {.id = "abort-1", .alias = "abort-2", .kind = "abort", .input_size = 1};
    save(store, &bug, TEXT("s"), TEXT("report"));
    Rng rng = {1};
    for (int round = 0; round < 20; round++) {
        bug.found = rng_below(&rng, UINT32_MAX);
        bug.tries = (unsigned)rng_below(&rng, 4);
        bug.reproduced = (unsigned)rng_below(&rng, bug.tries + 1);
        bug.minimised = rng_one_in(&rng, 2);
        bug.checked = rng_one_in(&rng, 2);
        bug.gone = rng_one_in(&rng, 2);
        bug.ignored = rng_one_in(&rng, 2);
        assert_true(bug_folder_update(store, &bug, &error));
        Bug loaded = load_only(store);
        json_t *expected = bug_json_encode(&bug, NULL), *actual = bug_json_encode(&loaded, NULL);
        assert_true(json_equal(expected, actual));
        json_decref(expected);
        json_decref(actual);
    }
    BugDetails details = {0};
    assert_true(bug_folder_load_details(store, bug.id, &details, &error));
    assert_string_equal(details.command, "./target input");
    assert_int_equal(details.stack.count, 1);
    assert_string_equal(details.stack.items[0].function, "parse");
    assert_null(details.stack.items[0].file);
    bug_details_free(&details);
    store_free(store);
}

TEST(damaged_facts_leave_an_open_bug_and_text_stays_text) {
    static const char *const facts[] = {
        "", "[1]", "{\"tries\": -1, \"reproduced\": 9, \"stack\": 3, \"gone\": \"yes\"}",
        "{\"command\": \"\\u001b[2J\", \"stack\": [7, {\"function\": \"\\u001b[2J\"}]}"};
    Store *store = claim();
    put_file("out/bugs/bus-error-1/input", TEXT("s"));
    put_file("out/bugs/bus-error-1/report.txt", TEXT("\033[2J"));
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        put_file("out/bugs/bus-error-1/bug.json", text_bytes(facts[i]));
        Bug bug = load_only(store);
        assert_string_equal(bug_state(&bug), "open");
        assert_string_equal(bug.kind, "bus-error");
        Error error = {0};
        BugDetails details = {0};
        assert_true(bug_folder_load_details(store, bug.id, &details, &error));
        assert_true(bytes_equal(buffer_bytes(&details.report), TEXT("\\x1b[2J")));
        if (details.command) {
            assert_string_equal(details.command, "\\x1b[2J");
            assert_string_equal(details.stack.items[1].function, "\\x1b[2J");
        }
        bug_details_free(&details);
    }
    store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_bug_is_replaced_in_place),
        IN_FOLDER(a_folder_without_an_input_is_still_a_bug),
        IN_FOLDER(every_state_survives_an_update_and_so_do_the_details),
        IN_FOLDER(damaged_facts_leave_an_open_bug_and_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
