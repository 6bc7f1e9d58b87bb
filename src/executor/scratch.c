#include "executor/scratch.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "mirage-scratch-"
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
/* The folder's path must fit the channel. */
#define MAX_PARENT 900U
/* Bounds the descriptors that are spent on nested folders. */
#define MAX_DEPTH 32U
#define LEAST_USAGE 4096U
/* A younger folder may be one that its maker is about to lock. */
#define ABANDONED_SECONDS 10

static const char *parent_folder(void) {
    const char *candidates[] = {"/dev/shm", getenv("TMPDIR")};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && candidates[i][0] == '/' && strlen(candidates[i]) <= MAX_PARENT &&
            access(candidates[i], W_OK | X_OK) == 0)
            return candidates[i];
    return "/tmp";
}

/* An open folder. One that could not be opened has no entries. */
typedef struct Listing {
    int descriptor;
    DIR *entries;
} Listing;

/* Follows no link. */
static Listing open_folder(int parent, const char *name) {
    int descriptor = openat(parent, name, OPEN_FOLDER);
    return (Listing){descriptor, descriptor < 0 ? NULL : fdopendir(descriptor)};
}

/* Closes the folder after its last entry. */
static const char *next_name(Listing folder) {
    if (!folder.entries)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(folder.entries));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    closedir(folder.entries);
    return NULL;
}

/* Folders that lie too deep are moved up to the top of the tree, for another pass. */
typedef struct Removal {
    int top;
    unsigned moved;
} Removal;

static void move_up(int parent, const char *name, Removal *removal) {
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

static void remove_pass(int parent, const char *name, unsigned depth, Removal *removal) {
    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR)
        return;
    fchmodat(parent, name, 0700, 0);
    if (depth == MAX_DEPTH) {
        move_up(parent, name, removal);
        return;
    }
    Listing folder = open_folder(parent, name);
    if (depth == 0)
        removal->top = folder.descriptor;
    for (const char *inner; folder.descriptor >= 0 && (inner = next_name(folder));)
        remove_pass(folder.descriptor, inner, depth + 1, removal);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_tree(int parent, const char *name) {
    Removal removal = {0};
    unsigned moved;
    do {
        moved = removal.moved;
        remove_pass(parent, name, 0, &removal);
    } while (removal.moved != moved);
}

void scratch_clear(const Scratch *scratch, bool (*keeps)(const char *name, const void *context),
                   const void *context) {
    fchmod(scratch->lock, 0700);
    Listing folder = open_folder(scratch->lock, ".");
    for (const char *name; (name = next_name(folder));)
        if (!keeps || !keeps(name, context))
            remove_tree(folder.descriptor, name);
}

static void add_usage(int parent, const char *name, unsigned depth, uint64_t limit,
                      uint64_t *usage) {
    Listing folder = open_folder(parent, name);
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
    add_usage(scratch->lock, ".", 0, limit, &usage);
    return usage;
}

uint64_t scratch_room(const Scratch *scratch) {
    struct statvfs disk;
    return fstatvfs(scratch->lock, &disk) == 0 && disk.f_blocks ? disk.f_bavail * disk.f_frsize
                                                                : UINT64_MAX;
}

bool scratch_holds(const char *path) {
    return strstr(path, "/" PREFIX) != NULL;
}

bool scratch_make(Scratch *scratch, Error *error) {
    char *path = memory_format("%s/" PREFIX "XXXXXX", parent_folder());
    int lock = mkdtemp(path) ? open(path, OPEN_FOLDER) : -1;
    if (lock < 0) {
        error_system(error, "cannot make the target's working folder %s", path);
        free(path);
        return false;
    }
    flock(lock, LOCK_SH);
    *scratch = (Scratch){path, lock};
    return true;
}

void scratch_remove(Scratch *scratch) {
    if (!scratch->path)
        return;
    remove_tree(AT_FDCWD, scratch->path);
    close(scratch->lock);
    free(scratch->path);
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

void scratch_sweep(void) {
    int descriptor = open(parent_folder(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *parent = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!parent)
        return;
    for (const struct dirent *entry; (entry = readdir(parent));)
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0)
            remove_if_abandoned(descriptor, entry->d_name);
    closedir(parent);
}
