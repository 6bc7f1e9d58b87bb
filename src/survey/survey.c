#include "survey/survey.h"

#include "executor/batcher.h"
#include "store/options/stored_input.h"
#include "survey/modules.h"

#include <sys/stat.h>

/* Small enough for the progress to move on a slow target. */
#define BATCH 16U
/* An entry is known to end, and may have to share its core with the campaign. */
#define TIMEOUT_FACTOR 3U
#define LEAST_TIMEOUT_MS 2000U

static bool load_modules(Survey *survey, Error *error) {
    if (!modules_add(&survey->program, survey->executor, survey->module_count, error))
        return false;
    survey->module_count = executor_module_count(survey->executor);
    sources_grow(&survey->sources, &survey->program);
    LIST_RESERVE(&survey->counter_inputs, survey->program.counters.count);
    LIST_RESERVE(&survey->sites, survey->program.sites.count);
    return true;
}

bool survey_read(const Survey *survey, uint32_t input_number, Buffer *input) {
    Error ignored;
    return stored_input_read(survey->inputs->items[input_number], survey->form, survey->max_input,
                             input, &ignored) &&
           input->size <= survey->max_input;
}

static bool has_valid_trace(const Survey *survey, const Run *run) {
    for (size_t i = 0; i < run->trace_size; i++)
        if (hit_counter(run->trace[i]) >= survey->program.counters.count)
            return false;
    return run->status == RUN_OK;
}

typedef struct PassState {
    Survey *survey;
    const SurveyPass *pass;
} PassState;

static bool handle_results(void *context, const Run *runs, const size_t *numbers, size_t count,
                           Error *error) {
    const PassState *state = context;
    Survey *survey = state->survey;
    const SurveyPass *pass = state->pass;
    if (!load_modules(survey, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        survey->failed[numbers[i]] = pass->variant == MIRAGE_SOURCE && runs[i].status >= RUN_CRASH;
        if (pass->on_trace && has_valid_trace(survey, &runs[i]))
            pass->on_trace(pass->context, (uint32_t)numbers[i],
                           (Trace){runs[i].trace, runs[i].trace_size});
    }
    return true;
}

bool survey_pass(Survey *survey, const SurveyPass *pass, Error *error) {
    uint64_t timeout_ms = MAX((uint64_t)TIMEOUT_FACTOR * survey->timeout_ms, LEAST_TIMEOUT_MS);
    executor_set_timeout(survey->executor, (unsigned)MIN(timeout_ms, INT32_MAX));
    Batcher batcher = {survey->executor,
                       pass->variant,
                       pass->on_trace ? REPORT_TRACES : 0,
                       BATCH,
                       handle_results,
                       .context = &(PassState){survey, pass}};
    size_t total = survey->inputs->count;
    Buffer input = {0};
    bool ok = true;
    for (uint32_t number = 0; ok && number < total; number++) {
        if (!survey->failed[number] && survey_read(survey, number, &input))
            ok = batcher_add(&batcher, buffer_bytes(&input), number, error);
        if (number && number % BATCH == 0)
            survey->progress.report(survey->progress.context, pass->task, number, total);
    }
    buffer_free(&input);
    if (!ok || !batcher_flush(&batcher, error))
        return false;
    if (total)
        survey->progress.report(survey->progress.context, pass->task, total, total);
    return true;
}

bool survey_add_lines_of(Survey *survey, Bytes input, IndexList *lines, Error *error) {
    if (input.size > survey->max_input)
        return true;
    const Run *run =
        batcher_run_once(survey->executor, MIRAGE_SOURCE, REPORT_TRACES, &input, 1, error);
    if (!run || !load_modules(survey, error))
        return false;
    Trace trace = program_check_trace(&survey->program, (Trace){run->trace, run->trace_size});
    for (size_t i = 0; i < trace.size; i++)
        sources_add_lines(&survey->sources, hit_counter(trace.hits[i]), lines);
    return true;
}

static void note_startup(Survey *survey) {
    const uint8_t *hits = executor_startup(survey->executor);
    for (uint32_t counter = 0; counter < survey->program.counters.count; counter++)
        if (hits[counter])
            LIST_ADD(&survey->startup, counter << 8 | 1);
}

static void count_trace(void *context, uint32_t input_number, Trace trace) {
    Survey *survey = context;
    survey->counted++;
    sources_visit(&survey->sources, trace, input_number);
    sources_visit(&survey->sources, (Trace){survey->startup.items, survey->startup.count},
                  input_number);
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t counter = hit_counter(trace.hits[i]);
        survey->counter_inputs.items[counter]++;
        uint32_t number = survey->program.counters.items[counter].site;
        if (number == NO_SITE)
            continue;
        SiteVisits *site = &survey->sites.items[number];
        visits_add(&site->visits, input_number);
        site->times += hit_count(trace.hits[i]);
        site->saturated |= hit_count(trace.hits[i]) == UINT8_MAX;
    }
}

bool survey_run(Survey *survey, const ExecutorOptions *options, const PathList *inputs,
                SurveyProgress progress, Error *error) {
    ExecutorOptions plain = options_without_checks(*options);
    *survey = (Survey){.executor = executor_start(&plain, error),
                       .max_input = options->max_input,
                       .form = options->form,
                       .timeout_ms = options->timeout_ms,
                       .failed = memory_new(inputs->count, sizeof(bool)),
                       .progress = progress,
                       .inputs = inputs};
    SurveyPass pass = {"running the corpus", MIRAGE_SOURCE, count_trace, survey};
    if (!survey->executor || !load_modules(survey, error))
        return false;
    if (!executor_has_variants(survey->executor))
        return error_set(error,
                         "%s was built by AFL++, whose probes have no names or lines: build it "
                         "with mirage-cc -g, and put that command after --",
                         options->argv[0]);
    note_startup(survey);
    if (!survey_pass(survey, &pass, error))
        return false;
    sources_sum(&survey->sources, &survey->program, survey->counter_inputs.items);
    return true;
}

void survey_free(Survey *survey) {
    enums_free(survey->enums);
    sources_free(&survey->sources);
    program_free(&survey->program);
    free(survey->counter_inputs.items);
    free(survey->failed);
    free(survey->sites.items);
    free(survey->startup.items);
    if (survey->executor)
        executor_stop(survey->executor);
    *survey = (Survey){0};
}

bool survey_is_open(const Survey *survey, uint32_t counter) {
    uint8_t kind = survey->program.counters.items[counter].kind;
    return (kind == MIRAGE_COUNTER_EDGE || kind == MIRAGE_COUNTER_VALUE) &&
           !survey->counter_inputs.items[counter];
}

const Enums *survey_enums(Survey *survey) {
    if (!survey->enums) {
        survey->enums = enums_new();
        for (size_t i = 0; i < survey->module_count; i++)
            enums_read(survey->enums, executor_module(survey->executor, i)->path);
    }
    return survey->enums;
}

static time_t changed_at(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_mtime : 0;
}

size_t survey_count_stale_files(const Survey *survey) {
    time_t linked = 0;
    for (size_t i = 0; i < survey->module_count; i++)
        linked = MAX(linked, changed_at(executor_module(survey->executor, i)->path));
    size_t stale = 0;
    for (size_t i = 0; linked && i < survey->sources.files.count; i++) {
        const SourceFile *file = &survey->sources.files.items[i];
        stale += file->lines.count && changed_at(file->path) > linked;
    }
    return stale;
}
