#include "executor/workspace.h"

#include "abi/failure.h"
#include "base/hash.h"
#include "base/text.h"
#include "executor/containment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define INPUT_NAME "input"
#define MAX_EXTENSION 64U

static bool add_real(PathList *paths, const char *flag, const char *path, Error *error) {
    char *real = realpath(path, NULL);
    if (!real && errno == ENOENT)
        return error_set(error, "%s %s: it does not exist: make it first, or name its folder", flag,
                         path);
    if (!real)
        return error_system(error, "%s %s", flag, path);
    LIST_ADD(paths, real);
    return true;
}

static bool is_outside_scratch(const Surroundings *surroundings) {
    return surroundings->input_file &&
           (surroundings->input_file[0] == '/' || surroundings->work_folder);
}

/* A rule needs a file that exists. */
static bool make_shared_input(const char *path, Error *error) {
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "-f %s: it is not a regular file", path);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return error_system(error, "-f %s: cannot write it", path);
    close(file);
    return true;
}

bool workspace_list_writable(const Surroundings *surroundings, PathList *writable, Error *error) {
    const char *folder = surroundings->work_folder, *input = surroundings->input_file;
    if (folder && !file_is_folder(folder))
        return error_set(error, "--work-folder %s: there is no such folder", folder);
    if (folder && !add_real(writable, "--work-folder", folder, error))
        return false;
    for (size_t i = 0; i < surroundings->writable_count; i++)
        if (!add_real(writable, "--allow-write", surroundings->writable[i], error))
            return false;
    return !input || input[0] != '/' ||
           (make_shared_input(input, error) && add_real(writable, "-f", input, error));
}

static bool climbs(const char *path) {
    return strncmp(path, "../", 3) == 0 || strstr(path, "/../");
}

static char *name_input(const Surroundings *surroundings, const Workspace *workspace,
                        Error *error) {
    const char *file = surroundings->input_file, *extension = surroundings->extension;
    if (file && file[0] == '/')
        return memory_format("%s", file);
    if (file && (strspn(path_name(file), ".") == strlen(path_name(file)) || climbs(file))) {
        error_set(error, "-f %s: name a file below the target's folder, or give an absolute path",
                  file);
        return NULL;
    }
    if (file) {
        while (strncmp(file, "./", 2) == 0)
            file += 1 + strspn(file + 1, "/");
        return memory_format("%s/%s", workspace->folder, file);
    }
    extension = extension ? extension + (extension[0] == '.') : "";
    if (strchr(extension, '/') || strlen(extension) > MAX_EXTENSION) {
        error_set(error, "-e %s: an extension has no slash, and at most %u characters", extension,
                  MAX_EXTENSION);
        return NULL;
    }
    return memory_format("%s/" INPUT_NAME "%s%s", workspace->scratch.path, *extension ? "." : "",
                         extension);
}

static bool place(Workspace *workspace, const Surroundings *surroundings, Error *error) {
    workspace->folder = surroundings->work_folder ? path_absolute(surroundings->work_folder)
                                                  : memory_format("%s", workspace->scratch.path);
    workspace->input = name_input(surroundings, workspace, error);
    workspace->shares_input = is_outside_scratch(surroundings);
    if (!workspace->input)
        return false;
    if (strlen(workspace->input) >= MIRAGE_MAX_PATH)
        return error_set(error, "the path of the input's file has over %u characters",
                         MIRAGE_MAX_PATH - 1);
    return !workspace->shares_input || make_shared_input(workspace->input, error);
}

bool workspace_open(Workspace *workspace, const Surroundings *surroundings, Error *error) {
    *workspace = (Workspace){.rules = -1, .lock = -1};
    PathList writable = {0};
    bool ok = workspace_list_writable(surroundings, &writable, error) &&
              scratch_make(&workspace->scratch, error);
    if (ok) {
        janitor_start(&workspace->janitor, workspace->scratch.path);
        LIST_ADD(&writable, memory_format("%s", workspace->scratch.path));
        ok = place(workspace, surroundings, error) &&
             containment_make(&writable, surroundings->allow_network, &workspace->rules, error);
    }
    path_list_free(&writable);
    return ok;
}

void workspace_close(Workspace *workspace) {
    scratch_remove(&workspace->scratch);
    janitor_dismiss(&workspace->janitor);
    if (workspace->rules >= 0)
        close(workspace->rules);
    free(workspace->folder);
    free(workspace->input);
}

/* The lock is a name among the abstract sockets, on which nothing listens. One on the file would be
 * lost when the target deletes it, and would stand in the way of a target that locks its input. */
bool workspace_try_lock(Workspace *workspace) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "mirage-input-%016" PRIx64,
             hash_bytes(text_bytes(workspace->input)));
    workspace->lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (workspace->lock < 0 || bind(workspace->lock, (struct sockaddr *)&name, sizeof name) == 0 ||
        errno != EADDRINUSE)
        return true;
    workspace_unlock(workspace);
    return false;
}

void workspace_unlock(Workspace *workspace) {
    if (workspace->lock >= 0)
        close(workspace->lock);
    workspace->lock = -1;
}
