#include "cc/afl_build.h"

#include "afl/variables.h"
#include "cc/link/tokens_file.h"
#include "cc/request.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void add(CompilerArguments *list, const char *word) {
    LIST_ADD(list, memory_format("%s", word));
}

static void add_flags(CompilerArguments *list, const char *flags, const char *value) {
    while (*flags) {
        int length = (int)strcspn(flags, " %");
        LIST_ADD(list, memory_format("%.*s%s", length, flags, flags[length] == '%' ? value : ""));
        flags += length + (flags[length] != '\0');
    }
}

/* _FORTIFY_SOURCE works only with optimisation. It would take calls out of a sanitizer's sight, and
 * a second definition is a warning. */
static void add_fortification(CompilerArguments *list, int count, char *const *arguments,
                              bool tracks_heap) {
    CompilerArguments words = {0};
    for (size_t i = 0; i < list->count; i++)
        add(&words, list->items[i]);
    for (int i = 0; i < count; i++)
        arguments_expand(&words, arguments[i]);
    const char *level = NULL;
    bool is_named = false;
    for (size_t i = 0; i < words.count; i++) {
        level = strncmp(words.items[i], "-O", 2) == 0 ? words.items[i] : level;
        is_named |= strstr(words.items[i], "_FORTIFY_SOURCE") != NULL;
    }
    if (!level)
        add(list, "-O2");
    if (!is_named && !tracks_heap && !(level && strcmp(level, "-O0") == 0)) {
        add(list, "-U_FORTIFY_SOURCE"); /* some systems' clang defines it */
        add(list, "-D_FORTIFY_SOURCE=2");
    }
    arguments_free(&words);
}

static void add_wanted_flags(CompilerArguments *list, const char *library, int count,
                             char *const *arguments) {
    for (const AflVariable *row = afl_variables; row->names; row++) {
        const char *value = row->flags ? afl_variables_row_value(row) : NULL;
        if (value)
            add_flags(list, row->flags, value);
    }
    if (afl_variables_value("AFL_LLVM_IJON")) {
        add_flags(list, "-D_USE_IJON=1 -include", "");
        LIST_ADD(list, memory_format("%s/mirage-ijon.h", library));
    }
    bool hardens = afl_variables_value("AFL_HARDEN");
    if (!list->count)
        return;
    CompilerRequest users = request_read(count, arguments);
    CompilerRequest own = request_read((int)list->count, list->items);
    if (users.foreign)
        arguments_shorten(list, 0);
    else if (hardens)
        add_fortification(list, count, arguments, users.tracks_heap || own.tracks_heap);
    request_free(&users);
    request_free(&own);
}

/* A script's -x needs it, even if nothing is linked. */
static bool create_dictionary(Error *error) {
    const char *path = afl_variables_value("AFL_LLVM_DICT2FILE");
    int file = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file >= 0)
        close(file);
    return !path || file >= 0 ||
           error_system(error, "cannot write %s, which AFL_LLVM_DICT2FILE names", path);
}

bool afl_build_finish_link(const char *output, Error *error) {
    const char *path = afl_variables_value("AFL_LLVM_DICT2FILE");
    return !path || tokens_file_extend(path, output, error) ||
           error_set(error, "cannot add to the dictionary of AFL_LLVM_DICT2FILE: %s",
                     error->message);
}

bool afl_build_amend(const char *library, int count, char *const *arguments,
                     CompilerArguments *amended, Error *error) {
    if (afl_build_is_plain())
        return true;
    if (!afl_variables_check(SCOPE_BUILD, error) || !create_dictionary(error))
        return false;
    add_wanted_flags(amended, library, count, arguments);
    if (amended->count) {
        arguments_insert(amended, 0, "--start-no-unused-arguments");
        add(amended, "--end-no-unused-arguments");
    }
    int i = 0;
    for (; i < count && strcmp(arguments[i], "--") != 0; i++)
        add(amended, arguments[i]);
    if (afl_variables_value("AFL_LLVM_NO_ERROR"))
        add(amended, "-Wno-error");
    for (; i < count; i++)
        add(amended, arguments[i]);
    return true;
}

bool afl_build_is_plain(void) {
    return afl_variables_value("AFL_NOOPT");
}

char *afl_build_take_compiler(bool for_cxx) {
    const char *name = for_cxx ? "AFL_CXX" : "AFL_CC", *value = afl_variables_value(name);
    char *compiler = value ? memory_format("%s", value) : NULL;
    unsetenv(name);
    return compiler;
}
