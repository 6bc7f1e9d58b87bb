/* Fuzzing under libFuzzer's flags: `mirage fuzz` works in a temporary folder, and this follows it.
 */
#include "cli/libfuzzer/corpus.h"
#include "runner/runner.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "store/status.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NANOS (250 * NANOS_PER_MILLI)
/* A large corpus is listed less often, so that doing so takes no more than this part of a core. */
#define BUSY_ONE_IN 100U
#define MAX_PROC_FILE 65536U

typedef struct Follower {
    const LibFuzzerJob *job;
    CorpusCopier copier;
    pid_t campaign; /* 0 once it has ended */
    int ending;
    int signal; /* that asked for the end */
    sigset_t signals;
    Status status, said;
    long peak_mb;
    Map reported; /* the bugs, by the hashes of their IDs */
    int verdict;  /* the exit status of the last failure that the user did not ask to ignore */
    bool halted;  /* by a bug */
} Follower;

static pid_t start_campaign(const LibFuzzerJob *job, const CorpusCopier *copier, Error *error) {
    const LibFuzzerFlags *flags = &job->flags;
    PathList words = {0};
    LIST_ADD(&words, memory_format("--output=%s", copier->out));
    LIST_ADD(&words, memory_format("--max-len=%zu", copier->max_len));
    LIST_ADD(&words, memory_format("--jobs=%lld", MAX(flags->fork, 1)));
    if (copier->seed_count)
        LIST_ADD(&words, memory_format("--input=%s", copier->seeds));
    if (copier->sync)
        LIST_ADD(&words, memory_format("--sync=%s", copier->sync));
    if (flags->dict)
        LIST_ADD(&words, memory_format("--dict=%s", flags->dict));
    if (flags->seed)
        LIST_ADD(&words, memory_format("--seed=%" PRIu32, (uint32_t)flags->seed));
    if (flags->runs >= 0)
        LIST_ADD(&words, memory_format("--runs=%lld", flags->runs));
    if (flags->max_total_time > 0)
        LIST_ADD(&words, memory_format("--time=%lld", flags->max_total_time));
    if (flags->fork <= 0)
        LIST_ADD(&words, memory_format("--stop-on-bug"));
    return job_spawn(job, COMMAND_FUZZ, &words, error);
}

/* The caller frees it. Empty if the process is gone. */
static char *read_text(char *path) {
    Buffer text = {0};
    if (!file_read(path, MAX_PROC_FILE, &text, &(Error){0}))
        text.size = 0;
    free(path);
    return text_take(&text);
}

/* The peak of the largest process in a tree. `getrusage` knows nothing of those that live. */
static long peak_mb(long process) {
    char *status = read_text(memory_format("/proc/%ld/status", process));
    const char *line = strstr(status, "VmHWM:");
    long peak = line ? strtol(line + strlen("VmHWM:"), NULL, 10) >> 10 : 0;
    free(status);
    PathList threads = {0};
    char *folder = memory_format("/proc/%ld/task", process);
    file_list(folder, &threads, &(Error){0});
    for (size_t i = 0; i < threads.count; i++) {
        char *children = read_text(memory_format("%s/children", threads.items[i])),
             *rest = children;
        for (long child; (child = strtol(rest, &rest, 10)) > 0;) {
            long its = peak_mb(child);
            peak = MAX(peak, its);
        }
        free(children);
    }
    free(folder);
    path_list_free(&threads);
    return peak;
}

static void measure_memory(Follower *follower) {
    struct rusage ended = {0};
    getrusage(RUSAGE_CHILDREN, &ended);
    long living = follower->campaign ? peak_mb(follower->campaign) : 0;
    follower->peak_mb = MAX(follower->peak_mb, MAX(living, ended.ru_maxrss >> 10));
}

static void say_event(Follower *follower, const char *event, const Status *status, size_t bytes) {
    if (follower->job->flags.verbosity)
        job_say("#%" PRIu64 "\t%-6s cov: %" PRIu64 " ft: %" PRIu64 " corp: %" PRIu64
                "/%zub lim: %zu exec/s: %.0f rss: %ldMb\n",
                status->runs, event, status->edges, status->edges, status->corpus, bytes,
                follower->copier.max_len, status->runs_per_second, follower->peak_mb);
    follower->said = *status;
}

