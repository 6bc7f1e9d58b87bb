/* mirage fuzz: checks all that a campaign needs before it touches the output folder, then runs it.
 */
#include "base/clock.h"
#include "base/rng.h"
#include "base/text.h"
#include "campaign/cores.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/watch.h"
#include "report/figures.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "mirage-out"
#define DEFAULT_MAX_LEN (1U << 20)
#define DEFAULT_MEMORY_MB 2048U
/* Calibration starts from here, and only lowers it. */
#define DEFAULT_TIMEOUT_MS 1000U

typedef struct Setup {
    const char *output;
    Store *store;
    Seeds seeds;
    Dictionary *dictionary;
    CampaignOptions options;
} Setup;

static bool check_flags(const Arguments *arguments, Error *error) {
    if (arguments->phantom_share.value && (arguments->without & 1U << STAGE_PHANTOM))
        return error_set(error, "--phantom-share contradicts --without phantom: drop one of them");
    return true;
}

static void inherit(Setting *setting, Setting remembered) {
    if (!setting->given)
        *setting = remembered;
}

static void swap_lists(PathList *a, PathList *b) {
    PathList kept = *a;
    *a = *b;
    *b = kept;
}

/* Fills in what the command line left out from what the output folder remembers. */
static bool recall_target(const Setup *setup, Target *target, Error *error) {
    Target remembered;
    bool ok = target_load(setup->store, &remembered);
    if (ok) {
        swap_lists(&target->command, &remembered.command);
        if (target->dictionaries.count == 0)
            swap_lists(&target->dictionaries, &remembered.dictionaries);
        inherit(&target->timeout_ms, remembered.timeout_ms);
        inherit(&target->memory_mb, remembered.memory_mb);
        inherit(&target->max_len, remembered.max_len);
        target->folder = memory_format("%s", remembered.folder);
    }
    target_free(&remembered);
    return ok || error_set(error,
                           "no target is given, and %s remembers none: put its command after --, "
                           "as in 'mirage fuzz -i seeds -- ./program @@'",
                           setup->output);
}

static bool load_dictionaries(Setup *setup, PathList *paths, Error *error) {
    for (size_t i = 0; i < paths->count; i++) {
        if (!dictionary_load(setup->dictionary, paths->items[i], error))
            return false;
        char *absolute = path_absolute(paths->items[i]);
        free(paths->items[i]);
        paths->items[i] = absolute;
    }
    return true;
}

static bool load_seeds(Setup *setup, const Arguments *arguments, Error *error) {
    Setting max_len = arguments->target.max_len;
    size_t limit = MIN(setting_or(max_len, MIRAGE_MAX_INPUT), MIRAGE_MAX_INPUT);
    if (!seeds_load(&setup->seeds, setup->store, &arguments->seeds, limit, error))
        return false;
    for (size_t i = 0; i < setup->seeds.too_large.count; i++)
        console_complain("%s is left out: it has over %zu bytes, %s",
                         setup->seeds.too_large.items[i], limit,
                         limit < MIRAGE_MAX_INPUT ? "the --max-len" : "the most for any input");
    setup->options.worker.executor.max_input =
        max_len.given ? limit : MAX(DEFAULT_MAX_LEN, setup->seeds.largest);
    return true;
}

/* A remembered command means what it meant in its own folder. If that is gone, as after a move, the
 * present one takes its place. */
static bool enter_folder(Target *target, Error *error) {
    if (target->folder && chdir(target->folder) == 0)
        return true;
    free(target->folder);
    target->folder = get_current_dir_name();
    return target->folder || error_system(error, "cannot find the working folder");
}

/* Short, so that it is easy to quote and exact in any reader of JSON. */
static uint64_t fresh_seed(void) {
    return rng_mix(clock_nanos() ^ (uint64_t)getpid() << 40) >> 32;
}

