#include "cli/harness/companions.h"

#include "abi/libfuzzer.h"
#include "abi/version.h"
#include "base/text.h"
#include "cli/harness/harness_file.h"
#include "cli/harness/options_file.h"
#include "cli/io/console.h"
#include "exchange/seeds.h"
#include "executor/program_file.h"
#include "store/archive.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_TIMEOUT_SECONDS UINT64_C(86400)
/* ClusterFuzz lets the file set no others. */
#define ALLOWED_VARIABLES " afl_driver_dont_defer godebug "
#define OTHER_TOOLS_SECTIONS " afl honggfuzz centipede hwasan grammar "
/* They concern only what libFuzzer prints. */
#define SILENT_FLAGS " close_fd_mask verbosity print_final_stats "

/* The work on one NAME.options. */
typedef struct OptionsUse {
    Companions *companions;
    Target *target;
    const char *path;
    Buffer used, ignored; /* for the user */
    bool guards;          /* the harness has flags to obey while it is fuzzed */
    Error *error;
} OptionsUse;

/* `words` has a space before and after each. */
static bool is_among(const char *words, const char *word) {
    char *spaced = memory_format(" %s ", word);
    bool found = strstr(words, spaced);
    free(spaced);
    return found;
}

static bool is_plain_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Takes over `path`. */
static char *if_plain_file(char *path) {
    if (is_plain_file(path))
        return path;
    free(path);
    return NULL;
}

static char *beside(const OptionsUse *use, const char *name) {
    int folder = name[0] == '/' ? 0 : (int)(path_name(use->path) - use->path);
    return memory_format("%.*s%s", folder, use->path, name);
}

static void note(Buffer *list, const FileOption *option) {
    bool is_flag = strcmp(option->section, "libfuzzer") == 0;
    text_add(list, "%s%s%s%s%s=%s", list->size ? ", " : "", is_flag ? "" : "[",
             is_flag ? "" : option->section, is_flag ? "" : "] ", option->key, option->value);
}

static void set_variable(Companions *companions, const char *name, const char *value) {
    const char *old = getenv(name);
    LIST_ADD(&companions->former, memory_format("%s%s%s", name, old ? "=" : "", old ? old : ""));
    setenv(name, value, true);
}

/* A sanitizer takes the last value that it reads, and so the user's own. */
static void add_sanitizer_option(Companions *companions, const char *variable, const char *key,
                                 const char *value) {
    const char *later = getenv(variable);
    const char *quote = strpbrk(value, " \t,:") && !strchr("'\"", value[0]) ? "'" : "";
    char *all = memory_format("%s=%s%s%s%s%s", key, quote, value, quote, later ? ":" : "",
                              later ? later : "");
    set_variable(companions, variable, all);
    free(all);
}

