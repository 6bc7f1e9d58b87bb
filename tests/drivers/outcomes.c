/* `outcomes TARGET INPUT...` prints, as JSON, a target's sites and what its source and phantom
 * variants record for each input file, which the target gets as its standard input. */
#include "abi/module.h"
#include "base/file.h"
#include "coverage/program.h"
#include "executor/batcher.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#define MAX_INPUT 4096U

static void check(bool succeeded, const Error *error) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static const Run *run_once(Executor *executor, MirageVariant variant, Bytes input) {
    Error error = {0};
    const Run *run = batcher_run_once(executor, variant, REPORT_TRACES, &input, 1, &error);
    check(run, &error);
    return run;
}

static json_t *source_hits(Executor *executor, const Program *program, Bytes input) {
    const Run *run = run_once(executor, MIRAGE_SOURCE, input);
    json_t *hits = json_array();
    for (size_t i = 0; i < run->trace_size; i++) {
        uint32_t counter = hit_counter(run->trace[i]);
        const Site *site = program_site_of(program, counter);
        json_array_append_new(hits,
                              json_pack("{si si si}", "counter", counter, "count",
                                        hit_count(run->trace[i]), "line", site ? site->line : 0));
    }
    return hits;
}

static json_t *phantom_notes(Executor *executor, const Program *program, Bytes input) {
    MiragePhantomArea *area = executor_phantom(executor);
    memset(executor_controls(executor), MIRAGE_WATCH, program->sites.count);
    memset(area->best, 0, program->counters.count * sizeof area->best[0]);
    area->note_count = area->faulted_runs = area->resting_count = 0;
    const Run *run = run_once(executor, MIRAGE_PHANTOM, input);
    json_t *notes = json_array();
    for (const MirageNote *note = area->notes; note < area->notes + area->note_count; note++) {
        const Site *site = &program->sites.items[note->site];
        json_array_append_new(notes, json_pack("{si sb si si}", "line", site->line, "equal",
                                               note->outcome == site_equal_outcome(site), "score",
                                               note->score, "group", note->group));
    }
    return json_pack("{so sb sb}", "notes", notes, "ok", run->status == RUN_OK, "faulted",
                     area->faulted_runs);
}

int main(int argc, char **argv) {
    Error error = {0};
    char *target[] = {argv[1], NULL};
    ExecutorOptions options = {.argv = target, .max_input = MAX_INPUT, .timeout_ms = 10000};
    Executor *executor = executor_start(&options, &error);
    check(executor, &error);
    Program program = {0};
    const TargetModule *module = executor_module(executor, 0);
    check(program_add(&program, module->table, &module->placement, &error), &error);

    json_t *sites = json_array();
    for (const Site *site = program.sites.items; site < program.sites.items + program.sites.count;
         site++)
        if (site->outcomes)
            json_array_append_new(sites, json_pack("{si sb}", "line", site->line, "hoisted",
                                                   site->flags & MIRAGE_SITE_HOISTED));
    json_t *runs = json_array();
    Buffer input = {0};
    for (int i = 2; i < argc; i++) {
        check(file_read(argv[i], MAX_INPUT - 1, &input, &error), &error);
        json_t *source = source_hits(executor, &program, buffer_bytes(&input));
        json_array_append_new(runs,
                              json_pack("{so so}", "source", source, "phantom",
                                        phantom_notes(executor, &program, buffer_bytes(&input))));
    }
    json_t *all = json_pack("{so so}", "sites", sites, "runs", runs);
    json_dumpf(all, stdout, 0);
    json_decref(all);
    buffer_free(&input);
    program_free(&program);
    executor_stop(executor);
    return 0;
}
