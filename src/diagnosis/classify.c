#include "diagnosis/classify.h"

#include "base/text.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz-"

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

static void set_name(FailureKind *kind, const BugKind *row) {
    snprintf(kind->name, sizeof kind->name, "%s", row->name);
}

static bool read_message(Bytes errors, const KindMessage *message, FailureKind *kind) {
    char *rest = message->mark ? after_last(errors, message->mark) : NULL;
    if (!rest)
        return false;
    char *end = message->end ? strstr(rest, message->end) : rest;
    if (end)
        *end = '\0';
    text_copy_line(kind->detail, sizeof kind->detail, rest);
    if (message->mark[0] == ':')
        kind->line = line_before(errors, message->mark);
    free(rest);
    return true;
}

static void read_messages(Bytes errors, FailureKind *kind) {
    for (const BugKind *row = kinds; row->name; row++) {
        for (size_t i = 0; i < COUNT_OF(row->messages); i++) {
            if (read_message(errors, &row->messages[i], kind)) {
                set_name(kind, row);
                return;
            }
        }
    }
}

static const char *access_in(Bytes errors) {
    if (find_last(errors, "\nWRITE of size "))
        return "write";
    return find_last(errors, "\nREAD of size ") ? "read" : "";
}

static const BugKind *find_by_summary(const char *words) {
    for (const BugKind *row = kinds; row->name; row++)
        if (row->summary && fnmatch(row->summary, words, 0) == 0)
            return row;
    return NULL;
}

/* From `SUMMARY: AddressSanitizer: heap-buffer-overflow ...`. The text is the target's, and the
 * kind becomes part of a path, so it keeps to a few characters. A signal or a stack overflow that
 * the sanitizer merely caught would show without it too. */
static void read_summary(Bytes errors, FailureKind *kind) {
    char *line = after_last(errors, "SUMMARY: ");
    if (!line)
        return;
    const char *word = strstr(line, "Sanitizer: ");
    word = word ? word + strlen("Sanitizer: ") : "";
    const BugKind *row = find_by_summary(word);
    if (row && row->signal)
        set_name(kind, row);
    else if (row)
        word = row->name;
    int length = (int)strspn(word, LOWER_CASE);
    kind->by_sanitizer = length && !(row && row->event == EVENT_STACK_EXHAUSTED);
    if (kind->by_sanitizer && strstr(line, "UndefinedBehavior") == line) {
        set_name(kind, kind_of_event(EVENT_UBSAN_REPORT));
        snprintf(kind->detail, sizeof kind->detail, "%.*s", length, word);
    } else if (length) {
        *kind = (FailureKind){.by_sanitizer = kind->by_sanitizer};
        snprintf(kind->name, sizeof kind->name, "%.*s", length, word);
        snprintf(kind->detail, sizeof kind->detail, "%s", access_in(errors));
    }
    free(line);
}

static const BugKind *find_by_ending(const FreshRun *run) {
    if (run->status == RUN_TIMEOUT)
        return kind_of_event(EVENT_TIMEOUT);
    if (run->status == RUN_OUT_OF_MEMORY)
        return kind_of_event(run->passed ? EVENT_MEMORY_OF_MANY_RUNS : EVENT_MEMORY_OF_ONE_RUN);
    if (run->facts & MIRAGE_FAULT_OVERFLOWED)
        return kind_of_event(EVENT_STACK_EXHAUSTED);
    if (!run->signal)
        return kind_of_event(EVENT_EXIT);
    for (const BugKind *row = kinds; row->name; row++)
        if (row->signal == run->signal)
            return row;
    return kind_of_event(EVENT_OTHER);
}

static FailureKind classify_memory_error(const MirageMemoryError *error) {
    FailureKind kind = {.by_checks = true};
    snprintf(kind.name, sizeof kind.name, "%s", mirage_memory_kind_name(error));
    if (!mirage_memory_error_is_free(error) && error->kind != MIRAGE_OVERLAP)
        snprintf(kind.detail, sizeof kind.detail, error->writes ? "write" : "read");
    return kind;
}

FailureKind classify_run(const FreshRun *run) {
    if (run->memory.kind)
        return classify_memory_error(&run->memory);
    FailureKind kind = {0};
    Bytes errors = buffer_bytes(&run->errors);
    set_name(&kind, find_by_ending(run));
    if (run->status != RUN_CRASH)
        return kind;
    if (run->facts & (MIRAGE_FAULT_READ | MIRAGE_FAULT_WRITE))
        snprintf(kind.detail, sizeof kind.detail,
                 run->facts & MIRAGE_FAULT_READ ? "read" : "write");
    if (run->signal == SIGABRT || !run->signal) {
        read_messages(errors, &kind);
        read_summary(errors, &kind);
    }
    return kind;
}
