#include "cc/clang.h"

#include "base/file.h"
#include "base/text.h"
#include "cc/process.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#define MAX_HEADER ((size_t)1 << 20)

static unsigned leading_number(const char *text) {
    return (unsigned)strtoul(text, NULL, 10);
}

static bool exists_in(const char *folder, const char *name) {
    char *path = memory_format("%s/%s", folder, name);
    bool exists = file_exists(path);
    free(path);
    return exists;
}

/* Cuts `count` names off the end of a path. */
static void go_up(char *path, int count) {
    for (char *slash; count-- && (slash = strrchr(path, '/'));)
        *slash = '\0';
}

static bool is_elf(const char *path) {
    Buffer start = {0};
    Error ignored = {0};
    bool is = file_read(path, SELFMAG, &start, &ignored) && start.size >= SELFMAG &&
              memcmp(start.data, ELFMAG, SELFMAG) == 0;
    buffer_free(&start);
    return is;
}

/* The version that the folders of clang's own headers are named for, or 0 if they disagree. */
static unsigned major_of_resources(const char *prefix) {
    char *folder =
        memory_format("%s/%s/clang", prefix, exists_in(prefix, "lib/clang") ? "lib" : "lib64");
    PathList paths = {0};
    Error ignored = {0};
    file_list(folder, &paths, &ignored);
    unsigned major = paths.count ? leading_number(path_name(paths.items[0])) : 0;
    for (size_t i = 1; i < paths.count; i++)
        if (leading_number(path_name(paths.items[i])) != major)
            major = 0;
    path_list_free(&paths);
    free(folder);
    return major;
}

/* Clang takes its mode, and its name in messages, from the name that it is run by. */
static char *under_usual_name(const char *real, bool for_cxx) {
    char *usual =
        memory_format("%.*s%s", (int)(path_name(real) - real), real, for_cxx ? "clang++" : "clang");
    char *target = realpath(usual, NULL);
    if (!target || strcmp(target, real) != 0) {
        free(usual);
        usual = memory_format("%s", real);
    }
    free(target);
    return usual;
}

bool clang_recognise(Clang *clang, const char *path, bool for_cxx) {
    char *real = realpath(path, NULL);
    const char *name = real ? path_name(real) : "";
    if (strncmp(name, "clang", strlen("clang")) != 0 || access(real, X_OK) != 0 || !is_elf(real)) {
        free(real);
        return false;
    }
    const char *dash = strrchr(name, '-');
    *clang = (Clang){under_usual_name(real, for_cxx), real, dash ? leading_number(dash + 1) : 0};
    go_up(clang->prefix, 2);
    if (!clang->major)
        clang->major = major_of_resources(clang->prefix);
    if (!clang->major)
        clang_free(clang);
    return clang->major;
}

static void list_in_path(const char *name, PathList *found) {
    const char *variable = getenv("PATH");
    char *folders = memory_format("%s", variable ? variable : "/usr/local/bin:/usr/bin:/bin");
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        char *path = memory_format("%s/%s", *folder ? folder : ".", name);
        if (access(path, X_OK) == 0 && !file_is_folder(path))
            path_list_add_once(found, path);
        free(path);
    }
    free(folders);
}

bool clang_search(Clang *clang, const char *name, bool for_cxx) {
    PathList paths = {0};
    list_in_path(name, &paths);
    bool found = false;
    for (size_t i = 0; i < paths.count && !found; i++)
        found = clang_recognise(clang, paths.items[i], for_cxx);
    path_list_free(&paths);
    return found;
}

/* The answer is PREFIX/lib/clang/VERSION. */
static bool ask_for_version(Clang *clang, const char *path) {
    Buffer answer = {0};
    bool answered = process_ask((const char *[]){path, "-print-resource-dir", NULL}, &answer);
    char *text = (char *)answer.data;
    for (char *end = text + strlen(text); end > text && end[-1] == '\n';)
        *--end = '\0';
    char *line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    unsigned major = answered ? leading_number(path_name(line)) : 0;
    go_up(line, 3);
    if (major)
        *clang = (Clang){.prefix = memory_format("%s", line), .major = major};
    buffer_free(&answer);
    return major;
}

