/* The `mirage` command: finds the command that is asked for, and runs it. */
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/help.h"
#include "cli/io/console.h"
#include "cli/libfuzzer/libfuzzer.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static ExitStatus run_command(const Command *command, char *const *words, Buffer *text,
                              Error *error) {
    Arguments arguments = {0};
    ExitStatus status = EXIT_NO_BUG;
    if (!options_parse(&command->syntax, words, &arguments, error)) {
        status = EXIT_TROUBLE;
    } else if (arguments.help) {
        help_add_command(command, text);
    } else {
        for (size_t i = 0; i < arguments.notices.count; i++)
            console_complain("%s", arguments.notices.items[i]);
        status = command->run(&arguments, error);
    }
    options_free(&arguments);
    return status;
}

static ExitStatus dispatch(char *const *words, Buffer *text, Error *error) {
    const Command *command = commands_find(words[0]);
    if (command)
        return run_command(command, words + 1, text, error);
    if (strcmp(words[0], "--version") == 0) {
        text_add(text, "mirage %s\n", MIRAGE_VERSION);
    } else if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0) {
        help_add_overview(text);
    } else {
        error_set(error, "unknown %s %s: 'mirage --help' lists the commands",
                  words[0][0] == '-' ? "option" : "command", words[0]);
        return EXIT_TROUBLE;
    }
    return EXIT_NO_BUG;
}

/* Otherwise a file of the campaign could take a closed stream's number, and be printed into. */
static void fill_closed_streams(void) {
    int descriptor = -1;
    do
        descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

int main(int argc, char **argv) {
    fill_closed_streams();
    if (argc > 1 && strcmp(argv[1], LIBFUZZER_COMMAND) == 0)
        return libfuzzer_main(argv + 2);
    Error error = {"no command: try 'mirage fuzz -i seeds -- ./program @@', or 'mirage --help'"};
    Buffer text = {0};
    ExitStatus status = argc > 1 ? dispatch(argv + 1, &text, &error) : EXIT_TROUBLE;
    console_flush(&text);
    if (status == EXIT_TROUBLE)
        console_complain("%s", error.message);
    return (int)status;
}
