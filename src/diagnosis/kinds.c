#include "diagnosis/kinds.h"

#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz-"

static const struct {
    const char *name;
    unsigned traits;
} traits[] = {
    {KIND_TIMEOUT, KIND_IS_LIMIT},
    {KIND_OUT_OF_MEMORY, KIND_IS_LIMIT},
    {KIND_MEMORY_GROWTH, KIND_IS_LIMIT},
    {KIND_DISK_FULL, KIND_IS_LIMIT},
    {"abort", KIND_IS_DELIBERATE},
    {"exit", KIND_IS_DELIBERATE},
    {"trap", KIND_IS_DELIBERATE},
    {"illegal-instruction", KIND_IS_DELIBERATE},
    {"uncaught-exception", KIND_IS_DELIBERATE},
    {KIND_ASSERTION, KIND_IS_DELIBERATE},
    {KIND_STACK_SMASHING, KIND_IS_DAMAGE},
    {KIND_HEAP_OVERFLOW, KIND_IS_DAMAGE},
    {KIND_USE_AFTER_FREE, KIND_IS_DAMAGE},
    {KIND_DOUBLE_FREE, KIND_IS_DAMAGE},
};

static const struct {
    int signal;
    const char *sanitizer_word, *kind;
} signal_kinds[] = {
    {SIGSEGV, "SEGV", "segmentation-fault"},
    {SIGBUS, "BUS", "bus-error"},
    {SIGABRT, "ABRT", "abort"},
    {SIGFPE, "FPE", "arithmetic-error"},
    {SIGILL, "ILL", "illegal-instruction"},
    {SIGTRAP, "TRAP", "trap"},
    {SIGXFSZ, NULL, KIND_DISK_FULL},
    {0, NULL, "exit"},
};

/* What says more than an abort, in the words of glibc, the C++ runtimes, the sanitizers and a
 * harness's driver. What follows the mark, up to `end`, is the detail. */
static const struct {
    const char *mark, *kind, *end;
} messages[] = {
    {": Assertion ", KIND_ASSERTION, "\n"},
    {"terminate called after throwing an instance of '", "uncaught-exception", "'"},
    {"uncaught exception of type ", "uncaught-exception", ": "},
    {"*** stack smashing detected", KIND_STACK_SMASHING, NULL},
    {": runtime error: ", KIND_UNDEFINED, NULL},
    {"ubsan: ", KIND_UNDEFINED, " by "},
    {"libFuzzer: fuzz target exited", "exit", NULL},
    {"libFuzzer: overwrites-const-input", "overwrites-const-input", NULL},
    {"libFuzzer: out-of-memory (malloc", "allocation-size-too-big", NULL},
};

bool kind_is(const char *name, unsigned trait) {
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        if (kind_equals(name, traits[i].name))
            return traits[i].traits & trait;
    return false;
}

static const uint8_t *find_last(Bytes text, const char *mark) {
    const uint8_t *last = NULL, *end = text.size ? text.data + text.size : NULL;
    for (const uint8_t *at = text.data;
         end && (at = memmem(at, (size_t)(end - at), mark, strlen(mark)));)
        last = at++;
    return last;
}

/* The rest of the line after the last `mark`, or NULL. The caller frees it. */
static char *after_last(Bytes text, const char *mark) {
    const uint8_t *start = find_last(text, mark);
    if (!start)
        return NULL;
    start += strlen(mark);
    size_t left = (size_t)(text.data + text.size - start);
    const uint8_t *newline = memchr(start, '\n', left);
    return text_printable_line((Bytes){start, newline ? (size_t)(newline - start) : left});
}

/* From `FILE:LINE: ...` or `FILE:LINE:COLUMN: ...`, in the line that has the last `mark`. */
static unsigned line_before(Bytes text, const char *mark) {
    const uint8_t *end = find_last(text, mark), *at = end;
    while (at > text.data && at[-1] != '\n')
        at--;
    for (; at < end; at++) {
        unsigned line = 0;
        const uint8_t *digit = at + 1;
        for (; *at == ':' && digit < end && *digit >= '0' && *digit <= '9'; digit++)
            line = line * 10 + (unsigned)(*digit - '0');
        if (line && *digit == ':')
            return line;
    }
    return 0;
}

