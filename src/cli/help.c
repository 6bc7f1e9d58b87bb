#include "cli/help.h"

#include "base/text.h"

#define HELP_INDENT 30

void help_add_overview(Buffer *text) {
    text_add(text, "Usage: mirage COMMAND [OPTION]...\n\n"
                   "A coverage-guided fuzzer for C and C++:\n"
                   "    CC=mirage-cc ./configure && make\n"
                   "    mirage fuzz -i seeds -- ./program @@\n\nCommands:\n");
    for (size_t i = 0; commands[i]; i++)
        text_add(text, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    text_add(text, "\n'mirage COMMAND --help' lists a command's options.\n"
                   "'mirage --version' prints the version.\n");
}

static void add_option(const Option *option, Buffer *text) {
    size_t start = text->size;
    text_add(text, option->letter ? "  -%c, " : "      ", option->letter);
    text_add(text, "--%s %s", option->name, option->value_name ? option->value_name : "");
    text_add(text, "%*s%s\n", MAX(HELP_INDENT - (int)(text->size - start), 1), "", option->help);
    for (size_t row = 0; option->type == OPTION_TECHNIQUES && row < technique_count(); row++)
        if (technique_can_turn_off(row))
            text_add(text, "          %-12s%s\n", technique_at(row).name,
                     technique_at(row).summary);
}

void help_add_command(const Command *command, Buffer *text) {
    text_add(text, "Usage: mirage %s %s\n\n%s\n", command->name, command->usage, command->details);
    for (const Option *option = command->syntax.options; option->name; option++)
        add_option(option, text);
}
