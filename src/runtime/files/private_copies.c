/* An overlay's upper layer lists what has changed. Removing an entry from there would go unnoticed
 * by the overlay's cache, so it is removed through the overlay. If the name has a real file, that
 * leaves a marker in the layer and nothing in the cache, and removing the marker brings the real
 * file back. */
#include "runtime/files/private_copies.h"

#include "abi/channel.h"
#include "abi/scratch.h"
#include "runtime/base/reserve.h"
#include "runtime/base/system.h"
#include "runtime/files/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>

/* Bounds the stack and the descriptors that are spent on nested folders. */
#define MAX_DEPTH 16U
/* If a start leaves more, nothing is removed. */
#define MAX_KEPT 4096U

typedef struct PrivateCopy {
    char layer[MIRAGE_MAX_PATH], place[MIRAGE_MAX_PATH];
    dev_t device; /* of the overlay's folders, and of no real ones */
} PrivateCopy;

typedef struct Copies {
    unsigned count, kept_count, kept_for_server;
    bool have_folders;
    uint64_t free_inodes; /* of the layers' file system, when it last held nothing to undo */
    PrivateCopy list[MIRAGE_MAX_COPIES];
    uint64_t kept[MAX_KEPT]; /* hashes of paths */
} Copies;

static Copies *copies __attribute__((section(".data")));

/* One folder of a layer. */
typedef struct CopyWalk {
    const PrivateCopy *copy;
    bool adopts;
    long merged; /* the same folder in the overlay */
    unsigned depth;
    uint64_t hash;
    size_t *changes;
} CopyWalk;

static uint64_t count_free_inodes(void) {
    struct statfs disk = {0};
    SYSCALL(SYS_statfs, copies->list[0].layer, &disk);
    return disk.f_ffree;
}

void mirage_private_copies_start(const char *root) {
    copies = mirage_reserve(sizeof *copies);
    for (unsigned number = 0; number < MIRAGE_MAX_COPIES; number++) {
        PrivateCopy *copy = &copies->list[copies->count];
        char name[] = MIRAGE_COPIES_NAME "/0" MIRAGE_PLACE_SUFFIX;
        struct stat status = {0};
        name[sizeof MIRAGE_COPIES_NAME] = (char)('0' + number);
        mirage_tree_join(copy->layer, root, name);
        long size = SYSCALL(SYS_readlink, copy->layer, copy->place, sizeof copy->place - 1);
        copy->place[size < 0 ? 0 : size] = 0;
        if (SYSCALL(SYS_stat, copy->place, &status) != 0)
            continue;
        name[sizeof MIRAGE_COPIES_NAME + 1] = 0;
        mirage_tree_join(copy->layer, root, name);
        copy->device = status.st_dev;
        copies->count++;
    }
}

static bool is_kept(uint64_t hash) {
    for (unsigned i = 0; i < copies->kept_count; i++)
        if (copies->kept[i] == hash)
            return true;
    return copies->kept_count == MAX_KEPT;
}

static long open_folder(long parent, const char *name) {
    long opened = SYSCALL(SYS_openat, parent, name, OPEN_FOLDER);
    if (opened == -EACCES && SYSCALL(SYS_fchmodat, parent, name, 0700) == 0)
        opened = SYSCALL(SYS_openat, parent, name, OPEN_FOLDER);
    return opened;
}

static void visit(int layer, const char *name, void *context);

/* Never leaves the overlay for a real folder that is mounted in it. */
static void enter(CopyWalk walk, long layer, const char *name, const char *merged_name) {
    struct stat status = {0};
    long inner = open_folder(layer, name);
    walk.merged = SYSCALL(SYS_openat, walk.merged, merged_name, OPEN_FOLDER | O_PATH);
    if (SYSCALL(SYS_fstat, walk.merged, &status) == 0 && status.st_dev == walk.copy->device) {
        if (!walk.adopts && (status.st_mode & S_IRWXU) != S_IRWXU)
            SYSCALL(SYS_fchmod, inner, status.st_mode | S_IRWXU);
        mirage_list_folder((int)inner, visit, &walk);
    }
    SYSCALL(SYS_close, walk.merged);
    SYSCALL(SYS_close, inner);
}

/* Fails for a folder that has real or kept files in it. */
static bool undo(const CopyWalk *walk, int layer, const char *name, mode_t mode) {
    /* A marker: the target has removed the real file, and the cache may know that. */
    if (S_ISCHR(mode))
        SYSCALL(SYS_mknodat, walk->merged, name, S_IFREG | 0600);
    if (SYSCALL(SYS_unlinkat, walk->merged, name, S_ISDIR(mode) ? AT_REMOVEDIR : 0) != 0)
        return false;
    SYSCALL(SYS_unlinkat, layer, name, 0);
    return true;
}

static void visit(int layer, const char *name, void *context) {
    const CopyWalk *walk = context;
    struct stat status = {0};
    if (SYSCALL(SYS_newfstatat, layer, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    CopyWalk inner = *walk;
    inner.hash = mirage_mix(walk->hash, mirage_name_hash(name));
    inner.depth++;
    bool kept = is_kept(inner.hash), is_folder = S_ISDIR(status.st_mode);
    if (walk->adopts && !kept)
        copies->kept[copies->kept_count++] = inner.hash;
    if (is_folder && walk->depth < MAX_DEPTH)
        enter(inner, layer, name, name);
    else if (is_folder && !kept && !walk->adopts)
        mirage_tree_empty(layer, name);
    bool undone = !kept && !walk->adopts && undo(walk, layer, name, status.st_mode);
    *walk->changes += undone || (walk->adopts && !kept);
    copies->have_folders |= is_folder && !undone;
}

/* Costs one system call if no file has been made or removed since the last time. */
static size_t walk_all(bool adopts) {
    if (!copies->count || count_free_inodes() == copies->free_inodes)
        return 0;
    size_t changes = 0;
    copies->have_folders = false;
    for (const PrivateCopy *copy = copies->list; copy < copies->list + copies->count; copy++)
        enter((CopyWalk){copy, adopts, AT_FDCWD, 0, copy->device, &changes}, AT_FDCWD, copy->layer,
              copy->place);
    copies->free_inodes = count_free_inodes();
    return changes;
}

bool mirage_private_copies_adopt(bool for_server) {
    bool any = walk_all(true);
    if (for_server)
        copies->kept_for_server = copies->kept_count;
    return any;
}

void mirage_private_copies_renew(void) {
    if (copies->kept_count != copies->kept_for_server)
        copies->free_inodes = 0;
    copies->kept_count = copies->kept_for_server;
}

size_t mirage_private_copies_sweep(void) {
    return walk_all(false);
}

const char *mirage_private_copies_layer(unsigned number) {
    return number < copies->count ? copies->list[number].layer : NULL;
}

bool mirage_private_copies_have_folders(void) {
    return copies->have_folders;
}
