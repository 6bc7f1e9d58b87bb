#include "triage/binary.h"

#include "base/clock.h"
#include "base/memory.h"

#include <string.h>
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

bool binary_probe(Binary *binary, const ExecutorOptions *options, const char *sanitized,
                  Error *error) {
    *binary = (Binary){.executor = *options, .folder = get_current_dir_name()};
    binary->executor.argv = copy_command(options->argv, sanitized);
    if (sanitized) {
        binary->executor.timeout_ms *= SANITIZED_FACTOR;
        binary->executor.memory_mb *= SANITIZED_FACTOR;
    }
    if (!binary->folder)
        return error_system(error, "cannot find the working folder");
    uint64_t started = clock_nanos();
    Executor *executor = executor_start(&binary->executor, error);
    if (!executor)
        return false;
    binary->startup_ms = (unsigned)((clock_nanos() - started) / NANOS_PER_MILLI);
    binary->harness = executor_is_harness(executor);
    binary->forks = strcmp(executor_kind(executor), "fork") == 0;
    binary->finds_leaks = executor_finds_leaks(executor) && !sanitizer_leaks_are_unwanted();
    executor_stop(executor);
    return true;
}

void binary_free(Binary *binary) {
    free((void *)binary->executor.argv);
    free(binary->folder);
    *binary = (Binary){0};
}

unsigned binary_hang_ms(const Binary *binary) {
    return MAX(binary->executor.timeout_ms * HANG_FACTOR, MIN_HANG_MS) + binary->startup_ms;
}
