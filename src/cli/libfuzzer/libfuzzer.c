#include "cli/libfuzzer/libfuzzer.h"

#include "afl/variables.h"
#include "base/map.h"
#include "campaign/cores.h"
#include "cli/libfuzzer/artifact.h"
#include "cli/libfuzzer/fuzz.h"
#include "cli/libfuzzer/merge.h"
#include "cli/libfuzzer/minimise.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_flag(LibFuzzerJob *job, const char *word) {
    const char *place = libfuzzer_value(word, "allow_write");
    if (place && *place)
        LIST_ADD(&job->writable, memory_format("%s", place));
    libfuzzer_set(&job->flags, word);
    libfuzzer_set(&job->asked, word);
}

static bool read_words(LibFuzzerJob *job, char *const *words, Error *error) {
    size_t count = *words ? strtoul(*words++, NULL, 10) : 0;
    for (; job->command.count < count && *words; words++)
        LIST_ADD(&job->command, memory_format("%s", *words));
    if (!count || job->command.count < count)
        return error_set(error, "`mirage " LIBFUZZER_COMMAND "` is for a harness to call: run the "
                                "harness itself, as you would with libFuzzer");
    LIST_ADD(&job->command, NULL);
    for (; *words && !job->flags.ignore_remaining_args; words++) {
        if (**words == '-')
            read_flag(job, *words);
        else
            LIST_ADD(&job->paths, memory_format("%s", *words));
    }
    return job->flags.max_len <= MIRAGE_MAX_INPUT ||
           error_set(error, "-max_len is over Mirage's limit of %u bytes", MIRAGE_MAX_INPUT);
}

/* Before the work, at whose end a failing input would have nowhere to go. */
static bool check_folders(const LibFuzzerJob *job, Error *error) {
    const LibFuzzerFlags *flags = &job->flags;
    char *folder = artifact_path(job, "crash", (Bytes){0});
    folder[path_name(folder) - folder] = '\0';
    bool ok = !flags->create_missing_dirs || ((!*folder || file_make_folder(folder, error)) &&
                                              (!job->paths.count || flags->minimize_crash ||
                                               file_make_folder(job->paths.items[0], error)));
    if (ok && *folder && !file_is_folder(folder))
        ok = error_set(error, "The required directory \"%s\" does not exist", folder);
    free(folder);
    for (size_t i = 0; ok && i < job->writable.count; i++)
        if (!file_exists(job->writable.items[i]))
            ok = error_set(error,
                           "-allow_write=%s: it does not exist: make it first, or name its folder",
                           job->writable.items[i]);
    return ok;
}

/* Ahead of the user's own, which thus override them. */
static void prepend_options(const char *variable, const char *options) {
    const char *users = getenv(variable);
    char *all = memory_format("%s:%s", options, users ? users : "");
    setenv(variable, all, true);
    free(all);
}

static void prepare_surroundings(const LibFuzzerJob *job) {
    setenv(LIBFUZZER_STRICT_ENV, "1", true);
    prepend_options("ASAN_OPTIONS", "allocator_may_return_null=0");
    if (!job->flags.detect_leaks)
        prepend_options("LSAN_OPTIONS", "detect_leaks=0");
    prepend_options("UBSAN_OPTIONS", "halt_on_error=1");
    for (const AflVariable *row = afl_variables; row->names; row++)
        if (row->treatment == VARIABLE_HONOURED)
            afl_variables_unset(row);
}

static int do_job(const LibFuzzerJob *job) {
    Error error = {0};
    const LibFuzzerFlags *flags = &job->flags;
    int status = flags->minimize_crash                    ? minimise_as_libfuzzer(job, &error)
                 : flags->merge || flags->set_cover_merge ? merge_as_libfuzzer(job, &error)
                                                          : fuzz_as_libfuzzer(job, &error);
    if (error.message[0])
        job_say("ERROR: %s\n", error.message);
    return status;
}

static pid_t start_logged(const LibFuzzerJob *job, long long number) {
    pid_t child = fork();
    if (child != 0)
        return child;
    char *path = memory_format("fuzz-%lld.log", number);
    int log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (log < 0) {
        job_say("ERROR: cannot write %s: %s\n", path, strerror(errno));
        _exit(LIBFUZZER_EXIT_USAGE);
    }
    free(path);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    _exit(do_job(job));
}

static void show_log(long long number, int ending) {
    char *path = memory_format("fuzz-%lld.log", number);
    Buffer log = {0};
    Error ignored;
    job_say("================== Job %lld exited with exit code %d ============\n", number,
            WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending));
    if (file_read(path, INT32_MAX / 8, &log, &ignored) && log.size)
        job_say("%.*s", (int)log.size, (const char *)log.data);
    buffer_free(&log);
    free(path);
}

/* They share what they find through the first folder. */
static int do_jobs(const LibFuzzerJob *job) {
    const LibFuzzerFlags *flags = &job->flags;
    long long workers = flags->workers > 0 ? flags->workers : MAX(cores_usable() / 2, 1);
    Map numbers = {0}; /* by process */
    bool failed = false;
    for (long long started = 0, running = 0; started < flags->jobs || running;) {
        pid_t child = started < flags->jobs && running < workers ? start_logged(job, started) : 0;
        int ending = 0;
        if (child > 0) {
            *map_at(&numbers, (uint64_t)child) = (uint32_t)started++;
            running++;
        } else if ((child = wait(&ending)) > 0) {
            show_log(map_get(&numbers, (uint64_t)child), ending);
            failed |= ending != 0;
            running--;
        } else {
            failed = true;
            break;
        }
    }
    map_free(&numbers);
    return failed;
}

int libfuzzer_main(char *const *words) {
    LibFuzzerJob job = {.flags = libfuzzer_defaults()};
    Error error;
    int status = LIBFUZZER_EXIT_USAGE;
    signal(SIGCHLD, SIG_DFL); /* the harness may have ignored it */
    if (read_words(&job, words, &error) && check_folders(&job, &error)) {
        prepare_surroundings(&job);
        status = job.flags.jobs > 0 ? do_jobs(&job) : do_job(&job);
    } else {
        job_say("ERROR: %s\n", error.message);
    }
    path_list_free(&job.command);
    path_list_free(&job.paths);
    path_list_free(&job.writable);
    return status;
}
