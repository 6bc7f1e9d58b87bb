/* A harness for the readers of an output folder. The input's first byte picks a file, and the rest
 * is its content. Writes in the working folder. */
#include "report/bugs.h"
#include "report/panel.h"
#include "store/bugs/bug_folder.h"
#include "store/bugs/bug_json.h"
#include "store/cluster/identity.h"
#include "store/history.h"
#include "store/phantom_outcomes.h"
#include "store/target.h"

#include <stdio.h>

#define BUG "abort-1"

static void read_status(const Store *store, Buffer *text) {
    Status status;
    store_inspect(store, &(Error){0});
    status_load(store, &status);
    panel_draw(text, (Screen){80, 24, true}, &status, status.runs_per_second);
    json_decref(status_encode(&status));
}

static void read_target(const Store *store, Buffer *text) {
    (void)text;
    Target target;
    target_load(store, &target);
    target_free(&target);
}

static void read_bugs(const Store *store, Buffer *text) {
    Error error;
    BugList bugs = {0};
    BugDetails details = {0};
    if (!bug_folder_load_all(store, &bugs, &error) || bugs.count != 1)
        abort();
    bugs_add_summary(text, &bugs, store, NULL, NULL);
    bug_folder_load_details(store, BUG, &details, &error);
    json_decref(bug_json_encode(&bugs.items[0], &details));
    bug_details_free(&details);
    free(bugs.items);
}

static void read_rest(const Store *store, Buffer *text) {
    (void)text;
    History history = {0};
    history_load(store, &history);
    free(history.items);
    phantom_outcomes_free(phantom_outcomes_load(store));
    identity_has_joined(store, "nats://host/name");
}

/* Picked by the digits from 0. */
static const struct {
    const char *path;
    void (*read)(const Store *store, Buffer *text);
} files[] = {
    {"out/status.json", read_status},         {"out/target.json", read_target},
    {"out/bugs/" BUG "/bug.json", read_bugs}, {"out/bugs/" BUG "/report.txt", read_bugs},
    {"out/history.csv", read_rest},           {"out/phantom.bin", read_rest},
    {"out/.mirage/host.json", read_rest},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t index = size ? (size_t)data[0] - '0' : SIZE_MAX;
    if (index >= COUNT_OF(files))
        return 0;
    Error error;
    if (!file_make_folder("out/.mirage", &error) || !file_make_folder("out/bugs/" BUG, &error) ||
        !file_write("out/bugs/" BUG "/input", "draft", (Bytes){0}, FILE_CACHED, &error) ||
        !file_write(files[index].path, "draft", (Bytes){data + 1, size - 1}, FILE_CACHED, &error))
        abort();
    Store *store = store_new("out");
    Buffer text = {0};
    files[index].read(store, &text);
    buffer_free(&text);
    store_free(store);
    remove(files[index].path);
    return 0;
}
