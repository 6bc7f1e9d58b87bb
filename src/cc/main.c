/* mirage-cc and mirage-c++: run clang, with the plugin loaded and the runtime linked. The build
 * defines MIRAGE_IS_CXX, the range of supported versions, and the clangs that it made plugins for.
 */
#include "base/file.h"
#include "cc/afl_build.h"
#include "cc/ccache.h"
#include "cc/link/link_check.h"
#include "cc/plugin.h"
#include "cc/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_SETUP 2
#define CLANG_ENV "MIRAGE_CLANG"
#define NAME (MIRAGE_IS_CXX ? "mirage-c++" : "mirage-cc")

static const char *const known_clangs[] = {MIRAGE_KNOWN_CLANGS};

/* Relative to the command's own file, so that an installed tree can be moved or linked to. */
static char *find_library(Error *error) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number */
        self = realpath((const char *)getauxval(AT_EXECFN), NULL);
    if (!self) {
        error_system(error, "cannot find its own folder");
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    char *library = memory_format("%s/../lib/mirage", self);
    free(self);
    if (access(library, X_OK) == 0)
        return library;
    error_set(error, "cannot use %s: %s; keep bin and lib together, or use a symbolic link",
              library, strerror(errno));
    free(library);
    return NULL;
}

static bool take_named_clang(Clang *clang, const char *variable, const char *value, Error *error) {
    char *name = memory_format("%s", value);
    /* It may be a wrapper that leads back here. */
    unsetenv(CLANG_ENV);
    Error cause = {0};
    bool ok = clang_named(clang, name, &cause) ||
              error_set(error, "cannot run %s, which %s names: %s", name, variable, cause.message);
    if (ok && clang->major < MIRAGE_OLDEST_CLANG)
        ok = error_set(error,
                       "%s, which %s names, is clang %u, and Mirage needs %d or later. "
                       "Unset the variable, or install one with: %s",
                       name, variable, clang->major, MIRAGE_OLDEST_CLANG, clang_install_command());
    free(name);
    return ok;
}

/* In the order of preference: `clang`, those that the build found, and `clang-N` from the newest.
 */
static bool find_candidate(Clang *clang, size_t index, bool is_cxx) {
    if (index == 0)
        return clang_search(clang, "clang", is_cxx);
    if (--index < COUNT_OF(known_clangs))
        return clang_recognise(clang, known_clangs[index], is_cxx);
    char name[32];
    snprintf(name, sizeof name, "clang-%zu", MIRAGE_NEWEST_CLANG + COUNT_OF(known_clangs) - index);
    return clang_search(clang, name, is_cxx);
}

/* One that lacks only its headers is the last resort, since the way out is shortest there. */
static bool take_usual_clang(Clang *clang, const char *library, bool is_cxx, Error *error) {
    size_t count = 2 + COUNT_OF(known_clangs) + MIRAGE_NEWEST_CLANG - MIRAGE_OLDEST_CLANG;
    for (size_t i = 0; i < 2 * count; i++) {
        if (!find_candidate(clang, i % count, is_cxx))
            continue;
        if (clang->major >= MIRAGE_OLDEST_CLANG &&
            (i >= count || (plugin_is_obtainable(library, clang) &&
                            (i > 0 || clang->major <= MIRAGE_NEWEST_CLANG))))
            return true;
        clang_free(clang);
    }
    return error_set(error,
                     "found no clang of version %d or later. Set " CLANG_ENV
                     " to the path of one, or install one with: %s",
                     MIRAGE_OLDEST_CLANG, clang_install_command());
}

static bool is_known(const Clang *clang) {
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(known_clangs) && !known; i++) {
        Clang other = {0};
        known = clang_recognise(&other, known_clangs[i], false) &&
                strcmp(other.prefix, clang->prefix) == 0 && other.major == clang->major;
        clang_free(&other);
    }
    return known;
}

static void announce(const Clang *clang, const char *plugin) {
    fprintf(stderr, "%s: compiling %s, once, for clang %u. This takes about a minute.\n", NAME,
            plugin, clang->major);
}

static CompilerRequest read_request(const Clang *clang, const Toolchain *toolchain,
                                    const CompilerArguments *arguments) {
    CompilerArguments command = command_start(toolchain), config_files = {0};
    for (size_t i = 0; i < arguments->count; i++)
        arguments_add(&command, arguments->items[i]);
    clang_config_files(clang, &command, &config_files);
    CompilerRequest request =
        request_read_configured(&config_files, (int)arguments->count, arguments->items);
    arguments_free(&config_files);
    arguments_free(&command);
    return request;
}

