/* The `mirage` command: finds the command that is asked for, and runs it. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct Command {
    const char *name;
    CommandSet bit;
    ExitStatus (*run)(Arguments *arguments, Error *error);
    const char *summary, *usage, *details;
} Command;

static const Command commands[] = {
    {"fuzz", COMMAND_FUZZ, command_fuzz, "fuzz a program that mirage-cc has built",
     "[OPTION]... [-- TARGET [ARG]...]",
     "Fuzzes TARGET, which mirage-cc or mirage-c++ has built. @@ in an ARG is the\n"
     "input's path; without it the input is standard input, or a harness's argument.\n"
     "An OUT that exists is resumed, and remembers its target.\n"
     "Exit status: 0 no bug, 1 bugs found, 2 wrong usage or set-up.\n"},
    {"status", COMMAND_STATUS, command_status, "show how a campaign stands", "[OPTION]... [OUT]",
     status_details},
    {"bugs", COMMAND_BUGS, command_bugs, "list a campaign's bugs", "[OPTION]... [OUT]",
     bugs_details},
    {"stuck", COMMAND_STUCK, command_stuck, "show the conditions that hold a campaign back",
     "[OPTION]... [OUT]", stuck_details},
    {"cov", COMMAND_COV, command_cov, "show coverage by file and function", "[OPTION]... [OUT]",
     cov_details},
    {"report", COMMAND_REPORT, command_report, "write one HTML page about a campaign",
     "[OPTION]... [OUT]", report_details},
    {"repro", COMMAND_REPRO, command_repro, "run one input, and report its bug",
     "[OPTION]... INPUT [-- TARGET [ARG]...]", repro_details},
    {"tmin", COMMAND_TMIN, command_tmin, "make a bug's input smaller",
     "[OPTION]... INPUT -o FILE [-- TARGET [ARG]...]", tmin_details},
    {"cmin", COMMAND_CMIN, command_cmin, "keep the fewest inputs that have all the coverage",
     "[OPTION]... DIR... -o DIR -- TARGET [ARG]...", cmin_details},
    {"audit", COMMAND_AUDIT, command_audit, "find what the probes of an instrumented binary miss",
     "[OPTION]... BINARY",
     "Counts the machine blocks of BINARY that have no probe (MIL) or several (RIL),\n"
     "and its blind branches, whose outcomes a fuzzer cannot tell apart. Knows the\n"
     "probes of AFL++, SanitizerCoverage and mirage-cc.\n"
     "Exit status: 0 no blind branch, 1 blind branches, 2 wrong usage or a bad file.\n"},
    {"repair", COMMAND_REPAIR, command_repair,
     "give each block of an AFL++ binary exactly one probe", "[OPTION]... BINARY -o FILE",
     "Writes a copy of BINARY, which afl-gcc, afl-clang-fast or afl-clang-lto has built,\n"
     "with the probes that are missing and without those that are redundant. Lists the\n"
     "functions that it cannot rewrite safely, which stay as they are.\n"
     "Exit status: 0 FILE is written, 2 wrong usage or a bad file.\n"},
};

static void add_overview(Buffer *text) {
    text_add(text, "Usage: mirage COMMAND [OPTION]...\n\n"
                   "A coverage-guided fuzzer for C and C++:\n"
                   "    CC=mirage-cc ./configure && make\n"
                   "    mirage fuzz -i seeds -- ./program @@\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        text_add(text, "  %-10s%s\n", commands[i].name, commands[i].summary);
    text_add(text, "\n'mirage COMMAND --help' lists a command's options.\n"
                   "'mirage --version' prints the version.\n");
}

static ExitStatus run_command(const Command *command, char *const *words, Buffer *text,
                              Error *error) {
    Arguments arguments = {0};
    ExitStatus status = EXIT_NO_BUG;
    if (!options_parse(command->bit, words, &arguments, error)) {
        status = EXIT_TROUBLE;
    } else if (arguments.help) {
        text_add(text, "Usage: mirage %s %s\n\n%s\n", command->name, command->usage,
                 command->details);
        options_add_help(command->bit, text);
    } else {
        status = command->run(&arguments, error);
    }
    options_free(&arguments);
    return status;
}

static ExitStatus dispatch(char *const *words, Buffer *text, Error *error) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(words[0], commands[i].name) == 0)
            return run_command(&commands[i], words + 1, text, error);
    if (strcmp(words[0], "--version") == 0) {
        text_add(text, "mirage %s\n", MIRAGE_VERSION);
    } else if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0) {
        add_overview(text);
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
    Error error = {"no command: try 'mirage fuzz -i seeds -- ./program @@', or 'mirage --help'"};
    Buffer text = {0};
    ExitStatus status = argc > 1 ? dispatch(argv + 1, &text, &error) : EXIT_TROUBLE;
    console_flush(&text);
    if (status == EXIT_TROUBLE)
        console_complain("%s", error.message);
    return (int)status;
}
