#include "cc/request.h"

#include "base/file.h"
#include "base/text.h"
#include "cc/exports.h"

#include <fnmatch.h>
#include <string.h>

/* Each list is one string, with a space before and after every word. */
static const char without_link[] =
    " -c -S -E -M -MM -fsyntax-only -emit-ast --precompile --analyze --compile --assemble"
    " --preprocess --dependencies --user-dependencies --emit-static-lib -r ";
static const char without_runtime[] = " -shared --shared -nostdlib ";
static const char with_value[] =
    " -o -x -I -L -D -U -F -B -T -u -e -z -l -MF -MT -MQ -MJ -include -include-pch -imacros"
    " -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot --sysroot"
    " -cxx-isystem -ivfsoverlay -resource-dir -working-directory -dumpdir --serialize-diagnostics"
    " -target -arch -mllvm -Xclang -Xlinker -Xassembler -Xpreprocessor -Xanalyzer --param -rpath"
    " --output --config ";
static const char header_endings[] = " .h .hh .hpp .hxx .H ";

/* The archives of other fuzzers, which Mirage's own replace. The first pattern to match counts. */
static const struct {
    const char *pattern;
    bool has_main;
} engines[] = {
    {"libclang_rt.fuzzer_*.a", false}, {"libclang_rt.fuzzer*.a", true}, {"libFuzzer.a", true},
    {"libFuzzingEngine.a", true},      {"libAFLDriver.a", true},
};

typedef struct ArgumentReader {
    CompilerRequest request;
    bool has_input;     /* something that would be linked */
    bool no_link;       /* stops before it, or makes an object */
    bool no_runtime;    /* makes a library, or does without libc */
    bool header_next;   /* "-x c-header" or its like is in force */
    bool script_next;   /* the linker's next argument is a version script */
    bool amend_scripts; /* known only once all arguments were read */
    bool foreign_target, narrow;
    const char *option; /* whose value comes next */
} ArgumentReader;

