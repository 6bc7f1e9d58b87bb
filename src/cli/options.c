#include "cli/options.h"

#include "abi/version.h"
#include "base/text.h"
#include "cli/quantity.h"

#include <inttypes.h>
#include <string.h>

#define DAY_MS UINT64_C(86400000)
#define MAX_WORKERS 1024U
#define HELP_INDENT 30

typedef enum OptionType {
    OPTION_SWITCH,       /* bool */
    OPTION_PATH,         /* const char *; the last one counts */
    OPTION_PATHS,        /* PathList */
    OPTION_COUNT,        /* Setting */
    OPTION_SECONDS,      /* Setting, in milliseconds */
    OPTION_MILLISECONDS, /* Setting */
    OPTION_FEATURES      /* FeatureSet */
} OptionType;

typedef struct Option {
    unsigned commands; /* CommandSet */
    char letter;
    const char *name, *value_name;
    OptionType type;
    size_t offset;
    uint64_t least, most;
    const char *help;
} Option;

#define RUNNING (COMMAND_FUZZ | COMMAND_REPRO | COMMAND_TMIN | COMMAND_CMIN)
#define EVERY_COMMAND (~0U)

#define AT(member) offsetof(Arguments, member)

static const Option options[] = {
    {COMMAND_FUZZ, 'i', "input", "SEEDS", OPTION_PATHS, AT(seeds), 0, 0,
     "a seed, or a folder of them; may be repeated"},
    {COMMAND_FUZZ, 'o', "output", "OUT", OPTION_PATH, AT(output), 0, 0,
     "the output folder (default: mirage-out)"},
    {COMMAND_FUZZ, 'x', "dict", "DICT", OPTION_PATHS, AT(target.dictionaries), 0, 0,
     "a dictionary's file or folder; may be repeated"},
    {COMMAND_FUZZ, 'j', "jobs", "N", OPTION_COUNT, AT(workers), 1, MAX_WORKERS,
     "workers (default: one for each usable core)"},
    {COMMAND_FUZZ, 'V', "time", "SECONDS", OPTION_SECONDS, AT(time_ms), 1, 10000 * DAY_MS,
     "stop after this long, such as 90, 10m or 2h"},
    {COMMAND_FUZZ, 'E', "runs", "N", OPTION_COUNT, AT(runs), 0, INT64_MAX,
     "stop after this many runs, but run every seed"},
    {COMMAND_FUZZ, 0, "stop-on-bug", NULL, OPTION_SWITCH, AT(stop_on_bug), 0, 0,
     "stop at the first bug"},
    {RUNNING, 't', "timeout", "MS", OPTION_MILLISECONDS, AT(target.timeout_ms), 1, DAY_MS,
     "time for one run (default: set from the seeds)"},
    {RUNNING, 'm', "memory", "MB", OPTION_COUNT, AT(target.memory_mb), 0, INT32_MAX,
     "resident memory for one run (default: 2048; 0: any)"},
    {COMMAND_FUZZ, 0, "max-len", "BYTES", OPTION_COUNT, AT(target.max_len), 1, MIRAGE_MAX_INPUT,
     "largest input (default: 1 MB or the largest seed)"},
    {COMMAND_FUZZ, 's', "seed", "N", OPTION_COUNT, AT(seed), 0, INT64_MAX,
     "with --runs and -j 1, repeats a campaign exactly"},
    {COMMAND_FUZZ, 0, "phantom-share", "PERCENT", OPTION_COUNT, AT(phantom_share), 0, 100,
     "the phantom's part of the time (default: by yield)"},
    {COMMAND_FUZZ, 0, "without", "NAME,...", OPTION_FEATURES, AT(without), 0, 0,
     "turn these off, and all that needs them:"},
    {COMMAND_FUZZ, 0, "check", "BINARY", OPTION_PATH, AT(check), 0, 0,
     "a sanitized build, for new entries and a sample of runs"},
    {COMMAND_FUZZ, 0, "ignore-bug", "ID", OPTION_PATHS, AT(ignored_bugs), 0, 0,
     "do not fail or stop for this bug; may be repeated"},
    {COMMAND_FUZZ, 0, "mutator", "LIBRARY", OPTION_PATHS, AT(mutators), 0, 0,
     "an AFL++ custom mutator; may be repeated"},
    {COMMAND_FUZZ, 0, "sync", "DIR", OPTION_PATHS, AT(sync_folders), 0, 0,
     "exchange entries with afl-fuzz -o DIR"},
    {COMMAND_FUZZ, 0, "cluster", "URL", OPTION_PATH, AT(cluster), 0, 0,
     "share the campaign through nats://HOST:PORT/NAME"},
    {RUNNING, 'e', "extension", "EXT", OPTION_PATH, AT(extension), 0, 0,
     "the extension of the input's file"},
    {RUNNING, 'f', "file", "FILE", OPTION_PATH, AT(input_file), 0, 0,
     "the file from which the target reads its input"},
    {RUNNING, 0, "work-folder", "DIR", OPTION_PATH, AT(work_folder), 0, 0,
     "where the target runs (default: a scratch folder)"},
    {RUNNING, 0, "allow-write", "PATH", OPTION_PATHS, AT(writable), 0, 0,
     "let the target write there; may be repeated"},
    {RUNNING, 0, "allow-network", NULL, OPTION_SWITCH, AT(allow_network), 0, 0,
     "let the target use TCP"},
    {COMMAND_REPRO, 0, "gdb", NULL, OPTION_SWITCH, AT(gdb), 0, 0, "run it under gdb"},
    {COMMAND_TMIN | COMMAND_REPORT, 'o', "output", "FILE", OPTION_PATH, AT(output), 0, 0,
     "where to write the result"},
    {COMMAND_CMIN, 'o', "output", "DIR", OPTION_PATH, AT(output), 0, 0,
     "where to put the inputs that are kept"},
    {COMMAND_COV, 0, "lcov", "FILE", OPTION_PATH, AT(lcov), 0, 0,
     "also write a tracefile for genhtml"},
    {COMMAND_COV | COMMAND_STUCK, 'n', "limit", "N", OPTION_COUNT, AT(limit), 0, INT32_MAX,
     "show this many rows (0: all)"},
    {COMMAND_REPAIR, 'o', "output", "FILE", OPTION_PATH, AT(output), 0, 0,
     "where to write the repaired binary"},
    {COMMAND_REPAIR, 0, "minimal", NULL, OPTION_SWITCH, AT(minimal), 0, 0,
     "add probes only at blind branches"},
    {COMMAND_AUDIT | COMMAND_REPAIR, 0, "probe-call", "SYMBOL", OPTION_PATHS, AT(probe_calls), 0, 0,
     "count calls of SYMBOL as probes; may be repeated"},
    {COMMAND_AUDIT, 0, "list", NULL, OPTION_SWITCH, AT(list), 0, 0,
     "list each error with its address, file and line"},
    {EVERY_COMMAND & ~COMMAND_FUZZ, 0, "json", NULL, OPTION_SWITCH, AT(json), 0, 0,
     "print all of it as JSON"},
    {EVERY_COMMAND, 'h', "help", NULL, OPTION_SWITCH, AT(help), 0, 0, "show this text"},
};

