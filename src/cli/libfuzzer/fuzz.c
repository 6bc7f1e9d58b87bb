#include "cli/libfuzzer/fuzz.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/io/exit_status.h"
#include "cli/libfuzzer/artifact.h"
#include "cli/libfuzzer/copier.h"
#include "runner/runner.h"
#include "store/bugs/bug_folder.h"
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

typedef struct CampaignMonitor {
    const LibFuzzerJob *job;
    CorpusCopier copier;
    pid_t campaign; /* 0 once it has ended */
    int ending;
    int signal; /* that asked for the end */
    sigset_t signals;
    Status status, said;
    long peak_mb;
    Map reported;    /* the bugs, by the hashes of their IDs */
    int exit_status; /* the exit status of the last failure that the user did not ask to ignore */
    bool halted;     /* by a bug */
} CampaignMonitor;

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
    return job_spawn(job, "fuzz", &words, error);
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

static void measure_memory(CampaignMonitor *monitor) {
    struct rusage ended = {0};
    getrusage(RUSAGE_CHILDREN, &ended);
    long living = monitor->campaign ? peak_mb(monitor->campaign) : 0;
    monitor->peak_mb = MAX(monitor->peak_mb, MAX(living, ended.ru_maxrss >> 10));
}

static void say_event(CampaignMonitor *monitor, const char *event, const Status *status,
                      size_t bytes) {
    if (monitor->job->flags.verbosity)
        job_say("#%" PRIu64 "\t%-6s cov: %" PRIu64 " ft: %" PRIu64 " corp: %" PRIu64
                "/%zub lim: %zu exec/s: %.0f rss: %ldMb\n",
                status->runs, event, status->edges, status->edges, status->corpus, bytes,
                monitor->copier.max_len, status->runs_per_second, monitor->peak_mb);
    monitor->said = *status;
}

/* The campaign has moved on by now, and scripts take this line for what the seeds alone cover.
 * With several workers, that stage also counts what they pass to one another. */
static void say_start(CampaignMonitor *monitor) {
    Status start = monitor->status;
    const StageStatus *seeds = status_stage(&start, SEEDS_ACCOUNT);
    bool exact = seeds && start.workers == 1;
    if (exact) {
        start.runs = seeds->runs;
        start.edges = seeds->new_edges;
        start.corpus = seeds->finds;
    }
    job_say("INFO: Seed: %" PRIu64 "\n", start.seed);
    say_event(monitor, "INITED", &start,
              exact ? monitor->copier.seed_bytes : monitor->copier.entry_bytes);
}

static void say_progress(CampaignMonitor *monitor) {
    const Status *status = &monitor->status, *said = &monitor->said;
    status_load(monitor->copier.store, &monitor->status);
    if (!status->seeded)
        return;
    if (!said->seeded)
        say_start(monitor);
    if (status->corpus > said->corpus || status->runs > 2 * said->runs)
        say_event(monitor, status->corpus > said->corpus ? "NEW" : "pulse", status,
                  monitor->copier.entry_bytes);
}

static bool is_passed_over(const LibFuzzerFlags *flags, ArtifactKind kind) {
    return flags->fork > 0 && (kind == ARTIFACT_TIMEOUT ? flags->ignore_timeouts
                               : kind == ARTIFACT_OOM   ? flags->ignore_ooms
                                                        : flags->ignore_crashes);
}

static void stop_campaign(CampaignMonitor *monitor) {
    if (!monitor->campaign)
        return;
    kill(monitor->campaign, SIGINT);
    waitpid(monitor->campaign, &monitor->ending, 0);
    monitor->campaign = 0;
}

static bool report_bugs(CampaignMonitor *monitor, Error *error) {
    const LibFuzzerJob *job = monitor->job;
    BugList bugs = {0};
    bool ok = bug_folder_load_all(monitor->copier.store, &bugs, error);
    for (size_t i = 0; ok && i < bugs.count && !monitor->halted; i++) {
        const Bug *bug = &bugs.items[i];
        if ((*map_at(&monitor->reported, hash_bytes(text_bytes(bug->id))))++)
            continue;
        monitor->halted = !is_passed_over(&job->flags, kind_named(bug->kind)->artifact);
        if (monitor->halted) {
            stop_campaign(monitor);
            copier_save(&monitor->copier, &(Error){0}); /* a failure here must not cost the bug */
            say_progress(monitor);
        }
        int status = artifact_report(job, monitor->copier.store, bug, error);
        if (!is_passed_over(&job->asked, kind_named(bug->kind)->artifact))
            monitor->exit_status = status;
        ok = !error->message[0];
    }
    free(bugs.items);
    return ok;
}

static bool try_oversized(CampaignMonitor *monitor, Error *error) {
    const LibFuzzerJob *job = monitor->job;
    PathList *files = &monitor->copier.oversized;
    for (size_t i = 0; i < files->count && !monitor->halted && !error->message[0]; i++) {
        job_say("INFO: %s has over %zu bytes, so it is run once and not mutated\n", files->items[i],
                monitor->copier.max_len);
        int status = artifact_try_file(job, files->items[i], error);
        ArtifactKind kind = artifact_kind_of_status(job, status);
        monitor->halted = status && !is_passed_over(&job->flags, kind);
        if (status && !is_passed_over(&job->asked, kind))
            monitor->exit_status = status;
    }
    path_list_free(files);
    return !error->message[0];
}

