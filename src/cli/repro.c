#include "cli/commands.h"

const char repro_details[] = "Not built yet.\n";

ExitStatus command_repro(Arguments *arguments, Error *error) {
    (void)arguments;
    error_set(error, "repro is not built yet");
    return EXIT_TROUBLE;
}
