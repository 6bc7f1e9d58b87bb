#include "cli/libfuzzer/artifact.h"

#include "abi/variants.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/libfuzzer/unit.h"
#include "store/bugs/bug_folder.h"
#include "store/pending.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A longer input is not printed. */
#define MAX_PRINTED 256U

static const char *const kind_words[] = {[ARTIFACT_CRASH] = "crash",
                                         [ARTIFACT_LEAK] = "leak",
                                         [ARTIFACT_TIMEOUT] = "timeout",
                                         [ARTIFACT_OOM] = "oom"};

static const char *prefix_of(const LibFuzzerJob *job) {
    return job->flags.artifact_prefix ? job->flags.artifact_prefix : "./";
}

char *artifact_path(const LibFuzzerJob *job, const char *word, Bytes input) {
    if (job->flags.exact_artifact_path)
        return memory_format("%s", job->flags.exact_artifact_path);
    return memory_format("%s%s-%s", prefix_of(job), word, unit_name(input).text);
}

static void say_base64(Bytes input) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char text[(MAX_PRINTED + 2) / 3 * 4 + 1] = "", *next = text;
    for (size_t at = 0; at < input.size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < input.size ? input.data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *next++ = (char)(at + i <= input.size ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    job_say("Base64: %s\n", text);
}

/* Never renames over something like /dev/null. */
static bool write_artifact(const char *path, Bytes input, Error *error) {
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return unit_write(path, input, FILE_SYNCED, error);
    FILE *file = fopen(path, "wbe");
    bool ok = file && fwrite(input.data, 1, input.size, file) == input.size;
    return (file && fclose(file) == 0 && ok) || error_system(error, "cannot write %s", path);
}

bool artifact_save(const LibFuzzerJob *job, ArtifactKind kind, Bytes input, Error *error) {
    char *path = artifact_path(job, kind_words[kind], input);
    bool ok = write_artifact(path, input, error);
    if (ok)
        job_say("artifact_prefix='%s'; Test unit written to %s\n", prefix_of(job), path);
    if (input.size <= MAX_PRINTED)
        say_base64(input);
    free(path);
    return ok;
}

/* Has the harness report a failure itself, in its sanitizer's words and with its exit status. */
static int replay(const LibFuzzerJob *job, const char *path) {
    pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        setenv(LIBFUZZER_REPLAY_ENV, path, true);
        execv(job->command.items[0], job->command.items);
        _exit(0);
    }
    int ending = 0;
    if (child < 0 || waitpid(child, &ending, 0) < 0)
        return 0;
    if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT)
        return LIBFUZZER_EXIT_INTERRUPT;
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : (int)job->flags.error_exitcode;
}

static void say_stack(const char *heading, const Stack *stack) {
    job_say("%s", stack->count ? heading : "");
    for (size_t i = 0; i < stack->count; i++) {
        const Call *call = &stack->items[i];
        job_say("    #%zu 0x%" PRIx64 " in %s ", i, call->address,
                call->function ? call->function : "??");
        if (call->file)
            job_say("%s:%u\n", call->file, call->line);
        else
            job_say("(%s+0x%" PRIx64 ")\n", call->module, call->address);
    }
}

/* For a failure that would take long to repeat, or that the harness by itself does not. */
static int describe(const LibFuzzerJob *job, ArtifactKind kind, const Bug *bug,
                    const BugDetails *details) {
    const LibFuzzerFlags *flags = &job->flags;
    bool hang = kind == ARTIFACT_TIMEOUT, oom = kind == ARTIFACT_OOM;
    job_say("==%d== ERROR: libFuzzer: ", getpid());
    if (hang)
        job_say("timeout after %lld seconds\n", flags->timeout);
    else if (oom)
        job_say("out-of-memory (limit: %lldMb)\n", flags->rss_limit_mb);
    else if (bug->by_checks)
        job_say("%s%s%s\n", bug->kind, details->memory_error ? ": " : "",
                details->memory_error ? details->memory_error : "");
    else
        job_say("deadly signal, which the input does not always cause by itself\n");
    say_stack("", &details->stack);
    say_stack("\nfreed here:\n", &details->freed);
    say_stack("\nallocated here:\n", &details->allocated);
    if (bug->by_checks)
        job_say("\nINFO: by itself the harness shows this with " MIRAGE_VARIANT_ENV
                "=" MIRAGE_CHECKED_NAME "\n");
    job_say("\nSUMMARY: libFuzzer: %s\n", hang             ? "timeout"
                                          : oom            ? "out-of-memory"
                                          : bug->by_checks ? bug->kind
                                                           : "deadly signal");
    return (int)(hang  ? flags->timeout_exitcode
                 : oom ? LIBFUZZER_EXIT_OUT_OF_MEMORY
                       : flags->error_exitcode);
}

/* The input as it was found, since a failing seed must keep its name. The earlier runs belong to
 * the last. */
static char *found_input_path(const Store *store, const Bug *bug) {
    char *path = bug_folder_input_path(store, bug->id);
    char *original = memory_format("%.*soriginal", (int)(path_name(path) - path), path);
    bool minimised = file_exists(original) && !bug->earlier_runs;
    free(minimised ? path : original);
    return minimised ? original : path;
}

