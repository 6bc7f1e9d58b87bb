#include "triage/diagnosis.h"

#include "base/hash.h"
#include "base/text.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* More frames split one bug by its callers; fewer merge the bugs that end in one helper. */
#define ID_FRAMES 3U
/* A function that is on the stack this often is part of a recursion. */
#define RECURSION_CALLS 3U

#define KIND_TIMEOUT "timeout"
#define KIND_OUT_OF_MEMORY "out-of-memory"
#define KIND_STACK_OVERFLOW "stack-overflow"
#define KIND_SEGMENTATION_FAULT "segmentation-fault"
#define KIND_DISK_FULL "disk-full"
#define KIND_LEAK "memory-leak"
#define KIND_ASSERTION "assertion"

static const struct {
    int signal;
    const char *sanitizer_word, *kind;
} signal_kinds[] = {
    {SIGSEGV, "SEGV", KIND_SEGMENTATION_FAULT},
    {SIGBUS, "BUS", "bus-error"},
    {SIGABRT, "ABRT", "abort"},
    {SIGFPE, "FPE", "arithmetic-error"},
    {SIGILL, "ILL", "illegal-instruction"},
    {SIGTRAP, "TRAP", "trap"},
};

/* What says more than the signal, in the words of glibc, the C++ runtime and the sanitizers. */
static const struct {
    const char *text, *kind;
} abort_kinds[] = {
    {": Assertion ", KIND_ASSERTION},
    {"terminate called after throwing", "uncaught-exception"},
    {"*** stack smashing detected", "stack-smashing"},
    {": runtime error: ", "undefined-behavior"},
};

/* The rest of the line after the last `mark`, or NULL. The caller frees it. */
static char *after_last(Bytes text, const char *mark) {
    size_t size = strlen(mark);
    for (size_t end = text.size; end >= size; end--) {
        if (memcmp(text.data + end - size, mark, size) != 0)
            continue;
        const uint8_t *newline = memchr(text.data + end, '\n', text.size - end);
        size_t stop = newline ? (size_t)(newline - text.data) : text.size;
        return text_printable_line((Bytes){text.data + end, stop - end});
    }
    return NULL;
}

static bool mentions(Bytes text, const char *part) {
    return text.size && memmem(text.data, text.size, part, strlen(part));
}

/* From `SUMMARY: AddressSanitizer: heap-buffer-overflow ...`. The text is the target's, and the
 * kind becomes part of a path, so it keeps to a few characters. */
static void read_summary(Bytes errors, char *kind, size_t size) {
    char *line = after_last(errors, "SUMMARY: ");
    const char *word = line ? strstr(line, "Sanitizer: ") : NULL;
    if (word) {
        word += strlen("Sanitizer: ");
        if (strstr(word, " leaked in "))
            word = KIND_LEAK;
        else if (strncmp(word, "data race", strlen("data race")) == 0)
            word = "data-race";
        snprintf(kind, size, "%.*s", (int)strspn(word, "abcdefghijklmnopqrstuvwxyz-"), word);
        for (size_t i = 0; i < COUNT_OF(signal_kinds); i++)
            if (strstr(word, signal_kinds[i].sanitizer_word) == word)
                snprintf(kind, size, "%s", signal_kinds[i].kind);
    }
    free(line);
}

static const char *plain_kind(const FreshRun *run) {
    if (run->status != RUN_CRASH)
        return run->status == RUN_TIMEOUT ? KIND_TIMEOUT : KIND_OUT_OF_MEMORY;
    if (run->signal == SIGXFSZ)
        return KIND_DISK_FULL;
    if (run->overflowed)
        return KIND_STACK_OVERFLOW;
    for (size_t i = 0; i < COUNT_OF(abort_kinds); i++)
        if ((run->signal == SIGABRT || !run->signal) &&
            mentions(buffer_bytes(&run->errors), abort_kinds[i].text))
            return abort_kinds[i].kind;
    for (size_t i = 0; i < COUNT_OF(signal_kinds); i++)
        if (signal_kinds[i].signal == run->signal)
            return signal_kinds[i].kind;
    return "crash";
}

static void find_kind(const FreshRun *run, char *kind, size_t size) {
    if (run->status == RUN_CRASH && (run->signal == SIGABRT || !run->signal))
        read_summary(buffer_bytes(&run->errors), kind, size);
    if (!kind[0] || strcmp(kind, "abort") == 0)
        snprintf(kind, size, "%s", plain_kind(run));
}

static bool same_function(const Call *a, const Call *b) {
    return a->function && b->function ? strcmp(a->function, b->function) == 0
                                      : a->address == b->address;
}

