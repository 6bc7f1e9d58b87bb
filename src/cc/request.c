#include "cc/request.h"

#include "base/text.h"
#include "cc/link/linker_words.h"
#include "cc/word.h"

#include <fnmatch.h>
#include <string.h>

static const char without_link[] =
    " -c -S -E -M -MM -fsyntax-only -emit-ast --precompile --analyze --compile --assemble"
    " --preprocess --dependencies --user-dependencies --emit-static-lib -r ";
static const char with_value[] =
    " -o -x -I -L -D -U -F -B -T -u -e -z -l -MF -MT -MQ -MJ -include -include-pch -imacros"
    " -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot --sysroot"
    " -cxx-isystem -ivfsoverlay -resource-dir -working-directory -dumpdir --serialize-diagnostics"
    " -target -arch -mllvm -Xclang -Xlinker -Xassembler -Xpreprocessor -Xanalyzer --param -rpath"
    " --output --config ";
static const char header_endings[] = " .h .hh .hpp .hxx .H ";

/* Options whose value may be joined to them. */
static const struct {
    const char *start, *option;
} joined_options[] = {
    {"--target=", "-target"},
    {"--config=", "--config"},
    {"--sysroot=", "--sysroot"},
    {"--output=", "--output"},
    {"-working-directory=", "-working-directory"},
    {"-x", "-x"},
    {"-l", "-l"},
    {"-o", "-o"},
};

/* Beyond this many bytes, the words of a changed response file go into another one. */
#define MAX_UNFILED_SIZE ((size_t)16 << 10)

typedef struct ArgumentReader {
    CompilerRequest request;
    LinkerWords linker;
    bool no_link;      /* stops before it, or makes an object */
    bool no_libraries; /* -nostdlib */
    bool header_next;  /* "-x c-header" or its like is in force */
    bool config_replaced;
    bool skips_passes, makes_no_code;
    bool foreign_target, narrow;
    const char *option; /* whose value comes next */
    char *folder;       /* -working-directory */
} ArgumentReader;

/* The functions that follow return what clang gets in place of a word, or NULL for nothing. */

static char *read_sanitizers(ArgumentReader *reader, const char *word) {
    bool enables = word_after(word, "-fsanitize=");
    size_t start = strcspn(word, "=") + 1;
    char *names = word_copy(word + start);
    Buffer kept = {0};
    for (char *rest = names; rest;) {
        const char *name = strsep(&rest, ",");
        if (strcmp(name, "fuzzer") == 0 || (!enables && strcmp(name, "all") == 0))
            reader->request.harness = enables;
        reader->request.tracks_heap |=
            enables && word_is_listed(" address hwaddress leak memory ", name);
        if (!word_is_listed(" fuzzer fuzzer-no-link ", name))
            text_add(&kept, "%.*s%s", kept.size ? 1 : (int)start, kept.size ? "," : word, name);
    }
    free(names);
    return kept.size ? text_take(&kept) : NULL;
}

/* SanitizerCoverage's own probes would only slow all three variants down. */
static char *read_coverage(ArgumentReader *reader, const char *word) {
    const char *rest = word_after(word, "-fsanitize-coverage");
    if (word_after(rest, "-allowlist=") || word_after(rest, "-ignorelist=") ||
        word_after(rest, "-afl-"))
        LIST_ADD(&reader->request.plugin_options, memory_format("-mirage%s", rest));
    else if (rest[0] != '=')
        return word_copy(word);
    return NULL;
}

static char *read_value(ArgumentReader *reader, const char *option, const char *value) {
    reader->request.has_input |= word_is_listed(" -Xlinker -l ", option);
    if (strcmp(option, "-Xlinker") == 0)
        return linker_words_read(&reader->linker, value);
    if (strcmp(option, "-T") == 0)
        return linker_words_read_value(&reader->linker, LINKER_SCRIPT, value, value);
    if (strcmp(option, "--config") == 0 && reader->config_replaced)
        return NULL;
    if (word_is_listed(" -o --output ", option))
        word_replace(&reader->request.output, value);
    if (strcmp(option, "-working-directory") == 0)
        word_replace(&reader->folder, value);
    if (strcmp(option, "--sysroot") == 0)
        reader->request.conda_sysroot = fnmatch("*-conda-linux-gnu/sysroot", value, 0) == 0;
    if (strcmp(option, "-Xclang") == 0)
        reader->skips_passes |=
            word_is_listed(" -disable-llvm-passes -disable-llvm-optzns ", value);
    if (strcmp(option, "-x") == 0)
        reader->header_next = strstr(value, "-header") != NULL;
    if (strcmp(option, "-target") == 0)
        reader->foreign_target = !word_after(value, "x86_64") && !word_after(value, "amd64");
    return strcmp(option, "-l") == 0 && linker_words_is_engine(&reader->linker, value)
               ? NULL
               : word_copy(value);
}

