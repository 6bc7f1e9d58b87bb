#include "cc/link/linker_words.h"

#include "base/file.h"
#include "base/text.h"
#include "cc/arguments.h"
#include "cc/link/engines.h"
#include "cc/link/exports.h"
#include "cc/word.h"

#include <fnmatch.h>

static const char script_endings[] = " .ld .lds .ldscript .map .script .ver .vers .version .x ";

static bool is_engine(LinkerWords *linker, const char *path) {
    EngineArchive kind = engines_classify(path);
    /* That one stays, but a harness needs the rest of what -fsanitize=fuzzer links. */
    linker->harness |= kind == ENGINE_WITH_MAIN || fnmatch("*lib/mirage/harness.a", path, 0) == 0;
    linker->names_libc |= word_is_listed(" libc.a libc.so libc.so.6 ", path_name(path));
    linker->names_start_file |= fnmatch("*crt1.o", path, 0) == 0;
    return kind != ENGINE_NONE;
}

bool linker_words_is_engine(LinkerWords *linker, const char *name) {
    char *file = name[0] == ':' ? word_copy(name + 1) : memory_format("lib%s.a", name);
    bool found = is_engine(linker, file);
    free(file);
    return found;
}

char *linker_words_read_value(LinkerWords *linker, LinkerValue kind, const char *word,
                              const char *value) {
    linker->own_layout |= kind == LINKER_SCRIPT;
    if (kind == LINKER_OUTPUT)
        word_replace(&linker->output, value);
    if (kind == LINKER_OUTPUT || !linker->amend_scripts)
        return word_copy(word);
    char *amended =
        exports_amend_file(value, kind == LINKER_SCRIPT ? exports_amend_command : exports_amend);
    char *result =
        amended ? memory_format("%.*s%s", (int)(value - word), word, amended) : word_copy(word);
    free(amended);
    return result;
}

/* The linker takes an input that is text for a script. */
char *linker_words_read_input(LinkerWords *linker, const char *path) {
    const char *ending = strrchr(path, '.');
    char *amended = linker->amend_scripts && ending && word_is_listed(script_endings, ending)
                        ? exports_amend_file(path, exports_amend_command)
                        : NULL;
    return amended || is_engine(linker, path) ? amended : word_copy(path);
}

static char *read_linker_file(LinkerWords *linker, const char *word) {
    CompilerArguments words = {0}, kept = {0};
    arguments_expand(&words, word);
    bool changed = false;
    for (size_t i = 0; i < words.count; i++) {
        const char *old = words.items[i];
        char *result = old[0] == '@' ? word_copy(old) : linker_words_read(linker, old);
        changed |= !result || strcmp(result, old) != 0;
        if (result)
            LIST_ADD(&kept, result);
    }
    char *path = changed ? arguments_write(&kept, 0) : NULL;
    char *result = path ? memory_format("@%s", path) : word_copy(word);
    free(path);
    arguments_free(&kept);
    arguments_free(&words);
    return result;
}

char *linker_words_read(LinkerWords *linker, const char *word) {
    static const struct {
        const char *alone, *joined;
        LinkerValue kind;
    } options[] = {
        {"-version-script", "-version-script=", LINKER_VERSION_SCRIPT},
        {"-script", "-script=", LINKER_SCRIPT},
        {"-T", "-T", LINKER_SCRIPT},
        {"-o", "-output=", LINKER_OUTPUT},
    };
    if (word[0] == '@')
        return read_linker_file(linker, word);
    LinkerValue awaited = linker->next;
    linker->next = LINKER_OTHER;
    if (awaited)
        return linker_words_read_value(linker, awaited, word, word);
    const char *option = word + (word_after(word, "--") != NULL);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(option, options[i].alone) == 0)
            linker->next = options[i].kind;
        else if (word_after(option, options[i].joined))
            return linker_words_read_value(linker, options[i].kind, word,
                                           word_after(option, options[i].joined));
    linker->is_library |= word_is_listed(" -shared -Bshareable ", option);
    linker->is_partial |= word_is_listed(" -r -i -Ur -relocatable ", option);
    if (word_after(word, "-l"))
        return linker_words_is_engine(linker, word + 2) ? NULL : word_copy(word);
    return word[0] == '-' ? word_copy(word) : linker_words_read_input(linker, word);
}

char *linker_words_read_list(LinkerWords *linker, const char *list) {
    char *words = word_copy(list);
    Buffer kept = {0};
    for (char *rest = words; rest;) {
        char *word = linker_words_read(linker, strsep(&rest, ","));
        if (word)
            text_add(&kept, "%s,%s", kept.size ? "" : "-Wl", word);
        free(word);
    }
    free(words);
    return kept.size ? text_take(&kept) : NULL;
}
