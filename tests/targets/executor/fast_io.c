/* Does what its input says to see, or to upset, the snapshot's fast I/O. */
#include "actions.h"

#include <sys/syscall.h>
#include <sys/time.h>

/* Aborts if the kernel has counted many reads in this process. */
static void read_often(void) {
    char text[256] = {0};
    for (int i = 0; i < 1000; i++)
        pread(STDIN_FILENO, text, 1, 0);
    FILE *counts = fopen("/proc/self/io", "r");
    if (!counts)
        abort();
    fread(text, 1, sizeof text - 1, counts);
    fclose(counts);
    if (strtol(strstr(text, "syscr:") + strlen("syscr:"), NULL, 10) >= 1000)
        abort();
}

static void seek_by_hand(void) {
    for (long i = 0, result; i < 1000; i++) {
        result = SYS_lseek;
        __asm__ volatile("nop; nop; nop; nop; nop; syscall; nop"
                         : "+a"(result)
                         : "D"(0L), "S"(i), "d"(0L)
                         : "rcx", "r11", "memory");
        if (result != i)
            abort();
    }
}

static void print_bad_string(void) {
    printf("%d", sink);
    printf("%d %s.", sink, (char *)8);
}

static void on_alarm(int number) {
    write(STDOUT_FILENO, &number, 1);
}

static void interrupt_read(void) {
    int ends[2];
    char byte;
    pipe(ends);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    if (read(ends[0], &byte, 1) != -1)
        abort();
}

static void write_with_all_blocked(void) {
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGALRM);
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    sigsuspend(&others);
}

static void wait_for_pipe(void) {
    int ends[2];
    char byte;
    pipe(ends);
    read(ends[0], &byte, 1);
}

static const Action actions[] = {
    {"read_often", read_often},
    {"seek_by_hand", seek_by_hand},
    {"print_bad_string", print_bad_string},
    {"interrupt_read", interrupt_read},
    {"write_with_all_blocked", write_with_all_blocked},
    {"wait_for_pipe", wait_for_pipe},
    {NULL, NULL},
};

int main(void) {
    char text[32] = {0};
    fread(text, 1, sizeof text - 1, stdin);
    act(actions, text);
    act(common_actions, text);
    return 0;
}
