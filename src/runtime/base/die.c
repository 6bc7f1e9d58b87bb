#include "runtime/base/die.h"

#include "runtime/base/system.h"

#include <unistd.h>

static MirageLane *told_lane __attribute__((section(".data")));

void mirage_die_tell(MirageLane *lane) {
    told_lane = lane;
}

static void complain(const char *text) {
    size_t size = 0;
    while (text[size])
        size++;
    SYSCALL(SYS_write, STDERR_FILENO, text, size);
}

void mirage_die(const char *message) {
    if (told_lane) {
        mirage_copy_text(told_lane->last_words, MIRAGE_MAX_REASON, message);
        told_lane->last_words_hash = mirage_name_hash(message);
    }
    complain("mirage: ");
    complain(message);
    complain("\n");
    for (;;)
        SYSCALL(SYS_exit_group, 2);
}

void mirage_die_by(int signal) {
    SignalAction standard = {0};
    SignalSet set = SIGNAL_BIT(signal);
    SYSCALL(SYS_rt_sigaction, signal, &standard, NULL, sizeof set);
    SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
    SYSCALL(SYS_tkill, SYSCALL(SYS_gettid), signal);
    for (;;)
        SYSCALL(SYS_exit_group, 128 + signal);
}
