/* mirage audit: reports the blocks and branches that a binary's probes miss. */
#include "report/binary/audit.h"
#include "audit/audit.h"
#include "cli/commands/command.h"
#include "cli/io/console.h"
#include "cli/options/shared.h"

static ExitStatus report(const Audit *audit, const Arguments *arguments, Error *error) {
    Summary summary;
    bool ok = summary_make(audit, arguments->list || arguments->json, &summary, error);
    if (ok) {
        Buffer text = {0};
        (arguments->json ? audit_add_json : audit_add_text)(&summary, &text);
        console_flush(&text);
    }
    summary_free(&summary);
    if (!ok)
        return EXIT_TROUBLE;
    return audit->totals.blind ? EXIT_BUGS : EXIT_NO_BUG;
}

static ExitStatus run(Arguments *arguments, Error *error) {
    if (!arguments->binary) {
        error_set(error, "no binary is given: try 'mirage audit ./program'");
        return EXIT_TROUBLE;
    }
    Image *image = image_open(arguments->binary, error);
    if (!image)
        return EXIT_TROUBLE;
    Error cause = {0};
    Audit *audit = audit_run(image, &arguments->probe_calls, &cause);
    ExitStatus status = audit ? report(audit, arguments, &cause) : EXIT_TROUBLE;
    if (status == EXIT_TROUBLE)
        error_set(error, "cannot audit %s: %s", arguments->binary, cause.message);
    audit_free(audit);
    image_close(image);
    return status;
}

static const Option options[] = {
    SHARED_PROBE_CALL,
    {0, "list", NULL, OPTION_SWITCH, ARGUMENT(list), 0, 0,
     "list each error with its address, file and line"},
    SHARED_JSON,
    SHARED_HELP,
    {0},
};

const Command audit_command = {
    .name = "audit",
    .summary = "find what the probes of an instrumented binary miss",
    .usage = "[OPTION]... BINARY",
    .details = "Counts the machine blocks of BINARY that have no probe (MIL) or several (RIL),\n"
               "and its blind branches, whose outcomes a fuzzer cannot tell apart. Knows the\n"
               "probes of AFL++, SanitizerCoverage and mirage-cc.\n"
               "Exit status: 0 no blind branch, 1 blind branches, 2 wrong usage or a bad file.\n",
    .syntax = {options, OPERANDS_BINARY, NULL},
    .run = run,
};
