/* mirage fuzz: checks all that a campaign needs before it touches the output folder, then runs it.
 */
#include "base/clock.h"
#include "base/rng.h"
#include "base/text.h"
#include "campaign/cores.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/subject.h"
#include "cli/watch.h"
#include "report/figures.h"

#include <string.h>
#include <unistd.h>

typedef struct Setup {
    const char *output;
    Store *store;
    Subject subject;
    Seeds seeds;
    Dictionary *dictionary;
    CampaignOptions options;
} Setup;

static bool check_flags(const Arguments *arguments, Error *error) {
    if (arguments->phantom_share.value && (arguments->without & 1U << STAGE_PHANTOM))
        return error_set(error, "--phantom-share contradicts --without phantom: drop one of them");
    return true;
}

static bool load_dictionaries(Setup *setup, PathList *paths, Error *error) {
    for (size_t i = 0; i < paths->count; i++)
        if (!dictionary_load(setup->dictionary, paths->items[i], error))
            return false;
    path_list_anchor(paths);
    return true;
}

static bool load_seeds(Setup *setup, const Arguments *arguments, Error *error) {
    size_t limit = setup->subject.executor.max_input;
    if (!seeds_load(&setup->seeds, setup->store, &arguments->seeds, limit, error))
        return false;
    for (size_t i = 0; i < setup->seeds.too_large.count; i++)
        console_complain("%s is left out: it has over %zu bytes, %s",
                         setup->seeds.too_large.items[i], limit,
                         limit < MIRAGE_MAX_INPUT ? "the --max-len" : "the most for any input");
    if (!arguments->target.max_len.given)
        setup->subject.executor.max_input = MAX(DEFAULT_MAX_LEN, setup->seeds.largest);
    setup->seeds.limit = setup->subject.executor.max_input;
    return true;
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
    /* Workers would take turns at an input file that they all share. */
    bool shared_file = target->input_file && target->input_file[0] == '/';
    worker->count = (unsigned)setting_or(arguments->workers, shared_file ? 1 : cores_usable());
    worker->seed = setting_or(arguments->seed, fresh_seed());
    worker->repeatable = arguments->seed.given;
    worker->without = feature_closure(arguments->without);
    worker->phantom_share =
        arguments->phantom_share.given ? (int)arguments->phantom_share.value : -1;
    worker->dictionary = setup->dictionary;
    worker->calibrate_timeout = !target->timeout_ms.given;
    worker->executor = setup->subject.executor;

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
        !subject_settle(&setup->subject, arguments, setup->output, error) ||
        !load_dictionaries(setup, &target->dictionaries, error) ||
        !load_seeds(setup, arguments, error))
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
    subject_free(&setup.subject);
    dictionary_free(setup.dictionary);
    store_free(setup.store);
    return status;
}
