#include "cli/commands.h"

const char status_details[] = "Not built yet.\n";

ExitStatus command_status(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "status is not built yet");
    return EXIT_TROUBLE;
}
