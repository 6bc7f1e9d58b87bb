#include "cc/exports.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HOOKS "__mirage_*"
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
bool exports_amend(Buffer *script) {
    Bytes text = buffer_bytes(script);
    size_t offset = next_token(text, 0);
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

char *exports_amend_file(const char *path) {
    Buffer script = {0};
    Error error = {0};
    bool amended = file_read(path, MAX_SCRIPT, &script, &error) && exports_amend(&script);
    /* The linker inherits the descriptor, and so nobody has to stay and remove a file. */
    int descriptor = amended ? memfd_create("version-script", 0) : -1;
    bool written =
        descriptor >= 0 && write(descriptor, script.data, script.size) == (ssize_t)script.size;
    buffer_free(&script);
    return written ? memory_format("/proc/self/fd/%d", descriptor) : NULL;
}
