#include "containment/mounts.h"

#include "abi/scratch.h"
#include "base/text.h"
#include "containment/user_namespace.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_TABLE (1U << 24)
#define NAME_SIZE 32
/* For `mount_setattr`, which is newer than the oldest headers that must serve. */
#define WHOLE_TREE 0x8000
#define ATTRIBUTE_READ_ONLY 1

/* Devices and the kernel's own files do not work through an overlay. */
static bool can_be_copied(const char *path) {
    bool is_special = path_is_within(path, "/proc") || path_is_within(path, "/sys") ||
                      (path_is_within(path, "/dev") && !path_is_within(path, "/dev/shm"));
    return !is_special && path[1] && file_is_folder(path) && access(path, W_OK | X_OK) == 0;
}

void mounts_add(Mounts *mounts, const char *path, MountKind kind) {
    char *real = path ? realpath(path, NULL) : NULL;
    if (real && (kind != MOUNT_COPY || can_be_copied(real)))
        LIST_ADD(&mounts->list, (Mount){.path = real, .kind = kind});
    else
        free(real);
}

/* The table of mounts writes a space as \040. */
static void unescape(char *path) {
    char *to = path;
    for (const char *at = path; *at; to++) {
        bool escaped = at[0] == '\\' && strspn(at + 1, "01234567") >= 3;
        *to = (char)(escaped ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0') : *at);
        at += escaped ? 4 : 1;
    }
    *to = '\0';
}

static bool lies_in_copy(const Mounts *mounts, const char *path) {
    for (size_t i = 0; i < mounts->list.count; i++)
        if (mounts->list.items[i].kind == MOUNT_COPY &&
            path_is_within(path, mounts->list.items[i].path))
            return true;
    return false;
}

/* Keeps real the path in each line of one of the kernel's tables, which ends at one of `ends`. */
static void add_listed(Mounts *mounts, const char *table, unsigned column, const char *ends) {
    Buffer content = {0};
    file_read(table, MAX_TABLE, &content, &(Error){0});
    char *text = text_take(&content), *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        for (unsigned i = 0; i < column; i++) {
            line += strcspn(line, " ");
            line += strspn(line, " ");
        }
        line[strcspn(line, ends)] = '\0';
        unescape(line);
        if (lies_in_copy(mounts, line))
            LIST_ADD(&mounts->list,
                     (Mount){.path = memory_format("%s", line), .kind = MOUNT_READ_ONLY});
    }
    free(text);
}

static int outermost_first(const void *left, const void *right) {
    const Mount *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : (int)a->kind - (int)b->kind;
}

static const Mount *innermost(const Mount *list, size_t count, const char *path, bool only_made) {
    while (count--)
        if ((list[count].made || !only_made) && path_is_within(path, list[count].path))
            return &list[count];
    return NULL;
}

static bool is_needed(const Mount *mount, const Mount *above) {
    if (!above)
        return mount->kind != MOUNT_READ_ONLY;
    return above->kind != MOUNT_WRITABLE && above->kind != mount->kind &&
           strcmp(above->path, mount->path) != 0;
}

void mounts_settle(Mounts *mounts, const char *layers) {
    mounts->layers = memory_format("%s", layers);
    mounts->user_namespace = user_namespace_make();
    /* An overlay shows neither other file systems nor the sockets on which programs listen. */
    add_listed(mounts, "/proc/self/mountinfo", 4, " ");
    add_listed(mounts, "/proc/net/unix", 7, "");
    mounts_add(mounts, layers, MOUNT_WRITABLE);

    Mount *list = mounts->list.items;
    size_t count = 0;
    qsort(list, mounts->list.count, sizeof *list, outermost_first);
    for (size_t i = 0; i < mounts->list.count; i++) {
        if (is_needed(&list[i], innermost(list, count, list[i].path, false)))
            list[count++] = list[i];
        else
            free(list[i].path);
    }
    mounts->list.count = count;
}

