/* Ways to fail that a main() and a harness share. The input's first word names one. */
#ifndef ACTIONS_H
#define ACTIONS_H

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define MEGABYTE ((size_t)1 << 20)

typedef struct Action {
    const char *name;
    void (*run)(void);
} Action;

/* NOLINTBEGIN(clang-analyzer-*): these faults are meant */
static volatile int sink, zero;
static int *volatile nowhere;
static char *volatile kept;

static NOINLINE void segv(void) {
    *nowhere = 1;
}

static NOINLINE void other_segv(void) {
    sink = nowhere[1];
}

static NOINLINE void divide(void) {
    sink = sink / zero;
}

static NOINLINE void wild_call(void) {
    static void (*volatile function)(void);
    function();
    sink++;
}

static NOINLINE void recurse(void) {
    volatile char frame[256];
    frame[0] = 1;
    if (!zero)
        recurse();
    sink = frame[0] == 1;
}

static NOINLINE void smash(void) {
    memset((char *)__builtin_frame_address(0) + zero, 0x41, 512);
}

static NOINLINE void spin(void) {
    while (!zero)
        sink++;
}

static void doze(void) {
    sleep(1000);
}

static void deaf(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    spin();
}

static void stop(void) {
    raise(SIGSTOP);
}

static void terminate(void) {
    raise(SIGTERM);
}

static void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
}

static void work(void) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
        continue;
}

static void take_memory(void) {
    kept = malloc(MEGABYTE);
    memset(kept, 1, MEGABYTE);
}

static void hog(void) {
    for (int i = 0; i < 1000; i++)
        take_memory();
    doze();
}

static void overflow(void) {
    kept = malloc(8);
    kept[8 + zero] = 1;
    free(kept);
}

static void signed_overflow(void) {
    sink = 0x7fffffff;
    sink = sink + 1;
}

static void uninitialised(void) {
    kept = malloc(8);
    if (kept[zero])
        puts("set");
    free(kept);
}

static void leave(void) {
    exit(3);
}

static void leave_at_once(void) {
    _exit(4);
}

static void *crash_thread(void *unused) {
    segv();
    return unused;
}

static void two_crashes(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, crash_thread, NULL);
    pthread_join(threads[0], NULL);
}

static void flood(void) {
    for (int i = 0; i < 100000; i++)
        fprintf(stderr, "line %d\n", i);
}

static void kill_parent(void) {
    kill(getppid(), SIGKILL);
    doze();
}
/* NOLINTEND(clang-analyzer-*) */

static const Action common_actions[] = {
    {"segv", segv},
    {"other_segv", other_segv},
    {"divide", divide},
    {"abort", abort},
    {"wild_call", wild_call},
    {"recurse", recurse},
    {"smash", smash},
    {"spin", spin},
    {"doze", doze},
    {"deaf", deaf},
    {"stop", stop},
    {"terminate", terminate},
    {"nap", nap},
    {"work", work},
    {"leak", take_memory},
    {"hog", hog},
    {"overflow", overflow},
    {"signed_overflow", signed_overflow},
    {"uninitialised", uninitialised},
    {"exit", leave},
    {"_exit", leave_at_once},
    {"two_crashes", two_crashes},
    {"flood", flood},
    {"kill_parent", kill_parent},
    {NULL, NULL},
};

static void act(const Action *actions, const char *text) {
    size_t length = strcspn(text, " ");
    for (const Action *action = actions; action->name; action++)
        if (strlen(action->name) == length && memcmp(action->name, text, length) == 0)
            action->run();
}

#endif
