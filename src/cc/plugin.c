#include "cc/plugin.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "cc/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE_FOLDER "../../share/mirage/source"
#define MAX_SOURCE ((size_t)1 << 20)

static char *plugin_in(const char *library, const Clang *clang) {
    return memory_format("%s/plugin-%u.so", library, clang->major);
}

bool plugin_is_obtainable(const char *library, const Clang *clang) {
    char *installed = plugin_in(library, clang);
    bool exists = file_exists(installed);
    free(installed);
    return exists || clang_has_headers(clang);
}

/* Keeps the one line of `output` that says most. */
static bool fail_with(Error *error, const char *what, const Clang *clang, Buffer *output) {
    char *text = (char *)output->data, *line = strstr(text, "undefined symbol");
    line = line ? line : strstr(text, "error: ");
    line = line ? line : text;
    char *printable = text_printable_line((Bytes){(const uint8_t *)line, strcspn(line, "\n")});
    error_set(error, "%s %s (%.400s)", clang->path, what, printable);
    free(printable);
    return false;
}

/* Two builds of one version may differ, in their assertions or their C++ library, and a static one
 * may export nothing. The plugin binds all its symbols at once, so loading it shows that. */
static bool loads(const Clang *clang, const char *plugin, Error *error) {
    char *option = memory_format("-fpass-plugin=%s", plugin);
    Buffer output = {0};
    bool ok = process_ask((const char *[]){clang->path, option, "-S", "-emit-llvm", "-xc", "-o-",
                                           "-", NULL},
                          &output) ||
              fail_with(error, "cannot load the plugin", clang, &output);
    buffer_free(&output);
    free(option);
    return ok;
}

/* Changes with the sources, the clang and the place of the installation. */
static HashName cache_key(const char *library, const Clang *clang) {
    Buffer all = {0}, content = {0};
    struct stat status = {0};
    char *executable = memory_format("%s/bin/clang", clang->prefix);
    stat(executable, &status);
    text_add(&all, "%s\n%s\n%u %lld %lld\n", library, clang->prefix, clang->major,
             (long long)status.st_mtime, (long long)status.st_size);
    char *folder = memory_format("%s/" SOURCE_FOLDER, library);
    PathList sources = {0};
    Error ignored = {0};
    file_find(folder, &sources, &ignored);
    for (size_t i = 0; i < sources.count; i++)
        if (file_read(sources.items[i], MAX_SOURCE, &content, &ignored))
            buffer_append(&all, buffer_bytes(&content));
    HashName key = hash_name(buffer_bytes(&all));
    path_list_free(&sources);
    free(folder);
    free(executable);
    buffer_free(&content);
    buffer_free(&all);
    return key;
}

/* A sandbox may have cleared the environment. */
static char *cache_tree(const char *library, const Clang *clang) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    HashName key = cache_key(library, clang);
    if (cache && cache[0] == '/')
        return memory_format("%s/mirage/%s", cache, key.text);
    const struct passwd *user = home && home[0] == '/' ? NULL : getpwuid(geteuid());
    if (user || !home)
        home = user ? user->pw_dir : "/nonexistent";
    return memory_format("%s/.cache/mirage/%s", home, key.text);
}

static bool is_built_with_libcxx(const Clang *clang) {
    char *tool = memory_format("%s/bin/llvm-config", clang->prefix);
    Buffer flags = {0};
    bool is = process_ask((const char *[]){tool, "--cxxflags", NULL}, &flags) &&
              strstr((const char *)flags.data, "-stdlib=libc++");
    buffer_free(&flags);
    free(tool);
    return is;
}

/* `more` has three options, or ends early with NULL. */
static bool try_compile(const char *library, const Clang *clang, const char *const more[3],
                        const char *draft, Buffer *output) {
    char *source = memory_format("%s/" SOURCE_FOLDER, library);
    char *flags = memory_format("@%s/flags.txt", source);
    char *file = memory_format("%s/plugin.cpp", source);
    char *headers = memory_format("%s/include", clang->prefix);
    bool ok = process_ask((const char *[]){clang->path, "--driver-mode=g++", flags, "-I", source,
                                           "-isystem", headers, file, "-o", draft, more[0], more[1],
                                           more[2], NULL},
                          output);
    free(headers);
    free(file);
    free(flags);
    free(source);
    return ok;
}

