#include "writers.h"

#include "base/text.h"

#include <string.h>

static bool takes_path(const Option *option) {
    return option->type == OPTION_PATH || option->type == OPTION_PATHS ||
           option->type == OPTION_SEEDS;
}

static void add_techniques(Buffer *text) {
    for (size_t row = 0; row < technique_count(); row++)
        if (technique_can_turn_off(row))
            text_add(text, " %s", technique_at(row).name);
}

/* For the inside of single quotes. `special` are the letters that need a backslash there. */
static void add_quoted(Buffer *text, const char *words, const char *special) {
    for (const char *letter = words; *letter; letter++)
        if (*letter == '\'')
            text_add(text, "'\\''");
        else
            text_add(text, "%s%c", strchr(special, *letter) ? "\\" : "", *letter);
}

static void add_bash_command(Buffer *text, const Command *command) {
    text_add(text, "    %s)\n        options='", command->name);
    for (const Option *option = command->syntax.options; option->name; option++)
        text_add(text, " --%s", option->name);
    text_add(text, "'\n        case $previous in\n");
    for (const Option *option = command->syntax.options; option->name; option++) {
        if (option->type == OPTION_SWITCH)
            continue;
        text_add(text, option->letter ? "        -%c | " : "        ", option->letter);
        text_add(text, "--%s) value=%s ;;\n", option->name,
                 takes_path(option)                  ? "path"
                 : option->type == OPTION_TECHNIQUES ? "names"
                                                     : "other");
    }
    text_add(text, "        esac\n        ;;\n");
}

void shells_add_bash(Buffer *text) {
    text_add(text,
             "_mirage() {\n"
             "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
             "    local options= value=\n"
             "    COMPREPLY=()\n"
             "    if ((COMP_CWORD == 1)); then\n"
             "        COMPREPLY=($(compgen -W '--help --version");
    for (size_t i = 0; commands[i]; i++)
        text_add(text, " %s", commands[i]->name);
    text_add(text, "' -- \"$word\"))\n"
                   "        return\n"
                   "    fi\n"
                   "    # Bash makes three words of --name=value.\n"
                   "    [[ $word == = ]] && word=\n"
                   "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                   "    case ${COMP_WORDS[1]} in\n");
    for (size_t i = 0; commands[i]; i++)
        add_bash_command(text, commands[i]);
    text_add(text, "    esac\n"
                   "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && value=path\n"
                   "    if [[ $value == names ]]; then\n"
                   "        COMPREPLY=($(compgen -P \"${word%%\"${word##*,}\"}\" -W '");
    add_techniques(text);
    text_add(text, "' -- \"${word##*,}\"))\n"
                   "    elif [[ -z $value && $word == -* ]]; then\n"
                   "        COMPREPLY=($(compgen -W \"$options\" -- \"$word\"))\n"
                   "    elif [[ $value != other ]]; then\n"
                   "        compopt -o default\n"
                   "    fi\n"
                   "}\n"
                   "complete -F _mirage mirage\n");
}

/* What follows an option's name in its specification for _arguments. */
static void add_zsh_meaning(Buffer *text, const Option *option, char joiner) {
    if (option->type != OPTION_SWITCH)
        text_add(text, "%c", joiner);
    text_add(text, "[");
    add_quoted(text, option->help, "\\[]");
    text_add(text, "]");
    if (option->type == OPTION_TECHNIQUES) {
        text_add(text, ":%s:_values -s , name", option->value_name);
        add_techniques(text);
    } else if (option->type != OPTION_SWITCH) {
        text_add(text, ":%s:%s", option->value_name, takes_path(option) ? "_files" : " ");
    }
    text_add(text, "' \\\n");
}

static void add_zsh_command(Buffer *text, const Command *command) {
    text_add(text, "%s)\n    _arguments -S \\\n", command->name);
    for (const Option *option = command->syntax.options; option->name; option++) {
        if (option->letter) {
            text_add(text, "        '*-%c", option->letter);
            add_zsh_meaning(text, option, '+');
        }
        text_add(text, "        '*--%s", option->name);
        add_zsh_meaning(text, option, '=');
    }
    text_add(text, "        '*:file:_files'\n    ;;\n");
}

void shells_add_zsh(Buffer *text) {
    text_add(text, "#compdef mirage\n\nif ((CURRENT == 2)); then\n    local -a subcommands=(\n");
    for (size_t i = 0; commands[i]; i++) {
        const Command *command = commands[i];
        text_add(text, "        '%s:", command->name);
        add_quoted(text, command->summary, "\\");
        text_add(text, "'\n");
    }
    text_add(text, "        '--help:list the commands' '--version:print the version'\n"
                   "    )\n    _describe command subcommands\n    return\nfi\n\n"
                   "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (size_t i = 0; commands[i]; i++)
        add_zsh_command(text, commands[i]);
    text_add(text, "esac\n");
}

static void add_fish_option(Buffer *text, const Command *command, const Option *option) {
    text_add(text, "complete -c mirage -n '__mirage_runs %s' -l %s", command->name, option->name);
    if (option->letter)
        text_add(text, " -s %c", option->letter);
    if (option->type != OPTION_SWITCH)
        text_add(text, takes_path(option) ? " -r" : " -x");
    if (option->type == OPTION_TECHNIQUES)
        text_add(text, " -a '(__fish_complete_list , __mirage_names)'");
    text_add(text, " -d '");
    add_quoted(text, option->help, "\\");
    text_add(text, "'\n");
}

void shells_add_fish(Buffer *text) {
    text_add(text, "function __mirage_runs\n"
                   "    set -l words (commandline -opc)\n"
                   "    test \"$words[2]\" = \"$argv[1]\"\n"
                   "end\n\n"
                   "function __mirage_names\n    string join \\n");
    add_techniques(text);
    text_add(text, "\nend\n\n"
                   "complete -c mirage -n __mirage_runs -l help -s h -d 'list the commands'\n"
                   "complete -c mirage -n __mirage_runs -l version -d 'print the version'\n");
    for (size_t i = 0; commands[i]; i++) {
        const Command *command = commands[i];
        text_add(text, "complete -c mirage -n __mirage_runs -f -a %s -d '", command->name);
        add_quoted(text, command->summary, "\\");
        text_add(text, "'\n");
        for (const Option *option = command->syntax.options; option->name; option++)
            add_fish_option(text, command, option);
    }
}