/* The temporary folder is about to go, whatever has ended the campaign. */
static bool save_failures(CampaignMonitor *monitor, Error *error) {
    const LibFuzzerJob *job = monitor->job;
    size_t rest = 0;
    bool ok = report_bugs(monitor, error) &&
              artifact_save_rest(job, monitor->copier.store, &monitor->reported, &rest, error);
    if (rest && !monitor->exit_status && !is_passed_over(&job->asked, ARTIFACT_CRASH))
        monitor->exit_status = (int)job->flags.error_exitcode;
    return ok;
}

static bool is_told_to_stop(const CampaignMonitor *monitor) {
    const char *stop_file = monitor->job->flags.stop_file;
    return monitor->signal || (stop_file && file_exists(stop_file));
}

static void wait_a_while(CampaignMonitor *monitor, uint64_t nanos) {
    struct timespec time = clock_timespec(nanos);
    int signal = sigtimedwait(&monitor->signals, NULL, &time);
    if (signal > 0 && signal != SIGCHLD)
        monitor->signal = signal;
    if (is_told_to_stop(monitor))
        stop_campaign(monitor);
    else if (waitpid(monitor->campaign, &monitor->ending, WNOHANG) > 0)
        monitor->campaign = 0;
}

static bool follow(CampaignMonitor *monitor, Error *error) {
    bool ok = true;
    for (uint64_t spent = 0; ok && monitor->campaign && !monitor->halted;) {
        wait_a_while(monitor, MIN(MAX(TICK_NANOS, spent * BUSY_ONE_IN), 20 * TICK_NANOS));
        clock_t start = clock();
        ok = copier_save(&monitor->copier, error) && copier_reload(&monitor->copier, error);
        measure_memory(monitor);
        spent = (uint64_t)(clock() - start) * (NANOS_PER_SECOND / CLOCKS_PER_SEC);
        say_progress(monitor);
        ok = ok && report_bugs(monitor, error) && try_oversized(monitor, error);
    }
    stop_campaign(monitor);
    Error later = {0};
    ok = save_failures(monitor, ok ? error : &later) && ok;
    monitor->copier.must_stay = !ok;
    return ok;
}

static void say_stats(const CampaignMonitor *monitor) {
    const Status *status = &monitor->status;
    if (monitor->job->flags.print_final_stats)
        job_say("stat::number_of_executed_units: %" PRIu64 "\n"
                "stat::average_exec_per_sec:     %.0f\n"
                "stat::new_units_added:          %zu\n"
                "stat::peak_rss_mb:              %ld\n",
                status->runs, status->runs_per_second, monitor->copier.added, monitor->peak_mb);
}

static int conclude(CampaignMonitor *monitor, bool ok, Error *error) {
    int signal = monitor->signal, ending = monitor->ending, status = 0;
    if (monitor->halted) {
        status = monitor->exit_status;
    } else if (signal && signal != SIGUSR1 && signal != SIGUSR2) {
        job_say("==%d== libFuzzer: run interrupted; exiting\n", getpid());
        status = LIBFUZZER_EXIT_INTERRUPT;
    } else if (WIFSIGNALED(ending) && !signal) {
        error_set(error, "the campaign's process died of signal %d", WTERMSIG(ending));
        return LIBFUZZER_EXIT_USAGE;
    } else if (!ok || (WIFEXITED(ending) && WEXITSTATUS(ending) == EXIT_TROUBLE)) {
        return LIBFUZZER_EXIT_USAGE;
    } else if (!monitor->status.runs && !monitor->exit_status && monitor->job->flags.runs &&
               !is_told_to_stop(monitor)) {
        error_set(error, "the campaign ended before it had run any input");
        return LIBFUZZER_EXIT_USAGE;
    } else {
        status = monitor->exit_status;
        say_event(monitor, "DONE", &monitor->status, monitor->copier.entry_bytes);
        if (monitor->job->flags.verbosity)
            job_say("Done %" PRIu64 " runs in %" PRIu64 " second(s)\n", monitor->status.runs,
                    (uint64_t)monitor->status.seconds);
    }
    say_stats(monitor);
    return status;
}

int fuzz_as_libfuzzer(const LibFuzzerJob *job, Error *error) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE, SIGCHLD};
    CampaignMonitor monitor = {.job = job};
    sigemptyset(&monitor.signals);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (signals[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN)) /* nohup */
            sigaddset(&monitor.signals, signals[i]);
    }
    sigprocmask(SIG_BLOCK, &monitor.signals, NULL);

    job_say("INFO: Mirage " MIRAGE_VERSION " is fuzzing in place of libFuzzer\n");
    int status = LIBFUZZER_EXIT_USAGE;
    bool ready = copier_open(&monitor.copier, job, error) && try_oversized(&monitor, error);
    if (monitor.halted)
        status = monitor.exit_status;
    else if (ready && (monitor.campaign = start_campaign(job, &monitor.copier, error)) > 0)
        status = conclude(&monitor, follow(&monitor, error), error);
    copier_close(&monitor.copier);
    map_free(&monitor.reported);
    return status;
}
