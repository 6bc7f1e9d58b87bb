#include "cli/target/given_input.h"

#include "cli/target/afl_settings.h"
#include "replay/real_socket_check.h"
#include "store/bugs/bug_folder.h"
#include "store/capture/capture.h"
#include "store/options/stored_input.h"
#include "store/suite.h"

#include <string.h>

/* The input of the bug in `output` that has this ID, or NULL. The caller frees it. */
static char *find_bug(const char *output, const char *id, Bug *found) {
    Store *store = store_new(output);
    BugList bugs = {0};
    Error unreadable;
    char *path = NULL;
    bug_folder_load_all(store, &bugs, &unreadable);
    for (size_t i = 0; i < bugs.count; i++) {
        if (strcmp(bugs.items[i].id, id) == 0 || (!path && bug_is_named(&bugs.items[i], id))) {
            free(path);
            *found = bugs.items[i];
            path = bug_folder_input_path(store, found->id);
        }
    }
    free(bugs.items);
    store_free(store);
    return path;
}

/* Adds `folder`, or for a suite's the output folders of its harnesses. */
static void add_outputs(const char *folder, PathList *outputs) {
    Store *store = store_new(folder);
    Suite suite = {0};
    if (store_is_suite(store))
        suite_load(&suite, store, NULL, &(Error){0});
    else
        LIST_ADD(outputs, memory_format("%s", folder));
    for (size_t i = 0; i < suite.count; i++)
        LIST_ADD(outputs, memory_format("%s", store_name(suite.items[i].store)));
    suite_free(&suite);
    store_free(store);
}

/* Leaves `path` NULL if none has the bug, and fails if several do. */
static bool find_in(GivenInput *given, const char *folder, const char *id, Error *error) {
    PathList outputs = {0};
    Bug bug;
    bool ok = true;
    add_outputs(folder, &outputs);
    for (size_t i = 0; ok && i < outputs.count; i++) {
        char *path = find_bug(outputs.items[i], id, &bug);
        if (path && given->path)
            ok = error_set(error, "%s is both %s and %s: name one of them", id, given->path, path);
        if (given->path)
            free(path);
        else
            given->path = path;
    }
    path_list_free(&outputs);
    return ok;
}

static bool find_by_id(GivenInput *given, const char *id, Error *error) {
    PathList others = {0};
    bool ok = find_in(given, DEFAULT_OUTPUT, id, error) &&
              (given->path || find_in(given, ".", id, error)) &&
              (given->path || file_list(".", &others, error));
    for (size_t i = 0; ok && i < others.count; i++)
        ok = find_in(given, others.items[i], id, error);
    path_list_free(&others);
    return ok &&
           (given->path ||
            error_set(
                error,
                "%s is no file, and no bug of an output folder here: 'mirage bugs OUT' lists those",
                id));
}

static bool find_input(GivenInput *given, const PathList *operands, Error *error) {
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
        return find_by_id(given, word, error);
    given->path = file_is_folder(word) ? bug_folder_input_in(word) : path_absolute(word);
    return file_exists(given->path) ||
           error_set(error, "%s is a folder, but not a bug's: name one input", word);
}

static bool load_bug(GivenInput *given, const char *output, const char *id, Error *error) {
    free(find_bug(output, id, &given->known));
    if (!given->known.id[0])
        return true;
    Store *store = store_new(output);
    char *own_input = bug_folder_input_path(store, given->known.id),
         *real = realpath(given->path, NULL);
    bool ok = bug_folder_load_details(store, given->known.id, &given->details, error) ||
              given->known.lacks_input;
    if (real && strcmp(real, own_input) == 0)
        given->earlier = &given->details.earlier;
    free(real);
    free(own_input);
    store_free(store);
    return ok;
}

static void take_first(void *context, Bytes input) {
    Buffer *first = context;
    if (!first->size)
        buffer_assign(first, input);
}

