#include "cli/io/stop.h"

#include "base/clock.h"
#include "cli/io/console.h"

#include <pthread.h>
#include <unistd.h>

/* A signal this long after the first is impatience. Sooner, it is the same one by another route. */
#define INSIST_NANOS NANOS_PER_SECOND

Stop stop_listen(void) {
    Stop stop = {0};
    sigemptyset(&stop.signals);
    sigaddset(&stop.signals, SIGINT);
    sigaddset(&stop.signals, SIGTERM);
    sigaddset(&stop.signals, SIGPIPE);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&stop.signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stop.signals, NULL);
    return stop;
}

/* Every file is whole at all times, so dying on the spot loses nothing but the summary. */
static void die_by(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

bool stop_wait(Stop *stop, uint64_t nanos) {
    int number = sigtimedwait(&stop->signals, NULL, &(struct timespec){.tv_nsec = (long)nanos});
    if (stop->requested && number > 0 && number != SIGPIPE &&
        clock_nanos() - stop->requested >= INSIST_NANOS)
        die_by(number);
    /* SIGPIPE would come only with the next line, up to a minute later. */
    if (!stop->requested && (number > 0 || (sigismember(&stop->signals, SIGHUP) &&
                                            console_state(STDOUT_FILENO) == STREAM_CLOSED)))
        stop->requested = clock_nanos();
    return stop->requested;
}
