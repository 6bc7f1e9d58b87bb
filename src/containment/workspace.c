#include "containment/workspace.h"

#include "abi/failure.h"
#include "abi/scratch.h"
#include "base/hash.h"
#include "base/text.h"
#include "containment/landlock.h"
#include "containment/links.h"
#include "containment/private_network.h"
#include "containment/socket_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define MAX_EXTENSION 64U

/* Programs have these written into them, whatever TMPDIR says. `shm_open` uses the last. */
static const char *const temporary_folders[] = {"/tmp", "/var/tmp", "/dev/shm"};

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

static bool list_writable(const Surroundings *surroundings, PathList *writable, Error *error) {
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

/* The input gives way to a file of the user's that has its name. */
static char *name_own_input(const Workspace *workspace, const PathList *heads,
                            const char *extension) {
    for (unsigned number = 0;; number++) {
        char *name = memory_format(INPUT_NAME "%.0u%s%s", number, *extension ? "." : "", extension);
        bool taken = path_list_covers(heads, name);
        char *path = taken ? NULL : memory_format("%s/%s", workspace->scratch.path, name);
        free(name);
        if (path)
            return path;
    }
}

static char *name_input(const Surroundings *surroundings, const Workspace *workspace,
                        const PathList *heads, Error *error) {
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
    return name_own_input(workspace, heads, extension);
}

static bool place(Workspace *workspace, const Surroundings *surroundings, const PathList *heads,
                  Error *error) {
    workspace->folder = surroundings->work_folder ? path_absolute(surroundings->work_folder)
                                                  : memory_format("%s", workspace->scratch.path);
    workspace->input = name_input(surroundings, workspace, heads, error);
    if (!workspace->input)
        return false;
    if (strlen(workspace->input) >= MIRAGE_MAX_PATH)
        return error_set(error, "the path of the input's file has over %u characters",
                         MIRAGE_MAX_PATH - 1);
    return !is_outside_scratch(surroundings) || make_shared_input(workspace->input, error);
}

/* Returns how far up they go. A --work-folder is the user's, and gets no links. */
static unsigned find_heads(const Surroundings *surroundings, char *const *argv,
                           const PathRules *rules, PathList *heads) {
    if (surroundings->work_folder)
        return 0;
    for (char *const *word = argv + 1; *word; word++)
        links_find(*word, heads);
    for (size_t i = 0; i < rules->linked.count; i++)
        links_find(rules->linked.items[i], heads);
    unsigned most = 0;
    for (size_t i = 0; i < heads->count; i++)
        most = MAX(most, links_climbs(heads->items[i]));
    return most;
}

static void plan_link(Workspace *workspace, const PathRules *rules, const char *head) {
    char *path = memory_format("%s/%s", workspace->scratch.path, head);
    char *content = path_absolute(head), *real = realpath(head, NULL);
    if (path_is_within(workspace->input, path) || strlen(content) >= MIRAGE_MAX_PATH ||
        (real && path_list_covers(&rules->hidden, real))) {
        free(path);
        free(content);
    } else {
        LIST_ADD(&workspace->links, path);
        LIST_ADD(&workspace->links, content);
    }
    free(real);
}

static void add_reset(Buffer *resets, const char *path, const char *link) {
    Bytes first = {(const uint8_t *)path, strlen(path) + 1};
    Bytes second = {(const uint8_t *)link, strlen(link) + 1};
    if (resets->size + first.size + second.size > MIRAGE_MAX_RESETS)
        return;
    buffer_append(resets, first);
    buffer_append(resets, second);
}

static bool write_resets(const Workspace *workspace, Error *error) {
    Buffer resets = {0};
    for (size_t i = 0; i < workspace->leftovers.count; i++)
        add_reset(&resets, workspace->leftovers.items[i], "");
    for (size_t i = 0; i < workspace->links.count; i += 2)
        add_reset(&resets, workspace->links.items[i], workspace->links.items[i + 1]);
    char *path = memory_format("%s/" MIRAGE_RESETS_NAME, workspace->scratch.root);
    char *draft = memory_format("%s.draft", path);
    bool ok = !resets.size || file_write(path, draft, buffer_bytes(&resets), FILE_CACHED, error);
    free(draft);
    free(path);
    buffer_free(&resets);
    return ok;
}

static void add_mounts(Mounts *mounts, const PathList *paths, MountKind kind) {
    for (size_t i = 0; i < paths->count; i++)
        mounts_add(mounts, paths->items[i], kind);
}

static void plan_mounts(Workspace *workspace, const PathRules *rules, const char *program) {
    Mounts *mounts = &workspace->mounts;
    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++)
        add_real(&workspace->temporary, "", temporary_folders[i], &(Error){0});
    add_mounts(mounts, &workspace->temporary, MOUNT_COPY);
    mounts_add(mounts, getenv("HOME"), MOUNT_COPY);
    mounts_add(mounts, ".", MOUNT_COPY);
    add_mounts(mounts, &rules->copied, MOUNT_COPY);
    add_mounts(mounts, &workspace->writable, MOUNT_WRITABLE);
    mounts_add(mounts, workspace->scratch.path, MOUNT_WRITABLE);
    /* The kernel keeps a running program from being overwritten, but not below an overlay. */
    mounts_add(mounts, strchr(program, '/') ? program : NULL, MOUNT_READ_ONLY);
    path_list_merge(&mounts->hidden, &rules->hidden);
    char *layers = memory_format("%s/" MIRAGE_COPIES_NAME, workspace->scratch.root);
    mounts_settle(mounts, layers);
    free(layers);
}

