/*
 * Preloaded into a coverage or sanitized build, runs its main function in a child for each input.
 *
 * The file BENCH_LIST holds the inputs' paths, one a line. Each is copied to the file BENCH_INPUT,
 * which the program's arguments name. The children share the counters, which are mapped from the
 * profile before main, so an input that crashes or hangs loses nothing. Prints a line for each
 * input: the child's process ID, which names a sanitizer's log, and the signal that ended it or 0.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

/* The limit is on CPU time so that a busy machine does not change what is covered. */
enum {
    CPU_SECONDS = 2,
    WALL_SECONDS = 20,
    MEMORY_MB = 4096,
    FILE_MB = 256
};

typedef int Main(int argc, char **argv, char **envp);
typedef int Start(Main *, int, char **, void (*)(void), void (*)(void), void (*)(void), void *);

static Main *program_main;

static _Noreturn void die(const char *what) {
    perror(what);
    _exit(EXIT_FAILURE);
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    if (!value) {
        fprintf(stderr, "%s is not set\n", name);
        _exit(EXIT_FAILURE);
    }
    return value;
}

static void copy_file(const char *from, const char *to) {
    int source = open(from, O_RDONLY);
    if (source < 0)
        die(from);
    int copy = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (copy < 0)
        die(to);
    ssize_t copied;
    while ((copied = sendfile(copy, source, NULL, INT_MAX)) > 0)
        continue;
    if (copied < 0)
        die(to);
    close(source);
    close(copy);
}

static void limit(int resource, rlim_t value) {
    if (setrlimit(resource, &(struct rlimit){value, value}) != 0)
        die("setrlimit");
}

static void confine_child(bool sanitized) {
    int null = open("/dev/null", O_RDWR);
    if (null < 0)
        die("/dev/null");
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(null, descriptor);
    close(null);
    limit(RLIMIT_CORE, 0);
    limit(RLIMIT_CPU, CPU_SECONDS);
    limit(RLIMIT_FSIZE, (rlim_t)FILE_MB << 20);
    /* AddressSanitizer reserves terabytes, and has limits of its own. */
    if (!sanitized)
        limit(RLIMIT_AS, (rlim_t)MEMORY_MB << 20);
    alarm(WALL_SECONDS);
}

static void run_child(int argc, char **argv, char **envp, bool sanitized) {
    pid_t child = fork();
    if (child < 0)
        die("fork");
    if (child == 0) {
        confine_child(sanitized);
        exit(program_main(argc, argv, envp));
    }
    int status;
    if (waitpid(child, &status, 0) < 0)
        die("waitpid");
    /* A stream's buffer would be copied into the next child. */
    dprintf(STDOUT_FILENO, "%d %d\n", child, WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

static int run_inputs(int argc, char **argv, char **envp) {
    /* Read whole and closed: a child's exit would move the offset of a stream left open. */
    FILE *list = fopen(setting("BENCH_LIST"), "r");
    char *paths = NULL;
    size_t capacity = 0;
    if (!list)
        die("BENCH_LIST");
    bool any = getdelim(&paths, &capacity, '\0', list) > 0;
    fclose(list);

    bool sanitized = dlsym(RTLD_DEFAULT, "__asan_init") != NULL;
    for (char *rest = any ? paths : NULL; rest && *rest;) {
        copy_file(strsep(&rest, "\n"), setting("BENCH_INPUT"));
        run_child(argc, argv, envp, sanitized);
    }
    free(paths);
    return EXIT_SUCCESS;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): this takes the place of libc's. */
int __libc_start_main(Main *main_function, int argc, char **argv, void (*init)(void),
                      void (*fini)(void), void (*loader_fini)(void), void *stack_end) {
    Start *start = (Start *)dlsym(RTLD_NEXT, "__libc_start_main");
    program_main = main_function;
    return start(run_inputs, argc, argv, init, fini, loader_fini, stack_end);
}
