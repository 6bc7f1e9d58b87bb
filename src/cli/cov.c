#include "cli/commands.h"

const char cov_details[] = "Not built yet.\n";

ExitStatus command_cov(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "cov is not built yet");
    return EXIT_TROUBLE;
}