/* Returns only if it fails. */
static void become(const CompilerArguments *command, Error *error) {
    execv(command->items[0], command->items);
    error_system(error, "cannot run %s", command->items[0]);
}

/* An option such as -### or -Wl,--version succeeds, and leaves an old output as it is. */
static int link_and_check(char *const *command, const CompilerRequest *request, Error *error) {
    struct stat before = {0}, after = {0};
    stat(request->output, &before);
    int status = process_run(command);
    if (status || stat(request->output, &after) != 0 || !S_ISREG(after.st_mode) ||
        (before.st_ino == after.st_ino &&
         memcmp(&before.st_ctim, &after.st_ctim, sizeof after.st_ctim) == 0) ||
        (link_check(request, error) && afl_build_finish_link(request->output, error)))
        return status;
    unlink(request->output);
    return EXIT_FAILURE;
}

static int run(const Toolchain *toolchain, const CompilerRequest *request, Error *error) {
    CompilerArguments command = command_build(toolchain, request);
    /* For each probe, clang makes and frees an assembler of hundreds of small blocks. By default
     * malloc keeps only seven of each size at hand. */
    setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=65535", false);
    int status = EXIT_SETUP;
    if (request->links) {
        status = link_and_check(command.items, request, error);
    } else if (request->preprocesses && ccache_is_caller()) {
        status = process_run(command.items);
        status = status || ccache_mark(toolchain, request, error) ? status : EXIT_FAILURE;
    } else {
        become(&command, error);
    }
    arguments_free(&command);
    return status;
}

static int instrument(const Clang *clang, Toolchain *toolchain, const CompilerArguments *arguments,
                      Error *error) {
    CompilerRequest request = read_request(clang, toolchain, arguments);
    bool needs_plugin = request.has_input && !request.foreign;
    char *plugin = NULL;
    Error cause = {0};
    if (request.refusal)
        error_set(&cause, "%s", request.refusal);
    else if (needs_plugin)
        plugin = plugin_obtain(toolchain->library, clang, is_known(clang), announce, &cause);
    toolchain->plugin = plugin;
    int status = EXIT_SETUP;
    if (request.refusal || (needs_plugin && !plugin))
        *error = cause;
    else
        status = run(toolchain, &request, error);
    free(plugin);
    request_free(&request);
    return status;
}

static int compile(const Clang *clang, Toolchain *toolchain, int count, char *const *given,
                   Error *error) {
    bool is_plain = afl_build_is_plain();
    CompilerArguments arguments = is_plain ? command_start(toolchain) : (CompilerArguments){0};
    CompilerArguments amended = {0};
    for (int i = 0; i < count; i++)
        arguments_add_rereadable(&arguments, given[i]);
    int status = EXIT_SETUP;
    if (is_plain) {
        LIST_ADD(&arguments, NULL);
        become(&arguments, error);
    } else if (afl_build_amend(toolchain->library, count, arguments.items, &amended, error)) {
        status = instrument(clang, toolchain, &amended, error);
    }
    arguments_free(&amended);
    arguments_free(&arguments);
    return status;
}

int main(int argc, char **argv) {
    Error error = {0};
    Clang clang = {0};
    char *library = find_library(&error);
    /* A link to either command may stand in for c++, g++ or clang++. */
    bool is_cxx = MIRAGE_IS_CXX || strstr(path_name(argv[0]), "++");
    char *afl_clang = afl_build_take_compiler(is_cxx);
    const char *named = getenv(CLANG_ENV), *variable = CLANG_ENV;
    if (!named || !*named) {
        named = afl_clang;
        variable = is_cxx ? "AFL_CXX" : "AFL_CC";
    }
    int status = EXIT_SETUP;
    if (library && (named ? take_named_clang(&clang, variable, named, &error)
                          : take_usual_clang(&clang, library, is_cxx, &error)))
        status = compile(&clang, &(Toolchain){clang.path, library, NULL, is_cxx}, argc - 1,
                         argv + 1, &error);
    if (*error.message)
        fprintf(stderr, "%s: error: %s\n", NAME, error.message);
    clang_free(&clang);
    free(afl_clang);
    free(library);
    return status;
}