static void plan(Setup *setup, const Arguments *arguments) {
    const Target *target = &arguments->target;
    CampaignOptions *options = &setup->options;
    options->seeds = &setup->seeds;
    options->max_runs = setting_or(arguments->runs, NO_LIMIT);
    options->max_nanos =
        arguments->time_ms.given ? arguments->time_ms.value * NANOS_PER_MILLI : NO_LIMIT;
    options->stop_on_bug = arguments->stop_on_bug;

    WorkerOptions *worker = &options->worker;
    worker->count = (unsigned)setting_or(arguments->workers, cores_usable());
    worker->seed = setting_or(arguments->seed, fresh_seed());
    worker->repeatable = arguments->seed.given;
    worker->without = feature_closure(arguments->without);
    worker->phantom_share =
        arguments->phantom_share.given ? (int)arguments->phantom_share.value : -1;
    worker->dictionary = setup->dictionary;
    worker->calibrate_timeout = !target->timeout_ms.given;
    worker->executor.argv = target->command.items;
    worker->executor.timeout_ms = (unsigned)setting_or(target->timeout_ms, DEFAULT_TIMEOUT_MS);
    worker->executor.memory_mb = (unsigned)setting_or(target->memory_mb, DEFAULT_MEMORY_MB);
    worker->executor.without_snapshot = worker->without & 1U << FEATURE_SNAPSHOT;

    options->triage = (TriageOptions){
        .executor = worker->executor, .folder = target->folder, .workers = worker->count};
}

/* Starts the target once, so that a wrong one is refused before the folder is made or told of it.
 */
static bool try_target(TriageOptions *triage, Error *error) {
    uint64_t started = clock_nanos();
    Executor *executor = executor_start(&triage->executor, error);
    if (!executor)
        return false;
    triage->startup_ms = (unsigned)((clock_nanos() - started) / NANOS_PER_MILLI);
    triage->harness = strcmp(executor_kind(executor), "in-process") == 0;
    executor_stop(executor);
    return true;
}

static void announce(const Setup *setup, const Target *target) {
    const Seeds *seeds = &setup->seeds;
    Buffer text = {0};
    text_add(&text, "Fuzzing");
    for (size_t i = 0; i < target->command.count; i++) {
        text_add(&text, " ");
        text_add_shell_word(&text, target->command.items[i]);
    }
    text_add(&text, " into ");
    text_add_shell_word(&text, setup->output);
    text_add(&text, ": %s, %s", figure_of(setup->options.worker.count, "worker", "workers").text,
             figure_of(seeds->inputs.count - seeds->entry_count, "seed", "seeds").text);
    if (seeds->entry_count)
        text_add(&text, ", %s resumed", figure_of(seeds->entry_count, "entry", "entries").text);
    if (target->dictionaries.count)
        text_add(&text, ", %s",
                 figure_of(dictionary_count(setup->dictionary), "token", "tokens").text);
    text_add(&text, "\n");
    console_flush(&text);
}

static bool prepare(Setup *setup, Arguments *arguments, Error *error) {
    Target *target = &arguments->target;
    if (!check_flags(arguments, error) || !store_inspect(setup->store, error) ||
        !(target->command.count || recall_target(setup, target, error)) ||
        !load_dictionaries(setup, &target->dictionaries, error) ||
        !load_seeds(setup, arguments, error) || !enter_folder(target, error))
        return false;
    plan(setup, arguments);
    return try_target(&setup->options.triage, error) && store_claim(setup->store, error) &&
           target_save(setup->store, target, error);
}

ExitStatus command_fuzz(Arguments *arguments, Error *error) {
    Setup setup = {.output = arguments->output ? arguments->output : DEFAULT_OUTPUT,
                   .dictionary = dictionary_new()};
    setup.store = store_new(setup.output);
    ExitStatus status = EXIT_TROUBLE;
    if (prepare(&setup, arguments, error)) {
        announce(&setup, &arguments->target);
        status = watch_campaign(&setup.options, setup.store, error);
    }
    seeds_free(&setup.seeds);
    dictionary_free(setup.dictionary);
    store_free(setup.store);
    return status;
}
