#include "cc/link/exports.h"

#include "base/file.h"
#include "base/text.h"
#include "cc/process.h"

#include <ctype.h>
#include <string.h>

#define HOOKS "__mirage_*; __afl_*"
#define COMMAND "VERSION"
#define MAX_SCRIPT ((size_t)1 << 30)

static bool is_at(Bytes script, size_t offset, const char *text) {
    return script.size - offset >= strlen(text) &&
           memcmp(script.data + offset, text, strlen(text)) == 0;
}

static size_t past(Bytes script, size_t offset, const char *end) {
    const uint8_t *found = memmem(script.data + offset, script.size - offset, end, strlen(end));
    return found ? (size_t)(found - script.data) + strlen(end) : script.size;
}

/* Passes over space and comments. */
static size_t next_token(Bytes script, size_t offset) {
    for (;;) {
        if (is_at(script, offset, "/*"))
            offset = past(script, offset + 2, "*/");
        else if (is_at(script, offset, "#"))
            offset = past(script, offset, "\n");
        else if (offset < script.size && isspace(script.data[offset]))
            offset++;
        else
            return offset;
    }
}

/* The offset after the label's colon, or 0 if that label is not next. */
static size_t past_label(Bytes script, size_t offset, const char *label) {
    offset = next_token(script, offset);
    if (!is_at(script, offset, label))
        return 0;
    offset = next_token(script, offset + strlen(label));
    return is_at(script, offset, ":") && !is_at(script, offset, "::") ? offset + 1 : 0;
}

/* GNU ld takes each label once, "global" first, and neither after a name without one. */
static bool amend_from(Buffer *script, size_t start) {
    Bytes text = buffer_bytes(script);
    size_t offset = next_token(text, start);
    while (offset < text.size && text.data[offset] != '{')
        offset = next_token(text, offset + 1);
    if (offset++ == text.size)
        return false;
    size_t global = past_label(text, offset, "global");
    const char *addition =
        past_label(text, offset, "local") ? " global: " HOOKS "; " : " " HOOKS "; ";
    buffer_replace(script, global ? global : offset, 0, text_bytes(addition));
    return true;
}

bool exports_amend(Buffer *script) {
    return amend_from(script, 0);
}

bool exports_amend_command(Buffer *script) {
    Bytes text = buffer_bytes(script);
    for (size_t at = next_token(text, 0); at < text.size; at = next_token(text, at + 1)) {
        bool starts_word =
            at == 0 || isspace(text.data[at - 1]) || strchr(";})/", text.data[at - 1]);
        size_t brace =
            is_at(text, at, COMMAND) ? next_token(text, at + strlen(COMMAND)) : text.size;
        if (starts_word && is_at(text, brace, "{"))
            return amend_from(script, brace + 1);
    }
    return false;
}

char *exports_amend_file(const char *path, bool (*amend)(Buffer *script)) {
    Buffer script = {0};
    Error error = {0};
    bool amended = file_read(path, MAX_SCRIPT, &script, &error) && amend(&script);
    char *copy = amended ? process_memory_file(buffer_bytes(&script)) : NULL;
    buffer_free(&script);
    return copy;
}
