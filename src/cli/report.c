#include "cli/commands.h"

const char report_details[] = "Not built yet.\n";

ExitStatus command_report(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "report is not built yet");
    return EXIT_TROUBLE;
}
