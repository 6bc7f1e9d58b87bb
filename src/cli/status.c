/* mirage status: shows how a campaign stands, from its output folder alone. */
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "report/names.h"
#include "report/overview.h"

const char status_details[] =
    "Shows whether the campaign in OUT is running, has stopped or was killed, with its\n"
    "figures, its stages and its bugs. OUT defaults to mirage-out. Runs nothing.\n"
    "Exit status: 0, or 2 for wrong usage or a bad folder.\n";

ExitStatus command_status(Arguments *arguments, Error *error) {
    OpenFolder folder = {0};
    Overview overview = {0};
    bool ok = folder_open(&folder, arguments, error) &&
              overview_load(&overview, folder.store, folder.name, false, error);
    if (ok) {
        Buffer text = {0};
        if (arguments->json)
            text_add_json(&text, overview_to_json(&overview));
        else
            overview_add_text(&overview, &text);
        console_flush(&text);
    }
    overview_free(&overview);
    folder_close(&folder);
    return ok ? EXIT_NO_BUG : EXIT_TROUBLE;
}
