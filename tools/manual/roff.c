#include "writers.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* Adds one line of text, in which nothing is taken for a request or turned into typography. */
static void add_span(Buffer *text, const char *line, size_t length) {
    text_add(text, "%s", line[0] == '.' ? "\\&" : "");
    for (size_t i = 0; i < length; i++) {
        static const char special[] = "\\-'`^~";
        static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
        const char *found = strchr(special, line[i]);
        if (found)
            text_add(text, "%s", escapes[found - special]);
        else
            text_add(text, "%c", line[i]);
    }
}

static void add_text(Buffer *text, const char *words) {
    add_span(text, words, strlen(words));
}

static void add_line(Buffer *text, const char *line) {
    add_text(text, line);
    text_add(text, "\n");
}

static void add_item(Buffer *text, const char *term, const char *meaning) {
    text_add(text, ".TP\n\\fB");
    add_text(text, term);
    text_add(text, "\\fR\n");
    add_line(text, meaning);
}

static void add_prose(Buffer *text, const char *prose) {
    static const char status[] = "Exit status: ";
    for (const char *line = prose; *line;) {
        if (strncmp(line, status, strlen(status)) == 0) {
            text_add(text, ".SH EXIT STATUS\n");
            line += strlen(status);
        }
        size_t length = strcspn(line, "\n");
        bool laid_out = line[0] == ' ';
        text_add(text, "%s", laid_out ? ".nf\n" : length ? "" : ".sp");
        add_span(text, line, length);
        text_add(text, "\n%s", laid_out ? ".fi\n" : "");
        line += length + (line[length] != '\0');
    }
}

static void add_heading(Buffer *text, const char *name, const char *summary, const char *date) {
    text_add(text, ".TH ");
    for (const char *letter = name; *letter; letter++)
        text_add(text, "%c", toupper((unsigned char)*letter));
    text_add(text, " 1 %s \"Mirage %s\" \"User Commands\"\n.nh\n.SH NAME\n%s \\- ", date,
             MIRAGE_VERSION, name);
    add_line(text, summary);
    text_add(text, ".SH SYNOPSIS\n");
}

static void add_value_name(Buffer *text, const char *name) {
    if (name)
        text_add(text, " \\fI%s\\fR", name);
    text_add(text, "\n");
}

static void add_option(Buffer *text, const Option *option) {
    text_add(text, ".TP\n");
    if (option->letter)
        text_add(text, "\\fB\\-%c\\fR, ", option->letter);
    text_add(text, "\\fB\\-\\-");
    add_text(text, option->name);
    text_add(text, "\\fR");
    add_value_name(text, option->value_name);
    add_line(text, option->help);
    if (option->type != OPTION_TECHNIQUES)
        return;
    text_add(text, ".RS\n");
    for (size_t row = 0; row < technique_count(); row++)
        if (technique_can_turn_off(row))
            add_item(text, technique_at(row).name, technique_at(row).summary);
    text_add(text, ".RE\n");
}

static void add_afl_flags(Buffer *text, const AflFlag *flags) {
    static const char *const handlings[] = {[AFL_SAME] = "the same as \\-\\-",
                                            [AFL_IGNORED] = "ignored: ",
                                            [AFL_REFUSED] = "refused: "};
    text_add(text, ".SH OTHER FLAGS OF AFL-FUZZ\n");
    for (const AflFlag *flag = flags; flag->letters; flag++) {
        text_add(text, ".TP\n");
        for (const char *letter = flag->letters; *letter; letter++)
            text_add(text, "\\fB\\-%c\\fR%s", *letter, letter[1] ? ", " : "");
        add_value_name(text, flag->value_name);
        text_add(text, "%s", handlings[flag->handling]);
        add_line(text, flag->text);
    }
}

void roff_add_command(const Command *command, const char *date, Buffer *text) {
    char *name = memory_format("mirage-%s", command->name);
    add_heading(text, name, command->summary, date);
    free(name);
    text_add(text, ".B mirage %s\n", command->name);
    add_line(text, command->usage);
    text_add(text, ".SH DESCRIPTION\n");
    add_prose(text, command->details);
    text_add(text, ".SH OPTIONS\n");
    for (const Option *option = command->syntax.options; option->name; option++)
        add_option(text, option);
    if (command->syntax.afl_flags)
        add_afl_flags(text, command->syntax.afl_flags);
    text_add(text, ".SH SEE ALSO\n.BR mirage (1),\n.BR mirage-cc (1)\n");
}

void roff_add_overview(const char *date, Buffer *text) {
    add_heading(text, "mirage", "a coverage-guided fuzzer for C and C++", date);
    text_add(text, ".B mirage\nCOMMAND [OPTION]...\n.SH DESCRIPTION\n");
    add_prose(text, "Build a program or a libFuzzer harness with mirage-cc, and fuzz it:\n\n"
                    "    CC=mirage-cc CXX=mirage-c++ ./configure && make\n"
                    "    mirage fuzz -i seeds -- ./program @@\n\n"
                    "Each bug gets a folder in mirage-out/bugs, with its input and a report.\n"
                    "A value may be joined to its option, as in -j4 and --jobs=4.\n"
                    "Times take the units ms, s, m, h and d.\n");
    text_add(text, ".SH COMMANDS\n");
    for (size_t i = 0; commands[i]; i++) {
        text_add(text, ".TP\n.BR mirage-%s (1)\n", commands[i]->name);
        add_line(text, commands[i]->summary);
    }
    text_add(text, ".SH OPTIONS\n");
    add_item(text, "-h, --help", "list the commands");
    add_item(text, "--version", "print the version");
    text_add(text, ".SH ENVIRONMENT\n");
    add_item(text, "NO_COLOR", "turns colour off, unless it is empty");
    add_item(text, "XDG_STATE_HOME",
             "holds the secret that tells your output folders from others'");
    add_item(text, "NATS_USER, NATS_PASSWORD, NATS_TOKEN, NATS_NKEY, NATS_CREDS",
             "who a member of a --cluster is");
    add_item(text, "NATS_CA, NATS_CERT, NATS_KEY", "its files for TLS");
    text_add(text, ".SH SEE ALSO\n.BR mirage-cc (1),\n");
    add_line(text, "and the full manual in share/doc/mirage-fuzzer, beside the folder bin.");
}
