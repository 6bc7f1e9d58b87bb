#include "runtime/files/scratch_folder.h"

#include "abi/scratch.h"
#include "runtime/base/link.h"
#include "runtime/base/reserve.h"
#include "runtime/base/system.h"
#include "runtime/files/private_copies.h"
#include "runtime/files/tree.h"

#include <errno.h>
#include <fcntl.h>

/* Its path is copied from the channel, and it is opened anew each time: a stray write or a reused
 * descriptor must not lead a sweep to another folder. */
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
    mirage_tree_join(path, root, MIRAGE_RESETS_NAME);
    long file = SYSCALL(SYS_open, path, O_RDONLY | O_CLOEXEC);
    SYSCALL(SYS_read, file, folder->resets, MIRAGE_MAX_RESETS);
    SYSCALL(SYS_close, file);
}

void mirage_scratch_folder_start(void) {
    if (folder)
        return;
    folder = mirage_reserve(sizeof *folder);
    mirage_copy_text(folder->path, sizeof folder->path, mirage_link.channel->file.folder);
    char root[MIRAGE_MAX_PATH];
    find_root(root);
    read_resets(root);
    mirage_private_copies_start(root);
}

const char *mirage_scratch_folder_path(void) {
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

void mirage_scratch_folder_keep(const char *path) {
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

bool mirage_scratch_folder_adopt(bool for_server) {
    uint32_t before = mirage_link.lane->kept_count;
    visit_entries(adopt_entry, NULL);
    if (for_server)
        folder->kept_for_server = mirage_link.lane->kept_count;
    return mirage_private_copies_adopt(for_server) || mirage_link.lane->kept_count != before;
}

static void reset(const char *path, const char *link) {
    char found[MIRAGE_MAX_PATH];
    long size = SYSCALL(SYS_readlink, path, found, sizeof found - 1);
    found[size < 0 ? 0 : size] = 0;
    if (*link && starts_with(found, link) && starts_with(link, found))
        return;
    mirage_tree_remove(AT_FDCWD, path);
    if (*link)
        SYSCALL(SYS_symlink, link, path);
}

static void remove_unless_kept(int parent, const char *name, void *count) {
    if (mirage_channel_keeps(mirage_link.channel, name))
        return;
    mirage_tree_remove(parent, name);
    ++*(size_t *)count;
}

size_t mirage_scratch_folder_sweep(void) {
    size_t count = 0;
    visit_entries(remove_unless_kept, &count);
    for (const char *path = folder->resets; *path; path = after(after(path)))
        reset(path, after(path));
    return count + mirage_private_copies_sweep();
}

void mirage_scratch_folder_renew(void) {
    mirage_link.lane->kept_count = folder->kept_for_server;
    mirage_private_copies_renew();
    mirage_scratch_folder_sweep();
}
