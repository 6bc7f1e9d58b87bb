/* Lets tests drive an executor: `execute TIMEOUT_MS MEMORY_MB snapshot|fork TARGET [ARG...]`.
 *
 * Reads one JSON request a line, and answers each with a line. A request has "do" (source, phantom,
 * taint or fresh), "inputs" (ASCII), and optionally "reports", "learn" (add the traces to what is
 * known), "controls" (a byte for all sites) and "stops" (their limit). SIGUSR1 interrupts the
 * executor. */
#include "abi/bucket.h"
#include "base/text.h"
#include "executor/batcher.h"
#include "replay/containment_check.h"
#include "replay/fresh.h"

#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const statuses[] = {"ok", "rejected", "crash", "timeout", "out of memory"};

static Executor *executor;

static void on_interrupt(int signal) {
    (void)signal;
    executor_interrupt(executor); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe */
}

static Bytes input_at(const json_t *request, size_t index) {
    const json_t *input = json_array_get(json_object_get(request, "inputs"), index);
    return (Bytes){(const uint8_t *)json_string_value(input), json_string_length(input)};
}

static json_t *describe_run(const Run *run, bool learn) {
    json_t *trace = run->trace ? json_array() : json_null();
    for (const Hit *hit = run->trace; hit && hit < run->trace + run->trace_size; hit++) {
        json_array_append_new(trace, json_pack("[ii]", hit_counter(*hit), hit_count(*hit)));
        if (learn)
            executor_known(executor)[hit_counter(*hit)] |= mirage_bucket(hit_count(*hit));
    }
    return json_pack("{ss sI sI sI sI sI so}", "status", statuses[run->status], "signature",
                     (json_int_t)run->signature, "nanos", (json_int_t)run->nanos, "hits",
                     (json_int_t)run->hits, "path", (json_int_t)run->path, "leak_mark",
                     (json_int_t)run->leak_mark, "trace", trace);
}

static json_t *describe_modules(void) {
    json_t *modules = json_array();
    for (size_t i = 0; i < executor_module_count(executor); i++) {
        const TargetModule *module = executor_module(executor, i);
        json_array_append_new(modules, json_pack("{ss si si}", "path", module->path,
                                                 "first_counter", module->placement.first_counter,
                                                 "counters", module->placement.counter_count));
    }
    return modules;
}

static void set_controls(const json_t *value) {
    for (size_t i = 0; value && i < executor_module_count(executor); i++) {
        const TargetModule *module = executor_module(executor, i);
        memset(executor_controls(executor) + module->placement.first_site,
               (int)json_integer_value(value), module->placement.site_count);
    }
}

typedef struct Answer {
    const json_t *request;
    json_t *results;
} Answer;

/* The limit holds for one batch. */
static void limit_stops(const json_t *request) {
    executor_limit_stops(executor, (unsigned)json_integer_value(json_object_get(request, "stops")));
}

static bool add_results(void *context, const Run *runs, const size_t *tags, size_t count,
                        Error *error) {
    (void)tags, (void)error;
    const Answer *answer = context;
    bool learn = json_is_true(json_object_get(answer->request, "learn"));
    for (size_t i = 0; i < count; i++)
        json_array_append_new(answer->results, describe_run(&runs[i], learn));
    limit_stops(answer->request);
    return true;
}

static json_t *run_inputs(const json_t *request, MirageVariant variant, Error *error) {
    unsigned reports = (unsigned)json_integer_value(json_object_get(request, "reports"));
    set_controls(json_object_get(request, "controls"));
    limit_stops(request);
    json_t *results = json_array();
    Batcher batcher = {executor, variant, reports, .handle = add_results,
                       .context = &(Answer){request, results}};
    for (size_t i = 0; input_at(request, i).data; i++)
        if (!batcher_add(&batcher, input_at(request, i), i, error))
            return NULL;
    if (!batcher_flush(&batcher, error))
        return NULL;
    return json_pack("{so ss ss? so si si si}", "runs", results, "kind", executor_kind(executor),
                     "reason", executor_fallback_reason(executor), "modules", describe_modules(),
                     "faulted_runs", executor_phantom(executor)->faulted_runs, "notes",
                     executor_phantom(executor)->note_count, "input_reads",
                     executor_taint(executor)->input_reads);
}

static json_t *run_fresh(const ExecutorOptions *options, Bytes input, Error *error) {
    FreshRun run;
    if (!fresh_run(options, input, &run, error))
        return NULL;
    json_t *frames = json_array();
    for (const StackFrame *frame = run.frames; frame < run.frames + run.frame_count; frame++)
        json_array_append_new(frames, json_pack("[sI]", frame->module, (json_int_t)frame->address));
    Buffer text = {0};
    text_add_printable(&text, buffer_bytes(&run.errors));
    char *errors = text_take(&text);
    json_t *answer =
        json_pack("{ss si si ss so}", "status", statuses[run.status], "signal", run.signal,
                  "exit_code", run.exit_code, "errors", errors, "frames", frames);
    free(errors);
    fresh_free(&run);
    return answer;
}

static json_t *explain(const ExecutorOptions *options, Bytes input) {
    return json_pack("{sb}", "by_containment",
                     containment_check_explain_crash(options, input, &(Error){0}) ==
                         CRASH_BY_CONTAINMENT);
}

static json_t *answer(const ExecutorOptions *options, const json_t *request, Error *error) {
    const char *action = json_string_value(json_object_get(request, "do"));
    for (MirageVariant variant = 0; action && variant < MIRAGE_VARIANT_COUNT; variant++)
        if (strcmp(action, mirage_variant_name(variant)) == 0)
            return run_inputs(request, variant, error);
    if (action && strcmp(action, "explain") == 0)
        return explain(options, input_at(request, 0));
    return run_fresh(options, input_at(request, 0), error);
}

static bool serve(const ExecutorOptions *options, Error *error) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              NULL);
    for (json_t *request;
         (request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL));) {
        json_t *reply = answer(options, request, error);
        json_decref(request);
        if (!reply)
            return false;
        json_dumpf(reply, stdout, JSON_COMPACT);
        json_decref(reply);
        putchar('\n');
        fflush(stdout);
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc < 5)
        return 2;
    ExecutorOptions options = {.argv = argv + 4,
                               .max_input = MIRAGE_MAX_INPUT,
                               .timeout_ms = (unsigned)strtoul(argv[1], NULL, 10),
                               .memory_mb = (unsigned)strtoul(argv[2], NULL, 10),
                               .without_snapshot = strcmp(argv[3], "fork") == 0};
    Error error = {0};
    executor = executor_start(&options, &error);
    bool ok = executor && serve(&options, &error);
    executor_stop(executor);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return ok ? 0 : 2;
}
