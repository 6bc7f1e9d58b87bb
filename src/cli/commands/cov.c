/* mirage cov: shows what a campaign's corpus covers. */
#include "report/coverage/cov.h"
#include "cli/commands/command.h"
#include "cli/io/console.h"
#include "cli/io/destination.h"
#include "cli/options/shared.h"
#include "cli/target/folder_view.h"

#define DEFAULT_ROWS 25U

/* The tracefiles of several harnesses, one after another, are one tracefile. */
static bool view(OpenedFolder *folder, Arguments *arguments, void *tracefile, json_t *json,
                 Buffer *text, Error *error) {
    if (!opened_folder_survey(folder, arguments, error) ||
        (arguments->lcov && !cov_add_lcov(&folder->survey, tracefile, &folder->notes, error)))
        return false;
    if (arguments->json) {
        json_object_update_new(json,
                               opened_folder_with_notes(folder, cov_to_json(&folder->survey)));
    } else {
        cov_add_text(&folder->survey, options_limit(arguments, DEFAULT_ROWS), text);
        opened_folder_add_notes(folder, text);
    }
    return true;
}

static ExitStatus run(Arguments *arguments, Error *error) {
    OpenedFolder folder = {0};
    Buffer text = {0}, tracefile = {0};
    bool ok =
        opened_folder_open(&folder, arguments, MIRROR_ALL, error) &&
        (!arguments->lcov || destination_check(arguments->lcov, error)) &&
        folder_view_all(&folder, arguments, view, &tracefile, &text, error) &&
        (!arguments->lcov || destination_write(arguments->lcov, buffer_bytes(&tracefile), error));
    console_flush(&text);
    buffer_free(&tracefile);
    opened_folder_close(&folder);
    return ok ? EXIT_NO_BUG : EXIT_TROUBLE;
}

static const Option options[] = {
    SHARED_LIMITS,
    SHARED_SURROUNDINGS,
    {0, "lcov", "FILE", OPTION_PATH, ARGUMENT(lcov), 0, 0, "also write a tracefile for genhtml"},
    SHARED_LIMIT,
    SHARED_JSON,
    SHARED_HELP,
    {0},
};

const Command cov_command = {
    .name = "cov",
    .summary = "show coverage by file and function",
    .usage = "[OPTION]... [OUT] [-- TARGET [ARG]...]",
    .details =
        "Runs the corpus in OUT through the target that it remembers, or the one after --,\n"
        "and shows the lines, functions and edges that are covered. The files and functions\n"
        "with the most uncovered code come first, 25 of each. Lines need a build with -g.\n"
        "OUT defaults to mirage-out, and its campaign may be running.\n"
        "Exit status: 0, or 2 for wrong usage or set-up.\n",
    .syntax = {options, OPERANDS_PATHS, NULL},
    .run = run,
};
