#include "cli/campaign/watch.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/campaign/continuity.h"
#include "cli/campaign/peers.h"
#include "cli/campaign/records.h"
#include "cli/io/console.h"
#include "cli/io/ignored.h"
#include "cli/io/stop.h"
#include "cli/review/change_view.h"
#include "report/bugs.h"
#include "report/progress.h"
#include "store/bugs/bug_folder.h"

#include <unistd.h>

/* How long the end of a campaign, or a new bug, may go unnoticed. */
#define TICK_NANOS (25 * NANOS_PER_MILLI)
/* After a request to stop, workers are waited for this long, and the summary's reader this long. */
#define OBEY_NANOS (650 * NANOS_PER_MILLI)
#define READ_NANOS (800 * NANOS_PER_MILLI)
/* The target's files are looked at this often, and a new build is tried once they stand still. */
#define BUILD_NANOS (250 * NANOS_PER_MILLI)
#define BUILD_PATIENCE_NANOS (3600 * NANOS_PER_SECOND)

/* A target may ask for something new with every input. */
#define MAX_GRANTS 16U

typedef struct CampaignWatch {
    Setup *setup;
    Stop stop;
    Progress *progress;
    Records records;
    Buffer unsent; /* a reader that has stalled must hold up nothing else */
    Status status;
    BugList bugs;
    uint64_t deadline; /* of --time, or the end of its turn */
    Continuity continuity;
    uint64_t build_checked;
    bool rebuilt;
    unsigned grants; /* of what containment had denied the target */
    bool granted;    /* just now, so that the campaign must start again */
    bool done_with_seeds, has_fuzzed;
    Error why_not;  /* it has not */
    Error advice;   /* on a crash that containment keeps from being judged */
    Error warning;  /* about a failure that is no bug */
    bool abandoned; /* workers are still running, so nothing may be freed */
} CampaignWatch;

static bool has_waited(const CampaignWatch *watch, uint64_t nanos) {
    return watch->stop.requested && clock_nanos() - watch->stop.requested >= nanos;
}

static bool is_rebuilt(CampaignWatch *watch) {
    if (!watch->rebuilt && clock_nanos() - watch->build_checked >= BUILD_NANOS) {
        watch->build_checked = clock_nanos();
        watch->rebuilt = build_changed(&watch->setup->build);
    }
    return watch->rebuilt;
}

static const Buffer *denied_input(const CampaignWatch *watch, Campaign *campaign) {
    return watch->grants < MAX_GRANTS ? triage_denied_input(campaign_triage(campaign)) : NULL;
}

static bool is_turn_over(CampaignWatch *watch) {
    bool over = turn_link_is_over(watch->setup->turn);
    if (over)
        watch->deadline = MIN(watch->deadline, clock_nanos());
    return over;
}

static void survey(CampaignWatch *watch, Campaign *campaign, Status *status) {
    campaign_survey(campaign, status, &watch->bugs);
    continuity_steady(&watch->continuity, status);
}

static void tell_suite(const CampaignWatch *watch) {
    TurnLink *turn = watch->setup->turn;
    if (turn && watch->status.executor[0]) {
        turn->news.status = watch->status;
        turn_link_send(turn, false);
    }
}

static bool watch_until_end(CampaignWatch *watch, Campaign *campaign, Peers *peers, Error *error) {
    while (campaign_poll(campaign)) {
        watch->abandoned = has_waited(watch, OBEY_NANOS);
        if (watch->abandoned)
            break;
        if (is_turn_over(watch))
            campaign_expire(campaign);
        survey(watch, campaign, &watch->status);
        tell_suite(watch);
        if (!watch->stop.requested &&
            !records_keep(&watch->records, campaign, &watch->status, &watch->bugs, error))
            return false;
        peers_poll(peers);
        if (watch->unsent.size == 0)
            progress_update(watch->progress, &watch->status, &watch->bugs, &watch->unsent);
        console_offer(STDOUT_FILENO, &watch->unsent);
        if (stop_wait(&watch->stop, TICK_NANOS) || is_rebuilt(watch) ||
            denied_input(watch, campaign))
            campaign_interrupt(campaign);
    }
    return true;
}

