#include "cli/target/preloads.h"

#include "afl/definitions.h"
#include "base/text.h"
#include "executor/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEPARATORS ": \t\r\n"
#define COMPLAINT "cannot be preloaded"
#define MAX_COMPLAINT 4096U

void preloads_parse(const char *list, PathList *libraries) {
    while (*(list += strspn(list, SEPARATORS))) {
        char *name = memory_format("%.*s", (int)strcspn(list, SEPARATORS), list);
        list += strlen(name);
        /* A bare name that is no file here is for the loader to find, and so is its $ORIGIN. */
        bool is_path = name[0] != '$' && (strchr(name, '/') || file_exists(name));
        LIST_ADD(libraries, is_path ? path_absolute(name) : memory_format("%s", name));
        free(name);
    }
}

/* Has the loader list what it would load for Mirage itself, and keeps what it says besides. */
static void ask_loader(const char *library, const char *folders, char *said, size_t size) {
    char *environment[] = {memory_format("LD_TRACE_LOADED_OBJECTS=1"),
                           memory_format("LD_PRELOAD=%s", library),
                           memory_format("LD_LIBRARY_PATH=%s", folders ? folders : ""), NULL};
    char self[] = "/proc/self/exe";
    int errors = memfd_create("mirage-loader", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t loader = 0;
    if (errors >= 0 &&
        posix_spawn(&loader, self, &actions, NULL, (char *[]){self, NULL}, environment) == 0)
        waitpid(loader, NULL, 0);
    ssize_t length = errors < 0 ? 0 : pread(errors, said, size - 1, 0);
    said[MAX(length, 0)] = '\0';
    posix_spawn_file_actions_destroy(&actions);
    if (errors >= 0)
        close(errors);
    for (char **definition = environment; *definition; definition++)
        free(*definition);
}

static bool check_library(const char *library, const char *folders, Error *error) {
    if (strpbrk(library, SEPARATORS))
        return error_set(error,
                         "AFL_PRELOAD: the loader would split %s at its space or colon: move it "
                         "to a folder without one",
                         library);
    char said[MAX_COMPLAINT];
    ask_loader(library, folders, said, sizeof said);
    const char *cause = strstr(said, COMPLAINT);
    return !cause || error_set(error, "AFL_PRELOAD: %s %.*s: give the path of a shared library",
                               library, (int)strcspn(cause, ":\n"), cause);
}

static bool is_static(const char *path) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    Elf64_Ehdr header;
    bool lacks_loader = pread(file, &header, sizeof header, 0) == sizeof header &&
                        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                        header.e_ident[EI_CLASS] == ELFCLASS64;
    for (size_t i = 0; lacks_loader && i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        lacks_loader = pread(file, &segment, sizeof segment, offset) == sizeof segment &&
                       segment.p_type != PT_INTERP;
    }
    close(file);
    return lacks_loader;
}

bool preloads_check_libraries(const TargetVariables *variables, Error *error) {
    const char *folders = definitions_find(&variables->environment, "LD_LIBRARY_PATH");
    for (size_t i = 0; i < variables->preloads.count; i++)
        if (!check_library(variables->preloads.items[i],
                           folders ? folders : getenv("LD_LIBRARY_PATH"), error))
            return false;
    return true;
}

bool preloads_check(const TargetVariables *variables, const char *program, Error *error) {
    if (!variables->preloads.count)
        return true;
    if (!preloads_check_libraries(variables, error))
        return false;
    char *path = program_file_find(program, &(Error){0});
    bool ok = !path || !is_static(path) ||
              error_set(error,
                        "AFL_PRELOAD: %s is static, so it loads no library: link it without "
                        "-static, or unset the variable",
                        program);
    free(path);
    return ok;
}