bool clang_named(Clang *clang, const char *name, Error *error) {
    PathList paths = {0};
    if (!strchr(name, '/'))
        list_in_path(name, &paths);
    else if (access(name, X_OK) == 0)
        path_list_add_once(&paths, name);
    if (!paths.count)
        return error_set(error, "there is no such program");
    bool known =
        clang_recognise(clang, paths.items[0], false) || ask_for_version(clang, paths.items[0]);
    if (known) {
        free(clang->path);
        clang->path = memory_format("%s", paths.items[0]);
    }
    path_list_free(&paths);
    return known || error_set(error, "it is not a clang");
}

bool clang_is_from_conda(const Clang *clang) {
    return exists_in(clang->prefix, "conda-meta");
}

bool clang_has_headers(const Clang *clang) {
    char *path = memory_format("%s/include/llvm/Config/llvm-config.h", clang->prefix);
    char *line = memory_format("#define LLVM_VERSION_MAJOR %u\n", clang->major);
    Buffer header = {0};
    Error ignored = {0};
    bool has = file_read(path, MAX_HEADER, &header, &ignored) && header.size &&
               memmem(header.data, header.size, line, strlen(line));
    buffer_free(&header);
    free(line);
    free(path);
    return has;
}

/* Debian 12 and 13, sid and Ubuntu 24.04 all have version 19. */
static const struct {
    const char *manager, *clang, *headers;
} systems[] = {
    {"/usr/bin/apt-get", "sudo apt-get install clang-19 llvm-19-dev libclang-rt-19-dev", NULL},
    {"/usr/bin/dnf", "sudo dnf install clang llvm-devel compiler-rt",
     "sudo dnf install llvm-devel"},
    {"/usr/bin/pacman", "sudo pacman -S clang llvm compiler-rt", "sudo pacman -S llvm"},
    {"/usr/bin/zypper", "sudo zypper install clang llvm-devel", "sudo zypper install llvm-devel"},
};

char *clang_headers_command(const Clang *clang) {
    if (clang_is_from_conda(clang)) {
        Buffer command = {0};
        text_add(&command, "conda install -c conda-forge llvmdev=%u -p ", clang->major);
        text_add_shell_word(&command, clang->prefix);
        return text_take(&command);
    }
    if (strncmp(clang->prefix, "/usr/lib/llvm-", strlen("/usr/lib/llvm-")) == 0)
        return memory_format("sudo apt-get install llvm-%u-dev", clang->major);
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (systems[i].headers && file_exists(systems[i].manager) &&
            path_is_within(clang->prefix, "/usr") && !path_is_within(clang->prefix, "/usr/local"))
            return memory_format("%s", systems[i].headers);
    return NULL;
}

const char *clang_install_command(void) {
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (file_exists(systems[i].manager))
            return systems[i].clang;
    return "conda install -c conda-forge clangxx=19 llvmdev=19 compiler-rt=19";
}

/* Asking costs as much as compiling a small file, and most installations have no such file. */
static bool may_read_config(const Clang *clang, const CompilerArguments *command) {
    CompilerArguments words = {0};
    for (size_t i = 1; i < command->count; i++)
        arguments_expand(&words, command->items[i]);
    bool may = file_exists("/etc/clang");
    for (size_t i = 0; i < words.count; i++)
        may |= strncmp(words.items[i], "--config", strlen("--config")) == 0;
    arguments_free(&words);

    char *folder = memory_format("%s/bin", clang->prefix);
    PathList paths = {0};
    Error ignored = {0};
    file_list(folder, &paths, &ignored);
    for (size_t i = 0; i < paths.count; i++) {
        const char *ending = strrchr(paths.items[i], '.');
        may |= ending && strcmp(ending, ".cfg") == 0;
    }
    path_list_free(&paths);
    free(folder);
    return may;
}

void clang_config_files(const Clang *clang, const CompilerArguments *command,
                        CompilerArguments *paths) {
    static const char label[] = "Configuration file: ";
    if (!may_read_config(clang, command))
        return;
    CompilerArguments question = {0};
    for (size_t i = 0; i < command->count; i++)
        arguments_add(&question, command->items[i]);
    arguments_insert(&question, 1, "--version");
    LIST_ADD(&question, NULL);
    Buffer answer = {0};
    process_ask((const char *const *)question.items, &answer);
    for (char *rest = (char *)answer.data; rest;) {
        const char *line = strsep(&rest, "\n");
        if (strncmp(line, label, strlen(label)) == 0)
            arguments_add(paths, line + strlen(label));
    }
    buffer_free(&answer);
    arguments_free(&question);
}

void clang_free(Clang *clang) {
    free(clang->path);
    free(clang->prefix);
    *clang = (Clang){0};
}
