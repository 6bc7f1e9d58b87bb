/* mirage-cc and mirage-c++: become clang, with the plugin loaded and the runtime linked. The build
 * defines MIRAGE_DRIVER as "clang" or "clang++", and names that clang's folder and version. */
#include "cc/afl_build.h"
#include "cc/command.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXIT_SETUP 2
#define CLANG_ENV "MIRAGE_CLANG"

/* Relative to the command's own file, so that an installed tree can be moved or linked to. */
static char *find_library(const char *name) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        fprintf(stderr, "%s: cannot find its own folder: %s\n", name, strerror(errno));
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    char *library = memory_format("%s/../lib/mirage", self);
    free(self);
    if (access(library, X_OK) == 0)
        return library;
    fprintf(stderr, "%s: cannot use %s: %s; keep bin and lib together, or use a symbolic link\n",
            name, library, strerror(errno));
    free(library);
    return NULL;
}

/* These return only if they fail. */

static void run_chosen_clang(const char *name, CompilerArguments *command) {
    /* It may be a wrapper that leads back here. */
    unsetenv(CLANG_ENV);
    if (strcmp(MIRAGE_DRIVER, "clang++") == 0)
        arguments_insert(command, 1, "--driver-mode=g++");
    execvp(command->items[0], command->items);
    fprintf(stderr, "%s: cannot run %s, which " CLANG_ENV " names: %s\n", name, command->items[0],
            strerror(errno));
}

static void run_usual_clang(const char *name, CompilerArguments *command) {
    execv(command->items[0], command->items);
    if (errno == ENOENT) {
        free(command->items[0]);
        command->items[0] = memory_format(MIRAGE_DRIVER "-" MIRAGE_LLVM_VERSION);
        execvp(command->items[0], command->items);
    }
    fprintf(stderr,
            "%s: cannot run %s: %s; install clang " MIRAGE_LLVM_VERSION
            ", for which Mirage was built, or set " CLANG_ENV " to its path\n",
            name, command->items[0], strerror(errno));
}

int main(int argc, char **argv) {
    char *library = find_library(argv[0]);
    if (!library)
        return EXIT_SETUP;
    char *afl_clang = afl_build_take_compiler(strcmp(MIRAGE_DRIVER, "clang++") == 0);
    if (afl_clang)
        setenv(CLANG_ENV, afl_clang, false);
    free(afl_clang);
    const char *chosen = getenv(CLANG_ENV);
    bool is_chosen = chosen && *chosen;
    const char *clang = is_chosen ? chosen : MIRAGE_LLVM_BIN "/" MIRAGE_DRIVER;
    CompilerArguments words = {0};
    Error error;
    if (!afl_build_amend(argc - 1, argv + 1, &words, &error)) {
        fprintf(stderr, "%s: %s\n", argv[0], error.message);
        free(library);
        return EXIT_SETUP;
    }
    CompilerArguments command = afl_build_is_plain()
                                    ? afl_build_plain_command(clang, argc - 1, argv + 1)
                                    : command_build(clang, library, (int)words.count, words.items);
    arguments_free(&words);
    /* For each probe, clang makes and frees an assembler of hundreds of small blocks. By default
     * malloc keeps only seven of each size at hand. */
    setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=65535", false);
    if (is_chosen)
        run_chosen_clang(argv[0], &command);
    else
        run_usual_clang(argv[0], &command);
    arguments_free(&command);
    free(library);
    return EXIT_SETUP;
}
