/* mirage bugs: lists a campaign's bugs, from its output folder alone. */
#include "report/bugs.h"
#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/io/console.h"
#include "cli/io/ignored.h"
#include "cli/options/shared.h"
#include "cli/target/opened_folder.h"
#include "report/figures.h"
#include "report/hosts.h"
#include "report/printable_json.h"
#include "store/bugs/bug_folder.h"
#include "store/bugs/bug_json.h"

static void add_facts(Buffer *text, const Bug *bug, const void *mirror) {
    if (bug->lacks_input)
        text_add(text, "      its input is missing");
    else
        text_add(text, "      %s%s", figure_of(bug->input_size, "byte", "bytes").text,
                 bug->minimised ? ", minimised" : "");
    if (bug->earlier_runs)
        text_add(text, ", after %s", figure_of(bug->earlier_runs, "other run", "other runs").text);
    if (bug->tries && !bug->gone)
        text_add(text, "; reproduces in %u of %s", bug->reproduced,
                 figure_of(bug->tries, "run", "runs").text);
    if (mirror) {
        text_add(text, "; hosts: ");
        hosts_add_bug_finders(text, mirror, bug->id);
    }
    text_add(text, "\n");
}

static json_t *path_to_json(char *path) {
    json_t *json = printable_json_string(path);
    free(path);
    return json;
}

static json_t *to_json(const BugList *bugs, const Store *store, const Mirror *mirror) {
    json_t *list = json_array();
    for (const Bug *bug = bugs->items; bug && bug < bugs->items + bugs->count; bug++) {
        BugDetails details = {0};
        Error unreadable; /* which costs only the input, and that is not listed */
        bug_folder_load_details(store, bug->id, &details, &unreadable);
        json_t *json = bug_json_encode(bug, &details);
        bug_details_free(&details);
        json_object_set_new(json, "input", path_to_json(bug_folder_input_path(store, bug->id)));
        json_object_set_new(json, "report", path_to_json(bug_folder_report_path(store, bug->id)));
        if (mirror)
            json_object_set_new(json, "hosts", hosts_json_bug_finders(mirror, bug->id));
        json_array_append_new(list, json);
    }
    return json_pack("{sIso}", "open", (json_int_t)bug_count_failing(bugs), "bugs", list);
}

static ExitStatus run(Arguments *arguments, Error *error) {
    OpenedFolder folder = {0};
    BugList bugs = {0};
    bool ok = opened_folder_open(&folder, arguments, MIRROR_BUGS, error) &&
              bug_folder_load_all(folder.store, &bugs, error);
    const Mirror *mirror = folder.mirror;
    bug_rank(&bugs);
    for (size_t i = 0; i < bugs.count; i++)
        bugs.items[i].ignored |= bug_is_listed(&bugs.items[i], &bugs, &arguments->ignored_bugs);
    Buffer text = {0};
    if (ok && arguments->json)
        printable_json_add(&text, to_json(&bugs, folder.store, mirror));
    else if (ok)
        bugs_add_summary(&text, &bugs, folder.store, add_facts, mirror);
    console_flush(&text);
    if (ok)
        ignored_complain_of_unused(&arguments->ignored_bugs, &bugs);
    ExitStatus status = bug_count_failing(&bugs) ? EXIT_BUGS : EXIT_NO_BUG;
    free(bugs.items);
    opened_folder_close(&folder);
    return ok ? status : EXIT_TROUBLE;
}

static const Option options[] = {
    SHARED_IGNORE_BUG,
    SHARED_JSON,
    SHARED_HELP,
    {0},
};

const Command bugs_command = {
    .name = "bugs",
    .summary = "list a campaign's bugs",
    .usage = "[OPTION]... [OUT]",
    .details =
        "Lists the bugs of the campaign in OUT, running or not, as it last saw them. OUT defaults\n"
        "to mirage-out, and may be a cluster's URL. Runs nothing: after a fix, 'mirage fuzz\n"
        "--runs 0' finds out which bugs are gone.\n"
        "Exit status: 0 no bug that fails a campaign, 1 bugs, 2 wrong usage or a bad folder.\n",
    .syntax = {options, OPERANDS_PATHS, NULL},
    .run = run,
};