static bool can_be_off(Feature feature) {
    return feature != STAGE_SEEDS;
}

static bool add_feature(const char *name, size_t length, FeatureSet *set, Error *error) {
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        const char *known = feature_name(feature);
        if (can_be_off(feature) && strlen(known) == length && strncmp(known, name, length) == 0) {
            *set |= 1U << feature;
            return true;
        }
    }
    error_set(error, "--without cannot turn off '%.*s': choose from", (int)MIN(length, 64), name);
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (can_be_off(feature))
            error_set(error, "%s %s", error->message, feature_name(feature));
    return false;
}

static bool set_features(const char *names, FeatureSet *set, Error *error) {
    for (;;) {
        size_t length = strcspn(names, ",");
        if (!add_feature(names, length, set, error))
            return false;
        if (!names[length])
            return true;
        names += length + 1;
    }
}

static bool set_number(const Option *option, const char *value, Setting *setting, Error *error) {
    bool is_count = option->type == OPTION_COUNT;
    uint64_t unit_ms = option->type == OPTION_SECONDS ? 1000 : 1;
    setting->given = is_count ? quantity_count(value, &setting->value)
                              : quantity_time(value, unit_ms, &setting->value);
    if (setting->given && setting->value >= option->least && setting->value <= option->most)
        return true;
    char letter[8] = "";
    if (option->letter)
        memcpy(letter, (char[]){'-', option->letter, ',', ' '}, 4);
    if (is_count)
        return error_set(error,
                         "%s--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                         letter, option->name, option->least, option->most, value);
    return error_set(error,
                     "%s--%s takes a time from 1ms to %" PRIu64 "d, such as 500ms, 90s, 10m or 2h, "
                     "not '%s'",
                     letter, option->name, option->most / DAY_MS, value);
}

static bool set(const Option *option, const char *value, Arguments *arguments, Error *error) {
    void *member = (char *)arguments + option->offset;
    switch (option->type) {
    case OPTION_PATH:
        *(const char **)member = value;
        return true;
    case OPTION_PATHS:
        LIST_ADD((PathList *)member, memory_format("%s", value));
        return true;
    case OPTION_FEATURES:
        return set_features(value, member, error);
    default:
        return set_number(option, value, member, error);
    }
}

/* Sets `value` if the word holds one, as `-j4` and `--jobs=4` do. Names are never abbreviated, so
 * that a new option cannot change the meaning of an old command line. */
static const Option *find(CommandSet command, const char *word, const char **value) {
    for (const Option *option = options; option < options + COUNT_OF(options); option++) {
        size_t length = strlen(option->name);
        if (!(option->commands & command))
            continue;
        if (option->letter && word[1] == option->letter) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
        if (word[1] == '-' && strcspn(word + 2, "=") == length &&
            strncmp(word + 2, option->name, length) == 0) {
            *value = word[2 + length] ? word + 3 + length : NULL;
            return option;
        }
    }
    return NULL;
}

static bool take_binary(const char *word, Arguments *arguments, Error *error) {
    if (arguments->binary)
        return error_set(error, "unexpected argument '%s': name one binary", word);
    arguments->binary = word;
    return true;
}

/* Takes one option and its value from `words`. */
static bool take_option(CommandSet command, char *const **words, Arguments *arguments,
                        Error *error) {
    const char *word = *(*words)++, *value = NULL;
    if (word[0] != '-' && command & (COMMAND_AUDIT | COMMAND_REPAIR))
        return take_binary(word, arguments, error);
    if (word[0] != '-' && command != COMMAND_FUZZ) {
        LIST_ADD(&arguments->operands, memory_format("%s", word));
        return true;
    }
    if (word[0] != '-')
        return error_set(error, "unexpected argument '%s': the target's command goes after --",
                         word);
    const Option *option = find(command, word, &value);
    if (!option)
        return error_set(error, "unknown option %s: --help lists them", word);
    if (option->type == OPTION_SWITCH) {
        *((bool *)arguments + option->offset) = true;
        return !value || error_set(error, "%s: --%s takes no value", word, option->name);
    }
    if (!value && **words && strncmp(**words, "--", 2) != 0)
        value = *(*words)++;
    if (!value || !value[0])
        return error_set(error, "%s needs a value: %s", word, option->value_name);
    return set(option, value, arguments, error);
}

bool options_parse(CommandSet command, char *const *words, Arguments *arguments, Error *error) {
    while (*words && strcmp(*words, "--") != 0)
        if (!take_option(command, &words, arguments, error))
            return false;
    for (; words[0] && words[1]; words++) {
        if (!(command & (COMMAND_AUDIT | COMMAND_REPAIR)))
            target_add_word(&arguments->target, words[1]);
        else if (!take_binary(words[1], arguments, error))
            return false;
    }
    return true;
}

void options_free(Arguments *arguments) {
    target_free(&arguments->target);
    path_list_free(&arguments->seeds);
    path_list_free(&arguments->operands);
    path_list_free(&arguments->probe_calls);
    path_list_free(&arguments->ignored_bugs);
    path_list_free(&arguments->sync_folders);
    path_list_free(&arguments->mutators);
    path_list_free(&arguments->writable);
}

static void add_option_help(const Option *option, Buffer *text) {
    size_t start = text->size;
    text_add(text, option->letter ? "  -%c, " : "      ", option->letter);
    text_add(text, "--%s %s", option->name, option->value_name ? option->value_name : "");
    text_add(text, "%*s%s\n", MAX(HELP_INDENT - (int)(text->size - start), 1), "", option->help);
    for (Feature feature = 0; option->type == OPTION_FEATURES && feature < FEATURE_COUNT; feature++)
        if (can_be_off(feature))
            text_add(text, "          %-12s%s\n", feature_name(feature), feature_summary(feature));
}

void options_add_help(CommandSet command, Buffer *text) {
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].commands & command)
            add_option_help(&options[i], text);
}
