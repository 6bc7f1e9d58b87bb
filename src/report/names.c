#include "report/names.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/text.h"

#include <string.h>

/* A harness or generated files may lie elsewhere, without making all other names long. */
#define STRAY_ONE_IN 8U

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
    char *name = demangle(symbol, DEMANGLE_ROOM);
    if (strncmp(symbol, "_Z", 2) == 0)
        name[size_without_parameters(name)] = '\0';
    return name;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Of the paths that are neighbours in sorted order, the first and the last differ soonest. */
static size_t shared_folder_size(const char *first, const char *last) {
    size_t size = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        size = i && first[i] == '/' ? i + 1 : size;
    return size;
}

char *name_of_root(const Sources *sources) {
    PathList paths = {0}; /* borrowed */
    for (size_t i = 0; i < sources->files.count; i++)
        if (source_file_is_own(&sources->files.items[i]))
            LIST_ADD(&paths, sources->files.items[i].path);
    if (paths.count == 0)
        return memory_format("%s", "");
    qsort((void *)paths.items, paths.count, sizeof(char *), compare_paths);
    size_t strays = paths.count / STRAY_ONE_IN, size = 0;
    const char *root = "";
    for (size_t i = 0; i <= strays; i++) {
        size_t own = shared_folder_size(paths.items[i], paths.items[paths.count - 1 - strays + i]);
        if (own > size) {
            size = own;
            root = paths.items[i];
        }
    }
    free((void *)paths.items);
    return memory_format("%.*s", (int)size, root);
}

char *name_of_file(const char *path, const char *root) {
    size_t size = strlen(root);
    return text_printable_line(text_bytes(strncmp(path, root, size) == 0 ? path + size : path));
}