/* The campaign has moved on by now, and scripts take this line for what the seeds alone cover.
 * With several workers, that stage also counts what they pass to one another. */
static void say_start(Follower *follower) {
    Status start = follower->status;
    const StageStatus *seeds = status_stage(&start, SEEDS_ACCOUNT);
    bool exact = seeds && start.workers == 1;
    if (exact) {
        start.runs = seeds->runs;
        start.edges = seeds->new_edges;
        start.corpus = seeds->finds;
    }
    job_say("INFO: Seed: %" PRIu64 "\n", start.seed);
    say_event(follower, "INITED", &start,
              exact ? follower->copier.seed_bytes : follower->copier.entry_bytes);
}

static void say_progress(Follower *follower) {
    const Status *status = &follower->status, *said = &follower->said;
    status_load(follower->copier.store, &follower->status);
    if (!status->seeded)
        return;
    if (!said->seeded)
        say_start(follower);
    if (status->corpus > said->corpus || status->runs > 2 * said->runs)
        say_event(follower, status->corpus > said->corpus ? "NEW" : "pulse", status,
                  follower->copier.entry_bytes);
}

static bool is_passed_over(const LibFuzzerFlags *flags, const char *kind) {
    return flags->fork > 0 && (strcmp(kind, "timeout") == 0 ? flags->ignore_timeouts
                               : strcmp(kind, "oom") == 0   ? flags->ignore_ooms
                                                            : flags->ignore_crashes);
}

static void stop_campaign(Follower *follower) {
    if (!follower->campaign)
        return;
    kill(follower->campaign, SIGINT);
    waitpid(follower->campaign, &follower->ending, 0);
    follower->campaign = 0;
}

static bool report_bugs(Follower *follower, Error *error) {
    const LibFuzzerJob *job = follower->job;
    BugList bugs = {0};
    bool ok = bug_load_all(follower->copier.store, &bugs, error);
    for (size_t i = 0; ok && i < bugs.count && !follower->halted; i++) {
        const Bug *bug = &bugs.items[i];
        if ((*map_at(&follower->reported, hash_bytes(text_bytes(bug->id))))++)
            continue;
        follower->halted = !is_passed_over(&job->flags, artifact_kind(bug));
        if (follower->halted) {
            stop_campaign(follower);
            copier_save(&follower->copier, &(Error){0}); /* a failure here must not cost the bug */
            say_progress(follower);
        }
        int status = artifact_report(job, follower->copier.store, bug, error);
        if (!is_passed_over(&job->asked, artifact_kind(bug)))
            follower->verdict = status;
        ok = !error->message[0];
    }
    free(bugs.items);
    return ok;
}

static bool try_oversized(Follower *follower, Error *error) {
    const LibFuzzerJob *job = follower->job;
    PathList *files = &follower->copier.oversized;
    for (size_t i = 0; i < files->count && !follower->halted && !error->message[0]; i++) {
        job_say("INFO: %s has over %zu bytes, so it is run once and not mutated\n", files->items[i],
                follower->copier.max_len);
        int status = artifact_try_file(job, files->items[i], error);
        const char *kind = artifact_kind_of_status(job, status);
        follower->halted = status && !is_passed_over(&job->flags, kind);
        if (status && !is_passed_over(&job->asked, kind))
            follower->verdict = status;
    }
    path_list_free(files);
    return !error->message[0];
}

/* The temporary folder is about to go, whatever has ended the campaign. */
static bool save_failures(Follower *follower, Error *error) {
    const LibFuzzerJob *job = follower->job;
    size_t rest = 0;
    bool ok = report_bugs(follower, error) &&
              artifact_save_rest(job, follower->copier.store, &follower->reported, &rest, error);
    if (rest && !follower->verdict && !is_passed_over(&job->asked, "crash"))
        follower->verdict = (int)job->flags.error_exitcode;
    return ok;
}

static bool is_told_to_stop(const Follower *follower) {
    const char *stop_file = follower->job->flags.stop_file;
    return follower->signal || (stop_file && file_exists(stop_file));
}

