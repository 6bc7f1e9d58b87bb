#include "cli/libfuzzer/job.h"

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/io/console.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MAX_TIMEOUT_SECONDS 86400

void job_say(const char *format, ...) {
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (size < 0)
        return;
    Buffer text = {0};
    text_add_printable(&text, text_bytes(line));
    fwrite(text.data, 1, text.size, stderr);
    buffer_free(&text);
    free(line);
}

ExecutorOptions job_executor(const LibFuzzerJob *job) {
    const LibFuzzerFlags *flags = &job->flags;
    long long seconds = flags->timeout > 0 ? flags->timeout : MAX_TIMEOUT_SECONDS;
    return (ExecutorOptions){.argv = job->command.items,
                             .max_input =
                                 flags->max_len > 0 ? (size_t)flags->max_len : MIRAGE_MAX_INPUT,
                             .timeout_ms = (unsigned)MIN(seconds, MAX_TIMEOUT_SECONDS) * 1000,
                             .memory_mb = (unsigned)MIN(MAX(flags->rss_limit_mb, 0), INT32_MAX),
                             .surroundings = {.work_folder = ".",
                                              .writable = job->writable.items,
                                              .writable_count = job->writable.count,
                                              .allow_network = flags->allow_network}};
}

static _Noreturn void become_command(const Command *command, char *const *words) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (null >= 0)
        dup2(null, STDOUT_FILENO);
    Arguments arguments = {0};
    Error error = {0};
    ExitStatus status = options_parse(&command->syntax, words, &arguments, &error)
                            ? command->run(&arguments, &error)
                            : EXIT_TROUBLE;
    if (status == EXIT_TROUBLE)
        console_complain("%s", error.message);
    _exit((int)status);
}

pid_t job_spawn(const LibFuzzerJob *job, const char *command, PathList *words, Error *error) {
    ExecutorOptions options = job_executor(job);
    /* While fuzzing, a run that is far slower than the seeds is put off, and tried again alone. */
    LIST_ADD(words, memory_format("--timeout=%u%s", options.timeout_ms,
                                  strcmp(command, "fuzz") == 0 ? "+" : ""));
    LIST_ADD(words, memory_format("--memory=%u", options.memory_mb));
    LIST_ADD(words, memory_format("--no-companions")); /* as for libFuzzer itself */
    LIST_ADD(words, memory_format("--work-folder=%s", options.surroundings.work_folder));
    for (size_t i = 0; i < job->writable.count; i++)
        LIST_ADD(words, memory_format("--allow-write=%s", job->writable.items[i]));
    if (options.surroundings.allow_network)
        LIST_ADD(words, memory_format("--allow-network"));
    LIST_ADD(words, memory_format("--"));
    for (char *const *word = options.argv; *word; word++)
        LIST_ADD(words, memory_format("%s", *word));
    LIST_ADD(words, NULL);
    pid_t child = fork();
    if (child == 0)
        become_command(commands_find(command), words->items);
    if (child < 0)
        error_system(error, "cannot start a process");
    path_list_free(words);
    return child;
}
