#include "report/names.h"

#include "base/text.h"

#include <string.h>

/* The demangler recurses, and a short name can stand for a vast one. */
#define MAX_MANGLED_BYTES 1024U

/* From the C++ runtime, whose header C cannot include. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

static size_t size_without_parameters(const char *name) {
    const char *at = strrchr(name, ')');
    for (unsigned depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return (size_t)(at - name);
    }
    return strlen(name);
}

char *name_of_function(const char *symbol) {
    bool mangled = strncmp(symbol, "_Z", 2) == 0 && strlen(symbol) <= MAX_MANGLED_BYTES;
    char *readable = mangled ? demangle(symbol, NULL, NULL, NULL) : NULL;
    char *name = text_printable_line(
        readable ? (Bytes){(const uint8_t *)readable, size_without_parameters(readable)}
                 : text_bytes(symbol));
    free(readable);
    return name;
}

char *name_of_root(const Sources *sources) {
    const char *first = NULL;
    size_t size = 0;
    for (size_t i = 0; i < sources->files.count; i++) {
        const SourceFile *file = &sources->files.items[i];
        if (!source_file_is_own(file))
            continue;
        if (!first) {
            first = file->path;
            size = strlen(first);
        }
        while (size && (strncmp(first, file->path, size) != 0 || first[size - 1] != '/'))
            size--;
    }
    return memory_format("%.*s", size > 1 ? (int)size : 0, first ? first : "");
}

char *name_of_file(const char *path, const char *root) {
    size_t size = strlen(root);
    return text_printable_line(text_bytes(strncmp(path, root, size) == 0 ? path + size : path));
}

json_t *name_to_json(const char *text) {
    if (!text)
        return json_null();
    char *printable = text_printable_line(text_bytes(text));
    json_t *json = json_string(printable);
    free(printable);
    return json;
}

void text_add_json(Buffer *text, json_t *json) {
    char *dump = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    if (!dump)
        abort(); /* as for any other refusal of memory */
    buffer_append(text, text_bytes(dump));
    text_add(text, "\n");
    free(dump);
    json_decref(json);
}
