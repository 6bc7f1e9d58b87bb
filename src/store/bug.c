#include "store/bug.h"

#include "abi/version.h"
#include "base/text.h"
#include "store/layout.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define INPUT_FILE "input"
#define ORIGINAL_FILE "original"
#define REPORT_FILE "report.txt"
#define FACTS_FILE "bug.json"
#define MAX_REPORT (1U << 20)

size_t bug_count_failing(const BugList *bugs) {
    size_t count = 0;
    for (size_t i = 0; i < bugs->count; i++)
        count += bug_fails(&bugs->items[i]);
    return count;
}

const char *bug_state(const Bug *bug) {
    if (bug->gone)
        return "gone";
    if (bug->ignored)
        return "ignored";
    if (bug_is_unconfirmed(bug))
        return "unconfirmed";
    return bug_is_flaky(bug) ? "flaky" : "open";
}

bool bug_is_named(const Bug *bug, const char *id) {
    return strcmp(bug->id, id) == 0 || (bug->alias[0] && strcmp(bug->alias, id) == 0);
}

bool bug_is_listed(const Bug *bug, const PathList *names) {
    bool listed = false;
    for (size_t i = 0; names && i < names->count && !listed; i++) {
        char *name = memory_format("%s", names->items[i]);
        for (size_t size = strlen(name); size && name[size - 1] == '/'; size--)
            name[size - 1] = '\0';
        listed = bug_is_named(bug, path_name(name));
        free(name);
    }
    return listed;
}

void bug_inherit_id(Bug *bug, const Bug *old) {
    if (strcmp(bug->id, old->id) != 0)
        memcpy(bug->alias, bug->id, sizeof bug->alias);
    memcpy(bug->id, old->id, sizeof bug->id);
}

void bug_details_free(BugDetails *details) {
    buffer_free(&details->input);
    buffer_free(&details->report);
    free(details->command);
    stack_free(&details->stack);
    *details = (BugDetails){0};
}

/* Room for the name of any of a bug's files, relative to the output folder. */
typedef struct Name {
    char text[128];
} Name;

static Name name_of(const char *parent, const char *id, const char *file) {
    Name name;
    snprintf(name.text, sizeof name.text, "%s/%s/%s", parent, id, file);
    return name;
}

char *bug_input_path(const Store *store, const char *id) {
    return layout_path(store, name_of(BUGS_FOLDER, id, INPUT_FILE).text);
}

char *bug_report_path(const Store *store, const char *id) {
    return layout_path(store, name_of(BUGS_FOLDER, id, REPORT_FILE).text);
}

char *bug_input_in(const char *folder) {
    char *real = realpath(folder, NULL);
    char *path = memory_format("%s/" INPUT_FILE, real ? real : folder);
    free(real);
    return path;
}

/* Cuts the last name off an absolute path, and returns it. */
static const char *take_name(char *path) {
    char *slash = strrchr(path, '/');
    if (!slash)
        return "";
    *slash = '\0';
    return slash + 1;
}

static bool remembers_target(const char *folder) {
    char *path = memory_format("%s/" TARGET_FILE, folder);
    bool found = file_exists(path);
    free(path);
    return found;
}

/* Only these places count: a command is run from what is found, and an input may lie below
 * anything.
 */
char *bug_find_output(const char *path, char **id) {
    char *folder = realpath(path, NULL);
    if (!folder || remembers_target(folder))
        return folder;
    const char *name = take_name(folder), *bug = NULL;
    if (strcmp(name, CORPUS_FOLDER) != 0)
        name = take_name(folder);
    if (strcmp(name, CORPUS_FOLDER) != 0) {
        bug = name;
        name = take_name(folder);
    }
    if ((bug && strcmp(name, BUGS_FOLDER) != 0) || !remembers_target(folder)) {
        free(folder);
        return NULL;
    }
    if (id && bug)
        *id = memory_format("%s", bug);
    return folder;
}

json_t *bug_to_json(const Bug *bug, const BugDetails *details) {
    json_t *json = json_pack(
        "{sosososososIsIsIsIsbsbsbsbsb}", "id", layout_json_text(bug->id), "alias",
        bug->alias[0] ? layout_json_text(bug->alias) : json_null(), "kind",
        layout_json_text(bug->kind), "place", layout_json_text(bug->place), "state",
        json_string(bug_state(bug)), "input_size", (json_int_t)bug->input_size, "found",
        (json_int_t)bug->found, "tries", (json_int_t)bug->tries, "reproduced",
        (json_int_t)bug->reproduced, "flaky", bug_is_flaky(bug), "minimised", bug->minimised,
        "checked", bug->checked, "gone", bug->gone, "ignored", bug->ignored);
    if (details) {
        json_object_set_new(json, "command",
                            details->command ? layout_json_text(details->command) : json_null());
        json_object_set_new(json, "stack", stack_to_json(&details->stack));
    }
    return json;
}

static bool write_files(Store *store, const char *parent, const Bug *bug, const BugDetails *details,
                        Error *error) {
    return layout_write(store, name_of(parent, bug->id, INPUT_FILE).text,
                        buffer_bytes(&details->input), FILE_SYNCED, error) &&
           layout_write(store, name_of(parent, bug->id, REPORT_FILE).text,
                        buffer_bytes(&details->report), FILE_SYNCED, error) &&
           layout_write_json(store, name_of(parent, bug->id, FACTS_FILE).text,
                             bug_to_json(bug, details), FILE_SYNCED, error);
}