static char *read_joined(ArgumentReader *reader, const char *word, const char *option,
                         const char *value) {
    char *kept = read_value(reader, option, value);
    bool stays = kept;
    free(kept);
    return stays ? word_copy(word) : NULL;
}

static char *read_file_name(ArgumentReader *reader, const char *path) {
    const char *ending = strrchr(path, '.');
    reader->request.has_input |=
        !reader->header_next && !(ending && word_is_listed(header_endings, ending));
    return linker_words_read_input(&reader->linker, path);
}

static void note_switch(ArgumentReader *reader, const char *word) {
    CompilerRequest *request = &reader->request;
    if (word_is_listed(with_value, word))
        reader->option = word;
    reader->no_link |= word_is_listed(without_link, word);
    reader->makes_no_code |= word_is_listed(" -E -M -MM -fsyntax-only -emit-llvm -emit-ast ", word);
    reader->linker.is_library |= word_is_listed(" -shared --shared ", word);
    reader->no_libraries |= word_is_listed(" -nostdlib --no-standard-libraries ", word);
    request->preprocesses |= strcmp(word, "-E") == 0;
    request->is_static |= word_is_listed(" -static --static -static-pie ", word);
    request->own_libraries |=
        reader->no_libraries || word_is_listed(" -nodefaultlibs -nolibc ", word);
    request->own_start |= reader->no_libraries || strcmp(word, "-nostartfiles") == 0;
    if (word_is_listed(" -m16 -m32 -mx32 -m64 ", word))
        reader->narrow = strcmp(word, "-m64") != 0;
    if (word_is_listed(" -flto -fno-lto ", word) || word_after(word, "-flto="))
        reader->request.lto = word_after(word, "-flto");
}

static char *read_word(ArgumentReader *reader, const char *word) {
    const char *option = reader->option;
    reader->option = NULL;
    if (option)
        return read_value(reader, option, word);
    if (word[0] != '-' || !word[1])
        return read_file_name(reader, word);
    if (word_after(word, "-fsanitize=") || word_after(word, "-fno-sanitize="))
        return read_sanitizers(reader, word);
    if (word_after(word, "-fsanitize-coverage"))
        return read_coverage(reader, word);
    reader->request.has_input |= word_after(word, "-Wl,") != NULL;
    if (word_after(word, "-Wl,"))
        return linker_words_read_list(&reader->linker, word_after(word, "-Wl,"));
    if (word[1] == 'T' && word[2])
        return linker_words_read_value(&reader->linker, LINKER_SCRIPT, word, word + 2);
    for (size_t i = 0; i < COUNT_OF(joined_options); i++) {
        const char *value = word_after(word, joined_options[i].start);
        if (value && *value)
            return read_joined(reader, word, joined_options[i].option, value);
    }
    note_switch(reader, word);
    return word_copy(word);
}

/* The driver would compile in two steps, and refuse options for the second. The front end embeds
 * the bitcode just as well. Returns whether `word` was that option. */
static bool pass_embedding(ArgumentReader *reader, const char *word, CompilerArguments *passed) {
    const char *rest = reader->option ? NULL : word_after(word, "-fembed-bitcode");
    if (!rest || (*rest && *rest != '=' && strcmp(rest, "-marker") != 0))
        return false;
    arguments_add(passed, "--start-no-unused-arguments");
    arguments_add(passed, "-Xclang");
    LIST_ADD(passed, memory_format("-fembed-bitcode=%s", *rest ? rest + 1 : "all"));
    arguments_add(passed, "--end-no-unused-arguments");
    return true;
}

/* Adds to `passed` what clang gets for `word`, and returns whether that differs. In a configuration
 * file, a dollar sign marks the options that come last in a link. */
static bool pass_word(ArgumentReader *reader, const char *word, bool in_config,
                      CompilerArguments *passed) {
    if (pass_embedding(reader, word, passed))
        return true;
    int marks = in_config && word[0] == '$';
    bool is_value = reader->option;
    char *result = read_word(reader, word + marks);
    bool changed = !result || strcmp(result, word + marks) != 0;
    if (result)
        LIST_ADD(passed, memory_format("%.*s%s", marks, word, result));
    else if (is_value && passed->count)
        arguments_shorten(passed, passed->count - 1); /* its option goes with it */
    free(result);
    return changed;
}

