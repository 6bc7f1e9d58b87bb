/* mirage status: shows how a campaign stands, from its output folder alone. */
#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/io/console.h"
#include "cli/options/shared.h"
#include "cli/target/opened_folder.h"
#include "report/hosts.h"
#include "report/overview.h"
#include "report/printable_json.h"

static void show(const Overview *overview, const Mirror *mirror, bool as_json) {
    Buffer text = {0};
    if (as_json) {
        json_t *json = overview_to_json(overview);
        if (mirror)
            json_object_set_new(json, "hosts", hosts_json(mirror));
        printable_json_add(&text, json);
    } else {
        overview_add_text(overview, &text);
        if (mirror) {
            text_add(&text, "\n");
            hosts_add_table(&text, mirror);
        }
    }
    console_flush(&text);
}

static ExitStatus run(Arguments *arguments, Error *error) {
    OpenedFolder folder = {0};
    Overview overview = {0};
    bool ok = opened_folder_open(&folder, arguments, MIRROR_BUGS, error) &&
              overview_load(&overview, folder.store, folder.name, folder.mirror, error);
    if (ok)
        show(&overview, folder.mirror, arguments->json);
    overview_free(&overview);
    opened_folder_close(&folder);
    return ok ? EXIT_NO_BUG : EXIT_TROUBLE;
}

static const Option options[] = {
    SHARED_JSON,
    SHARED_HELP,
    {0},
};

const Command status_command = {
    .name = "status",
    .summary = "show how a campaign stands",
    .usage = "[OPTION]... [OUT]",
    .details = "Shows whether the campaign in OUT is running, has stopped or was killed, with its\n"
               "figures, its stages and its bugs. OUT defaults to mirage-out. It may be a\n"
               "cluster's URL, and then each host is shown too.\n"
               "Exit status: 0, or 2 for wrong usage or a bad folder.\n",
    .syntax = {options, OPERANDS_PATHS, NULL},
    .run = run,
};
