#include "cli/commands.h"

const char tmin_details[] = "Not built yet.\n";

ExitStatus command_tmin(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "tmin is not built yet");
    return EXIT_TROUBLE;
}
