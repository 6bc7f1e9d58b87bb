#include "runtime/files/created_files.h"

#include "abi/scratch.h"
#include "runtime/base/link.h"
#include "runtime/base/system.h"
#include "runtime/coverage/trace.h"
#include "runtime/files/private_copies.h"
#include "runtime/files/scratch_folder.h"

#include <fcntl.h>
#include <signal.h>

/* Ignored by default, so a harness that resets its handlers takes no harm. */
#define NOTICE SIGURG
/* Looking is cheaper than being told, so a harness that made a file is looked at for a while. */
#define LOOKS 1024U

_Static_assert(MIRAGE_FD_LAYERS + MIRAGE_MAX_COPIES <= MIRAGE_FD_FOLDER, "each layer has a number");

volatile unsigned mirage_created_files_looks;
static bool has_left_files;

static void on_notice(int signal) {
    (void)signal;
    mirage_created_files_looks = LOOKS;
}

/* The kernel signals the next file that is made there, and then no more. */
static void ask_for_notice(int folder) {
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)SYSCALL(SYS_gettid)};
    SYSCALL(SYS_fcntl, folder, F_SETOWN_EX, &owner);
    SYSCALL(SYS_fcntl, folder, F_SETSIG, NOTICE);
    SYSCALL(SYS_fcntl, folder, F_NOTIFY, DN_CREATE);
}

static void ask_for_notices(void) {
    ask_for_notice(MIRAGE_FD_FOLDER);
    for (unsigned number = 0; mirage_private_copies_layer(number); number++)
        ask_for_notice(MIRAGE_FD_LAYERS + (int)number);
}

static bool open_folder(int number, const char *path) {
    return mirage_open_as(number, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void mirage_created_files_start(void) {
    static const struct sigaction action = {.sa_handler = on_notice,
                                            .sa_flags = SA_RESTART | SA_ONSTACK};
    SignalAction current = {0};
    SYSCALL(SYS_rt_sigaction, NOTICE, NULL, &current, sizeof current.mask);
    if (current.handler || mirage_sigaction(NOTICE, &action, NULL) != 0 ||
        !open_folder(MIRAGE_FD_FOLDER, mirage_scratch_folder_path()))
        return;
    for (unsigned number = 0; mirage_private_copies_layer(number); number++)
        open_folder(MIRAGE_FD_LAYERS + (int)number, mirage_private_copies_layer(number));
    ask_for_notices();
    if (mirage_private_copies_have_folders())
        mirage_created_files_looks = LOOKS;
}

/* Many harnesses make a file on their first call and count on it from then on. Such files are told
 * from left-over files by not coming back when the run is repeated, and cost this one run
 * process. */
static void learn(size_t count, void (*repeat)(void *context), void *context) {
    MirageFile *shared = &mirage_link.channel->file;
    shared->first_files = MIRAGE_FILES_STAY;
    repeat(context);
    mirage_trace_discard();
    if (mirage_scratch_folder_sweep() < count)
        SYSCALL(SYS_exit_group, 0);
    shared->first_files = MIRAGE_FILES_GO;
}

void mirage_created_files_clear(void (*repeat)(void *context), void *context) {
    uint32_t first_files = mirage_link.channel->file.first_files;
    bool may_learn = first_files == MIRAGE_FILES_UNKNOWN && mirage_link.variant == MIRAGE_SOURCE;
    if (!has_left_files && !may_learn && first_files != MIRAGE_FILES_GO)
        has_left_files = mirage_scratch_folder_adopt(false);
    size_t count = mirage_scratch_folder_sweep();
    has_left_files |= count != 0;
    if (count && may_learn)
        learn(count, repeat, context);
    if (count || mirage_private_copies_have_folders())
        mirage_created_files_looks = LOOKS;
    else if (--mirage_created_files_looks == 0)
        ask_for_notices();
}