static void wait_a_while(Follower *follower, uint64_t nanos) {
    struct timespec time = clock_timespec(nanos);
    int signal = sigtimedwait(&follower->signals, NULL, &time);
    if (signal > 0 && signal != SIGCHLD)
        follower->signal = signal;
    if (is_told_to_stop(follower))
        stop_campaign(follower);
    else if (waitpid(follower->campaign, &follower->ending, WNOHANG) > 0)
        follower->campaign = 0;
}

static bool follow(Follower *follower, Error *error) {
    bool ok = true;
    for (uint64_t spent = 0; ok && follower->campaign && !follower->halted;) {
        wait_a_while(follower, MIN(MAX(TICK_NANOS, spent * BUSY_ONE_IN), 20 * TICK_NANOS));
        clock_t start = clock();
        ok = copier_save(&follower->copier, error) && copier_reload(&follower->copier, error);
        measure_memory(follower);
        spent = (uint64_t)(clock() - start) * (NANOS_PER_SECOND / CLOCKS_PER_SEC);
        say_progress(follower);
        ok = ok && report_bugs(follower, error) && try_oversized(follower, error);
    }
    stop_campaign(follower);
    Error later = {0};
    ok = save_failures(follower, ok ? error : &later) && ok;
    follower->copier.must_stay = !ok;
    return ok;
}

static void say_stats(const Follower *follower) {
    const Status *status = &follower->status;
    if (follower->job->flags.print_final_stats)
        job_say("stat::number_of_executed_units: %" PRIu64 "\n"
                "stat::average_exec_per_sec:     %.0f\n"
                "stat::new_units_added:          %zu\n"
                "stat::peak_rss_mb:              %ld\n",
                status->runs, status->runs_per_second, follower->copier.added, follower->peak_mb);
}

static int conclude(Follower *follower, bool ok, Error *error) {
    int signal = follower->signal, ending = follower->ending, status = 0;
    if (follower->halted) {
        status = follower->verdict;
    } else if (signal && signal != SIGUSR1 && signal != SIGUSR2) {
        job_say("==%d== libFuzzer: run interrupted; exiting\n", getpid());
        status = LIBFUZZER_EXIT_INTERRUPT;
    } else if (WIFSIGNALED(ending) && !signal) {
        error_set(error, "the campaign's process died of signal %d", WTERMSIG(ending));
        return LIBFUZZER_EXIT_USAGE;
    } else if (!ok || (WIFEXITED(ending) && WEXITSTATUS(ending) == EXIT_TROUBLE)) {
        return LIBFUZZER_EXIT_USAGE;
    } else if (!follower->status.runs && !follower->verdict && follower->job->flags.runs &&
               !is_told_to_stop(follower)) {
        error_set(error, "the campaign ended before it had run any input");
        return LIBFUZZER_EXIT_USAGE;
    } else {
        status = follower->verdict;
        say_event(follower, "DONE", &follower->status, follower->copier.entry_bytes);
        if (follower->job->flags.verbosity)
            job_say("Done %" PRIu64 " runs in %" PRIu64 " second(s)\n", follower->status.runs,
                    (uint64_t)follower->status.seconds);
    }
    say_stats(follower);
    return status;
}

int job_fuzz(const LibFuzzerJob *job, Error *error) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE, SIGCHLD};
    Follower follower = {.job = job};
    sigemptyset(&follower.signals);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (signals[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN)) /* nohup */
            sigaddset(&follower.signals, signals[i]);
    }
    sigprocmask(SIG_BLOCK, &follower.signals, NULL);

    job_say("INFO: Mirage " MIRAGE_VERSION " is fuzzing in place of libFuzzer\n");
    int status = LIBFUZZER_EXIT_USAGE;
    bool ready = copier_open(&follower.copier, job, error) && try_oversized(&follower, error);
    if (follower.halted)
        status = follower.verdict;
    else if (ready && (follower.campaign = start_campaign(job, &follower.copier, error)) > 0)
        status = conclude(&follower, follow(&follower, error), error);
    copier_close(&follower.copier);
    map_free(&follower.reported);
    return status;
}
