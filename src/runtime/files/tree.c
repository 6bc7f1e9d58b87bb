#include "runtime/files/tree.h"

#include "runtime/base/system.h"

#include <errno.h>
#include <stdio.h>

/* Bounds the stack and the descriptors that are spent on removing nested folders. */
#define MAX_DEPTH 16U

void mirage_tree_join(char *path, const char *folder, const char *name) {
    mirage_copy_text(path, MIRAGE_MAX_PATH - 1, folder);
    size_t used = 0;
    while (path[used])
        used++;
    path[used++] = '/';
    mirage_copy_text(path + used, MIRAGE_MAX_PATH - used, name);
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

void mirage_tree_remove(int parent, const char *name) {
    remove_entry(parent, name, &(Removal){0});
}

static void remove_whole(int parent, const char *name, void *context) {
    (void)context;
    mirage_tree_remove(parent, name);
}

void mirage_tree_empty(int parent, const char *name) {
    long opened = SYSCALL(SYS_openat, parent, name, OPEN_FOLDER);
    mirage_list_folder((int)opened, remove_whole, NULL);
    SYSCALL(SYS_close, opened);
}