/* Of the functions that recur, the first by name: the same wherever in its cycle the stack ends. */
static const Call *recurring_call(const Stack *stack) {
    const Call *first = NULL;
    for (size_t i = 0; i < stack->count; i++) {
        const Call *call = &stack->items[i];
        size_t times = 0;
        for (size_t j = 0; j < stack->count; j++)
            times += same_function(call, &stack->items[j]);
        if (!call->own || times < RECURSION_CALLS)
            continue;
        if (!first ||
            (call->function && first->function ? strcmp(call->function, first->function) < 0
                                               : call->address < first->address))
            first = call;
    }
    return first;
}

/* Whether the run died so deep in a recursion that the stack's top may be a matter of chance. */
static bool is_recursion(const FreshRun *run, const Stack *stack) {
    bool overflow = run->signal == SIGSEGV ||
                    mentions(buffer_bytes(&run->errors), "Sanitizer: " KIND_STACK_OVERFLOW);
    return overflow && run->frame_count == FRESH_MAX_FRAMES && recurring_call(stack);
}

bool diagnosis_is_leak(const char *kind) {
    return strcmp(kind, KIND_LEAK) == 0;
}

bool diagnosis_is_hang(const char *kind) {
    return strcmp(kind, KIND_TIMEOUT) == 0;
}

bool diagnosis_wanders(const char *kind) {
    return diagnosis_is_hang(kind) || strcmp(kind, KIND_OUT_OF_MEMORY) == 0 ||
           strcmp(kind, KIND_DISK_FULL) == 0;
}

static bool was_stopped(const FreshRun *run) {
    return diagnosis_wanders(plain_kind(run));
}

/* The calls that identify the bug, innermost first. */
static size_t choose_calls(const FreshRun *run, const Stack *stack, const Call *calls[ID_FRAMES]) {
    if (is_recursion(run, stack)) {
        calls[0] = recurring_call(stack);
        return 1;
    }
    /* A loop is stopped anywhere, which counts for little within one function's machine code. */
    bool stopped = was_stopped(run);
    size_t count = 0;
    for (size_t i = 0; i < stack->count && count < (stopped ? 1 : ID_FRAMES); i++)
        if (stack->items[i].own && !(stopped && stack->items[i].inlined))
            calls[count++] = &stack->items[i];
    return count;
}

static void describe_place(const Call *call, char *place, size_t size) {
    Buffer text = {0};
    if (call->function)
        text_add(&text, "%.120s", call->function);
    else
        text_add(&text, "%s+0x%" PRIx64, path_name(call->module), call->address);
    if (call->file)
        text_add(&text, call->line ? " at %s:%u" : " at %s", path_name(call->file), call->line);
    char *string = text_take(&text);
    text_copy_line(place, size, string);
    free(string);
}

static void make_id(const FreshRun *run, const char *kind, const Call *const *calls, size_t count,
                    char *id, size_t size) {
    Buffer key = {0};
    text_add(&key, "%s", kind);
    for (size_t i = 0; i < count; i++) {
        if (calls[i]->function)
            text_add(&key, "\n%s", calls[i]->function);
        else if (!was_stopped(run))
            text_add(&key, "\n%" PRIx64, calls[i]->address);
    }
    if (strcmp(kind, KIND_ASSERTION) == 0) {
        char *condition = after_last(buffer_bytes(&run->errors), ": Assertion ");
        text_add(&key, "\n%s", condition ? condition : "");
        free(condition);
    }
    snprintf(id, size, "%s-%.10s", kind, hash_name(buffer_bytes(&key)).text);
    buffer_free(&key);
}

Diagnosis diagnose(const FreshRun *run, const Stack *stack) {
    Diagnosis diagnosis = {0};
    Bug *bug = &diagnosis.bug;
    find_kind(run, bug->kind, sizeof bug->kind);
    const Call *calls[ID_FRAMES];
    size_t count = choose_calls(run, stack, calls);
    if (count)
        describe_place(calls[0], bug->place, sizeof bug->place);
    diagnosis.nameless = count && !calls[0]->function;
    make_id(run, bug->kind, calls, count, bug->id, sizeof bug->id);
    if (diagnosis_is_leak(bug->kind))
        make_id(run, bug->kind, calls, 0, diagnosis.former_id, sizeof diagnosis.former_id);
    else if (run->overflowed)
        make_id(run, KIND_SEGMENTATION_FAULT, calls, count, diagnosis.former_id,
                sizeof diagnosis.former_id);
    return diagnosis;
}

bool diagnosis_continues(const Diagnosis *diagnosis, const Bug *old) {
    if (bug_is_named(old, diagnosis->bug.id) ||
        (!old->alias[0] && strcmp(old->id, diagnosis->former_id) == 0))
        return true;
    bool was_nameless = strstr(old->place, "+0x") != NULL;
    return strcmp(old->kind, diagnosis->bug.kind) == 0 &&
           (diagnosis_wanders(old->kind) || diagnosis->nameless || was_nameless);
}
