/* mirage repro: runs one input in fresh processes, and reports its bug. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/debugger.h"
#include "cli/exhibit.h"
#include "report/figures.h"
#include "report/names.h"

const char repro_details[] =
    "Runs INPUT in fresh processes, and prints its bug's report. INPUT is a file, a bug's\n"
    "folder, or a bug's ID. One that lies in an output folder needs no TARGET. With --gdb,\n"
    "starts the target under gdb, on a copy of INPUT. Changes no output folder.\n"
    "Exit status: 0 no bug (or gdb has ended), 1 it reproduced, 2 wrong usage or set-up.\n";

static void add_acquittal(Buffer *text, const Exhibit *exhibit, const Hearing *hearing) {
    const FreshRun *run = &hearing->testimony.run;
    text_add_shell_word(text, exhibit->path);
    text_add(text, " shows no bug in %s. ", figure_of(hearing->tries, "run", "runs").text);
    if (run->status >= RUN_CRASH) {
        text_add(text, "The sanitizer's report is suppressed.\n");
        return;
    }
    text_add(text, "The target exits with status %d.\n", run->exit_code);
    if (run->errors.size) {
        text_add(text, "\nThe end of the target's standard error:\n");
        text_add_printable(text, buffer_bytes(&run->errors));
        text_add(text, "%s", run->errors.data[run->errors.size - 1] == '\n' ? "" : "\n");
    }
}

static void add_report(Buffer *text, const Exhibit *exhibit, const Bug *bug,
                       const BugDetails *details) {
    if (exhibit->known.id[0] && !bug_is_named(bug, exhibit->known.id))
        text_add(text, "The input no longer shows %s, but another bug.\n\n", exhibit->known.id);
    buffer_append(text, buffer_bytes(&details->report));
}

static json_t *to_json(const Exhibit *exhibit, const Hearing *hearing, const Bug *bug,
                       const BugDetails *details) {
    bool shown = details->report.size;
    const Buffer *report = &details->report;
    return json_pack("{sosbsIsoso}", "input", name_to_json(exhibit->path), "reproduced", shown,
                     "tries", (json_int_t)(shown ? bug->tries : hearing->tries), "bug",
                     shown ? bug_to_json(bug, details) : json_null(), "report",
                     shown ? json_stringn((const char *)report->data, report->size) : json_null());
}

static ExitStatus reproduce(Exhibit *exhibit, bool json, Error *error) {
    Hearing hearing;
    const Symptom *symptom;
    Bug bug = {0};
    BugDetails details = {0};
    bool ok =
        exhibit_hear(exhibit, &hearing, &symptom, &bug, error) &&
        (!symptom || (hearing_measure(&hearing, &bug, error) &&
                      hearing_describe(&hearing, symptom, &bug, exhibit->path, &details, error)));
    bool shown = details.report.size;
    Buffer text = {0};
    if (ok && json)
        text_add_json(&text, to_json(exhibit, &hearing, &bug, &details));
    else if (ok && shown)
        add_report(&text, exhibit, &bug, &details);
    else if (ok)
        add_acquittal(&text, exhibit, &hearing);
    bug_details_free(&details);
    hearing_close(&hearing);
    console_flush(&text);
    if (!ok)
        return EXIT_TROUBLE;
    return shown ? EXIT_BUGS : EXIT_NO_BUG;
}

ExitStatus command_repro(Arguments *arguments, Error *error) {
    if (arguments->gdb && arguments->json) {
        error_set(error, "--gdb contradicts --json: drop one of them");
        return EXIT_TROUBLE;
    }
    Exhibit exhibit = {0};
    ExitStatus status = EXIT_TROUBLE;
    if (exhibit_open(&exhibit, arguments, error)) {
        if (!arguments->gdb)
            status = reproduce(&exhibit, arguments->json, error);
        else if (debugger_run(&exhibit.binary, buffer_bytes(&exhibit.input), error))
            status = EXIT_NO_BUG;
    }
    exhibit_close(&exhibit);
    return status;
}
