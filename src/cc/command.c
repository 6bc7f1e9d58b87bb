#include "cc/command.h"

#include <stdbool.h>
#include <string.h>

/* Each list is one string, with a space before and after every word. */
static const char without_program[] =
    " -c -S -E -M -MM -fsyntax-only --precompile --analyze -shared --shared -r -nostdlib ";
static const char with_value[] =
    " -o -x -I -L -D -U -F -B -T -u -e -z -l -MF -MT -MQ -MJ -include -include-pch -imacros"
    " -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot --sysroot"
    " -target -arch -mllvm -Xclang -Xlinker -Xassembler -Xpreprocessor --param -rpath --output ";
static const char header_endings[] = " .h .hh .hpp .hxx .H ";

/* What the user's arguments ask for. */
typedef struct Request {
    bool has_input;     /* something that would be linked */
    bool no_program;    /* stops before the link, or makes a library */
    bool harness;       /* -fsanitize=fuzzer */
    bool header_next;   /* "-x c-header" or its like is in force */
    const char *option; /* whose value comes next */
} Request;

static bool listed(const char *list, const char *word) {
    size_t size = strlen(word);
    for (const char *at = list; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Takes Mirage's own names out of a list of sanitizers. Returns false if nothing is left. */
static bool filter_sanitizers(char *argument, Request *request) {
    bool enables = starts_with(argument, "-fsanitize=");
    char *names = argument + strcspn(argument, "=") + 1;
    char *end = names;
    char *rest = NULL;
    for (const char *name = strtok_r(names, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        if (strcmp(name, "fuzzer") == 0 || (!enables && strcmp(name, "all") == 0))
            request->harness = enables;
        if (listed(" fuzzer fuzzer-no-link ", name))
            continue;
        size_t size = strlen(name);
        if (end != names)
            *end++ = ',';
        end = (char *)memmove(end, name, size) + size;
    }
    *end = '\0';
    return end != names;
}

static void note_value(Request *request, const char *option, const char *value) {
    if (strcmp(option, "-x") == 0)
        request->header_next = strstr(value, "-header") != NULL;
    else if (strcmp(option, "-l") == 0)
        request->has_input = true;
    else if (strcmp(option, "-Xlinker") == 0 && listed(" -shared -r --relocatable ", value))
        request->no_program = true;
}

static void note(Request *request, const char *argument) {
    const char *ending = strrchr(argument, '.');
    if (listed(with_value, argument)) {
        request->option = argument;
    } else if (listed(without_program, argument)) {
        request->no_program = true;
    } else if (starts_with(argument, "-x")) {
        note_value(request, "-x", argument + 2);
    } else if (starts_with(argument, "-Wl,")) {
        char *list = memory_format("%s", argument);
        for (char *rest = list; rest;)
            note_value(request, "-Xlinker", strsep(&rest, ","));
        free(list);
        request->has_input = true;
    } else if (starts_with(argument, "-l")) {
        request->has_input = true;
    } else if (argument[0] != '-' || argument[1] == '\0') {
        request->has_input |= !request->header_next && !(ending && listed(header_endings, ending));
    }
}

/* Passes on one argument. A response file stays as it is, unless something in it had to change. */
static void pass_on(Arguments *command, Request *request, const char *argument, Arguments *words) {
    size_t first = words->count;
    arguments_expand(words, argument);
    bool changed = false;
    for (size_t i = first; i < words->count; i++) {
        char *word = words->items[i];
        if (request->option) {
            note_value(request, request->option, word);
            request->option = NULL;
        } else if (starts_with(word, "-fsanitize=") || starts_with(word, "-fno-sanitize=")) {
            changed |= strstr(word, "fuzzer") != NULL;
            if (!filter_sanitizers(word, request)) {
                free(word);
                words->items[i] = NULL;
            }
        } else {
            note(request, word);
        }
    }
    if (!changed)
        LIST_ADD(command, memory_format("%s", argument));
    for (size_t i = first; changed && i < words->count; i++)
        if (words->items[i])
            LIST_ADD(command, memory_format("%s", words->items[i]));
}

static void add_to_link(Arguments *command, const char *prefix, const char *text) {
    LIST_ADD(command, memory_format("-Xlinker"));
    LIST_ADD(command, memory_format("%s%s", prefix, text));
}

/* Last of all, so that the runtime's constructor runs after the program's. */
static void add_runtime(Arguments *command, const char *library, bool harness) {
    if (harness) {
        /* The harness may be in an archive, and build scripts count on libFuzzer's libraries. */
        add_to_link(command, "--undefined=", "LLVMFuzzerTestOneInput");
        add_to_link(command, library, "/harness.a");
        LIST_ADD(command, memory_format("-Wl,--push-state,--as-needed,-lstdc++,-lm,--pop-state"));
    }
    add_to_link(command, library, "/runtime.o");
    add_to_link(command, "--export-dynamic-symbol=", "__mirage_*");
}

Arguments command_build(const char *compiler, const char *library, int count,
                        char *const *arguments) {
    Arguments command = {0};
    LIST_ADD(&command, memory_format("%s", compiler));
    LIST_ADD(&command, memory_format("--start-no-unused-arguments"));
    LIST_ADD(&command, memory_format("-fpass-plugin=%s/plugin.so", library));
    LIST_ADD(&command, memory_format("-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION=1"));
    /* That pass turns conditional moves into branches, which no probe would see. */
    LIST_ADD(&command, memory_format("-mllvm"));
    LIST_ADD(&command, memory_format("-x86-cmov-converter=false"));
    LIST_ADD(&command, memory_format("--end-no-unused-arguments"));

    Request request = {0};
    Arguments words = {0};
    int i = 0;
    for (; i < count && (request.option || strcmp(arguments[i], "--") != 0); i++)
        pass_on(&command, &request, arguments[i], &words);
    /* Only files follow "--". It is left out, since the runtime's options must come last. */
    while (++i < count) {
        bool dashed = arguments[i][0] == '-' && arguments[i][1];
        LIST_ADD(&command, memory_format("%s%s", dashed ? "./" : "", arguments[i]));
        note(&request, command.items[command.count - 1]);
    }
    if (request.has_input && !request.no_program && !request.option)
        add_runtime(&command, library, request.harness);
    arguments_free(&words);
    LIST_ADD(&command, NULL);
    return command;
}
