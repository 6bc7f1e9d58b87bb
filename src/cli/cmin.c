#include "cli/commands.h"

const char cmin_details[] = "Not built yet.\n";

ExitStatus command_cmin(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "cmin is not built yet");
    return EXIT_TROUBLE;
}