static void read_message(Bytes errors, FailureKind *kind) {
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        char *rest = after_last(errors, messages[i].mark);
        if (!rest)
            continue;
        char *end = messages[i].end ? strstr(rest, messages[i].end) : rest;
        if (end)
            *end = '\0';
        snprintf(kind->name, sizeof kind->name, "%s", messages[i].kind);
        text_copy_line(kind->detail, sizeof kind->detail, rest);
        if (messages[i].mark[0] == ':')
            kind->line = line_before(errors, messages[i].mark);
        free(rest);
        return;
    }
}

static const char *access_in(Bytes errors) {
    if (find_last(errors, "\nWRITE of size "))
        return "write";
    return find_last(errors, "\nREAD of size ") ? "read" : "";
}

/* From `SUMMARY: AddressSanitizer: heap-buffer-overflow ...`. The text is the target's, and the
 * kind becomes part of a path, so it keeps to a few characters. */
static void read_summary(Bytes errors, FailureKind *kind) {
    char *line = after_last(errors, "SUMMARY: ");
    const char *word = line ? strstr(line, "Sanitizer: ") : NULL;
    word = word ? word + strlen("Sanitizer: ") : "";
    if (strstr(word, " leaked in "))
        word = KIND_LEAK;
    else if (strncmp(word, "data race", strlen("data race")) == 0)
        word = "data-race";
    else if (strncmp(word, KIND_OUT_OF_MEMORY, strlen(KIND_OUT_OF_MEMORY)) == 0)
        word = "allocation-size-too-big";
    int length = (int)strspn(word, LOWER_CASE);
    for (size_t i = 0; i < COUNT_OF(signal_kinds); i++)
        if (signal_kinds[i].sanitizer_word && strstr(word, signal_kinds[i].sanitizer_word) == word)
            snprintf(kind->name, sizeof kind->name, "%s", signal_kinds[i].kind);
    kind->by_sanitizer = length && strncmp(word, KIND_STACK_OVERFLOW, (size_t)length) != 0;
    if (kind->by_sanitizer && strstr(line, "UndefinedBehavior") == line) {
        snprintf(kind->name, sizeof kind->name, KIND_UNDEFINED);
        snprintf(kind->detail, sizeof kind->detail, "%.*s", length, word);
    } else if (length) {
        *kind = (FailureKind){.by_sanitizer = kind->by_sanitizer};
        snprintf(kind->name, sizeof kind->name, "%.*s", length, word);
        snprintf(kind->detail, sizeof kind->detail, "%s", access_in(errors));
    }
    free(line);
}

static const char *plain_kind(const FreshRun *run) {
    if (run->status == RUN_TIMEOUT)
        return KIND_TIMEOUT;
    if (run->status == RUN_OUT_OF_MEMORY)
        return run->passed ? KIND_MEMORY_GROWTH : KIND_OUT_OF_MEMORY;
    if (run->facts & MIRAGE_FAULT_OVERFLOWED)
        return KIND_STACK_OVERFLOW;
    for (size_t i = 0; i < COUNT_OF(signal_kinds); i++)
        if (signal_kinds[i].signal == run->signal)
            return signal_kinds[i].kind;
    return "crash";
}

FailureKind kind_of(const FreshRun *run) {
    FailureKind kind = {0};
    Bytes errors = buffer_bytes(&run->errors);
    snprintf(kind.name, sizeof kind.name, "%s", plain_kind(run));
    if (run->status != RUN_CRASH)
        return kind;
    if (run->facts & (MIRAGE_FAULT_READ | MIRAGE_FAULT_WRITE))
        snprintf(kind.detail, sizeof kind.detail,
                 run->facts & MIRAGE_FAULT_READ ? "read" : "write");
    if (run->signal == SIGABRT || !run->signal) {
        read_message(errors, &kind);
        read_summary(errors, &kind);
    }
    return kind;
}
