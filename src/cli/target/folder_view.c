#include "cli/target/folder_view.h"

#include "base/text.h"
#include "report/printable_json.h"
#include "report/suite.h"

#include <fcntl.h>
#include <unistd.h>

bool folder_view_member(const SuiteMember *member, const Arguments *arguments, FolderView *view,
                        void *context, json_t *json, Buffer *text, Error *error) {
    int here = open(".", O_PATH | O_CLOEXEC);
    if (here < 0)
        return error_system(error, "cannot find the working folder");
    /* Without a target, the one in `arguments` owns nothing yet. */
    Arguments own = *arguments;
    own.operands = (PathList){0};
    OpenedFolder folder = {.name = memory_format("%s", store_name(member->store)),
                           .store = store_new(store_name(member->store))};
    bool ok = view(&folder, &own, context, json, text, error);
    opened_folder_close(&folder);
    target_free(&own.target);
    if (fchdir(here) != 0)
        ok = error_system(error, "cannot return to the working folder");
    close(here);
    return ok;
}

bool folder_view_check(const OpenedFolder *folder, const Arguments *arguments, Error *error) {
    return !arguments->target.command.count || !store_is_suite(folder->store) ||
           error_set(error, "%s holds many harnesses: with a target, name %s/harnesses/NAME",
                     folder->name, folder->name);
}

static bool view_or_explain(const SuiteMember *member, const Arguments *arguments, FolderView *view,
                            void *context, json_t *row, Buffer *text, Error *error) {
    bool has_corpus = store_has_campaign(member->store);
    if (has_corpus && folder_view_member(member, arguments, view, context, row, text, error))
        return true;
    const char *cause = has_corpus ? error->message : member->problem.message;
    if (cause[0])
        json_object_set_new(row, "problem", printable_json_string(cause));
    text_add(text, "It is left out: ");
    text_add_printable(text, text_bytes(cause[0] ? cause : "it has had no turn yet"));
    text_add(text, "\n");
    return !has_corpus || error_set(error, "%s: %s", member->name, error->message);
}

static bool view_suite(const Suite *suite, const Arguments *arguments, FolderView *view,
                       void *context, json_t *json, Buffer *text, Error *error) {
    json_t *rows = json_array();
    bool ok = true;
    for (size_t i = 0; i < suite->count; i++) {
        const SuiteMember *member = &suite->items[i];
        json_t *row = suite_member_json(member);
        text_add(text, "%sHarness ", i ? "\n" : "");
        text_add_shell_word(text, member->name);
        text_add(text, "\n\n");
        Error later;
        ok &= view_or_explain(member, arguments, view, context, row, text, ok ? error : &later);
        json_array_append_new(rows, row);
    }
    json_object_set_new(json, "harnesses", rows);
    return ok;
}

bool folder_view_all(OpenedFolder *folder, Arguments *arguments, FolderView *view, void *context,
                     Buffer *text, Error *error) {
    json_t *json = json_object();
    Buffer words = {0};
    Suite suite = {0};
    bool ok = store_is_suite(folder->store)
                  ? folder_view_check(folder, arguments, error) &&
                        suite_load(&suite, folder->store, NULL, error) &&
                        view_suite(&suite, arguments, view, context, json, &words, error)
                  : view(folder, arguments, context, json, &words, error);
    if (json_object_size(json) && arguments->json)
        printable_json_add(text, json_incref(json));
    else if (!arguments->json)
        buffer_append(text, buffer_bytes(&words));
    suite_free(&suite);
    buffer_free(&words);
    json_decref(json);
    return ok;
}
