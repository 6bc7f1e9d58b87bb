#include "executor/denials.h"

#include "executor/containment.h"
#include "executor/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define POLL_MS 20
#define WRITING (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)
#define NONE (-1)

typedef enum Deed {
    DEED_OPEN, /* its flags follow its path */
    DEED_WRITE,
    DEED_MAKE,
    DEED_REMOVE,
    DEED_REPLACE,
    DEED_SOCKET
} Deed;

/* The arguments that hold a folder's descriptor and a path. A call may have two rows. */
static const struct {
    int number, folder, path;
    Deed deed;
} calls[] = {
    {SYS_open, NONE, 0, DEED_OPEN},     {SYS_openat, 0, 1, DEED_OPEN},
    {SYS_creat, NONE, 0, DEED_WRITE},   {SYS_truncate, NONE, 0, DEED_WRITE},
    {SYS_mkdir, NONE, 0, DEED_MAKE},    {SYS_mkdirat, 0, 1, DEED_MAKE},
    {SYS_mknod, NONE, 0, DEED_MAKE},    {SYS_mknodat, 0, 1, DEED_MAKE},
    {SYS_symlink, NONE, 1, DEED_MAKE},  {SYS_symlinkat, 1, 2, DEED_MAKE},
    {SYS_link, NONE, 1, DEED_MAKE},     {SYS_linkat, 2, 3, DEED_MAKE},
    {SYS_unlink, NONE, 0, DEED_REMOVE}, {SYS_unlinkat, 0, 1, DEED_REMOVE},
    {SYS_rmdir, NONE, 0, DEED_REMOVE},  {SYS_socket, NONE, NONE, DEED_SOCKET},
    {SYS_rename, NONE, 0, DEED_REMOVE}, {SYS_rename, NONE, 1, DEED_REPLACE},
    {SYS_renameat, 0, 1, DEED_REMOVE},  {SYS_renameat, 2, 3, DEED_REPLACE},
    {SYS_renameat2, 0, 1, DEED_REMOVE}, {SYS_renameat2, 2, 3, DEED_REPLACE},
};

/* These mean something else in the fuzzer than in the target. */
static const char *const private_paths[] = {"/proc/", "/dev/std", "/dev/fd/", "/dev/tty"};

typedef struct Watch {
    Denials *denials;
    const PathList *writable;
    void (*work)(void *context);
    void *context;
    sem_t started;
    int listener;
    pid_t thread;
    atomic_bool done;
} Watch;

/* A filter binds only the thread that installs it, and what that starts. Opening a file to read it
 * is not held up, and so still works for a server that is tidying up after a killed fuzzer. */
static int install_filter(void) {
    struct sock_filter code[3 + 5 * COUNT_OF(calls)] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 5 * COUNT_OF(calls)),
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        bool opens = calls[i].deed == DEED_OPEN;
        const struct sock_filter test[5] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, opens ? 0 : 2, 3),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) +
                                                   (size_t)(calls[i].path + 1) * sizeof(__u64)),
            BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, WRITING, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        };
        memcpy(&code[2 + 5 * i], test, sizeof test);
    }
    code[COUNT_OF(code) - 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){COUNT_OF(code), code});
}

static void *work_watched(void *argument) {
    Watch *watch = argument;
    watch->thread = gettid();
    watch->listener = install_filter();
    sem_post(&watch->started);
    watch->work(watch->context);
    watch->done = true;
    return NULL;
}

