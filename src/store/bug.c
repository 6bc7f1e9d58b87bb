#include "store/bug.h"

#include "abi/version.h"
#include "base/hash.h"
#include "base/text.h"
#include "store/layout.h"
#include "store/trust/origin.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define INPUT_FILE "input"
#define ORIGINAL_FILE "original"
#define REPORT_FILE "report.txt"
#define FACTS_FILE "bug.json"
#define SEQUENCE_FOLDER "sequence"
#define UNCONFIRMED_FOLDER "unconfirmed"
#define OTHERS_FOLDER "others"
#define MAX_REPORT (1U << 20)
#define MAX_OTHERS 256U
/* Each file of a sequence of at most this many waits for the disk. */
#define MAX_SYNCED_SEQUENCE 64U
#define SPACE " \t\r\n"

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

bool bug_answers_to(const Bug *bug, const BugList *all, const char *name) {
    char *path = memory_format("%s", name + strspn(name, SPACE));
    for (size_t size = strlen(path); size && strchr("/" SPACE, path[size - 1]); size--)
        path[size - 1] = '\0';
    const char *word = path_name(path);
    bool answers = strcasecmp(bug->alias, word) == 0 && word[0];
    for (size_t i = 0; answers && i < all->count; i++)
        answers = strcasecmp(all->items[i].id, word) != 0;
    answers |= strcasecmp(bug->id, word) == 0 || (word[0] && strcasecmp(bug->kind, word) == 0);
    free(path);
    return answers;
}

bool bug_is_listed(const Bug *bug, const BugList *all, const PathList *names) {
    for (size_t i = 0; names && i < names->count; i++)
        if (bug_answers_to(bug, all, names->items[i]))
            return true;
    return false;
}

bool fingerprints_match(const Fingerprint *a, const Fingerprint *b) {
    return strcmp(a->signature, b->signature) == 0 &&
           (a->lines == b->lines || !a->lines || !b->lines);
}

static bool is_taken(const char *id, const BugList *all) {
    for (size_t i = 0; i < all->count; i++)
        if (bug_is_named(&all->items[i], id))
            return true;
    return false;
}

void bug_derive_id(Bug *bug, const char *from, uint32_t number) {
    char *key = memory_format("%s\n%u", from, number);
    snprintf(bug->id, sizeof bug->id, "%s-%.10s", bug->kind, hash_name(text_bytes(key)).text);
    free(key);
}

void bug_choose_id(Bug *bug, const BugList *all) {
    const Bug first = *bug;
    for (uint32_t number = 2; is_taken(bug->id, all); number++)
        bug_derive_id(bug, first.id, number);
}

void bug_inherit_id(Bug *bug, const Bug *old) {
    if (strcmp(bug->fingerprint.signature, old->fingerprint.signature) == 0)
        memcpy(bug->alias, old->alias, sizeof bug->alias);
    else if (strcmp(bug->id, old->id) != 0)
        memcpy(bug->alias, bug->id, sizeof bug->alias);
    memcpy(bug->id, old->id, sizeof bug->id);
}

void bug_details_free(BugDetails *details) {
    buffer_free(&details->input);
    sequence_free(&details->earlier);
    target_free(&details->target);
    buffer_free(&details->report);
    free(details->command);
    stack_free(&details->stack);
    *details = (BugDetails){0};
}

/* Room for the name of any of a bug's files, relative to the output folder. */
typedef struct BugFileName {
    char text[160];
} BugFileName;

