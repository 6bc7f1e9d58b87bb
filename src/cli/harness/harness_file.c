#include "cli/harness/harness_file.h"

#include "abi/libfuzzer.h"
#include "executor/modes/mode_afl.h"
#include "executor/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a file's bytes say of it. */
typedef struct FileMarks {
    bool elf, script;
    bool entry_point;
    bool driver; /* Mirage's, which shows in a stripped harness too */
} FileMarks;

static const char *const harness_names[] = {"*_fuzzer", "*_fuzztest", "*_fuzz_test", NULL};
static const char *const library_names[] = {"*.so", "*.so.[0-9]*", NULL};
/* Fuzzers and their tools name the entry points too. */
static const char *const tool_names[] = {"mirage",    "mirage-*", "afl-*",           "honggfuzz",
                                         "centipede", "jazzer*",  "llvm-symbolizer", NULL};

static bool matches(const char *const *patterns, const char *name) {
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool has_text(const void *content, size_t size, const char *text) {
    return memmem(content, size, text, strlen(text));
}

static FileMarks marks_in(const void *content, size_t size) {
    const Elf64_Ehdr *header = content;
    FileMarks marks = {.elf = size >= sizeof *header && memcmp(content, ELFMAG, SELFMAG) == 0 &&
                              (header->e_type == ET_EXEC || header->e_type == ET_DYN),
                       .script = size >= 2 && memcmp(content, "#!", 2) == 0};
    marks.driver = marks.elf && has_text(content, size, LIBFUZZER_REPLAY_ENV);
    marks.entry_point = marks.driver || ((marks.elf || marks.script) &&
                                         (has_text(content, size, "LLVMFuzzerTestOneInput") ||
                                          has_text(content, size, "LLVMFuzzerRunDriver")));
    return marks;
}

static FileMarks marks_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return (FileMarks){0};
    size_t size = (size_t)status.st_size;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return (FileMarks){0};
    void *content = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (content == MAP_FAILED)
        return (FileMarks){0};
    FileMarks marks = marks_in(content, size);
    munmap(content, size);
    return marks;
}

static bool is_named_so(const char *path) {
    return matches(harness_names, path_name(path)) && !file_is_folder(path);
}

bool harness_file_is(const char *path) {
    FileMarks marks = marks_of(path);
    /* A program of mirage-cc's that lacks the driver calls the entry point from its own main(). */
    return is_named_so(path) || marks.driver ||
           (marks.entry_point && !(marks.elf && program_file_check(path, &(Error){0})));
}

/* OSS-Fuzz keeps extensions for other files, such as build.sh and NAME.debug. A harness that has
 * lost its permission to run counts, so that the loss is reported. */
static bool is_to_be_fuzzed(const char *path) {
    const char *name = path_name(path);
    if (name[0] == '.' || matches(library_names, name))
        return false;
    if (matches(tool_names, name))
        return marks_of(path).driver && program_file_check(path, &(Error){0});
    return strchr(name, '.') && !is_named_so(path) ? marks_of(path).driver : harness_file_is(path);
}

static bool is_program(const char *path) {
    return !matches(library_names, path_name(path)) && access(path, X_OK) == 0 &&
           marks_of(path).elf;
}

bool harness_file_list(const char *folder, PathList *names, PathList *others, Error *error) {
    PathList paths = {0};
    bool ok = file_list(folder, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (is_to_be_fuzzed(path))
            LIST_ADD(names, memory_format("%s", path_name(path)));
        else if (is_program(path))
            LIST_ADD(others, memory_format("%s", path_name(path)));
    }
    path_list_free(&paths);
    return ok;
}

bool harness_file_is_folder(const char *word) {
    if (!file_is_folder(word))
        return false;
    char *program = strchr(word, '/') ? NULL : program_file_find(word, &(Error){0});
    bool can_fuzz =
        program && (mode_afl_recognises(program) || program_file_check(program, &(Error){0}));
    free(program);
    return !can_fuzz;
}