static char *upper(char *text) {
    for (char *at = text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return text;
}

static void take_sanitizer_option(OptionsUse *use, const FileOption *option) {
    char *variable = upper(memory_format("%s_options", option->section));
    char *path = strcmp(option->key, "suppressions") == 0 ? beside(use, option->value) : NULL;
    add_sanitizer_option(use->companions, variable, option->key,
                         path && file_exists(path) ? path : option->value);
    note(&use->used, option);
    free(path);
    free(variable);
}

static void take_variable(OptionsUse *use, const FileOption *option) {
    char *name = upper(memory_format("%s", option->key));
    if (!is_among(ALLOWED_VARIABLES, option->key)) {
        note(&use->ignored, option);
    } else if (!getenv(name)) {
        set_variable(use->companions, name, option->value);
        note(&use->used, option);
    }
    free(name);
}

/* ClusterFuzz draws from random(LOW, HIGH) at each start. A verdict must repeat, so this is HIGH.
 * As for libFuzzer, a number below 0 is as good as 0. */
static bool read_number(const OptionsUse *use, const FileOption *option, uint64_t *number) {
    char digits[19] = "", end[2] = "";
    int length = 0;
    const char *value = option->value;
    bool negative = value[0] == '-';
    if (sscanf(value + negative, "%18[0-9]%n", digits, &length) == 1)
        length += negative;
    else if (sscanf(value, "random( %*[0-9] , %18[0-9] %1[)]%n", digits, end, &length) != 2)
        length = 0;
    *number = negative ? 0 : strtoull(digits, NULL, 10);
    return (length && !value[length]) ||
           error_set(use->error, "%s:%zu: %s takes a whole number, not '%.64s'", use->path,
                     option->line, option->key, value);
}

static void take_limit(OptionsUse *use, const FileOption *option, Setting users, Setting *limit,
                       uint64_t value) {
    if (users.given)
        return;
    *limit = (Setting){true, value};
    note(&use->used, option);
}

/* Returns false if the command has that flag already. */
static bool add_flag(Target *target, const char *name, const char *value) {
    for (size_t i = 1; i < target->command.count; i++)
        if (libfuzzer_value(target->command.items[i], name))
            return false;
    char *word = memory_format("-%s=%s", name, value);
    target_add_word(target, word);
    target->added_words = (Setting){true, target->added_words.value + 1};
    free(word);
    return true;
}

static void add_number_flag(Target *target, const char *name, uint64_t number) {
    char *value = memory_format("%" PRIu64, number);
    add_flag(target, name, value);
    free(value);
}

static bool take_number(OptionsUse *use, const FileOption *option) {
    Companions *companions = use->companions;
    Target *target = use->target;
    uint64_t number = 0;
    if (!read_number(use, option, &number))
        return false;
    if (strcmp(option->key, "timeout") == 0) {
        take_limit(use, option, target->timeout_ms, &companions->timeout_ms,
                   1000 * (number ? MIN(number, MAX_TIMEOUT_SECONDS) : MAX_TIMEOUT_SECONDS));
    } else if (strcmp(option->key, "rss_limit_mb") == 0) {
        take_limit(use, option, target->memory_mb, &companions->memory_mb, MIN(number, INT32_MAX));
    } else if (strcmp(option->key, "detect_leaks") == 0) {
        if (!number)
            add_sanitizer_option(companions, "ASAN_OPTIONS", option->key, "0");
        note(&use->used, option);
    } else if (number && strcmp(option->key, "max_len") == 0) {
        take_limit(use, option, target->max_len, &companions->max_len,
                   MIN(number, MIRAGE_MAX_INPUT));
    } else if (number) {
        add_number_flag(target, option->key, number);
        use->guards = true;
        note(&use->used, option);
    }
    return true;
}

static void take_dictionary(OptionsUse *use, const FileOption *option) {
    use->companions->dictionary = if_plain_file(beside(use, option->value));
    if (!use->companions->dictionary && !use->target->dictionaries.count)
        console_complain("warning: %s:%zu: the dictionary '%s' is missing, and is left out",
                         use->path, option->line, option->value);
}

static bool is_libfuzzers(const char *key) {
    char *word = memory_format("-%s=0", key);
    bool known = libfuzzer_set(&(LibFuzzerFlags){0}, word) || is_among(LIBFUZZER_UNSUPPORTED, key);
    free(word);
    return known;
}

/* A flag that libFuzzer does not know is for the harness's LLVMFuzzerInitialize. */
static bool take_flag(OptionsUse *use, const FileOption *option) {
    const char *key = option->key;
    if (is_among(" max_len timeout rss_limit_mb malloc_limit_mb detect_leaks only_ascii ", key))
        return take_number(use, option);
    if (is_among(LIBFUZZER_TUNING SILENT_FLAGS, key))
        return true;
    if (strcmp(key, "dict") == 0)
        take_dictionary(use, option);
    else if (is_libfuzzers(key) || strstr(option->value, "@@"))
        note(&use->ignored, option);
    else if (add_flag(use->target, key, option->value))
        note(&use->used, option);
    return true;
}

static bool take_option(OptionsUse *use, const FileOption *option) {
    if (strcmp(option->section, "libfuzzer") == 0)
        return take_flag(use, option);
    if (is_among(" asan msan ubsan ", option->section))
        take_sanitizer_option(use, option);
    else if (strcmp(option->section, "env") == 0)
        take_variable(use, option);
    else if (!is_among(OTHER_TOOLS_SECTIONS, option->section))
        note(&use->ignored, option);
    return true;
}

/* A harness that obeys its flags takes its limit for one allocation from them too. */
static void turn_on_guards(const OptionsUse *use, unsigned usual_mb) {
    Target *target = use->target;
    LibFuzzerFlags flags = {0};
    set_variable(use->companions, LIBFUZZER_STRICT_ENV, "1");
    add_number_flag(
        target, "rss_limit_mb",
        setting_or(target->memory_mb, setting_or(use->companions->memory_mb, usual_mb)));
    for (size_t i = 1; i < target->command.count; i++)
        libfuzzer_set(&flags, target->command.items[i]);
    use->companions->only_ascii = flags.only_ascii;
}

static void tell(const char *opening, const char *path, Buffer *list) {
    char *text = text_take(list);
    if (text[0])
        console_complain("%s %s: %s", opening, path_name(path), text);
    free(text);
}

static bool use_options(OptionsUse *use, unsigned usual_mb) {
    Buffer text = {0};
    OptionsFile file = {0};
    bool ok = file_read(use->path, OPTIONS_FILE_MAX_BYTES, &text, use->error) &&
              options_file_parse(&file, use->path, buffer_bytes(&text), use->error);
    for (size_t i = 0; ok && i < file.count; i++)
        ok = take_option(use, &file.items[i]);
    if (ok && use->guards)
        turn_on_guards(use, usual_mb);
    if (!ok)
        use->used.size = use->ignored.size = 0;
    tell("using", use->path, &use->used);
    tell("warning: ignored in", use->path, &use->ignored);
    options_file_free(&file);
    buffer_free(&text);
    return ok;
}

static char *find_seed_corpus(const char *program) {
    char *path = NULL;
    for (const char *const *extension = archive_extensions; *extension && !path; extension++)
        path = if_plain_file(memory_format("%s" SEED_CORPUS_SUFFIX "%s", program, *extension));
    return path;
}

bool companions_apply(Companions *companions, Target *target, unsigned usual_mb, Error *error) {
    target_drop_added_words(target);
    char *program =
        target->no_companions ? NULL : program_file_find(target->command.items[0], &(Error){0});
    if (!program)
        return true;
    char *options = if_plain_file(memory_format("%s.options", program));
    char *dictionary = if_plain_file(memory_format("%s.dict", program));
    char *seed_corpus = find_seed_corpus(program);
    bool ok = true;
    if ((options || dictionary || seed_corpus) && harness_file_is(program)) {
        OptionsUse use = {companions, target, options, .error = error};
        ok = !options || use_options(&use, usual_mb);
        if (!companions->dictionary && dictionary)
            companions->dictionary = memory_format("%s", dictionary);
        if (seed_corpus)
            companions->seed_corpus = memory_format("%s", seed_corpus);
    }
    free(seed_corpus);
    free(dictionary);
    free(options);
    free(program);
    return ok;
}

void companions_free(Companions *companions) {
    for (size_t i = companions->former.count; i-- > 0;) {
        char *value = companions->former.items[i];
        const char *name = strsep(&value, "=");
        if (value)
            setenv(name, value, true);
        else
            unsetenv(name);
    }
    path_list_free(&companions->former);
    free(companions->dictionary);
    free(companions->seed_corpus);
    *companions = (Companions){0};
}