/* Does as much as it can after a failure too. The first error is the one that is told. */
static bool conclude(CampaignWatch *watch, Campaign *campaign, bool ok, Error *error) {
    Error later;
    if (!watch->abandoned)
        ok &= campaign_finish(campaign, ok ? error : &later);
    if (!watch->abandoned) {
        watch->has_fuzzed |= campaign_has_fuzzed(campaign, &watch->why_not);
        watch->done_with_seeds = campaign_is_done_with_seeds(campaign);
        triage_advise(campaign_triage(campaign), &watch->advice, &watch->warning);
    }
    Status status;
    survey(watch, campaign, &status);
    if (!watch->abandoned)
        ok &= continuity_keep_bugs(&watch->continuity, watch->setup->store, &status, &watch->bugs,
                                   ok ? error : &later);
    status.running = false;
    if (status.executor[0])
        watch->status = status;
    return records_keep(&watch->records, campaign, &status, &watch->bugs, ok ? error : &later) &&
           ok;
}

/* For when no worker runs any more. */
static bool grant_denied(CampaignWatch *watch, Campaign *campaign, Error *error) {
    const Buffer *denied = denied_input(watch, campaign);
    watch->granted = denied && !watch->stop.requested && clock_nanos() < watch->deadline;
    if (!watch->granted)
        return true;
    watch->grants++;
    Bytes input = buffer_bytes(denied);
    return chosen_target_try(&watch->setup->chosen.executor, &input, 1, NULL, error);
}

static bool fuzz_one_build(CampaignWatch *watch, Error *error) {
    Setup *setup = watch->setup;
    setup_describe(setup, &watch->unsent);
    Campaign *campaign = campaign_start(&setup->options, setup->store, error);
    early_failures_free(&setup->early_failures);
    if (!campaign)
        return false;
    Peers peers = {0};
    bool ok = peers_join(&peers, setup, campaign, error) &&
              watch_until_end(watch, campaign, &peers, error);
    ok = conclude(watch, campaign, ok, error);
    peers_leave(&peers, watch->stop.requested);
    if (setup->options.max_runs != NO_LIMIT)
        setup->options.max_runs -= MIN(campaign_runs(campaign), setup->options.max_runs);
    if (watch->abandoned)
        return ok;
    ok = ok && grant_denied(watch, campaign, error);
    campaign_free(campaign);
    return ok;
}

static void say(CampaignWatch *watch, const char *thing, const char *news) {
    progress_make_way(watch->progress, &watch->unsent);
    text_add_printable(&watch->unsent, text_bytes(thing));
    text_add(&watch->unsent, "%s\n", news);
}

/* A linker removes the old file long before the new one can run. Leaves `rebuilt` set if the
 * campaign ends first. */
static bool await_build(CampaignWatch *watch, Error *error) {
    Setup *setup = watch->setup;
    uint64_t end = MIN(watch->deadline, clock_nanos() + BUILD_PATIENCE_NANOS);
    bool failed = false;
    while (watch->rebuilt && clock_nanos() < end && !is_turn_over(watch)) {
        build_accept(&setup->build);
        console_offer(STDOUT_FILENO, &watch->unsent);
        if (stop_wait(&watch->stop, BUILD_NANOS))
            return true;
        if (build_changed(&setup->build))
            continue;
        watch->rebuilt = !setup_renew(setup, error);
        if (watch->rebuilt && !failed)
            say(watch, error->message, "\nWaiting for a build that runs, for up to an hour.");
        failed = watch->rebuilt;
    }
    if (watch->deadline != NO_LIMIT)
        setup->options.max_nanos = watch->deadline - MIN(clock_nanos(), watch->deadline);
    return !failed;
}

/* A worker may meet the new build, and fail, before the change has been noticed. */
static bool fuzz_each_build(CampaignWatch *watch, Error *error) {
    for (;;) {
        bool ok = fuzz_one_build(watch, error);
        const char *changed = build_changed(&watch->setup->build);
        watch->rebuilt |= !ok && changed;
        if (!(watch->rebuilt || (ok && watch->granted)) || watch->stop.requested)
            return ok;
        say(watch, changed ? changed : "The target",
            watch->rebuilt ? " has changed: starting again from the corpus."
                           : " needs another file or folder: starting again from the corpus.");
        if (watch->rebuilt)
            continuity_close(&watch->continuity);
        watch->rebuilt = true;
        ok = await_build(watch, error);
        if (watch->rebuilt)
            return ok;
    }
}

/* If the reader of standard output has gone, as tee does on Ctrl-C, standard error may have one. */
static void summarise(CampaignWatch *watch, bool ok) {
    const Setup *setup = watch->setup;
    if (watch->status.executor[0]) {
        progress_finish(watch->progress, &watch->status, &watch->bugs, &watch->unsent);
        bug_rank(&watch->bugs);
        if (ok || bug_count_failing(&watch->bugs))
            bugs_add_summary(&watch->unsent, &watch->bugs, setup->store, NULL, NULL);
        if (ok)
            bugs_add_next_step(&watch->unsent, &watch->bugs, watch->status.findings_pending,
                               setup->store);
    }
    int stream = console_state(STDOUT_FILENO) == STREAM_CLOSED ? STDERR_FILENO : STDOUT_FILENO;
    while (!console_offer(stream, &watch->unsent) && !has_waited(watch, READ_NANOS))
        stop_wait(&watch->stop, TICK_NANOS);
    buffer_free(&watch->unsent);
}

