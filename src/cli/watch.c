#include "cli/watch.h"

#include "base/clock.h"
#include "cli/console.h"
#include "report/progress.h"

#include <signal.h>
#include <unistd.h>

/* How long the end of a campaign, or a new bug, may go unnoticed. */
#define TICK_NANOS (25 * NANOS_PER_MILLI)
#define SAVE_NANOS NANOS_PER_SECOND
/* A signal this long after the first is impatience. Sooner, it is the same one by another route. */
#define INSIST_NANOS NANOS_PER_SECOND

typedef struct Watch {
    Campaign *campaign;
    Store *store;
    Progress *progress;
    sigset_t signals;
    uint64_t saved, interrupted; /* when, or 0 */
    Status status;
    BugList bugs;
} Watch;

static sigset_t block_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGPIPE);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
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

static void wait_a_tick(Watch *watch) {
    int number = sigtimedwait(&watch->signals, NULL, &(struct timespec){.tv_nsec = TICK_NANOS});
    if (number < 0)
        return;
    campaign_interrupt(watch->campaign);
    if (!watch->interrupted)
        watch->interrupted = clock_nanos();
    else if (number != SIGPIPE && clock_nanos() - watch->interrupted >= INSIST_NANOS)
        die_by(number);
}

static bool attend(Watch *watch, Error *error) {
    while (campaign_tend(watch->campaign)) {
        campaign_survey(watch->campaign, &watch->status, &watch->bugs);
        if (watch->status.executor[0] && clock_nanos() - watch->saved >= SAVE_NANOS) {
            if (!status_save(watch->store, &watch->status, error))
                return false;
            watch->saved = clock_nanos();
        }
        Buffer text = {0};
        progress_update(watch->progress, &watch->status, &watch->bugs, &text);
        console_flush(&text);
        wait_a_tick(watch);
    }
    return true;
}

/* Does as much as it can after a failure too. The first error is the one that is told. */
static bool conclude(Watch *watch, bool ok, Error *error) {
    Error later;
    ok &= campaign_finish(watch->campaign, ok ? error : &later);
    campaign_survey(watch->campaign, &watch->status, &watch->bugs);
    if (!watch->status.executor[0]) /* no worker ever started */
        return ok;
    ok &= status_save(watch->store, &watch->status, ok ? error : &later);
    Buffer text = {0};
    progress_finish(watch->progress, &watch->status, &watch->bugs, watch->store, &text);
    console_flush(&text);
    return ok;
}

static ExitStatus follow(Watch *watch, Error *error) {
    watch->progress = progress_new(STDOUT_FILENO, &watch->bugs);
    bool ok = conclude(watch, attend(watch, error), error);
    progress_free(watch->progress);
    campaign_free(watch->campaign);
    if (!ok)
        return EXIT_TROUBLE;
    return watch->status.bugs > watch->status.bugs_gone ? EXIT_BUGS : EXIT_NO_BUG;
}

ExitStatus watch_campaign(const CampaignOptions *options, Store *store, Error *error) {
    Watch watch = {.store = store, .signals = block_signals()};
    if (bug_load_all(store, &watch.bugs, error))
        watch.campaign = campaign_start(options, store, error);
    ExitStatus status = watch.campaign ? follow(&watch, error) : EXIT_TROUBLE;
    free(watch.bugs.items);
    return status;
}
