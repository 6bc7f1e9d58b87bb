#include "triage/writeup.h"

#include "base/text.h"
#include "triage/diagnosis.h"
#include "triage/leaks.h"
#include "triage/stack.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

static void add_word(Buffer *command, const char *word) {
    text_add(command, " ");
    text_add_shell_word(command, word);
}

/* Returns whether the word had an @@. */
static bool add_argument(Buffer *command, const char *word, const char *input_path) {
    Buffer filled = {0};
    const char *rest = word;
    for (const char *mark = strstr(rest, "@@"); mark; mark = strstr(rest, "@@")) {
        text_add(&filled, "%.*s%s", (int)(mark - rest), rest, input_path);
        rest = mark + 2;
    }
    text_add(&filled, "%s", rest);
    char *argument = text_take(&filled);
    add_word(command, argument);
    free(argument);
    return rest != word;
}

/* The options under which the sanitizers saw it: without them, UBSan would not even stop. */
static void add_environment(Buffer *command, Bytes errors, bool with_defaults) {
    for (size_t i = 0; sanitizers_speak_in(errors) && i < SANITIZER_COUNT; i++) {
        const char *users = getenv(sanitizer_variable(i));
        Buffer options = {0};
        if (with_defaults && sanitizer_speaks_in(i, errors))
            sanitizer_add_defaults(&options, i, SANITIZE_FOR_PEOPLE);
        if (users && users[0])
            text_add(&options, "%s", users);
        else if (options.size)
            options.size--;
        char *value = text_take(&options);
        if (value[0]) {
            text_add(command, " %s=", sanitizer_variable(i));
            text_add_shell_word(command, value);
        }
        free(value);
    }
}

static void add_direct_command(Buffer *command, const Binary *binary, const char *input_path) {
    char *const *argv = binary->executor.argv;
    add_word(command, argv[0]);
    bool named = false;
    for (size_t i = 1; argv[i]; i++)
        named |= add_argument(command, argv[i], input_path);
    if (!named) {
        text_add(command, "%s", binary->harness ? "" : " <");
        add_word(command, input_path);
    }
}

static void add_option(Buffer *command, const char *name, const char *value) {
    if (value) {
        text_add(command, " %s", name);
        add_word(command, value);
    }
}

static void add_repro_command(Buffer *command, const Binary *binary, const char *input_path) {
    const ExecutorOptions *options = &binary->executor;
    const Surroundings *around = &options->surroundings;
    char *self = realpath("/proc/self/exe", NULL);
    add_word(command, self ? self : "mirage");
    free(self);
    text_add(command, " repro --timeout %u --memory %u", options->timeout_ms, options->memory_mb);
    add_option(command, "--extension", around->extension);
    add_option(command, "--file", around->input_file);
    add_option(command, "--work-folder", around->work_folder);
    for (size_t i = 0; i < around->writable_count; i++)
        add_option(command, "--allow-write", around->writable[i]);
    text_add(command, "%s", around->allow_network ? " --allow-network" : "");
    add_word(command, input_path);
    text_add(command, " --");
    for (char *const *word = options->argv; *word; word++)
        add_word(command, *word);
}

static char *make_command(const FreshRun *run, const Binary *binary, const char *input_path) {
    const Surroundings *around = &binary->executor.surroundings;
    /* By itself the target would look for its input elsewhere, or take all the memory or the disk.
     */
    bool needs_mirage = around->extension || around->input_file || around->work_folder ||
                        run->status == RUN_OUT_OF_MEMORY || run->signal == SIGXFSZ;
    Buffer command = {0};
    text_add(&command, "cd");
    add_word(&command, binary->folder);
    text_add(&command, " &&");
    add_environment(&command, buffer_bytes(&run->errors), !needs_mirage);
    if (needs_mirage)
        add_repro_command(&command, binary, input_path);
    else
        add_direct_command(&command, binary, input_path);
    return text_take(&command);
}

static void add_kind(Buffer *report, const Bug *bug, const FreshRun *run, const Binary *binary) {
    text_add(report, "Kind:   %s", bug->kind);
    if (run->status == RUN_TIMEOUT)
        text_add(report, " (still running after %u ms)", binary_hang_ms(binary));
    else if (run->status == RUN_OUT_OF_MEMORY)
        text_add(report, " (over %u MB resident)", binary->executor.memory_mb);
    else if (run->signal && sigabbrev_np(run->signal))
        text_add(report, " (SIG%s)", sigabbrev_np(run->signal));
    text_add(report, "\n");
}

static void add_rate(Buffer *report, const Bug *bug) {
    text_add(report, "Rate:   reproduces in %u of %u fresh process%s%s\n", bug->reproduced,
             bug->tries, bug->tries == 1 ? "" : "es", bug_is_flaky(bug) ? ": flaky" : "");
    if (bug_is_unconfirmed(bug))
        text_add(report,
                 "\nIt failed only while fuzzing. The target may keep state between runs, or an\n"
                 "earlier input may have damaged its memory, which --check would find.\n");
    else if (diagnosis_is_leak(bug->kind) && bug->input_size == 0)
        text_add(report, "\nEven an empty input leaks this, so no input is to blame.\n");
}

static void add_call(Buffer *report, size_t number, const Call *call) {
    text_add(report, "    #%-2zu %s", number, call->function ? call->function : "?");
    if (call->file)
        text_add(report, call->line ? " at %s:%u" : " at %s", call->file, call->line);
    else
        text_add(report, " in %s+0x%" PRIx64, call->module, call->address);
    text_add(report, call->inlined ? " (inlined)\n" : "\n");
}

static void add_stack(Buffer *report, const Bug *bug, const FreshRun *run, const Stack *stack) {
    if (!stack->count)
        text_add(report, "\nNo stack could be recorded.\n");
    else
        text_add(report, "\nStack%s:\n", diagnosis_is_leak(bug->kind) ? " of the allocation" : "");
    bool own = false, lines = false;
    for (size_t i = 0; i < stack->count; i++) {
        add_call(report, i, &stack->items[i]);
        own |= stack->items[i].own;
        lines |= stack->items[i].own && stack->items[i].file;
    }
    if (run->frame_count == FRESH_MAX_FRAMES && stack->count >= FRESH_MAX_FRAMES)
        text_add(report, "    ...\n");
    if (own && !lines)
        text_add(report, "\nFor files and lines, build the target with -g and do not strip it.\n");
}

static void add_errors(Buffer *report, Bytes errors) {
    if (errors.size == 0)
        return;
    Buffer unmarked = {0}, plain = {0};
    leaks_hide_marks(&unmarked, errors);
    stack_hide_variants(&plain, buffer_bytes(&unmarked));
    text_add(report, "\nThe end of the target's standard error:\n");
    text_add_printable(report, buffer_bytes(&plain));
    buffer_free(&unmarked);
    buffer_free(&plain);
}

void writeup_fill(BugDetails *details, const Bug *bug, const FreshRun *run, const Binary *binary,
                  const char *input_path) {
    Buffer *report = &details->report;
    details->command = make_command(run, binary, input_path);
    text_add(report, "Bug:    %s\n", bug->id);
    add_kind(report, bug, run, binary);
    if (bug->place[0])
        text_add(report, "Place:  %s\n", bug->place);
    text_add(report, "Input:  %zu byte%s\n", bug->input_size, bug->input_size == 1 ? "" : "s");
    add_rate(report, bug);
    text_add(report, "\nReproduce:\n    %s\n", details->command);
    add_stack(report, bug, run, &details->stack);
    add_errors(report, buffer_bytes(&run->errors));
}
