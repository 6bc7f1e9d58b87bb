#include "runtime/base/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>

void mirage_copy_text(char *to, size_t capacity, const char *text) {
    size_t size = 0;
    for (; size + 1 < capacity && text[size]; size++)
        to[size] = text[size];
    to[size] = 0;
}

static bool is_dots(const char *name) {
    return name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2]));
}

void mirage_list_folder(int folder, void (*visit)(int folder, const char *name, void *context),
                        void *context) {
    alignas(struct dirent64) char entries[1024] = {0};
    SYSCALL(SYS_lseek, folder, 0, SEEK_SET);
    for (long size; (size = SYSCALL(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (!is_dots(entry->d_name))
                visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
}

bool mirage_open_as(int number, int folder, const char *path, int flags) {
    long opened = SYSCALL(SYS_openat, folder, path, flags, 0600);
    if (opened < 0 || opened == number)
        return opened == number;
    long moved = SYSCALL(SYS_dup3, opened, number, flags & O_CLOEXEC);
    SYSCALL(SYS_close, opened);
    return moved == number;
}
