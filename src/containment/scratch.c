#include "containment/scratch.h"

#include "abi/scratch.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

/* Links to the files above the user's folder lie beside these, and must not have their names. */
#define FOLDER_NAME "mirage-scratch"
#define ABOVE_NAME "mirage-up"
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
/* The folder's path must fit the channel. */
#define MAX_PARENT 600U
/* Bounds the descriptors that are spent on nested folders. */
#define MAX_DEPTH 32U
#define LEAST_USAGE 4096U
#define FEW_FILES 256U
/* A younger folder may be one that its maker is about to lock. */
#define ABANDONED_SECONDS 10
/* Half of what is free bounds one run's files, and every core's worker may be writing. Docker's
 * /dev/shm has 64 MB. */
#define LEAST_ROOM ((uint64_t)512 << 20)
#define ROOM_PER_CORE ((uint64_t)128 << 20)
#define PARENT_COUNT 4U

/* Each may be NULL. The fastest is first. */
static const char *parent_folder(unsigned index) {
    const char *parents[PARENT_COUNT] = {"/dev/shm", getenv("TMPDIR"), "/tmp", "/var/tmp"};
    const char *parent = parents[index];
    bool usable = parent && parent[0] == '/' && strlen(parent) <= MAX_PARENT &&
                  access(parent, W_OK | X_OK) == 0;
    return usable ? parent : NULL;
}

static uint64_t room_of(const struct statvfs *disk) {
    return disk->f_blocks ? disk->f_bavail * disk->f_frsize : UINT64_MAX;
}

/* The first that has enough room, or else the one with the most. */
static const char *choose_parent(void) {
    uint64_t enough = MAX(LEAST_ROOM, ROOM_PER_CORE * (uint64_t)get_nprocs()), most = 0;
    const char *chosen = "/tmp";
    for (unsigned i = 0; i < PARENT_COUNT && most < enough; i++) {
        const char *parent = parent_folder(i);
        struct statvfs disk;
        if (parent && statvfs(parent, &disk) == 0 && room_of(&disk) > most) {
            most = room_of(&disk);
            chosen = parent;
        }
    }
    return chosen;
}

/* An open folder. One that could not be opened has no entries. */
typedef struct FolderListing {
    int descriptor;
    DIR *entries;
} FolderListing;

/* Follows no link. */
static FolderListing open_folder(int parent, const char *name) {
    int descriptor = openat(parent, name, OPEN_FOLDER);
    return (FolderListing){descriptor, descriptor < 0 ? NULL : fdopendir(descriptor)};
}

/* Closes the folder after its last entry. */
static const char *next_name(FolderListing folder) {
    if (!folder.entries)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(folder.entries));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    closedir(folder.entries);
    return NULL;
}

/* Folders that lie too deep are moved up to the top of the tree, for another pass. */
typedef struct TreeRemoval {
    int top;
    unsigned moved;
} TreeRemoval;

static void move_up(int parent, const char *name, TreeRemoval *removal) {
    for (unsigned number = removal->moved;; number++) {
        char fresh[16];
        snprintf(fresh, sizeof fresh, "%u", number);
        bool ok = renameat2(parent, name, removal->top, fresh, RENAME_NOREPLACE) == 0;
        if (ok)
            removal->moved = number + 1;
        if (ok || errno != EEXIST)
            return;
    }
}

static void remove_pass(int parent, const char *name, unsigned depth, TreeRemoval *removal) {
    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR)
        return;
    fchmodat(parent, name, 0700, 0);
    if (depth == MAX_DEPTH) {
        move_up(parent, name, removal);
        return;
    }
    FolderListing folder = open_folder(parent, name);
    if (depth == 0)
        removal->top = folder.descriptor;
    for (const char *inner; folder.descriptor >= 0 && (inner = next_name(folder));)
        remove_pass(folder.descriptor, inner, depth + 1, removal);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_tree(int parent, const char *name) {
    TreeRemoval removal = {0};
    unsigned moved;
    do {
        moved = removal.moved;
        remove_pass(parent, name, 0, &removal);
    } while (removal.moved != moved);
}

void scratch_clear(const Scratch *scratch, bool (*keeps)(const char *name, const void *context),
                   const void *context) {
    fchmod(scratch->folder, 0700);
    FolderListing folder = open_folder(scratch->folder, ".");
    for (const char *name; (name = next_name(folder));)
        if (!keeps || !keeps(name, context))
            remove_tree(folder.descriptor, name);
}

