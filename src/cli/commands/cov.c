/* mirage cov: shows what a campaign's corpus covers. */
#include "report/coverage/cov.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/target/open_folder.h"
#include "report/names.h"

#define DEFAULT_ROWS 25U

const char cov_details[] =
    "Runs the corpus in OUT through the target that it remembers, or the one after --,\n"
    "and shows the lines, functions and edges that are covered. The files and functions\n"
    "with the most uncovered code come first, 25 of each. Lines need a build with -g.\n"
    "OUT defaults to mirage-out, and its campaign may be running.\n"
    "Exit status: 0, or 2 for wrong usage or set-up.\n";

static bool write_tracefile(OpenFolder *folder, const char *path, Error *error) {
    Buffer text = {0};
    bool ok = cov_add_lcov(&folder->survey, &text, &folder->notes, error) &&
              destination_write(path, buffer_bytes(&text), error);
    buffer_free(&text);
    return ok;
}

ExitStatus command_cov(Arguments *arguments, Error *error) {
    OpenFolder folder = {0};
    bool ok = folder_open(&folder, arguments, MIRROR_ALL, error) &&
              (!arguments->lcov || destination_check(arguments->lcov, error)) &&
              folder_survey(&folder, arguments, error) &&
              (!arguments->lcov || write_tracefile(&folder, arguments->lcov, error));
    if (ok) {
        Buffer text = {0};
        if (arguments->json) {
            text_add_json(&text, folder_with_notes(&folder, cov_to_json(&folder.survey)));
        } else {
            cov_add_text(&folder.survey, limit_of(arguments, DEFAULT_ROWS), &text);
            folder_add_notes(&folder, &text);
        }
        console_flush(&text);
    }
    folder_close(&folder);
    return ok ? EXIT_NO_BUG : EXIT_TROUBLE;
}
