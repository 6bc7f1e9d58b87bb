#include "cli/target/afl_settings.h"

#include "abi/version.h"
#include "afl/definitions.h"
#include "afl/variables.h"
#include "base/text.h"
#include "cli/io/console.h"
#include "cli/options/quantity.h"
#include "cli/target/preloads.h"
#include "executor/sanitizers.h"
#include "executor/server/invocation.h"

#include <inttypes.h>
#include <string.h>

#define SHOWN_SIZE 60U
#define MOST_SECONDS INT32_MAX

static bool refuse_value(const char *name, const char *value, const char *wanted, Error *error) {
    char shown[SHOWN_SIZE];
    text_copy_line(shown, sizeof shown, value);
    return error_set(error, "%s must be %s, not '%s'", name, wanted, shown);
}

/* Without the spaces or the CR that a file of variables leaves around it. */
static bool read_count(const char *text, uint64_t *count) {
    text += strspn(text, " \t");
    char *digits = memory_format("%.*s", (int)strcspn(text, " \t\r\n"), text);
    const char *rest = text + strlen(digits);
    bool ok = quantity_count(digits, count) && !rest[strspn(rest, " \t\r\n")];
    free(digits);
    return ok;
}

/* Leaves `setting` alone if the variable is not set. */
static bool read_setting(const char *name, const char *unit, uint64_t most, Setting *setting,
                         Error *error) {
    const char *value = afl_variables_value(name);
    uint64_t count = 0;
    if (value && (!read_count(value, &count) || count > most)) {
        char *wanted = memory_format("a whole number of %s, up to %" PRIu64, unit, most);
        refuse_value(name, value, wanted, error);
        free(wanted);
        return false;
    }
    if (count)
        *setting = (Setting){true, count};
    return true;
}

/* A process's parent sees only the lowest byte of its status, so -1 is 255. */
static bool read_exit_code(Setting *code, Error *error) {
    const char *name = "AFL_CRASH_EXITCODE", *value = getenv(name);
    uint64_t count = 0;
    if (!value || !value[0])
        return true;
    if (!read_count(value + (value[0] == '-'), &count) || count > UINT8_MAX)
        return refuse_value(name, value, "an exit status from -255 to 255", error);
    *code = (Setting){true, (uint8_t)(value[0] == '-' ? -count : count)};
    return true;
}

static void take_passed(const AflVariable *row, PathList *definitions) {
    PathList names = {0};
    afl_variables_list_present(row, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *definition = memory_format("%s=%s", names.items[i], getenv(names.items[i]));
        definitions_put(definitions, definition);
        free(definition);
    }
    path_list_free(&names);
}

static bool take_definitions(const char *text, PathList *definitions, Error *error) {
    PathList given = {0};
    Error cause;
    bool ok =
        definitions_parse(text, &given, &cause) ||
        error_set(error, "AFL_TARGET_ENV must be like A=1 B='two words', but %s", cause.message);
    for (size_t i = 0; i < given.count; i++) {
        char *anchored = invocation_anchor_variable(given.items[i]);
        definitions_put(definitions, anchored);
        free(anchored);
    }
    path_list_free(&given);
    return ok;
}

bool afl_settings_override(TargetVariables *variables, Error *error) {
    const char *preloads = afl_variables_value("AFL_PRELOAD");
    const char *definitions = afl_variables_value("AFL_TARGET_ENV");
    for (const AflVariable *row = afl_variables; row->names; row++)
        if (row->treatment == VARIABLE_PASSED)
            take_passed(row, &variables->environment);
    if (definitions && !take_definitions(definitions, &variables->environment, error))
        return false;
    if (preloads) {
        path_list_free(&variables->preloads);
        preloads_parse(preloads, &variables->preloads);
    }
    return read_exit_code(&variables->crash_exit_code, error) &&
           read_setting("AFL_FORKSRV_INIT_TMOUT", "milliseconds", INT32_MAX, &variables->start_ms,
                        error);
}

