#include "runtime/input.h"

#include "runtime/link.h"
#include "runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define INPUT_MODE (S_IFREG | 0600)
/* Bounds the stack that is spent on removing nested folders. */
#define MAX_DEPTH 64U

/* The file as this process has it open. */
typedef struct OpenFile {
    bool attached;
    uint32_t generation;
    struct stat status;
} OpenFile;

static OpenFile *file;

void mirage_input_start(void) {
    file = mirage_scratch(sizeof *file);
    /* Never the working folder, which a wrapper may have changed to one of the user's. */
    const char *folder = mirage_link.channel->file.folder;
    if (!mirage_open_as(MIRAGE_FD_FOLDER, AT_FDCWD, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC))
        mirage_die("cannot open the input's folder: `ulimit -n` must be at least 256");
}

static void remove_entry(int folder, const char *name, void *context) {
    unsigned depth = *(unsigned *)context + 1;
    if (SYSCALL(SYS_unlinkat, folder, name, 0) != -EISDIR || depth > MAX_DEPTH)
        return;
    SYSCALL(SYS_fchmodat, folder, name, 0700);
    long inner = SYSCALL(SYS_openat, folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (inner >= 0) {
        mirage_list_folder((int)inner, remove_entry, &depth);
        SYSCALL(SYS_close, inner);
    }
    SYSCALL(SYS_unlinkat, folder, name, AT_REMOVEDIR);
}

static void remove_unless_input(int folder, const char *name, void *context) {
    size_t same = 0;
    while (name[same] && name[same] == MIRAGE_INPUT_NAME[same])
        same++;
    if (name[same] != MIRAGE_INPUT_NAME[same])
        remove_entry(folder, name, context);
}

static bool is_intact(const MirageFile *shared, struct stat *status) {
    long failed =
        SYSCALL(SYS_newfstatat, MIRAGE_FD_FOLDER, MIRAGE_INPUT_NAME, status, AT_SYMLINK_NOFOLLOW);
    return !failed && status->st_mode == INPUT_MODE && status->st_ino == shared->inode;
}

static void tidy(MirageFile *shared) {
    unsigned depth = 0;
    struct stat status = {0};
    SYSCALL(SYS_fchmod, MIRAGE_FD_FOLDER, 0700);
    mirage_list_folder(MIRAGE_FD_FOLDER, remove_unless_input, &depth);
    if (!is_intact(shared, &status)) {
        remove_entry(MIRAGE_FD_FOLDER, MIRAGE_INPUT_NAME, &depth);
        SYSCALL(SYS_mknodat, MIRAGE_FD_FOLDER, MIRAGE_INPUT_NAME, INPUT_MODE);
        SYSCALL(SYS_fchmodat, MIRAGE_FD_FOLDER, MIRAGE_INPUT_NAME, 0600);
        SYSCALL(SYS_newfstatat, MIRAGE_FD_FOLDER, MIRAGE_INPUT_NAME, &status, 0);
        shared->inode = status.st_ino;
        shared->generation++;
    }
    shared->size = (uint64_t)status.st_size;
    shared->littered = false;
}

void mirage_input_path(char path[MIRAGE_MAX_PATH]) {
    snprintf(path, MIRAGE_MAX_PATH, "%s/" MIRAGE_INPUT_NAME, mirage_link.channel->file.folder);
}

void mirage_input_open_as(int number, int flags) {
    if (!mirage_open_as(number, MIRAGE_FD_FOLDER, MIRAGE_INPUT_NAME, flags))
        mirage_die("cannot open the input's file");
}

static void attach(const MirageFile *shared) {
    mirage_input_open_as(MIRAGE_FD_INPUT, O_WRONLY | O_CLOEXEC);
    if (shared->is_stdin)
        mirage_input_open_as(STDIN_FILENO, O_RDONLY);
    SYSCALL(SYS_fstat, MIRAGE_FD_INPUT, &file->status);
    file->attached = true;
    file->generation = shared->generation;
}

const struct stat *mirage_input_prepare(void) {
    MirageFile *shared = &mirage_link.channel->file;
    if (shared->littered)
        tidy(shared);
    if (!file->attached || file->generation != shared->generation)
        attach(shared);
    return &file->status;
}

const struct stat *mirage_input_write(Input input) {
    mirage_input_prepare();
    mirage_input_fill(input);
    return &file->status;
}

void mirage_input_fill(Input input) {
    MirageFile *shared = &mirage_link.channel->file;
    if (shared->is_stdin)
        SYSCALL(SYS_lseek, STDIN_FILENO, 0, SEEK_SET);
    if (input.size < shared->size)
        SYSCALL(SYS_ftruncate, MIRAGE_FD_INPUT, input.size);
    shared->size = input.size;
    if (SYSCALL(SYS_pwrite64, MIRAGE_FD_INPUT, input.data, input.size, 0) != (long)input.size)
        mirage_die("cannot write the input's file");
    file->status.st_size = (off_t)input.size;
}

void mirage_input_suspect(void) {
    mirage_link.channel->file.littered = true;
}

void mirage_input_detach(void) {
    file->attached = false;
}
