#include "cc/process.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_STARTED 127

/* `output` is a descriptor for both streams, or negative to keep all three. */
static pid_t start(char *const *command, int output) {
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        int nothing = open("/dev/null", O_RDONLY);
        if (nothing >= 0)
            dup2(nothing, STDIN_FILENO);
    }
    execvp(command[0], command);
    _exit(EXIT_NOT_STARTED);
}

static int wait_for(pid_t child) {
    int status = W_EXITCODE(EXIT_NOT_STARTED, 0);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

int process_run(char *const *command) {
    int status = wait_for(start(command, -1));
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

bool process_ask(const char *const *command, Buffer *output) {
    int ends[2];
    pid_t child = -1;
    output->size = 0;
    if (pipe2(ends, O_CLOEXEC) == 0) {
        child = start((char *const *)command, ends[1]);
        close(ends[1]);
        uint8_t piece[4096];
        for (ssize_t size; (size = read(ends[0], piece, sizeof piece)) > 0;)
            buffer_append(output, (Bytes){piece, (size_t)size});
        close(ends[0]);
    }
    buffer_resize(output, output->size + 1);
    return wait_for(child) == 0;
}

char *process_memory_file(Bytes content) {
    int descriptor = memfd_create("mirage-cc", 0);
    if (descriptor < 0 || write(descriptor, content.data, content.size) != (ssize_t)content.size)
        return NULL;
    return memory_format("/proc/self/fd/%d", descriptor);
}