/* Reads one argument, whose words stay in `words`, since an option may await its value. */
static void read_argument(ArgumentReader *reader, const char *argument, CompilerArguments *words) {
    CompilerArguments *passed = &reader->request.passed;
    size_t first_word = words->count, first_passed = passed->count, size = 0;
    bool changed = false;
    arguments_expand(words, argument);
    for (size_t i = first_word; i < words->count; i++) {
        changed |= pass_word(reader, words->items[i], false, passed);
        first_passed = changed ? MIN(first_passed, passed->count) : first_passed;
        size += strlen(words->items[i]);
    }
    char *file = changed && size > MAX_UNFILED_SIZE ? arguments_write(passed, first_passed) : NULL;
    if (!changed || file) {
        arguments_shorten(passed, first_passed);
        LIST_ADD(passed, file ? memory_format("@%s", file) : word_copy(argument));
    }
    free(file);
}

/* If anything in them has to change, clang gets one file in place of them all. */
static void read_config_files(ArgumentReader *reader, const CompilerArguments *paths) {
    CompilerArguments words = {0}, kept = {0};
    for (size_t i = 0; i < paths->count; i++)
        arguments_read_config(&words, paths->items[i]);
    bool changed = false;
    for (size_t i = 0; i < words.count; i++)
        changed |= pass_word(reader, words.items[i], true, &kept);
    reader->option = NULL;
    char *file = changed ? arguments_write(&kept, 0) : NULL;
    reader->config_replaced = file;
    if (file) {
        arguments_add(&reader->request.passed, "--no-default-config");
        LIST_ADD(&reader->request.passed, memory_format("--config=%s", file));
    }
    free(file);
    arguments_free(&kept);
    arguments_free(&words);
}

static void settle_output(ArgumentReader *reader) {
    CompilerRequest *request = &reader->request;
    if (reader->linker.output)
        word_replace(&request->output, reader->linker.output);
    if (request->links && !request->output)
        request->output = word_copy("a.out");
    if (request->links && reader->folder && request->output[0] != '/') {
        char *relative = request->output;
        request->output = memory_format("%s/%s", reader->folder, relative);
        free(relative);
    }
}

static void conclude(ArgumentReader *reader) {
    CompilerRequest *request = &reader->request;
    request->foreign = reader->foreign_target || reader->narrow;
    request->harness |= reader->linker.harness;
    bool links =
        request->has_input && !reader->no_link && !reader->linker.is_partial && !reader->option;
    request->links = links && !request->foreign;
    /* Only libc's own start file initialises a static libc. */
    bool lacks_libc = request->is_static ? request->own_start && !reader->linker.names_start_file
                                         : reader->no_libraries && !reader->linker.names_libc &&
                                               reader->linker.own_layout;
    request->freestanding = request->links && !reader->linker.is_library && lacks_libc;
    request->links_program = request->links && !reader->linker.is_library && !request->freestanding;
    request->has_input &= !reader->option;
    if (links && request->foreign && request->harness && !reader->linker.is_library)
        request->refusal = "a harness can be built only for x86-64: leave out -m32 or --target";
    if (reader->skips_passes && !reader->makes_no_code && !request->foreign)
        request->refusal = "without LLVM's passes the code would get no probes: leave out "
                           "-disable-llvm-passes and -disable-llvm-optzns";
    settle_output(reader);
}

static CompilerRequest read_all(const CompilerArguments *config_files, int count,
                                char *const *arguments, bool amend_scripts) {
    ArgumentReader reader = {.linker = {.amend_scripts = amend_scripts}};
    CompilerArguments words = {0};
    read_config_files(&reader, config_files);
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
    conclude(&reader);
    arguments_free(&words);
    free(reader.folder);
    free(reader.linker.output);
    return reader.request;
}

CompilerRequest request_read_configured(const CompilerArguments *config_files, int count,
                                        char *const *arguments) {
    CompilerRequest request = read_all(config_files, count, arguments, false);
    if (!request.links_program)
        return request;
    request_free(&request);
    return read_all(config_files, count, arguments, true);
}

CompilerRequest request_read(int count, char *const *arguments) {
    return request_read_configured(&(CompilerArguments){0}, count, arguments);
}

void request_free(CompilerRequest *request) {
    arguments_free(&request->passed);
    arguments_free(&request->plugin_options);
    free(request->output);
}
