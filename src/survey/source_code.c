#include "survey/source_code.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *source_code_resolve_path(const char *path) {
    char *real = path[0] == '/' ? realpath(path, NULL) : NULL;
    if (real)
        return real;
    LIST(const char *) parts = {0};
    char *copy = memory_format("%s", path);
    for (char *rest = copy; rest;) {
        const char *part = strsep(&rest, "/");
        if (strcmp(part, "..") == 0 && parts.count &&
            strcmp(parts.items[parts.count - 1], "..") != 0)
            parts.count--;
        else if (part[0] && strcmp(part, ".") != 0)
            LIST_ADD(&parts, part);
    }
    Buffer text = {0};
    for (size_t i = 0; i < parts.count; i++)
        text_add(&text, "%s%s", i || path[0] == '/' ? "/" : "", parts.items[i]);
    free((void *)parts.items);
    free(copy);
    return text_take(&text);
}

bool source_code_is_readable(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0 &&
           access(path, R_OK) == 0;
}

static void tidy(Buffer *text) {
    size_t kept = 0;
    for (size_t i = 0; i < text->size; i++) {
        uint8_t byte = text->data[i];
        if (byte == '\r' && i + 1 < text->size && text->data[i + 1] == '\n')
            continue;
        text->data[kept++] = byte == '\r' ? '\n' : byte == '\f' ? ' ' : byte;
    }
    text->size = kept;
}

bool source_code_read(const char *path, Buffer *text) {
    Error ignored;
    bool ok = source_code_is_readable(path) &&
              file_read(path, SOURCE_CODE_MAX_BYTES, text, &ignored) &&
              text->size <= SOURCE_CODE_MAX_BYTES;
    if (!ok)
        text->size = 0;
    tidy(text);
    return ok;
}

Bytes source_code_line(Bytes text, uint32_t number) {
    if (text.size == 0)
        return text;
    const uint8_t *start = text.data, *limit = text.data + text.size;
    for (; number > 1; number--) {
        start = memchr(start, '\n', (size_t)(limit - start));
        if (!start)
            return (Bytes){0};
        start++;
    }
    const uint8_t *end = memchr(start, '\n', (size_t)(limit - start));
    for (end = end ? end : limit; start < end && isspace(end[-1]);)
        end--;
    while (start < end && isspace(*start))
        start++;
    return (Bytes){start, number ? (size_t)(end - start) : 0};
}
