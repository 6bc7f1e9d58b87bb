#include "cli/exhibit.h"

#include <string.h>

/* The input of the bug in `output` that has this ID, or NULL. The caller frees it. */
static char *find_bug(const char *output, const char *id, Bug *found) {
    Store *store = store_new(output);
    BugList bugs = {0};
    Error unreadable;
    char *path = NULL;
    bug_load_all(store, &bugs, &unreadable);
    for (size_t i = 0; i < bugs.count; i++) {
        if (strcmp(bugs.items[i].id, id) == 0 || (!path && bug_is_named(&bugs.items[i], id))) {
            free(path);
            *found = bugs.items[i];
            path = bug_input_path(store, found->id);
        }
    }
    free(bugs.items);
    store_free(store);
    return path;
}

static bool find_by_id(Exhibit *exhibit, const char *id, Error *error) {
    Bug bug;
    exhibit->path = find_bug(DEFAULT_OUTPUT, id, &bug);
    if (!exhibit->path)
        exhibit->path = find_bug(".", id, &bug);
    PathList others = {0};
    bool ok = exhibit->path || file_list(".", &others, error);
    for (size_t i = 0; ok && i < others.count; i++) {
        char *path = find_bug(others.items[i], id, &bug);
        if (path && exhibit->path)
            ok =
                error_set(error, "%s is both %s and %s: name one of them", id, exhibit->path, path);
        if (exhibit->path)
            free(path);
        else
            exhibit->path = path;
    }
    path_list_free(&others);
    return ok &&
           (exhibit->path ||
            error_set(
                error,
                "%s is no file, and no bug of an output folder here: 'mirage bugs OUT' lists those",
                id));
}

static bool find_input(Exhibit *exhibit, const PathList *operands, Error *error) {
    if (operands->count != 1)
        return operands->count
                   ? error_set(
                         error,
                         "%s is one word too many: give one input, and a target only after --",
                         operands->items[1])
                   : error_set(error,
                               "no input is given: name a file, a bug's folder or a bug's ID");
    const char *word = operands->items[0];
    if (!file_exists(word))
        return find_by_id(exhibit, word, error);
    exhibit->path = file_is_folder(word) ? bug_input_in(word) : path_absolute(word);
    return file_exists(exhibit->path) ||
           error_set(error, "%s is a folder, but not a bug's: name one input", word);
}

static bool read_input(Exhibit *exhibit, Error *error) {
    return file_read(exhibit->path, MIRAGE_MAX_INPUT, &exhibit->input, error) &&
           (exhibit->input.size <= MIRAGE_MAX_INPUT ||
            error_set(error, "%s has over %u bytes, the most for any input", exhibit->path,
                      MIRAGE_MAX_INPUT));
}

bool exhibit_open(Exhibit *exhibit, Arguments *arguments, Error *error) {
    if (!find_input(exhibit, &arguments->operands, error) || !read_input(exhibit, error))
        return false;
    char *id = NULL, *output = bug_find_output(exhibit->path, &id);
    if (id)
        free(find_bug(output, id, &exhibit->known));
    exhibit->symboliser = symboliser_new();
    bool ok = subject_settle(&exhibit->subject, arguments, output, error) &&
              binary_probe(&exhibit->binary, &exhibit->subject.executor,
                           exhibit->known.checked ? arguments->target.check : NULL, error);
    free(id);
    free(output);
    return ok;
}

void exhibit_close(Exhibit *exhibit) {
    symboliser_free(exhibit->symboliser);
    binary_free(&exhibit->binary);
    subject_free(&exhibit->subject);
    buffer_free(&exhibit->input);
    free(exhibit->path);
}

bool exhibit_hear(Exhibit *exhibit, Hearing *hearing, const Symptom **symptom, Bug *bug,
                  Error *error) {
    const Bug *known = &exhibit->known;
    const Testimony *testimony = &hearing->testimony;
    *hearing = (Hearing){.binary = &exhibit->binary,
                         .symboliser = exhibit->symboliser,
                         .input = buffer_bytes(&exhibit->input)};
    *symptom = NULL;
    if (!hearing_seek(hearing, bug_is_flaky(known) ? HEARING_FLAKY_TRIES : HEARING_TRIES,
                      !known->id[0] || diagnosis_is_leak(known->kind), error))
        return false;
    if (!testimony->symptoms.count)
        return true;
    const Symptom *same = known->id[0] ? testimony_find_old(testimony, known) : NULL;
    *symptom = same ? same : &testimony->symptoms.items[0];
    *bug = (*symptom)->diagnosis.bug;
    bug->input_size = exhibit->input.size;
    if (same)
        bug_inherit_id(bug, known);
    bug->tries = hearing->tries;
    bug->reproduced = 1;
    return true;
}
