#include "cli/commands.h"

const char stuck_details[] = "Not built yet.\n";

ExitStatus command_stuck(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "stuck is not built yet");
    return EXIT_TROUBLE;
}
