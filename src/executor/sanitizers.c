#include "executor/sanitizers.h"

#include "abi/channel.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define UNDEFINED_BEHAVIOR 3U

static const struct {
    const char *variable;
    const char *mark; /* of its reports */
    const char *defaults, *fuzzing_defaults, *fresh_defaults;
} sanitizers[SANITIZER_COUNT] = {
    {"ASAN_OPTIONS", "AddressSanitizer", "", "malloc_context_size=0:", ""},
    {"MSAN_OPTIONS", "MemorySanitizer", "halt_on_error=1:", "malloc_context_size=0:", ""},
    {"TSAN_OPTIONS", "ThreadSanitizer", "halt_on_error=1:", "", ""},
    [UNDEFINED_BEHAVIOR] = {"UBSAN_OPTIONS", ": runtime error: ", "halt_on_error=1:", "",
                            "print_stacktrace=1:"},
    {"LSAN_OPTIONS", "LeakSanitizer", "", "", ""},
};

const char *sanitizers_variable(size_t index) {
    return sanitizers[index].variable;
}

bool sanitizers_reported(size_t index, Bytes errors) {
    const char *mark = sanitizers[index].mark;
    return errors.size && memmem(errors.data, errors.size, mark, strlen(mark));
}

bool sanitizers_any_reported(Bytes errors) {
    for (size_t i = 0; i < SANITIZER_COUNT; i++)
        if (sanitizers_reported(i, errors))
            return true;
    return false;
}

unsigned sanitizers_needed_for(Bytes report) {
    /* In the order of the table. */
    static const unsigned flags[] = {MIRAGE_HAS_ADDRESS_SANITIZER, MIRAGE_HAS_MEMORY_SANITIZER,
                                     MIRAGE_HAS_THREAD_SANITIZER};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (sanitizers_reported(i, report))
            return flags[i];
    return 0;
}

/* The value that the user last gives `name` in a variable, up to the variable's end, or NULL. */
static const char *users_value(const char *variable, const char *name) {
    const char *options = getenv(variable), *value = NULL;
    for (const char *at = options; at && (at = strstr(at, name)); at++)
        if ((at == options || strchr(":, \t\n", at[-1])) && at[strlen(name)] == '=')
            value = at + strlen(name) + 1;
    return value;
}

static bool user_sets(const char *name) {
    for (size_t i = 0; i < SANITIZER_COUNT; i++)
        if (users_value(sanitizers[i].variable, name))
            return true;
    return false;
}

void sanitizers_add_defaults(Buffer *text, size_t index, SanitizerUse use) {
    text_add(text, "%s%s", sanitizers[index].defaults,
             use == SANITIZE_FOR_FUZZING ? sanitizers[index].fuzzing_defaults
                                         : sanitizers[index].fresh_defaults);
}

void sanitizers_add_overrides(Buffer *text, size_t index, SanitizerUse use) {
    /* Without these a report could not be noticed, or not be read. */
    text_add(text, ":abort_on_error=1:handle_abort=0:log_path=stderr:print_summary=1:color=never");
    if (index == UNDEFINED_BEHAVIOR)
        text_add(text, ":report_error_type=1");
    text_add(text, ":stack_trace_format='    #%%n %%p %%F %%L" SANITIZER_FRAME_MARK "%%m+%%o)'");
    if (use >= SANITIZE_WITHOUT_LEAKS)
        text_add(text, ":detect_leaks=0");
    /* Suppressions go by names, and finding those takes a tenth of a second. */
    if (use != SANITIZE_FOR_PEOPLE && !user_sets("suppressions"))
        text_add(text, ":symbolize=0");
}

bool sanitizers_leaks_are_unwanted(void) {
    const char *value = users_value("LSAN_OPTIONS", "detect_leaks");
    if (!value)
        value = users_value("ASAN_OPTIONS", "detect_leaks");
    return value && value[0] && strchr("0fn", value[0]);
}
