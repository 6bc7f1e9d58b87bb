/* libFuzzer's files, and what it says about a failing input. */
#include "cli/libfuzzer_job.h"

#include <inttypes.h>
#include <sha1.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A longer input is not printed. */
#define MAX_PRINTED 256U

UnitName unit_name(Bytes input) {
    UnitName name;
    SHA1Data(input.data, input.size, name.text);
    return name;
}

static bool write_whole(const char *path, Bytes content, Durability durability, Error *error) {
    char *draft = memory_format("%.*s.mirage-%d", (int)(path_name(path) - path), path, getpid());
    bool ok = file_write(path, draft, content, durability, error);
    free(draft);
    return ok;
}

bool unit_save(const char *folder, Bytes input, Error *error) {
    char *path = memory_format("%s/%s", folder, unit_name(input).text);
    bool ok = write_whole(path, input, FILE_CACHED, error);
    free(path);
    return ok;
}

bool unit_read(const char *path, size_t limit, Buffer *input, Error *error) {
    if (!file_read(path, limit, input, error))
        return false;
    input->size = MIN(input->size, limit);
    return true;
}

static const char *prefix_of(const Job *job) {
    return job->flags.artifact_prefix ? job->flags.artifact_prefix : "./";
}

char *artifact_path(const Job *job, const char *kind, Bytes input) {
    if (job->flags.exact_artifact_path)
        return memory_format("%s", job->flags.exact_artifact_path);
    return memory_format("%s%s-%s", prefix_of(job), kind, unit_name(input).text);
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
        return write_whole(path, input, FILE_SYNCED, error);
    FILE *file = fopen(path, "wbe");
    bool ok = file && fwrite(input.data, 1, input.size, file) == input.size;
    return (file && fclose(file) == 0 && ok) || error_system(error, "cannot write %s", path);
}

bool artifact_save(const Job *job, const char *kind, Bytes input, Error *error) {
    char *path = artifact_path(job, kind, input);
    bool ok = write_artifact(path, input, error);
    if (ok)
        job_say("artifact_prefix='%s'; Test unit written to %s\n", prefix_of(job), path);
    if (input.size <= MAX_PRINTED)
        say_base64(input);
    free(path);
    return ok;
}

const char *artifact_kind(const Bug *bug) {
    static const char *const kinds[][2] = {
        {"timeout", "timeout"}, {"out-of-memory", "oom"}, {"memory-leak", "leak"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(bug->kind, kinds[i][0]) == 0)
            return kinds[i][1];
    return "crash";
}

/* Has the harness report a failure itself, in its sanitizer's words and with its exit status. */
static int replay(const Job *job, const char *path) {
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
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : (int)job->flags.error_exitcode;
}

/* For a failure that would take long to repeat, or that does not repeat. */
static int describe(const Job *job, const char *kind, const BugDetails *details) {
    const LibFuzzerFlags *flags = &job->flags;
    bool hang = strcmp(kind, "timeout") == 0, oom = strcmp(kind, "oom") == 0;
    job_say("==%d== ERROR: libFuzzer: ", getpid());
    if (hang)
        job_say("timeout after %lld seconds\n", flags->timeout);
    else if (oom)
        job_say("out-of-memory (limit: %lldMb)\n", flags->rss_limit_mb);
    else
        job_say("deadly signal, which the input does not always cause by itself\n");
    for (size_t i = 0; i < details->stack.count; i++) {
        const Call *call = &details->stack.items[i];
        job_say("    #%zu 0x%" PRIx64 " in %s ", i, call->address,
                call->function ? call->function : "??");
        if (call->file)
            job_say("%s:%u\n", call->file, call->line);
        else
            job_say("(%s+0x%" PRIx64 ")\n", call->module, call->address);
    }
    job_say("\nSUMMARY: libFuzzer: %s\n", hang ? kind : oom ? "out-of-memory" : "deadly signal");
    return (int)(hang  ? flags->timeout_exitcode
                 : oom ? LIBFUZZER_EXIT_OUT_OF_MEMORY
                       : flags->error_exitcode);
}

/* The input as it was found: a failing seed must keep its name. */
static char *found_input_path(const Store *store, const Bug *bug) {
    char *path = bug_input_path(store, bug->id);
    char *original = memory_format("%.*soriginal", (int)(path_name(path) - path), path);
    bool minimised = file_exists(original);
    free(minimised ? path : original);
    return minimised ? original : path;
}

int artifact_report(const Job *job, const Store *store, const Bug *bug, Error *error) {
    BugDetails details = {0};
    Buffer *input = &details.input;
    char *path = found_input_path(store, bug);
    int status = (int)job->flags.error_exitcode;
    if (bug_load_details(store, bug->id, &details, error) &&
        unit_read(path, MIRAGE_MAX_INPUT, input, error)) {
        unit_convert(job, input);
        const char *kind = artifact_kind(bug);
        bool slow = strcmp(kind, "timeout") == 0 || strcmp(kind, "oom") == 0;
        bool converted =
            !job->flags.only_ascii || write_whole(path, buffer_bytes(input), FILE_CACHED, error);
        status = slow || !converted ? 0 : replay(job, path);
        if (status == LIBFUZZER_EXIT_OUT_OF_MEMORY)
            kind = "oom";
        if (status == 0)
            status = describe(job, kind, &details);
        artifact_save(job, kind, buffer_bytes(input), error);
    }
    free(path);
    bug_details_free(&details);
    return status;
}

void unit_convert(const Job *job, Buffer *input) {
    for (size_t i = 0; job->flags.only_ascii && i < input->size; i++)
        input->data[i] = libfuzzer_ascii(input->data[i]);
}
