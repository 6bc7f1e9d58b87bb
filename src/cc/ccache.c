#include "cc/ccache.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LIST ((size_t)1 << 30)

bool ccache_is_caller(void) {
    char *link = memory_format("/proc/%d/exe", getppid()), *parent = realpath(link, NULL);
    bool is = parent && strcmp(path_name(parent), "ccache") == 0;
    free(parent);
    free(link);
    return is;
}

static void add_file_identity(Buffer *settings, const char *path) {
    struct stat status = {0};
    if (path)
        stat(path, &status);
    text_add(settings, "%lld %lld\n", (long long)status.st_mtime, (long long)status.st_size);
}

static HashName hash_settings(const Toolchain *toolchain, const CompilerRequest *request) {
    Buffer settings = {0}, list = {0};
    CompilerArguments command = command_build(toolchain, request);
    for (char **word = command.items; *word; word++)
        if (!request->output || !strstr(*word, request->output)) /* a temporary file */
            text_add(&settings, "%s\n", *word);
    add_file_identity(&settings, toolchain->clang);
    add_file_identity(&settings, toolchain->plugin);
    for (size_t i = 0; i < request->plugin_options.count; i++) {
        const char *equals = strchr(request->plugin_options.items[i], '=');
        Error ignored = {0};
        if (equals && file_read(equals + 1, MAX_LIST, &list, &ignored))
            buffer_append(&settings, buffer_bytes(&list));
    }
    HashName hash = hash_name(buffer_bytes(&settings));
    arguments_free(&command);
    buffer_free(&list);
    buffer_free(&settings);
    return hash;
}

/* The line names a header that does not exist. That turns off ccache's direct mode for this source,
 * in which it would not even run the preprocessor the next time. */
bool ccache_mark(const Toolchain *toolchain, const CompilerRequest *request, Error *error) {
    bool to_file = request->output && strcmp(request->output, "-") != 0;
    int file = to_file ? open(request->output, O_WRONLY | O_APPEND | O_CLOEXEC) : STDOUT_FILENO;
    HashName hash = hash_settings(toolchain, request);
    bool ok = (file >= 0 && dprintf(file, "\n# 1 \"/mirage-settings/%s\"\n", hash.text) > 0) ||
              error_system(error, "cannot write the preprocessor's output");
    if (to_file && file >= 0)
        close(file);
    return ok;
}