/* Returns a path by which the fuzzer reaches what the process means, or NULL. */
static char *read_path(unsigned process, int folder, uint64_t address) {
    char text[PATH_MAX] = {0}, name[64];
    snprintf(name, sizeof name, "/proc/%u/mem", process);
    int memory = open(name, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return NULL;
    ssize_t size = pread(memory, text, sizeof text - 1, (off_t)address);
    close(memory);
    for (size_t i = 0; i < COUNT_OF(private_paths); i++)
        if (strncmp(text, private_paths[i], strlen(private_paths[i])) == 0)
            return NULL;
    if (size <= 0 || !text[0])
        return NULL;
    for (size_t end = strlen(text); end > 1 && text[end - 1] == '/'; end--)
        text[end - 1] = 0;
    if (text[0] == '/')
        return memory_format("%s", text);
    return folder == AT_FDCWD ? memory_format("/proc/%u/cwd/%s", process, text)
                              : memory_format("/proc/%u/fd/%d/%s", process, folder, text);
}

/* What the deed would change, or nothing if it would fail in any case. */
static Denial locate(const char *path, Deed deed) {
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (deed == DEED_WRITE && exists) {
        char *real = realpath(path, NULL);
        return (Denial){real ? memory_format("%s", real) : NULL, real};
    }
    if ((deed == DEED_MAKE && exists) || (deed == DEED_REMOVE && !exists))
        return (Denial){0};
    char *above = memory_format("%.*s", (int)(path_name(path) - path), path);
    char *folder = realpath(above, NULL);
    free(above);
    if (!folder)
        return (Denial){0};
    return (Denial){memory_format("%s/%s", folder[1] ? folder : "", path_name(path)), folder};
}

static bool is_news(const Watch *watch, const char *place) {
    const Denials *denials = watch->denials;
    for (size_t i = 0; i < denials->count; i++)
        if (strcmp(denials->writes[i].place, place) == 0)
            return false;
    return denials->count < MAX_DENIALS && !scratch_holds(place) &&
           !containment_allows(watch->writable, place);
}

/* A path that is both written and replaced needs its folder. Returns what is left to free. */
static Denial record(Denials *denials, Denial denial) {
    for (Denial *known = denials->writes; known < denials->writes + denials->count; known++) {
        Denial old = *known;
        if (strcmp(old.path, denial.path) != 0)
            continue;
        if (strlen(old.place) < strlen(denial.place))
            return denial;
        *known = denial;
        return old;
    }
    denials->writes[denials->count++] = denial;
    return (Denial){0};
}

static void consider(Watch *watch, const struct seccomp_notif *notice, size_t row) {
    const __u64 *arguments = notice->data.args;
    Deed deed = calls[row].deed;
    if (deed == DEED_SOCKET) {
        int domain = (int)arguments[0], type = (int)arguments[1] & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
        watch->denials->used_tcp |=
            (domain == AF_INET || domain == AF_INET6) && type == SOCK_STREAM;
        return;
    }
    int flags = deed == DEED_OPEN ? (int)arguments[calls[row].path + 1] : O_WRONLY | O_CREAT;
    int folder = calls[row].folder == NONE ? AT_FDCWD : (int)arguments[calls[row].folder];
    char *path = read_path(notice->pid, folder, arguments[calls[row].path]);
    Denial denial = {0};
    if (path && (flags & O_CREAT || file_exists(path)))
        denial = locate(path, deed == DEED_OPEN ? DEED_WRITE : deed);
    free(path);
    if (denial.place && is_news(watch, denial.place))
        denial = record(watch->denials, denial);
    free(denial.path);
    free(denial.place);
}

static void pass_call(Watch *watch) {
    struct seccomp_notif notice = {0};
    if (ioctl(watch->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
        return;
    for (size_t row = 0; row < COUNT_OF(calls); row++)
        if (calls[row].number == notice.data.nr && (pid_t)notice.pid != watch->thread)
            consider(watch, &notice, row);
    ioctl(watch->listener, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){.id = notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

void denials_watch(Denials *denials, const PathList *writable, void (*work)(void *context),
                   void *context) {
    Watch watch = {.denials = denials, .writable = writable, .work = work, .context = context};
    pthread_t thread;
    sem_init(&watch.started, 0, 0);
    if (pthread_create(&thread, NULL, work_watched, &watch) != 0) {
        work(context);
        return;
    }
    while (sem_wait(&watch.started) != 0)
        continue;
    while (watch.listener >= 0 && !watch.done) {
        struct pollfd event = {.fd = watch.listener, .events = POLLIN};
        if (poll(&event, 1, POLL_MS) > 0 && event.revents & POLLIN)
            pass_call(&watch);
    }
    if (watch.listener >= 0)
        close(watch.listener);
    pthread_join(thread, NULL);
    sem_destroy(&watch.started);
}

void denials_free(Denials *denials) {
    for (size_t i = 0; i < denials->count; i++) {
        free(denials->writes[i].path);
        free(denials->writes[i].place);
    }
    *denials = (Denials){0};
}