/* A smaller input may have lost what made the first one instructive. */
static bool keep_original(Store *store, const char *id, Bytes replacement, Error *error) {
    Name name = name_of(BUGS_FOLDER, id, ORIGINAL_FILE);
    char *original = layout_path(store, name.text), *input = bug_input_path(store, id);
    Buffer old = {0};
    Error ignored;
    bool ok = file_exists(original) || !file_read(input, MIRAGE_MAX_INPUT, &old, &ignored) ||
              bytes_equal(buffer_bytes(&old), replacement) ||
              layout_write(store, name.text, buffer_bytes(&old), FILE_SYNCED, error);
    buffer_free(&old);
    free(input);
    free(original);
    return ok;
}

bool bug_save(Store *store, const Bug *bug, const BugDetails *details, Error *error) {
    char *folder = layout_path(store, name_of(BUGS_FOLDER, bug->id, "").text);
    char *draft = layout_path(store, name_of(PRIVATE_FOLDER, bug->id, "").text);
    char *all = layout_path(store, BUGS_FOLDER);
    bool ok = false;
    if (file_is_folder(folder))
        ok = keep_original(store, bug->id, buffer_bytes(&details->input), error) &&
             write_files(store, BUGS_FOLDER, bug, details, error);
    else if (file_make_folder(all, error) && file_make_folder(draft, error) &&
             write_files(store, PRIVATE_FOLDER, bug, details, error))
        ok = (rename(draft, folder) == 0 || error_system(error, "cannot write %s", folder)) &&
             file_sync(all, error);
    free(all);
    free(draft);
    free(folder);
    return ok;
}

bool bug_update(Store *store, const Bug *bug, Error *error) {
    Name name = name_of(BUGS_FOLDER, bug->id, FACTS_FILE);
    json_t *facts = bug_to_json(bug, NULL), *old = layout_read_json(store, name.text);
    json_object_update_missing(facts, old);
    json_decref(old);
    return layout_write_json(store, name.text, facts, FILE_SYNCED, error);
}

static uint64_t count_at(const json_t *facts, const char *key, uint64_t most) {
    json_int_t value = json_integer_value(json_object_get(facts, key));
    return value < 0 ? 0 : MIN((uint64_t)value, most);
}

void bug_from_json(const json_t *facts, Bug *bug, BugDetails *details) {
    layout_copy_text(bug->alias, sizeof bug->alias, json_object_get(facts, "alias"));
    layout_copy_text(bug->kind, sizeof bug->kind, json_object_get(facts, "kind"));
    layout_copy_text(bug->place, sizeof bug->place, json_object_get(facts, "place"));
    bug->found = count_at(facts, "found", INT64_MAX);
    bug->tries = (unsigned)count_at(facts, "tries", UINT16_MAX);
    bug->reproduced = (unsigned)count_at(facts, "reproduced", bug->tries);
    /* An input of another size was put there by hand, or just before a kill. */
    bug->minimised = json_is_true(json_object_get(facts, "minimised")) &&
                     count_at(facts, "input_size", INT64_MAX) == bug->input_size;
    bug->checked = json_is_true(json_object_get(facts, "checked"));
    bug->gone = json_is_true(json_object_get(facts, "gone"));
    bug->ignored = json_is_true(json_object_get(facts, "ignored"));
    if (details) {
        const char *command = json_string_value(json_object_get(facts, "command"));
        details->command = command ? text_printable_line(text_bytes(command)) : NULL;
        stack_from_json(&details->stack, json_object_get(facts, "stack"));
    }
}

static bool load(const Store *store, const char *id, Bug *bug) {
    *bug = (Bug){0};
    text_copy_line(bug->id, sizeof bug->id, id);
    char *path = bug_input_path(store, bug->id);
    struct stat input;
    bool found = strcmp(id, bug->id) == 0 && stat(path, &input) == 0 && S_ISREG(input.st_mode);
    free(path);
    if (!found)
        return false;
    bug->input_size = (size_t)input.st_size;
    json_t *facts = layout_read_json(store, name_of(BUGS_FOLDER, id, FACTS_FILE).text);
    bug_from_json(facts, bug, NULL);
    json_decref(facts);
    /* Without its facts, a bug's name still tells its kind. */
    const char *hash = strrchr(id, '-');
    if (!bug->kind[0] && hash) {
        char *kind = memory_format("%.*s", (int)(hash - id), id);
        text_copy_line(bug->kind, sizeof bug->kind, kind);
        free(kind);
    }
    return true;
}

bool bug_load_all(const Store *store, BugList *bugs, Error *error) {
    char *folder = layout_path(store, BUGS_FOLDER);
    PathList paths = {0};
    bool ok = !file_exists(folder) || file_list(folder, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        Bug bug;
        if (load(store, path_name(paths.items[i]), &bug))
            LIST_ADD(bugs, bug);
    }
    path_list_free(&paths);
    free(folder);
    return ok;
}

static void load_report(const Store *store, const char *id, Buffer *report) {
    char *path = bug_report_path(store, id);
    Buffer text = {0};
    Error ignored;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        file_read(path, MAX_REPORT, &text, &ignored))
        text_add_printable(report, buffer_bytes(&text));
    buffer_free(&text);
    free(path);
}

bool bug_load_details(const Store *store, const char *id, BugDetails *details, Error *error) {
    load_report(store, id, &details->report);
    json_t *facts = layout_read_json(store, name_of(BUGS_FOLDER, id, FACTS_FILE).text);
    bug_from_json(facts, &(Bug){0}, details);
    json_decref(facts);

    char *path = bug_input_path(store, id);
    bool ok = file_read(path, MIRAGE_MAX_INPUT, &details->input, error) &&
              (details->input.size <= MIRAGE_MAX_INPUT ||
               error_set(error, "%s is too large to be an input: move it away", path));
    free(path);
    return ok;
}
