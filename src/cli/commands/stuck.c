/* mirage stuck: shows the conditions that a campaign reaches but does not pass, and why. */
#include "report/coverage/stuck.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/target/open_folder.h"
#include "report/names.h"

#define DEFAULT_SITES 20U

const char stuck_details[] =
    "Runs the corpus in OUT through the target that it remembers, or the one after --,\n"
    "and ranks the conditions that are reached but not passed by the uncovered code\n"
    "behind them. For each of the first 20 it shows the closest operands, the input\n"
    "bytes that decide it, and whether the phantom has passed it. Where no byte does,\n"
    "an option or the harness is the likely cause.\n"
    "OUT defaults to mirage-out, and its campaign may be running.\n"
    "Exit status: 0, or 2 for wrong usage or set-up.\n";

ExitStatus command_stuck(Arguments *arguments, Error *error) {
    OpenFolder folder = {0};
    json_t *stuck = NULL;
    if (folder_open(&folder, arguments, MIRROR_ALL, error) &&
        folder_survey(&folder, arguments, error))
        stuck = folder_find_stuck(&folder, limit_of(arguments, DEFAULT_SITES), error);
    ExitStatus status = stuck ? EXIT_NO_BUG : EXIT_TROUBLE;
    Buffer text = {0};
    if (stuck && arguments->json) {
        text_add_json(&text, folder_with_notes(&folder, stuck));
    } else if (stuck) {
        stuck_add_text(stuck, &text);
        folder_add_notes(&folder, &text);
        json_decref(stuck);
    }
    console_flush(&text);
    folder_close(&folder);
    return status;
}