static bool listed(const char *list, const char *word) {
    size_t size = strlen(word);
    for (const char *at = list; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

/* What follows `prefix`, or NULL if `text` does not start with it. */
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static char *copy(const char *word) {
    return memory_format("%s", word);
}

/* The functions that follow return what clang gets in place of a word, or NULL for nothing. */

static char *read_sanitizers(ArgumentReader *reader, const char *word) {
    bool enables = after(word, "-fsanitize=");
    size_t start = strcspn(word, "=") + 1;
    char *names = copy(word + start);
    Buffer kept = {0};
    for (char *rest = names; rest;) {
        const char *name = strsep(&rest, ",");
        if (strcmp(name, "fuzzer") == 0 || (!enables && strcmp(name, "all") == 0))
            reader->request.harness = enables;
        reader->request.tracks_heap |= enables && listed(" address hwaddress leak memory ", name);
        if (!listed(" fuzzer fuzzer-no-link ", name))
            text_add(&kept, "%.*s%s", kept.size ? 1 : (int)start, kept.size ? "," : word, name);
    }
    free(names);
    return kept.size ? text_take(&kept) : NULL;
}

/* SanitizerCoverage's own probes would only slow all three variants down. */
static char *read_coverage(ArgumentReader *reader, const char *word) {
    const char *rest = after(word, "-fsanitize-coverage");
    if (after(rest, "-allowlist=") || after(rest, "-ignorelist=") || after(rest, "-afl-"))
        LIST_ADD(&reader->request.plugin_options, memory_format("-mirage%s", rest));
    else if (rest[0] != '=')
        return copy(word);
    return NULL;
}

static bool is_engine(ArgumentReader *reader, const char *path) {
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        if (fnmatch(engines[i].pattern, path_name(path), 0) == 0) {
            reader->request.harness |= engines[i].has_main;
            return true;
        }
    /* It stays, but a harness needs the rest of what -fsanitize=fuzzer links. */
    reader->request.harness |= fnmatch("*lib/mirage/harness.a", path, 0) == 0;
    return false;
}

static bool is_engine_library(ArgumentReader *reader, const char *name) {
    char *file = name[0] == ':' ? copy(name + 1) : memory_format("lib%s.a", name);
    bool found = is_engine(reader, file);
    free(file);
    return found;
}

static char *read_linker_word(ArgumentReader *reader, const char *word) {
    const char *option = word + (after(word, "--") != NULL);
    const char *script = reader->script_next ? word : after(option, "-version-script=");
    reader->script_next = strcmp(option, "-version-script") == 0;
    reader->no_runtime |= listed(" -shared -Bshareable ", option);
    reader->no_link |= listed(" -r -i -relocatable ", option);
    reader->has_input = true;
    if (after(word, "-l") ? is_engine_library(reader, word + 2) : is_engine(reader, word))
        return NULL;
    char *amended = script && reader->amend_scripts ? exports_amend_file(script) : NULL;
    char *result =
        amended ? memory_format("%.*s%s", (int)(script - word), word, amended) : copy(word);
    free(amended);
    return result;
}

static char *read_linker_list(ArgumentReader *reader, const char *list) {
    char *words = copy(list);
    Buffer kept = {0};
    for (char *rest = words; rest;) {
        char *word = read_linker_word(reader, strsep(&rest, ","));
        if (word)
            text_add(&kept, "%s,%s", kept.size ? "" : "-Wl", word);
        free(word);
    }
    free(words);
    return kept.size ? text_take(&kept) : NULL;
}

static char *read_value(ArgumentReader *reader, const char *option, const char *value) {
    if (strcmp(option, "-Xlinker") == 0)
        return read_linker_word(reader, value);
    if (strcmp(option, "-x") == 0)
        reader->header_next = strstr(value, "-header") != NULL;
    if (strcmp(option, "-target") == 0)
        reader->foreign_target = !after(value, "x86_64") && !after(value, "amd64");
    reader->has_input |= strcmp(option, "-l") == 0;
    return strcmp(option, "-l") == 0 && is_engine_library(reader, value) ? NULL : copy(value);
}

static char *read_joined(ArgumentReader *reader, const char *word, const char *option,
                         const char *value) {
    char *kept = read_value(reader, option, value);
    bool stays = kept;
    free(kept);
    return stays ? copy(word) : NULL;
}

static char *read_file_name(ArgumentReader *reader, const char *path) {
    const char *ending = strrchr(path, '.');
    reader->has_input |= !reader->header_next && !(ending && listed(header_endings, ending));
    return is_engine(reader, path) ? NULL : copy(path);
}

static void note_switch(ArgumentReader *reader, const char *word) {
    if (listed(with_value, word))
        reader->option = word;
    reader->no_link |= listed(without_link, word);
    reader->no_runtime |= listed(without_runtime, word);
    reader->request.is_static |= strcmp(word, "-static") == 0 || strcmp(word, "--static") == 0 ||
                                 strcmp(word, "-static-pie") == 0;
    reader->request.own_libraries |= strcmp(word, "-nodefaultlibs") == 0;
    if (listed(" -m16 -m32 -mx32 -m64 ", word))
        reader->narrow = strcmp(word, "-m64") != 0;
    if (listed(" -flto -fno-lto ", word) || after(word, "-flto="))
        reader->request.lto = after(word, "-flto");
}

static char *read_word(ArgumentReader *reader, const char *word) {
    const char *option = reader->option;
    reader->option = NULL;
    if (option)
        return read_value(reader, option, word);
    if (word[0] != '-' || !word[1])
        return read_file_name(reader, word);
    if (after(word, "-fsanitize=") || after(word, "-fno-sanitize="))
        return read_sanitizers(reader, word);
    if (after(word, "-fsanitize-coverage"))
        return read_coverage(reader, word);
    if (after(word, "-Wl,"))
        return read_linker_list(reader, after(word, "-Wl,"));
    if (after(word, "--target="))
        return read_joined(reader, word, "-target", after(word, "--target="));
    if ((word[1] == 'x' || word[1] == 'l') && word[2])
        return read_joined(reader, word, word[1] == 'x' ? "-x" : "-l", word + 2);
    note_switch(reader, word);
    return copy(word);
}

/* Reads one argument, whose words stay in `words`, since an option may await its value. */
static void read_argument(ArgumentReader *reader, const char *argument, CompilerArguments *words) {
    CompilerArguments *passed = &reader->request.passed;
    size_t first_word = words->count, first_passed = passed->count;
    bool changed = false;
    arguments_expand(words, argument);
    for (size_t i = first_word; i < words->count; i++) {
        bool is_value = reader->option;
        char *word = read_word(reader, words->items[i]);
        changed |= !word || strcmp(word, words->items[i]) != 0;
        if (word)
            LIST_ADD(passed, word);
        else if (is_value)
            arguments_shorten(passed, passed->count - 1); /* its option goes with it */
    }
    if (!changed) {
        arguments_shorten(passed, first_passed);
        LIST_ADD(passed, copy(argument));
    }
}

static CompilerRequest read_all(int count, char *const *arguments, bool amend_scripts) {
    ArgumentReader reader = {.amend_scripts = amend_scripts};
    CompilerArguments words = {0};
    int i = 0;
    for (; i < count && (reader.option || strcmp(arguments[i], "--") != 0); i++)
        read_argument(&reader, arguments[i], &words);
    /* Only files follow "--". It is left out, since the runtime's options must come last. */
    while (++i < count) {
        bool dashed = arguments[i][0] == '-' && arguments[i][1];
        char *file = memory_format("%s%s", dashed ? "./" : "", arguments[i]);
        read_argument(&reader, file, &words);
        free(file);
    }
    arguments_free(&words);
    CompilerRequest *request = &reader.request;
    request->foreign = reader.foreign_target || reader.narrow;
    request->links = reader.has_input && !reader.no_link && !reader.option && !request->foreign;
    request->links_program = request->links && !reader.no_runtime;
    return *request;
}

CompilerRequest request_read(int count, char *const *arguments) {
    CompilerRequest request = read_all(count, arguments, false);
    if (!request.links_program)
        return request;
    request_free(&request);
    return read_all(count, arguments, true);
}

void request_free(CompilerRequest *request) {
    arguments_free(&request->passed);
    arguments_free(&request->plugin_options);
}
