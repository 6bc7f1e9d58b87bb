#include "runtime/folder.h"

#include "runtime/link.h"
#include "runtime/system.h"

#include <errno.h>
#include <fcntl.h>

/* Bounds the stack that is spent on removing nested folders. */
#define MAX_DEPTH 64U
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Its path is a private copy, and is opened anew each time: a stray write or a reused descriptor
 * must not lead a sweep to another folder. */
typedef struct Folder {
    char path[MIRAGE_MAX_PATH];
    uint32_t kept_for_server;
} Folder;

static Folder *folder __attribute__((section(".data")));

void mirage_folder_start(void) {
    if (folder)
        return;
    folder = mirage_scratch(sizeof *folder);
    mirage_copy_text(folder->path, sizeof folder->path, mirage_link.channel->file.folder);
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

void mirage_folder_adopt(bool for_server) {
    visit_entries(adopt_entry, NULL);
    if (for_server)
        folder->kept_for_server = mirage_link.lane->kept_count;
}

static void remove_entry(int parent, const char *name, void *context) {
    unsigned depth = *(unsigned *)context + 1;
    if (SYSCALL(SYS_unlinkat, parent, name, 0) != -EISDIR || depth > MAX_DEPTH)
        return;
    SYSCALL(SYS_fchmodat, parent, name, 0700);
    long inner = SYSCALL(SYS_openat, parent, name, OPEN_FOLDER);
    if (inner >= 0) {
        mirage_list_folder((int)inner, remove_entry, &depth);
        SYSCALL(SYS_close, inner);
    }
    SYSCALL(SYS_unlinkat, parent, name, AT_REMOVEDIR);
}

void mirage_folder_remove(const char *path) {
    remove_entry(AT_FDCWD, path, &(unsigned){0});
}

static void remove_unless_kept(int parent, const char *name, void *count) {
    if (mirage_channel_keeps(mirage_link.channel, name))
        return;
    remove_entry(parent, name, &(unsigned){0});
    ++*(size_t *)count;
}

size_t mirage_folder_sweep(void) {
    size_t count = 0;
    visit_entries(remove_unless_kept, &count);
    return count;
}

void mirage_folder_renew(void) {
    mirage_link.lane->kept_count = folder->kept_for_server;
    mirage_folder_sweep();
}
