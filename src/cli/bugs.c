#include "cli/commands.h"

const char bugs_details[] = "Not built yet.\n";

ExitStatus command_bugs(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "bugs is not built yet");
    return EXIT_TROUBLE;
}