static bool prepare(Workspace *workspace, const Surroundings *surroundings, char *const *argv,
                    const PathRules *rules, const PathList *heads, Error *error) {
    if (!place(workspace, surroundings, heads, error))
        return false;
    workspace->shared = rules->fixed.count                 ? rules->fixed.items[0]
                        : is_outside_scratch(surroundings) ? workspace->input
                                                           : NULL;
    workspace->shares_input = workspace->shared;
    path_list_merge(&workspace->leftovers, &rules->leftovers);
    for (size_t i = 0; i < heads->count; i++)
        plan_link(workspace, rules, heads->items[i]);
    workspace_make_links(workspace);
    plan_mounts(workspace, rules, argv[0]);
    return write_resets(workspace, error);
}

bool workspace_open(Workspace *workspace, const Surroundings *surroundings, char *const *argv,
                    Error *error) {
    static const PathRules none = {0};
    const PathRules *rules = surroundings->path_rules ? surroundings->path_rules : &none;
    *workspace = (Workspace){.allow_network = surroundings->allow_network,
                             .has_own_network = surroundings->has_own_network,
                             .lock = -1};
    PathList heads = {0};
    bool ok =
        list_writable(surroundings, &workspace->writable, error) &&
        scratch_make(&workspace->scratch, find_heads(surroundings, argv, rules, &heads), error);
    if (ok) {
        cleanup_process_start(&workspace->cleanup, workspace->scratch.root);
        ok = prepare(workspace, surroundings, argv, rules, &heads, error);
    }
    path_list_free(&heads);
    return ok;
}

void workspace_close(Workspace *workspace) {
    scratch_remove(&workspace->scratch);
    cleanup_process_cancel(&workspace->cleanup);
    mounts_free(&workspace->mounts);
    path_list_free(&workspace->writable);
    path_list_free(&workspace->temporary);
    path_list_free(&workspace->links);
    path_list_free(&workspace->leftovers);
    free(workspace->folder);
    free(workspace->input);
}

void workspace_make_links(const Workspace *workspace) {
    for (size_t i = 0; i < workspace->links.count; i += 2)
        (void)!symlink(workspace->links.items[i + 1], workspace->links.items[i]);
}

bool workspace_enter(Workspace *workspace) {
    const Mounts *mounts = &workspace->mounts;
    LandlockRules rules;
    if (!mounts_enter(&workspace->mounts) || chdir(workspace->folder) != 0 ||
        (workspace->has_own_network && !private_network_unshare()) ||
        !landlock_begin(&rules, workspace->allow_network))
        return false;
    landlock_allow(&rules, workspace->scratch.path);
    landlock_allow(&rules, mounts->layers);
    for (size_t i = 0; i < workspace->writable.count; i++)
        landlock_allow(&rules, workspace->writable.items[i]);
    for (size_t i = 0; i < workspace->temporary.count; i++)
        landlock_allow(&rules, workspace->temporary.items[i]);
    for (size_t i = 0; i < mounts->list.count; i++)
        if (mounts->list.items[i].kind == MOUNT_COPY && mounts->list.items[i].made)
            landlock_allow(&rules, mounts->list.items[i].path);
    return landlock_enter(&rules) &&
           (!workspace->guards_all_sockets || workspace->allow_network || socket_filter_enter());
}

WriteAccess workspace_access(const Workspace *workspace, const char *path) {
    if (path_is_within(path, workspace->scratch.root) || landlock_is_open_device(path) ||
        path_list_covers(&workspace->writable, path))
        return ACCESS_GRANTED;
    const Mount *mount = mounts_find(&workspace->mounts, path);
    if (mount)
        return mount->kind == MOUNT_COPY ? ACCESS_PRIVATE : ACCESS_DENIED;
    return path_list_covers(&workspace->temporary, path) ? ACCESS_SHARED : ACCESS_DENIED;
}

/* The lock is a name among the abstract sockets, on which nothing listens. One on the file would be
 * lost when the target deletes it, and would stand in the way of a target that locks its input. */
bool workspace_try_lock(Workspace *workspace) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "mirage-input-%016" PRIx64,
             hash_bytes(text_bytes(workspace->shared)));
    workspace->lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (workspace->lock < 0 || bind(workspace->lock, (struct sockaddr *)&name, sizeof name) == 0 ||
        errno != EADDRINUSE)
        return true;
    close(workspace->lock);
    workspace->lock = -1;
    return false;
}

void workspace_unlock(Workspace *workspace) {
    if (workspace->lock < 0)
        return;
    for (size_t i = 0; i < workspace->leftovers.count; i++)
        scratch_remove_tree(workspace->leftovers.items[i]);
    close(workspace->lock);
    workspace->lock = -1;
}