static BugFileName name_of(const char *parent, const char *id, const char *file) {
    BugFileName name;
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
    if (strcmp(name, OTHERS_FOLDER) == 0)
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

static char *dump_target(const json_t *target) {
    return json_dumps(target, JSON_COMPACT | JSON_SORT_KEYS);
}

static void add_target(json_t *facts, const Target *target, bool is_own) {
    json_t *json = target_to_json(target);
    char *text = is_own ? dump_target(json) : NULL;
    char *seal = text ? origin_seal(text_bytes(text)) : NULL;
    json_object_set_new(facts, "target", json);
    json_object_set_new(facts, "target_seal", seal ? json_string(seal) : json_null());
    free(seal);
    free(text);
}

static bool has_own_target(const json_t *facts) {
    char *text = dump_target(json_object_get(facts, "target"));
    bool sealed =
        text && origin_is_sealed(text_bytes(text),
                                 json_string_value(json_object_get(facts, "target_seal")));
    free(text);
    return sealed;
}

static json_t *fingerprint_to_json(const Bug *bug) {
    return json_pack("{sosIsIsIsI}", "signature", layout_json_text(bug->fingerprint.signature),
                     "lines", (json_int_t)bug->fingerprint.lines, "text",
                     (json_int_t)bug->fingerprint.text, "stack", (json_int_t)bug->first_stack,
                     "build", (json_int_t)bug->build);
}

json_t *bug_to_json(const Bug *bug, const BugDetails *details) {
    json_t *json =
        json_pack("{sosososososIsIsIsIsIsbsbsbsbsbsbsbso}", "id", layout_json_text(bug->id),
                  "alias", bug->alias[0] ? layout_json_text(bug->alias) : json_null(), "kind",
                  layout_json_text(bug->kind), "place", layout_json_text(bug->place), "state",
                  json_string(bug_state(bug)), "input_size", (json_int_t)bug->input_size,
                  "earlier_runs", (json_int_t)bug->earlier_runs, "found", (json_int_t)bug->found,
                  "tries", (json_int_t)bug->tries, "reproduced", (json_int_t)bug->reproduced,
                  "flaky", bug_is_flaky(bug), "minimised", bug->minimised, "checked", bug->checked,
                  "sanitized", bug->sanitized, "gone", bug->gone, "ignored", bug->ignored,
                  "lacks_input", bug->lacks_input, "fingerprint", fingerprint_to_json(bug));
    if (!details)
        return json;
    json_object_set_new(json, "command",
                        details->command ? layout_json_text(details->command) : json_null());
    json_object_set_new(json, "stack", stack_to_json(&details->stack));
    return json;
}

/* Only the file has the target, whose words are exact and so need not be printable. */
static json_t *facts_of(const Bug *bug, const BugDetails *details) {
    json_t *facts = bug_to_json(bug, details);
    if (details->target.command.count)
        add_target(facts, &details->target, details->target_is_own);
    return facts;
}

static void list_folder(const Store *store, const char *parent, const char *id, const char *name,
                        PathList *paths) {
    char *folder = layout_path(store, name_of(parent, id, name).text);
    file_list(folder, paths, &(Error){0});
    free(folder);
}

static bool make_folder(Store *store, BugFileName name, Error *error) {
    char *folder = layout_path(store, name.text);
    bool ok = file_make_folder(folder, error);
    free(folder);
    return ok;
}

static bool write_sequence(Store *store, const char *parent, const char *id,
                           const Sequence *earlier, Error *error) {
    size_t length = sequence_length(earlier);
    bool ok = !length || make_folder(store, name_of(parent, id, SEQUENCE_FOLDER), error);
    for (size_t i = 0; ok && i < length; i++) {
        char file[48];
        snprintf(file, sizeof file, SEQUENCE_FOLDER "/%07zu", i + 1);
        ok = layout_write(store, name_of(parent, id, file).text, sequence_input(earlier, i),
                          length > MAX_SYNCED_SEQUENCE ? FILE_CACHED : FILE_SYNCED, error);
    }
    return ok;
}

static void cut_sequence(Store *store, const char *parent, const char *id, size_t length) {
    PathList paths = {0};
    list_folder(store, parent, id, SEQUENCE_FOLDER, &paths);
    for (size_t i = length; i < paths.count; i++)
        unlink(paths.items[i]);
    path_list_free(&paths);
}

static bool write_files(Store *store, const char *parent, const Bug *bug, const BugDetails *details,
                        Error *error) {
    bool ok = write_sequence(store, parent, bug->id, &details->earlier, error) &&
              layout_write(store, name_of(parent, bug->id, INPUT_FILE).text,
                           buffer_bytes(&details->input), FILE_SYNCED, error) &&
              layout_write(store, name_of(parent, bug->id, REPORT_FILE).text,
                           buffer_bytes(&details->report), FILE_SYNCED, error) &&
              layout_write_json(store, name_of(parent, bug->id, FACTS_FILE).text,
                                facts_of(bug, details), FILE_SYNCED, error);
    if (ok)
        cut_sequence(store, parent, bug->id, sequence_length(&details->earlier));
    return ok;
}

/* A smaller input may have lost what made the first one instructive. */
static bool keep_original(Store *store, const char *id, Bytes replacement, Error *error) {
    BugFileName name = name_of(BUGS_FOLDER, id, ORIGINAL_FILE);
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
    BugFileName name = name_of(BUGS_FOLDER, bug->id, FACTS_FILE);
    json_t *facts = bug_to_json(bug, NULL), *old = layout_read_json(store, name.text);
    json_object_update_missing(facts, old);
    json_decref(old);
    return layout_write_json(store, name.text, facts, FILE_SYNCED, error);
}

bool bug_adopt_target(Store *store, const Bug *bug, const Target *target, bool is_own,
                      Error *error) {
    BugFileName name = name_of(BUGS_FOLDER, bug->id, FACTS_FILE);
    json_t *facts = layout_read_json(store, name.text);
    if (!json_is_object(facts)) {
        json_decref(facts);
        facts = json_object();
    }
    add_target(facts, target, is_own);
    return layout_write_json(store, name.text, facts, FILE_SYNCED, error);
}

bool bug_save_other(Store *store, const char *id, uint32_t stack, Bytes input, Error *error) {
    char file[32];
    snprintf(file, sizeof file, OTHERS_FOLDER "/%08x", stack);
    char *path = layout_path(store, name_of(BUGS_FOLDER, id, file).text);
    PathList others = {0};
    list_folder(store, BUGS_FOLDER, id, OTHERS_FOLDER, &others);
    bool ok = others.count >= MAX_OTHERS || file_exists(path) ||
              (make_folder(store, name_of(BUGS_FOLDER, id, OTHERS_FOLDER), error) &&
               layout_write(store, name_of(BUGS_FOLDER, id, file).text, input, FILE_CACHED, error));
    path_list_free(&others);
    free(path);
    return ok;
}

bool bug_save_unconfirmed(Store *store, const char *id, uint32_t stack, const BugDetails *details,
                          Error *error) {
    char input[32], report[32];
    snprintf(input, sizeof input, UNCONFIRMED_FOLDER "/%08x", stack);
    snprintf(report, sizeof report, UNCONFIRMED_FOLDER "/%08x.txt", stack);
    PathList files = {0};
    list_folder(store, BUGS_FOLDER, id, UNCONFIRMED_FOLDER, &files);
    bool ok = files.count >= MAX_OTHERS ||
              (make_folder(store, name_of(BUGS_FOLDER, id, UNCONFIRMED_FOLDER), error) &&
               layout_write(store, name_of(BUGS_FOLDER, id, input).text,
                            buffer_bytes(&details->input), FILE_CACHED, error) &&
               layout_write(store, name_of(BUGS_FOLDER, id, report).text,
                            buffer_bytes(&details->report), FILE_CACHED, error));
    path_list_free(&files);
    return ok;
}

char *bug_unconfirmed_path(const Store *store, const char *id, uint32_t stack) {
    char input[32];
    snprintf(input, sizeof input, UNCONFIRMED_FOLDER "/%08x", stack);
    return layout_path(store, name_of(BUGS_FOLDER, id, input).text);
}

void bug_list_others(const Store *store, const char *id, PathList *paths) {
    char *original = layout_path(store, name_of(BUGS_FOLDER, id, ORIGINAL_FILE).text);
    if (file_exists(original))
        LIST_ADD(paths, original);
    else
        free(original);
    list_folder(store, BUGS_FOLDER, id, OTHERS_FOLDER, paths);
}

static uint64_t count_at(const json_t *facts, const char *key, uint64_t most) {
    json_int_t value = json_integer_value(json_object_get(facts, key));
    return value < 0 ? 0 : MIN((uint64_t)value, most);
}

static void fingerprint_from_json(const json_t *json, Bug *bug) {
    Fingerprint *fingerprint = &bug->fingerprint;
    layout_copy_text(fingerprint->signature, sizeof fingerprint->signature,
                     json_object_get(json, "signature"));
    fingerprint->lines = (uint32_t)count_at(json, "lines", UINT32_MAX);
    fingerprint->text = (uint32_t)count_at(json, "text", UINT32_MAX);
    bug->first_stack = (uint32_t)count_at(json, "stack", UINT32_MAX);
    bug->build = (uint32_t)count_at(json, "build", UINT32_MAX);
}

void bug_from_json(const json_t *facts, Bug *bug, BugDetails *details) {
    fingerprint_from_json(json_object_get(facts, "fingerprint"), bug);
    bug->earlier_runs = count_at(facts, "earlier_runs", UINT32_MAX);
    bug->sanitized = json_is_true(json_object_get(facts, "sanitized"));
    Target target = {0};
    if (target_from_json(json_object_get(facts, "target"), &target))
        bug->arguments = target_hash_arguments(&target);
    if (details && bug->arguments) {
        details->target = target;
        details->target_is_own = has_own_target(facts);
    } else {
        target_free(&target);
    }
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
    char *folder = layout_path(store, name_of(BUGS_FOLDER, bug->id, "").text);
    struct stat input;
    bool found = strcmp(id, bug->id) == 0 && id[0] != '.' && file_is_folder(folder);
    bug->lacks_input = stat(path, &input) != 0 || !S_ISREG(input.st_mode);
    free(folder);
    free(path);
    if (!found)
        return false;
    bug->input_size = bug->lacks_input ? 0 : (size_t)input.st_size;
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

static bool read_input(const char *path, Buffer *input, Error *error) {
    return file_read(path, MIRAGE_MAX_INPUT, input, error) &&
           (input->size <= MIRAGE_MAX_INPUT ||
            error_set(error, "%s is too large to be an input: move it away", path));
}

static bool load_sequence(const Store *store, const char *id, uint64_t runs, Sequence *earlier,
                          Error *error) {
    PathList paths = {0};
    Buffer input = {0};
    list_folder(store, BUGS_FOLDER, id, SEQUENCE_FOLDER, &paths);
    bool ok = true;
    for (size_t i = 0; ok && i < paths.count; i++) {
        ok = read_input(paths.items[i], &input, error);
        if (ok)
            sequence_add(earlier, buffer_bytes(&input));
    }
    earlier->rounds = paths.count ? MAX(runs / paths.count, 1) : 0;
    buffer_free(&input);
    path_list_free(&paths);
    return ok;
}

bool bug_load_details(const Store *store, const char *id, BugDetails *details, Error *error) {
    load_report(store, id, &details->report);
    json_t *facts = layout_read_json(store, name_of(BUGS_FOLDER, id, FACTS_FILE).text);
    Bug bug = {0};
    bug_from_json(facts, &bug, details);
    json_decref(facts);

    char *path = bug_input_path(store, id);
    bool ok = load_sequence(store, id, bug.earlier_runs, &details->earlier, error) &&
              read_input(path, &details->input, error);
    free(path);
    return ok;
}