/* Nothing is mounted before it is sure that no mount can spread to the user's namespace. */
static bool enter_namespaces(const Mounts *mounts) {
    return (mounts->user_namespace < 0 || setns(mounts->user_namespace, CLONE_NEWUSER) == 0) &&
           unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
           mount("mirage", mounts->layers, "tmpfs", MS_NOSUID | MS_NODEV, "mode=700") == 0 &&
           chdir(mounts->layers) == 0;
}

static bool make_layer(char name[NAME_SIZE], unsigned number, const char *suffix) {
    snprintf(name, NAME_SIZE, "%u%s", number, suffix);
    return mkdirat(AT_FDCWD, name, 0700) == 0;
}

/* In a layer, a device numbered 0 hides the name in those below. */
static void hide(const char *layer, const char *below) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", layer, below);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdirat(AT_FDCWD, path, 0755);
        *slash = '/';
    }
    mknod(path, S_IFCHR, 0);
}

static bool make_copy(const Mounts *mounts, const Mount *copy, unsigned number) {
    char upper[NAME_SIZE], work[NAME_SIZE], mask[NAME_SIZE] = "", options[8 * NAME_SIZE];
    struct stat real;
    if (fstat(copy->source, &real) != 0 || !make_layer(upper, number, "") ||
        !make_layer(work, number, ".work"))
        return false;
    chmod(upper, real.st_mode | S_IRWXU);
    for (size_t i = 0; i < mounts->hidden.count; i++)
        if (path_is_within(mounts->hidden.items[i], copy->path) &&
            (mask[0] || make_layer(mask, number, ".mask")))
            hide(mask, mounts->hidden.items[i] + strlen(copy->path));
    snprintf(options, sizeof options,
             "lowerdir=%s%s/proc/self/fd/%d,upperdir=%s,workdir=%s,userxattr,index=off,xino=off",
             mask, mask[0] ? ":" : "", copy->source, upper, work);
    if (mount("mirage", copy->path, "overlay", MS_NOSUID | MS_NODEV, options) != 0)
        return false;
    char link[NAME_SIZE];
    snprintf(link, sizeof link, "%u" MIRAGE_PLACE_SUFFIX, number);
    (void)!symlink(copy->path, link);
    return true;
}

static bool bring_back(const Mount *real) {
    char source[NAME_SIZE];
    snprintf(source, sizeof source, "/proc/self/fd/%d", real->source);
    if (mount(source, real->path, NULL, MS_BIND | MS_REC, NULL) != 0)
        return false;
    const uint64_t attributes[4] = {ATTRIBUTE_READ_ONLY};
    if (real->kind == MOUNT_WRITABLE || syscall(SYS_mount_setattr, AT_FDCWD, real->path, WHOLE_TREE,
                                                attributes, sizeof attributes) == 0)
        return true;
    umount2(real->path, MNT_DETACH);
    return false;
}

bool mounts_enter(Mounts *mounts) {
    Mount *list = mounts->list.items, *end = list + mounts->list.count;
    for (Mount *next = list; next < end; next++)
        next->made = false;
    if (!enter_namespaces(mounts))
        return true;
    /* All of them first, since each mount covers the sources of the later ones. */
    for (Mount *next = list; next < end; next++)
        next->source = open(next->path, O_PATH | O_CLOEXEC);
    unsigned copies = 0;
    for (Mount *next = list; next < end; next++) {
        if (next->source < 0)
            continue;
        if (next->kind == MOUNT_COPY) {
            next->made = copies < MIRAGE_MAX_COPIES && make_copy(mounts, next, copies);
            copies++;
        } else if (mounts_find(mounts, next->path)) {
            next->made = bring_back(next);
            if (!next->made && next->kind == MOUNT_WRITABLE)
                return false;
        }
        close(next->source);
    }
    return true;
}

const Mount *mounts_find(const Mounts *mounts, const char *path) {
    return innermost(mounts->list.items, mounts->list.count, path, true);
}

void mounts_free(Mounts *mounts) {
    for (size_t i = 0; i < mounts->list.count; i++)
        free(mounts->list.items[i].path);
    if (mounts->layers && mounts->user_namespace >= 0)
        close(mounts->user_namespace);
    free(mounts->list.items);
    free(mounts->layers);
    path_list_free(&mounts->hidden);
    *mounts = (Mounts){0};
}
