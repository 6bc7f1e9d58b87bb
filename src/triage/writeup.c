#include "triage/writeup.h"

#include "base/text.h"
#include "triage/diagnosis.h"

#include <inttypes.h>
#include <string.h>

static void add_kind(Buffer *report, const Bug *bug, const FreshRun *run, const Trial *trial) {
    text_add(report, "Kind:   %s", bug->kind);
    if (run->status == RUN_TIMEOUT)
        text_add(report, " (still running after %u ms)", trial->options->timeout_ms);
    else if (run->status == RUN_OUT_OF_MEMORY)
        text_add(report, " (over %u MB resident)", trial->options->memory_mb);
    else if (run->signal && sigabbrev_np(run->signal))
        text_add(report, " (SIG%s)", sigabbrev_np(run->signal));
    text_add(report, "\n");
}

/* Returns whether the word had an @@. */
static bool add_argument(Buffer *report, const char *word, const char *input_path) {
    Buffer filled = {0};
    const char *rest = word;
    for (const char *mark = strstr(rest, "@@"); mark; mark = strstr(rest, "@@")) {
        text_add(&filled, "%.*s%s", (int)(mark - rest), rest, input_path);
        rest = mark + 2;
    }
    text_add(&filled, "%s", rest);
    char *argument = text_take(&filled);
    text_add(report, " ");
    text_add_shell_word(report, argument);
    free(argument);
    return rest != word;
}

static void add_command(Buffer *report, const Trial *trial) {
    char *const *argv = trial->options->argv;
    text_add(report, "\nReproduce:\n    cd ");
    text_add_shell_word(report, trial->folder);
    text_add(report, " && ");
    text_add_shell_word(report, argv[0]);
    bool named = false;
    for (size_t i = 1; argv[i]; i++)
        named |= add_argument(report, argv[i], trial->input_path);
    if (!named) {
        text_add(report, trial->harness ? " " : " < ");
        text_add_shell_word(report, trial->input_path);
    }
    text_add(report, "\n");
}

static void add_call(Buffer *report, size_t number, const Call *call) {
    text_add(report, "    #%-2zu %s", number, call->function ? call->function : "?");
    if (call->file)
        text_add(report, call->line ? " at %s:%u" : " at %s", call->file, call->line);
    else
        text_add(report, " in %s+0x%" PRIx64, call->module, call->address);
    text_add(report, call->inlined ? " (inlined)\n" : "\n");
}

static void add_stack(Buffer *report, const FreshRun *run, const Stack *stack) {
    text_add(report, stack->count ? "\nStack:\n" : "\nNo stack could be recorded.\n");
    bool own = false, lines = false;
    for (size_t i = 0; i < stack->count; i++) {
        add_call(report, i, &stack->items[i]);
        own |= stack->items[i].own;
        lines |= stack->items[i].own && stack->items[i].file;
    }
    if (diagnosis_is_recursion(run, stack))
        text_add(report, "\nThe recursion goes deeper than is shown: suspect a stack overflow.\n");
    if (own && !lines)
        text_add(report, "\nFor files and lines, build the target with -g and do not strip it.\n");
}

static void add_errors(Buffer *report, Bytes errors) {
    if (errors.size == 0)
        return;
    Buffer plain = {0};
    stack_hide_variants(&plain, errors);
    text_add(report, "\nThe end of the target's standard error:\n");
    text_add_printable(report, buffer_bytes(&plain));
    if (errors.data[errors.size - 1] != '\n')
        text_add(report, "\n");
    buffer_free(&plain);
}

void writeup_add(Buffer *report, const Bug *bug, const FreshRun *run, const Stack *stack,
                 const Trial *trial) {
    text_add(report, "Bug:    %s\n", bug->id);
    add_kind(report, bug, run, trial);
    if (bug->place[0])
        text_add(report, "Place:  %s\n", bug->place);
    text_add(report, "Input:  %zu byte%s\n", bug->input_size, bug->input_size == 1 ? "" : "s");
    add_command(report, trial);
    add_stack(report, run, stack);
    add_errors(report, buffer_bytes(&run->errors));
}