bool afl_settings_adopt(const TargetVariables *variables, const TargetVariables *adopted,
                        const char *program, Error *error) {
    for (size_t i = 0; i < SANITIZER_COUNT; i++) {
        const char *name = sanitizers_variable(i);
        const char *options = definitions_find(&variables->environment, name);
        const char *former = adopted ? definitions_find(&adopted->environment, name) : NULL;
        if (options && !(former && strcmp(options, former) == 0))
            setenv(name, options, true);
    }
    return preloads_check(variables, program, error);
}

/* For afl-fuzz, -t only puts a run off, and the longer of the two makes it a hang. */
static bool take_hang_limit(Target *target, Error *error) {
    Setting limit = {0};
    if (!read_setting("AFL_HANG_TMOUT", "milliseconds", DAY_MS, &limit, error))
        return false;
    if (limit.value > setting_or(target->timeout_ms, 0)) {
        target->timeout_ms = limit;
        target->timeout_is_ceiling = true;
    }
    return true;
}

static bool mentions(const PathList *command, const char *part) {
    for (size_t i = 1; i < command->count; i++)
        if (strstr(command->items[i], part))
            return true;
    return false;
}

static bool replace_placeholder(PathList *command, Error *error) {
    const char *placeholder = afl_variables_value("AFL_INPUT_PLACEHOLDER");
    if (!placeholder || strcmp(placeholder, "@@") == 0 || !mentions(command, placeholder))
        return true;
    bool clashes = false;
    for (size_t i = 1; i < command->count; i++) {
        Buffer text = {0};
        for (const char *at = command->items[i]; *at;) {
            bool is_placeholder = strncmp(at, placeholder, strlen(placeholder)) == 0;
            clashes |= !is_placeholder && strncmp(at, "@@", 2) == 0;
            buffer_append(&text,
                          is_placeholder ? text_bytes("@@") : (Bytes){(const uint8_t *)at, 1});
            at += is_placeholder ? strlen(placeholder) : 1;
        }
        free(command->items[i]);
        command->items[i] = text_take(&text);
    }
    return !clashes ||
           error_set(error, "AFL_INPUT_PLACEHOLDER cannot keep @@ from standing for the input: "
                            "move the argument that has @@ into a script that starts the target");
}

bool afl_settings_for_command(Arguments *arguments, Error *error) {
    for (const AflVariable *row = afl_variables; row->names; row++)
        if (row->treatment == VARIABLE_WITHHELD)
            afl_variables_unset(row);
    if (afl_variables_value("AFL_NO_FORKSRV"))
        arguments->without |= technique_set("snapshot");
    return afl_variables_check(SCOPE_TARGET, error) && take_hang_limit(&arguments->target, error) &&
           replace_placeholder(&arguments->target.command, error);
}

static void warn_of_unknown(void) {
    PathList names = {0};
    afl_variables_list_unknown(&names);
    for (size_t i = 0; i < names.count; i++)
        console_complain("warning: %s has no effect: AFL++ 5 has no such variable either",
                         names.items[i]);
    path_list_free(&names);
}

bool afl_settings_for_campaign(Arguments *arguments, Error *error) {
    if (!afl_variables_value("AFL_IGNORE_UNKNOWN_ENVS"))
        warn_of_unknown();
    arguments->stop_on_bug |= afl_variables_value("AFL_BENCH_UNTIL_CRASH") != NULL;
    if (afl_variables_value("AFL_BENCH_JUST_ONE") && !arguments->runs.given)
        arguments->runs = (Setting){true, 0};
    if (afl_variables_value("AFL_IGNORE_TIMEOUTS"))
        path_list_add_once(&arguments->ignored_bugs, "timeout");
    if (afl_variables_value("AFL_DISABLE_TRIM"))
        arguments->without |= technique_set("trim");
    if (afl_variables_value("AFL_NO_SYNC"))
        path_list_free(&arguments->sync_folders);
    Setting *max_len = &arguments->target.max_len;
    return afl_variables_check(SCOPE_CAMPAIGN, error) &&
           read_setting("AFL_EXIT_ON_TIME", "seconds", MOST_SECONDS, &arguments->idle_seconds,
                        error) &&
           (max_len->given ||
            read_setting("AFL_INPUT_LEN_MAX", "bytes", MIRAGE_MAX_INPUT, max_len, error));
}
