#include "store/bug.h"

#include "base/text.h"
#include "store/layout.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define INPUT_FILE "input"
#define REPORT_FILE "report.txt"
#define FACTS_FILE "bug.json"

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

static bool write_files(Store *store, const char *parent, const Bug *bug, Bytes input, Bytes report,
                        Error *error) {
    if (!layout_write(store, name_of(parent, bug->id, INPUT_FILE).text, input, FILE_SYNCED,
                      error) ||
        !layout_write(store, name_of(parent, bug->id, REPORT_FILE).text, report, FILE_SYNCED,
                      error))
        return false;
    json_t *facts = json_pack("{soso}", "kind", layout_json_text(bug->kind), "place",
                              layout_json_text(bug->place));
    return layout_write_json(store, name_of(parent, bug->id, FACTS_FILE).text, facts, FILE_CACHED,
                             error);
}

bool bug_save(Store *store, const Bug *bug, Bytes input, Bytes report, Error *error) {
    char *folder = layout_path(store, name_of(BUGS_FOLDER, bug->id, "").text);
    char *draft = layout_path(store, name_of(PRIVATE_FOLDER, bug->id, "").text);
    bool ok = false;
    if (file_is_folder(folder))
        ok = write_files(store, BUGS_FOLDER, bug, input, report, error);
    else if (file_make_folder(draft, error) &&
             write_files(store, PRIVATE_FOLDER, bug, input, report, error))
        ok = rename(draft, folder) == 0 || error_system(error, "cannot write %s", folder);
    free(draft);
    free(folder);
    return ok;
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
    layout_copy_text(bug->kind, sizeof bug->kind, json_object_get(facts, "kind"));
    layout_copy_text(bug->place, sizeof bug->place, json_object_get(facts, "place"));
    json_decref(facts);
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