static void add_usage(int parent, const char *name, unsigned depth, uint64_t limit,
                      uint64_t *usage) {
    FolderListing folder = open_folder(parent, name);
    struct stat status;
    for (const char *inner; folder.descriptor >= 0 && (inner = next_name(folder));) {
        if (*usage > limit || fstatat(folder.descriptor, inner, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        *usage += MAX((uint64_t)status.st_blocks * S_BLKSIZE, LEAST_USAGE);
        if (S_ISDIR(status.st_mode) && depth < MAX_DEPTH)
            add_usage(folder.descriptor, inner, depth + 1, limit, usage);
    }
}

uint64_t scratch_usage(const Scratch *scratch, uint64_t limit) {
    uint64_t usage = 0;
    add_usage(scratch->folder, ".", 0, limit, &usage);
    for (size_t i = 0; i < scratch->layers.count; i++) {
        /* One call tells that a target has written nothing there, as most have not. */
        struct statvfs disk;
        int layers = scratch->layers.items[i];
        if (fstatvfs(layers, &disk) == 0 &&
            (disk.f_bfree != disk.f_blocks || disk.f_files - disk.f_ffree > FEW_FILES))
            add_usage(layers, ".", 0, limit, &usage);
    }
    return usage;
}

uint64_t scratch_room(const Scratch *scratch) {
    struct statvfs disk;
    return fstatvfs(scratch->lock, &disk) == 0 ? room_of(&disk) : UINT64_MAX;
}

int scratch_add_layers(Scratch *scratch, pid_t server) {
    char *path = memory_format("/proc/%d/root%s/" MIRAGE_COPIES_NAME, server, scratch->root);
    int layers = open(path, OPEN_FOLDER);
    free(path);
    struct stat own, root;
    if (layers < 0)
        return -1;
    if (fstat(layers, &own) != 0 || fstat(scratch->lock, &root) != 0 || own.st_dev == root.st_dev) {
        close(layers);
        return -1;
    }
    LIST_ADD(&scratch->layers, layers);
    return layers;
}

void scratch_forget_layers(Scratch *scratch, int layers) {
    for (size_t i = 0; i < scratch->layers.count; i++) {
        if (scratch->layers.items[i] == layers) {
            scratch->layers.items[i] = scratch->layers.items[--scratch->layers.count];
            close(layers);
        }
    }
}

static bool make_root(Scratch *scratch, Error *error) {
    char *draft = memory_format("%s/" MIRAGE_ROOT_PREFIX "XXXXXX", choose_parent());
    scratch->lock = mkdtemp(draft) ? open(draft, OPEN_FOLDER) : -1;
    scratch->root = scratch->lock < 0 ? NULL : realpath(draft, NULL);
    if (scratch->root)
        flock(scratch->lock, LOCK_SH);
    else
        error_system(error, "cannot make the target's working folder %s", draft);
    free(draft);
    return scratch->root;
}

bool scratch_make(Scratch *scratch, unsigned climbs, Error *error) {
    *scratch = (Scratch){.folder = -1};
    if (!make_root(scratch, error))
        return false;
    Buffer path = {0};
    text_add(&path, "%s", scratch->root);
    for (unsigned i = 0; i < climbs; i++)
        text_add(&path, "/" ABOVE_NAME);
    text_add(&path, "/" FOLDER_NAME);
    scratch->path = text_take(&path);
    if (!file_make_folder(scratch->path, error))
        return false;
    scratch->folder = open(scratch->path, OPEN_FOLDER);
    return (scratch->folder >= 0 && mkdirat(scratch->lock, MIRAGE_COPIES_NAME, 0700) == 0) ||
           error_system(error, "cannot make the target's working folder %s", scratch->path);
}

void scratch_remove_tree(const char *path) {
    remove_tree(AT_FDCWD, path);
}

void scratch_remove(Scratch *scratch) {
    if (!scratch->path)
        return;
    scratch_remove_tree(scratch->root);
    if (scratch->folder >= 0)
        close(scratch->folder);
    close(scratch->lock);
    free(scratch->layers.items);
    free(scratch->path);
    free(scratch->root);
    *scratch = (Scratch){0};
}

static void remove_if_abandoned(int parent, const char *name) {
    int folder = openat(parent, name, OPEN_FOLDER);
    if (folder < 0)
        return;
    struct stat status;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
        status.st_mtime + ABANDONED_SECONDS < time(NULL) && flock(folder, LOCK_EX | LOCK_NB) == 0)
        remove_tree(parent, name);
    close(folder);
}

static void sweep_parent(const char *path) {
    int descriptor = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    DIR *parent = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!parent)
        return;
    for (const struct dirent *entry; (entry = readdir(parent));)
        if (strncmp(entry->d_name, MIRAGE_ROOT_PREFIX, strlen(MIRAGE_ROOT_PREFIX)) == 0)
            remove_if_abandoned(descriptor, entry->d_name);
    closedir(parent);
}

void scratch_sweep(void) {
    for (unsigned i = 0; i < PARENT_COUNT; i++)
        sweep_parent(parent_folder(i));
}
