#include "runtime/files/scratch_folder.h"

#include "abi/scratch.h"
#include "runtime/base/link.h"
#include "runtime/base/system.h"
#include "runtime/files/private_copies.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* Bounds the stack and the descriptors that are spent on removing nested folders. */
#define MAX_DEPTH 16U
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Its path is a private copy, and is opened anew each time: a stray write or a reused descriptor
 * must not lead a sweep to another folder. */
typedef struct Folder {
    char path[MIRAGE_MAX_PATH];
    uint32_t kept_for_server;
    char resets[MIRAGE_MAX_RESETS + 2]; /* ends with an empty path */
} Folder;

static Folder *folder __attribute__((section(".data")));

/* The target may define, or a sanitizer intercept, libc's functions for strings. */
static const char *after(const char *text) {
    while (*text++)
        continue;
    return text;
}

static bool starts_with(const char *text, const char *start) {
    for (; *start && *start == *text; start++)
        text++;
    return !*start;
}

void mirage_folder_join(char *path, const char *folder_path, const char *name) {
    mirage_copy_text(path, MIRAGE_MAX_PATH - 1, folder_path);
    size_t used = (size_t)(after(path) - path);
    path[used - 1] = '/';
    mirage_copy_text(path + used, MIRAGE_MAX_PATH - used, name);
}

static void find_root(char root[MIRAGE_MAX_PATH]) {
    mirage_copy_text(root, MIRAGE_MAX_PATH, folder->path);
    char *end = root;
    for (char *at = root; *at; at++)
        if (starts_with(at, "/" MIRAGE_ROOT_PREFIX))
            end = at + 1;
    while (*end && *end != '/')
        end++;
    *end = 0;
}

static void read_resets(const char *root) {
    char path[MIRAGE_MAX_PATH];
    mirage_folder_join(path, root, MIRAGE_RESETS_NAME);
    long file = SYSCALL(SYS_open, path, O_RDONLY | O_CLOEXEC);
    SYSCALL(SYS_read, file, folder->resets, MIRAGE_MAX_RESETS);
    SYSCALL(SYS_close, file);
}

void mirage_folder_start(void) {
    if (folder)
        return;
    folder = mirage_scratch(sizeof *folder);
    mirage_copy_text(folder->path, sizeof folder->path, mirage_link.channel->file.folder);
    char root[MIRAGE_MAX_PATH];
    find_root(root);
    read_resets(root);
    mirage_copies_start(root);
}

const char *mirage_folder_path(void) {
    return folder->path;
}

static void visit_entries(void (*visit)(int parent, const char *name, void *context),
                          void *context) {
    long opened = SYSCALL(SYS_open, folder->path, OPEN_FOLDER);
    if (opened == -EACCES && SYSCALL(SYS_chmod, folder->path, 0700) == 0)
        opened = SYSCALL(SYS_open, folder->path, OPEN_FOLDER);
    if (opened < 0)
        return;
    SYSCALL(SYS_fchmod, opened, 0700);
    mirage_list_folder((int)opened, visit, context);
    SYSCALL(SYS_close, opened);
}

static void keep(const char *name) {
    MirageLane *lane = mirage_link.lane;
    uint32_t count = lane->kept_count;
    if (count < MIRAGE_MAX_KEPT && !mirage_lane_keeps(lane, name)) {
        lane->kept[count] = mirage_name_hash(name);
        lane->kept_count = count + 1;
    }
}

void mirage_folder_keep(const char *path) {
    const char *own = folder->path;
    for (; *own && *own == *path; own++)
        path++;
    if (!*own && *path == '/')
        keep(path + 1);
}

static void adopt_entry(int parent, const char *name, void *context) {
    (void)parent, (void)context;
    keep(name);
}

bool mirage_folder_adopt(bool for_server) {
    uint32_t before = mirage_link.lane->kept_count;
    visit_entries(adopt_entry, NULL);
    if (for_server)
        folder->kept_for_server = mirage_link.lane->kept_count;
    return mirage_copies_adopt(for_server) || mirage_link.lane->kept_count != before;
}

/* Folders that lie too deep are moved up to the top of the tree, for another pass. */
typedef struct Removal {
    unsigned depth;
    long top;
    uint64_t moved;
} Removal;

static void move_up(int parent, const char *name, Removal *removal) {
    for (uint64_t number = removal->moved;; number++) {
        char fresh[2 * sizeof number + 1] = {0};
        for (size_t i = 0; i < 2 * sizeof number; i++)
            fresh[i] = (char)('a' + (number >> 4 * i & 15));
        long result = SYSCALL(SYS_renameat2, parent, name, removal->top, fresh, RENAME_NOREPLACE);
        if (result == 0)
            removal->moved = number + 1;
        if (result != -EEXIST)
            return;
    }
}

static void remove_entry(int parent, const char *name, void *context) {
    Removal *removal = context;
    if (SYSCALL(SYS_unlinkat, parent, name, 0) != -EISDIR)
        return;
    SYSCALL(SYS_fchmodat, parent, name, 0700);
    if (removal->depth == MAX_DEPTH) {
        move_up(parent, name, removal);
        return;
    }
    long inner = SYSCALL(SYS_openat, parent, name, OPEN_FOLDER);
    if (removal->depth++ == 0)
        removal->top = inner;
    for (bool again = inner >= 0; again;) {
        uint64_t moved = removal->moved;
        mirage_list_folder((int)inner, remove_entry, removal);
        again = removal->depth == 1 && removal->moved != moved;
    }
    removal->depth--;
    SYSCALL(SYS_close, inner);
    SYSCALL(SYS_unlinkat, parent, name, AT_REMOVEDIR);
}

void mirage_folder_remove(const char *path) {
    remove_entry(AT_FDCWD, path, &(Removal){0});
}

static void remove_whole(int parent, const char *name, void *context) {
    (void)context;
    remove_entry(parent, name, &(Removal){0});
}

void mirage_folder_empty(int parent, const char *name) {
    long opened = SYSCALL(SYS_openat, parent, name, OPEN_FOLDER);
    mirage_list_folder((int)opened, remove_whole, NULL);
    SYSCALL(SYS_close, opened);
}

static void reset(const char *path, const char *link) {
    char found[MIRAGE_MAX_PATH];
    long size = SYSCALL(SYS_readlink, path, found, sizeof found - 1);
    found[size < 0 ? 0 : size] = 0;
    if (*link && starts_with(found, link) && starts_with(link, found))
        return;
    mirage_folder_remove(path);
    if (*link)
        SYSCALL(SYS_symlink, link, path);
}

static void remove_unless_kept(int parent, const char *name, void *count) {
    if (mirage_channel_keeps(mirage_link.channel, name))
        return;
    remove_entry(parent, name, &(Removal){0});
    ++*(size_t *)count;
}

size_t mirage_folder_sweep(void) {
    size_t count = 0;
    visit_entries(remove_unless_kept, &count);
    for (const char *path = folder->resets; *path; path = after(after(path)))
        reset(path, after(path));
    return count + mirage_copies_sweep();
}

void mirage_folder_renew(void) {
    mirage_link.lane->kept_count = folder->kept_for_server;
    mirage_copies_renew();
    mirage_folder_sweep();
}
