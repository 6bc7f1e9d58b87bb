#include "replay/input_check.h"

#include "base/clock.h"
#include "base/text.h"
#include "executor/servers.h"

#include <string.h>
#include <sys/stat.h>

/* No further seed is begun after this long. */
#define PATIENCE (2 * NANOS_PER_SECOND)

typedef struct Vet {
    ExecutorOptions options;
    const Bytes *seeds;
    size_t count;
    Error *error;
    bool lenient;
    InputCheck *input_check;

    Servers *target;
    size_t runs, timeouts;
    MirageResult last;
    bool heeds_input;
} Vet;

static bool is_unread(const char *path, size_t size) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size == size &&
           status.st_atime == MIRAGE_UNREAD_TIME;
}

/* Where there is no such file, the input came through memory or the target did something to it. */
static bool was_ignored(const Servers *target, Bytes input) {
    const char *path = servers_workspace(target)->input;
    if (servers_channel(target)->lanes[MIRAGE_SOURCE].is_in_harness)
        return true;
    if (!is_unread(path, input.size))
        return false;
    /* Some file systems keep no times of access. */
    Buffer content = {0};
    file_read(path, 1, &content, &(Error){0});
    buffer_free(&content);
    return !is_unread(path, input.size);
}

/* The campaign runs the seeds again, and a limit that they break will be broken again. */
static void note_failure(const Vet *vet, Bytes input, bool is_seed) {
    FreshRun run;
    fresh_collect(vet->target, MIRAGE_SOURCE, vet->last, &run);
    if (run.status == RUN_CRASH || (run.status > RUN_CRASH && !is_seed))
        early_failures_add(vet->input_check->failures, input, &run);
    fresh_free(&run);
}

static bool try_input(Vet *vet, Bytes input, bool is_seed) {
    MirageChannel *channel = servers_channel(vet->target);
    if (input.size == 0 || input.size > MIRAGE_MAX_INPUT)
        return true;
    channel->inputs[0] = (MirageInput){0, (uint32_t)input.size};
    memcpy(channel->input_bytes, input.data, input.size);
    channel->file.marks_unread = true;
    fresh_clear(vet->target, MIRAGE_SOURCE);
    uint64_t started = clock_nanos();
    RunRequest request = {.count = 1};
    if (!servers_run(vet->target, MIRAGE_SOURCE, &request, vet->error))
        return false;
    MirageResult result = channel->results[0];
    const MirageLane *lane = &channel->lanes[MIRAGE_SOURCE];
    if (result.status == MIRAGE_TIMEOUT)
        vet->timeouts++;
    else
        vet->input_check->longest_nanos =
            MAX(vet->input_check->longest_nanos, clock_nanos() - started);
    /* A program may go by the file's size alone, and a harness that fails has found a bug. */
    vet->heeds_input |= !request.next || !was_ignored(vet->target, input) ||
                        (vet->runs && result.path != vet->last.path) ||
                        (lane->is_in_harness && !lane->harness_exited);
    vet->last = result;
    vet->runs++;
    note_failure(vet, input, is_seed);
    return true;
}

static bool try_inputs(Vet *vet) {
    static const char *const spares[] = {"0", "Mirage tries this input on its target.\n"};
    uint64_t start = clock_nanos();
    size_t count = MIN(vet->count, INPUT_CHECK_MAX_SEEDS);
    for (size_t i = 0; i < count && clock_nanos() - start < PATIENCE && !vet->timeouts; i++)
        if (!try_input(vet, vet->seeds[i * vet->count / count], true))
            return false;
    for (size_t i = 0; i < COUNT_OF(spares) && (!vet->heeds_input || vet->timeouts == vet->runs);
         i++) {
        if (!try_input(vet, text_bytes(spares[i]), false))
            return false;
        if (vet->last.status == MIRAGE_TIMEOUT)
            break;
    }
    vet->input_check->all_timed_out = vet->timeouts == vet->runs;
    return true;
}

static const char *advice(const Vet *vet) {
    if (vet->options.surroundings.input_file)
        return "check that -f names the file that it reads";
    if (servers_channel(vet->target)->file.is_stdin)
        return "if it takes a file, write @@ where that belongs";
    return "check its arguments, or leave out @@ if it reads standard input";
}

static bool refuse(const Vet *vet) {
    const MirageResult *last = &vet->last;
    Buffer text = {0};
    if (servers_channel(vet->target)->lanes[MIRAGE_SOURCE].harness_exited)
        text_add(&text, "exits");
    else if (last->status == MIRAGE_TIMEOUT)
        text_add(&text, "runs for %u ms (the --timeout)", vet->options.timeout_ms);
    else if (last->status == MIRAGE_OUT_OF_MEMORY)
        text_add(&text, "takes %u MB (the --memory)", vet->options.memory_mb);
    else if (last->signal)
        text_add(&text, "dies of signal %d", last->signal);
    else
        text_add(&text, "exits with status %d", last->exit_code);
    if (servers_channel(vet->target)->lanes[MIRAGE_SOURCE].is_in_harness)
        text_add(&text, " on every input: LLVMFuzzerTestOneInput must return");
    else
        text_add(&text, " and never reads its input: %s", advice(vet));
    char *deed = text_take(&text);
    servers_blame(vet->target, deed, vet->error);
    free(deed);
    return false;
}

static bool tolerate(const Vet *vet) {
    if (!vet->lenient || vet->last.status != MIRAGE_OK || vet->last.exit_code ||
        servers_channel(vet->target)->lanes[MIRAGE_SOURCE].is_in_harness)
        return false;
    vet->input_check->doubt = *vet->error;
    return true;
}

bool input_check_run(const ExecutorOptions *options, const Bytes *seeds, size_t count, bool lenient,
                     InputCheck *input_check, Error *error) {
    *input_check = (InputCheck){.failures = input_check->failures};
    Vet vet = {.options = *options,
               .seeds = seeds,
               .count = count,
               .error = error,
               .lenient = lenient,
               .input_check = input_check};
    vet.options.sanitizer_use = SANITIZE_WITHOUT_LEAKS;
    vet.options.keeps_output = true;
    vet.target = servers_open(&vet.options, MIRAGE_FRESH, error);
    if (!vet.target)
        return false;
    bool ok = try_inputs(&vet) && (vet.heeds_input || refuse(&vet) || tolerate(&vet));
    servers_close(vet.target);
    return ok;
}