static bool read_input(GivenInput *given, const ExecutorOptions *executor, Error *error) {
    const MirageEndpoint *endpoint = &executor->surroundings.endpoint;
    if (endpoint->role && !given->known.id[0] && capture_is_one(given->path))
        return capture_read(
            given->path, &(CaptureReading){endpoint, MIRAGE_MAX_INPUT, take_first, &given->input},
            error);
    return stored_input_read(given->path, executor->form, MIRAGE_MAX_INPUT, &given->input, error) &&
           (given->input.size <= MIRAGE_MAX_INPUT ||
            error_set(error, "%s has over %u bytes, the most for any input", given->path,
                      MIRAGE_MAX_INPUT));
}

/* A bug is run with its own arguments, unless the user names a target. */
static bool start_binary(GivenInput *given, Arguments *arguments, const char *output,
                         Error *error) {
    bool is_named = arguments->target.command.count;
    const Target *target = &arguments->target, *own = &given->details.target;
    Target limits = {.timeout_ms = target->timeout_ms, .memory_mb = target->memory_mb};
    if (!arguments->listen && !arguments->connect && is_named) {
        arguments->listen = own->listen;
        arguments->connect = own->connect;
    }
    if (!afl_settings_override(&given->details.target.variables, error) ||
        !chosen_target_settle(&given->chosen, arguments, output, error))
        return false;
    Binary as_run = {
        .executor = given->chosen.executor, .folder = target->folder, .target = &limits};
    Binary as_found = {0};
    if (!is_named && given->details.target_is_own && strcmp(own->folder, target->folder) == 0)
        binary_with_target(&as_found, &as_run, own);
    ExecutorOptions *executor = binary_exists(&as_found) ? &as_found.executor : &as_run.executor;
    bool is_read = read_input(given, executor, error);
    Bytes input = buffer_bytes(&given->input);
    if (executor->surroundings.endpoint.is_real)
        executor->timeout_ms += real_socket_extra_ms(input);
    bool ok =
        is_read &&
        (!binary_exists(&as_found) ||
         afl_settings_adopt(executor->variables, &target->variables, executor->argv[0], error)) &&
        chosen_target_try(executor, &input, 1, NULL, error) &&
        binary_probe(&given->binary, executor, given->known.checked ? target->check : NULL, error);
    binary_free(&as_found);
    return ok;
}

bool given_input_open(GivenInput *given, Arguments *arguments, Error *error) {
    if (!find_input(given, &arguments->operands, error))
        return false;
    char *id = NULL, *output = bug_folder_find_output(given->path, &id);
    given->symboliser = arguments->real_socket ? symboliser_new_for_plain() : symboliser_new();
    bool ok = (!id || load_bug(given, output, id, error)) &&
              start_binary(given, arguments, output, error);
    free(id);
    free(output);
    return ok;
}

void given_input_close(GivenInput *given) {
    symboliser_free(given->symboliser);
    binary_free(&given->binary);
    chosen_target_free(&given->chosen);
    bug_details_free(&given->details);
    buffer_free(&given->input);
    free(given->path);
}

bool given_input_confirm(GivenInput *given, Confirmation *confirmation,
                         const ObservedBug **observed, Bug *bug, Error *error) {
    const Bug *known = &given->known;
    const DiagnosedRun *diagnosed = &confirmation->diagnosed;
    *confirmation = (Confirmation){.binary = &given->binary,
                                   .symboliser = given->symboliser,
                                   .earlier = given->binary.keeps_state ? given->earlier : NULL,
                                   .input = buffer_bytes(&given->input)};
    *observed = NULL;
    if (!confirmation_seek(confirmation,
                           bug_is_flaky(known) ? CONFIRMATION_FLAKY_TRIES : CONFIRMATION_TRIES,
                           !known->id[0] || kind_is(known->kind, KIND_IS_LEAK), error))
        return false;
    if (!diagnosed->observed_bugs.count)
        return true;
    const ObservedBug *same = known->id[0] ? diagnosed_find_old(diagnosed, known) : NULL;
    *observed = same ? same : &diagnosed->observed_bugs.items[0];
    *bug = (*observed)->diagnosis.bug;
    bug_measure_input(bug, confirmation->input, given->binary.executor.form);
    bug->earlier_runs = sequence_runs(confirmation->earlier);
    if (same)
        bug_inherit_id(bug, known);
    bug->tries = confirmation->tries;
    bug->reproduced = 1;
    return true;
}
