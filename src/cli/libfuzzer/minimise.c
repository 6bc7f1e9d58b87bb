#include "cli/libfuzzer/minimise.h"

#include "cli/io/exit_status.h"
#include "cli/libfuzzer/artifact.h"
#include "cli/libfuzzer/unit.h"

#include <sys/wait.h>

static bool run_tmin(const LibFuzzerJob *job, const char *input, const char *output, Error *error) {
    PathList words = {0};
    LIST_ADD(&words, memory_format("--input=%s", input));
    LIST_ADD(&words, memory_format("--output=%s", output));
    if (job->flags.runs > 0)
        LIST_ADD(&words, memory_format("--runs=%lld", job->flags.runs));
    if (job->flags.max_total_time > 0)
        LIST_ADD(&words, memory_format("--time=%lld", job->flags.max_total_time));
    pid_t child = job_spawn(job, "tmin", &words, error);
    int ending = 0;
    return child > 0 && waitpid(child, &ending, 0) == child && WIFEXITED(ending) &&
           WEXITSTATUS(ending) != EXIT_TROUBLE;
}

int minimise_as_libfuzzer(const LibFuzzerJob *job, Error *error) {
    if (job->paths.count != 1) {
        error_set(error, "-minimize_crash should be given one input file");
        return LIBFUZZER_EXIT_USAGE;
    }
    const char *path = job->paths.items[0];
    Buffer input = {0};
    bool ok = unit_read(path, MIRAGE_MAX_INPUT, &input, error);
    if (ok) {
        job_say("CRASH_MIN: minimizing crash input: '%s' (%zu bytes)\n", path, input.size);
        char *output = artifact_path(job, "minimized-from", buffer_bytes(&input));
        ok = run_tmin(job, path, output, error) &&
             unit_read(output, MIRAGE_MAX_INPUT, &input, error);
        if (ok)
            job_say("CRASH_MIN: failed to minimize beyond %s (%zu bytes), exiting\n", output,
                    input.size);
        free(output);
    }
    buffer_free(&input);
    return ok ? 0 : LIBFUZZER_EXIT_USAGE;
}
