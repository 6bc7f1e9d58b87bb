#include "triage/binary.h"

#include "base/clock.h"
#include "base/memory.h"

#include <unistd.h>

/* Workers give up on a run far sooner. One that ends within these is slow, but no bug. */
#define MIN_HANG_MS 1000U
#define HANG_FACTOR 2U
/* A sanitizer needs more of both. The fast build judges the limits. */
#define SANITIZED_FACTOR 2U

static char **copy_command(char *const *argv, const char *program) {
    size_t count = 0;
    while (argv[count])
        count++;
    char **copy = (char **)memory_copy((const void *)argv, (count + 1) * sizeof *argv);
    if (program)
        copy[0] = (char *)program;
    return copy;
}

void binary_describe(Binary *binary, const ExecutorOptions *options, const Executor *executor,
                     uint64_t startup_nanos) {
    char *folder = get_current_dir_name();
    binary_free(binary);
    *binary =
        (Binary){.executor = *options,
                 .folder = folder ? folder : memory_format("."),
                 .startup_ms = (unsigned)(startup_nanos / NANOS_PER_MILLI),
                 .harness = executor_is_harness(executor),
                 .finds_leaks = executor_finds_leaks(executor) && !sanitizer_leaks_are_unwanted()};
    binary->executor.argv = copy_command(options->argv, NULL);
}

bool binary_probe(Binary *binary, const ExecutorOptions *options, const char *sanitized,
                  Error *error) {
    char **command = copy_command(options->argv, sanitized);
    ExecutorOptions own = *options;
    own.argv = command;
    if (sanitized) {
        own.timeout_ms *= SANITIZED_FACTOR;
        own.memory_mb *= SANITIZED_FACTOR;
    }
    uint64_t started = clock_nanos();
    Executor *executor = executor_start(&own, error);
    bool ok = executor != NULL;
    if (ok)
        binary_describe(binary, &own, executor, clock_nanos() - started);
    executor_stop(executor);
    free((void *)command);
    return ok;
}

void binary_free(Binary *binary) {
    free((void *)binary->executor.argv);
    free(binary->folder);
    *binary = (Binary){0};
}

unsigned binary_hang_ms(const Binary *binary) {
    return MAX(binary->executor.timeout_ms * HANG_FACTOR, MIN_HANG_MS) + binary->startup_ms;
}