/* In a folder beside the artifact, under names that sort in the order of the runs. */
static bool save_earlier(const LibFuzzerJob *job, ArtifactKind kind, const BugDetails *details,
                         Error *error) {
    const Sequence *earlier = &details->earlier;
    if (!sequence_length(earlier))
        return true;
    char *artifact = memory_format("%s%s-%s", prefix_of(job), kind_words[kind],
                                   unit_name(buffer_bytes(&details->input)).text);
    char *folder = memory_format("%.*searlier-%s", (int)(path_name(artifact) - artifact), artifact,
                                 path_name(artifact));
    bool ok = file_make_folder(folder, error);
    for (size_t i = 0; ok && i < sequence_length(earlier); i++) {
        char *path = memory_format("%s/%06zu", folder, i + 1);
        ok = unit_write(path, sequence_input(earlier, i), FILE_CACHED, error);
        free(path);
    }
    if (ok)
        job_say("INFO: it fails after %" PRIu64 " earlier run(s), of the inputs in %s in turn\n",
                sequence_runs(earlier), folder);
    free(folder);
    free(artifact);
    return ok;
}

/* The first input of a bug may have been one that does not fail by itself. */
static int replay_found(const LibFuzzerJob *job, const Store *store, const Bug *bug,
                        const char *path, Buffer *input) {
    int status = replay(job, path);
    char *last = bug_folder_input_path(store, bug->id);
    if (!status && !job->flags.only_ascii && strcmp(last, path) != 0 &&
        unit_read(last, MIRAGE_MAX_INPUT, input, &(Error){0}))
        status = replay(job, last);
    free(last);
    return status;
}

int artifact_report(const LibFuzzerJob *job, const Store *store, const Bug *bug, Error *error) {
    BugDetails details = {0};
    Buffer *input = &details.input;
    char *path = found_input_path(store, bug);
    int status = (int)job->flags.error_exitcode;
    if (bug_folder_load_details(store, bug->id, &details, error) &&
        unit_read(path, MIRAGE_MAX_INPUT, input, error)) {
        unit_convert(job, input);
        ArtifactKind kind = kind_named(bug->kind)->artifact;
        bool slow = kind_is(bug->kind, KIND_IS_LIMIT) || bug->earlier_runs;
        bool converted =
            !job->flags.only_ascii || unit_write(path, buffer_bytes(input), FILE_CACHED, error);
        status =
            slow || bug->by_checks || !converted ? 0 : replay_found(job, store, bug, path, input);
        if (status == LIBFUZZER_EXIT_OUT_OF_MEMORY)
            kind = ARTIFACT_OOM;
        if (status == 0 || status == LIBFUZZER_EXIT_INTERRUPT)
            status = describe(job, kind, bug, &details);
        if (artifact_save(job, kind, buffer_bytes(input), error))
            save_earlier(job, kind, &details, error);
    }
    free(path);
    bug_details_free(&details);
    return status;
}

ArtifactKind artifact_kind_of_status(const LibFuzzerJob *job, int status) {
    return status == job->flags.timeout_exitcode    ? ARTIFACT_TIMEOUT
           : status == LIBFUZZER_EXIT_OUT_OF_MEMORY ? ARTIFACT_OOM
                                                    : ARTIFACT_CRASH;
}

int artifact_try_file(const LibFuzzerJob *job, const char *path, Error *error) {
    int status = replay(job, path);
    Buffer input = {0};
    if (status && status != LIBFUZZER_EXIT_INTERRUPT &&
        unit_read(path, UNIT_ANY_SIZE, &input, error))
        artifact_save(job, artifact_kind_of_status(job, status), buffer_bytes(&input), error);
    buffer_free(&input);
    return status;
}

/* Not in the words of `artifact_save`, which scripts expect once, nor over that artifact. */
static bool save_another(const LibFuzzerJob *job, ArtifactKind kind, Bytes input, Error *error) {
    char *path = memory_format("%s%s-%s", prefix_of(job), kind_words[kind], unit_name(input).text);
    bool ok = write_artifact(path, input, error);
    if (ok)
        job_say("INFO: an input that failed is saved as %s\n", path);
    free(path);
    return ok;
}

typedef struct Unreported {
    const LibFuzzerJob *job;
    Map seen; /* by the hashes of the inputs, since a bug's input may be a finding still */
    size_t saved;
} Unreported;

/* One that is not `wanted` has been saved before, or is not known to fail. */
static bool take_input(Unreported *rest, const char *path, ArtifactKind kind, bool wanted,
                       Error *error) {
    Buffer input = {0};
    bool ok = unit_read(path, MIRAGE_MAX_INPUT, &input, error);
    unit_convert(rest->job, &input);
    if (ok && (*map_at(&rest->seen, hash_bytes(buffer_bytes(&input))))++ == 0 && wanted) {
        ok = save_another(rest->job, kind, buffer_bytes(&input), error);
        rest->saved++;
    }
    buffer_free(&input);
    return ok;
}

bool artifact_save_rest(const LibFuzzerJob *job, const Store *store, const Map *reported,
                        size_t *count, Error *error) {
    Unreported rest = {.job = job};
    BugList bugs = {0};
    PathList findings = {0};
    bool ok = bug_folder_load_all(store, &bugs, error) && pending_list(store, &findings, error);
    for (size_t i = 0; ok && i < bugs.count; i++) {
        const Bug *bug = &bugs.items[i];
        bool is_saved = map_get(reported, hash_bytes(text_bytes(bug->id)));
        char *path = found_input_path(store, bug);
        ok = take_input(&rest, path, kind_named(bug->kind)->artifact, !is_saved, error);
        free(path);
    }
    for (size_t i = 0; ok && i < findings.count; i++)
        ok = take_input(&rest, findings.items[i], ARTIFACT_CRASH,
                        !pending_is_timeout(findings.items[i]), error);
    *count = rest.saved;
    map_free(&rest.seen);
    free(bugs.items);
    path_list_free(&findings);
    return ok;
}