/* conda gives an old clang the newest libstdc++, which it cannot parse. The system's will do. */
static bool compile(const char *library, const Clang *clang, const char *plugin, Error *error) {
    const char *own[3] = {is_built_with_libcxx(clang) ? "-stdlib=libc++" : NULL};
    const char *systems[3] = {"--no-default-config", "--target=x86_64-linux-gnu",
                              "--gcc-toolchain=/usr"};
    char *draft = memory_format("%s.new", plugin);
    Buffer output = {0};
    bool ok =
        (clang_is_from_conda(clang) && try_compile(library, clang, systems, draft, &output)) ||
        try_compile(library, clang, own, draft, &output) ||
        fail_with(error, "cannot compile the plugin", clang, &output);
    /* It is kept even if it will not load, or each call would compile it again. */
    ok = ok && file_sync(draft, error) &&
         (rename(draft, plugin) == 0 || error_system(error, "cannot make %s", plugin));
    buffer_free(&output);
    free(draft);
    return ok;
}

/* Returns the descriptor that holds the lock, for which the other jobs of a parallel build wait.
 * The tree is laid out as an installation, since the plugin looks for `mirage` from its own path.
 */
static int lock_tree(const char *tree, const char *folder, const char *library, Error *error) {
    int lock = file_make_folder(folder, error) ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    char *link = memory_format("%s/bin", tree), *commands = memory_format("%s/../../bin", library);
    if (lock < 0 || flock(lock, LOCK_EX) != 0 ||
        (symlink(commands, link) != 0 && errno != EEXIST)) {
        error_system(error, "cannot keep a plugin in %s (XDG_CACHE_HOME names another place)",
                     tree);
        if (lock >= 0)
            close(lock);
        lock = -1;
    }
    free(commands);
    free(link);
    return lock;
}

static void explain_missing_headers(const Clang *clang, Error *error) {
    Error cause = *error;
    char *command = clang_headers_command(clang);
    error_set(error,
              "%s%sa plugin for %s must be compiled, but the headers of LLVM %u are not in "
              "%s/include. %s%s",
              cause.message, *cause.message ? "; " : "", clang->path, clang->major, clang->prefix,
              command ? "Install them with: "
                      : "Use LLVM's full release archive, or another clang: ",
              command ? command : clang_install_command());
    free(command);
}

char *plugin_obtain(const char *library, const Clang *clang, bool is_known,
                    void (*announce)(const Clang *clang, const char *path), Error *error) {
    char *plugin = plugin_in(library, clang);
    if (file_exists(plugin) && (is_known || loads(clang, plugin, error)))
        return plugin;
    free(plugin);

    char *tree = cache_tree(library, clang), *folder = memory_format("%s/lib/mirage", tree);
    char *mark = memory_format("%s/loaded", folder);
    plugin = plugin_in(folder, clang);
    bool ok = file_exists(mark) && file_exists(plugin);
    if (!ok && !clang_has_headers(clang)) {
        explain_missing_headers(clang, error);
    } else if (!ok) {
        int lock = lock_tree(tree, folder, library, error);
        if (lock >= 0 && !file_exists(plugin))
            announce(clang, plugin);
        ok = lock >= 0 && (file_exists(plugin) || compile(library, clang, plugin, error));
        if (ok && !(ok = loads(clang, plugin, error))) {
            Error cause = *error;
            error_set(error, "%s. It may be built without support for plugins. Use another: %s",
                      cause.message, clang_install_command());
        }
        if (ok)
            close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
        if (lock >= 0)
            close(lock);
    }
    free(mark);
    free(folder);
    free(tree);
    if (ok)
        return plugin;
    free(plugin);
    return NULL;
}