/* Whether a campaign without a bug may end as a success. */
static bool has_verdict(const CampaignWatch *watch, Error *error) {
    const Error *doubt = &watch->setup->input_check.doubt;
    const Status *status = &watch->status;
    if (watch->advice.message[0])
        return error_set(error, "%s", watch->advice.message);
    if (watch->stop.requested)
        return true;
    if (doubt->message[0] && status->corpus <= 1 && status->edges < status->edges_total)
        return error_set(error, "nothing was fuzzed: %s", doubt->message);
    return watch->has_fuzzed || error_set(error, "%s", watch->why_not.message);
}

/* The suite gives the verdict, once it knows what later turns have done. */
static ExitStatus follow_turn(CampaignWatch *watch, Error *error) {
    TurnLink *turn = watch->setup->turn;
    continuity_open(&watch->continuity, watch->setup->store, &watch->bugs, turn->has_seeded);
    watch->has_fuzzed = turn->news.has_fuzzed;
    bool ok = fuzz_each_build(watch, error);
    continuity_close(&watch->continuity);
    turn->news.status = watch->status;
    turn->news.has_fuzzed = watch->has_fuzzed;
    turn->news.done_with_seeds |= watch->done_with_seeds;
    if (!ok)
        turn->news.failure = *error;
    else if (!bug_count_failing(&watch->bugs) || watch->advice.message[0])
        has_verdict(watch, &turn->news.doubt);
    buffer_free(&watch->unsent);
    if (watch->abandoned) {
        turn_link_send(turn, true);
        _exit(ok ? EXIT_NO_BUG : EXIT_TROUBLE);
    }
    return ok ? EXIT_NO_BUG : EXIT_TROUBLE;
}

static ExitStatus follow(CampaignWatch *watch, Error *error) {
    bool ok = fuzz_each_build(watch, error);
    ExitStatus status = bug_count_failing(&watch->bugs) ? EXIT_BUGS : EXIT_NO_BUG;
    if (status == EXIT_NO_BUG)
        ok = ok && has_verdict(watch, error);
    else if (watch->advice.message[0])
        console_complain("warning: %s", watch->advice.message);
    if (watch->warning.message[0])
        console_complain("warning: %s", watch->warning.message);
    summarise(watch, ok);
    const Arguments *arguments = watch->setup->arguments;
    if (ok && watch->setup->aim && !watch->stop.requested &&
        !(arguments->stop_on_bug && status == EXIT_BUGS))
        change_view_tell(watch->setup->store, watch->status.seconds, &watch->stop);
    if (!watch->stop.requested)
        ignored_complain_of_unused(&arguments->ignored_bugs, &watch->bugs);
    if (watch->abandoned && !ok)
        console_complain("%s", error->message);
    if (watch->abandoned)
        _exit((int)(ok ? status : EXIT_TROUBLE));
    return ok ? status : EXIT_TROUBLE;
}

static ExitStatus skip(const Setup *setup) {
    Buffer text = {0};
    if (setup->turn)
        setup->turn->news.skipped = setup->untouched;
    text_add_printable(&text, text_bytes(setup->untouched.message));
    text_add(&text, "\nThere is nothing to fuzz.\n");
    console_flush(&text);
    buffer_free(&text);
    return EXIT_NO_BUG;
}

ExitStatus watch_campaign(Setup *setup, Error *error) {
    if (setup->untouched.message[0])
        return skip(setup);
    uint64_t limit = setup->options.max_nanos;
    CampaignWatch watch = {.setup = setup,
                           .stop = stop_listen(),
                           .records = records_open(setup->store, setup->chosen.executor.argv[0]),
                           .deadline = limit == NO_LIMIT ? NO_LIMIT : clock_nanos() + limit};
    ExitStatus status = EXIT_TROUBLE;
    if (bug_folder_load_all(setup->store, &watch.bugs, error)) {
        watch.progress = progress_new(STDOUT_FILENO, &watch.bugs);
        status = setup->turn ? follow_turn(&watch, error) : follow(&watch, error);
        progress_free(watch.progress);
    }
    records_close(&watch.records);
    free(watch.bugs.items);
    return status;
}
