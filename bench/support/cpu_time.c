/*
 * Runs a command with its output on standard error, and prints the CPU seconds of all processes
 * that it started. afl-fuzz orphans a persistent target, whose time `time` would miss.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv) {
    pid_t command = argc > 1 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 ? fork() : -1;
    if (command == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(argv[1], argv + 1);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    if (command < 0 || waitpid(command, &status, 0) < 0)
        return EXIT_FAILURE;
    while (wait(NULL) > 0) {
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%f\n", seconds(usage.ru_utime) + seconds(usage.ru_stime));
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
