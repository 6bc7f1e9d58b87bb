/* Runs inputs through a target's taint variant and prints each log as a line of JSON.
 *
 *     taint_dump log|always|operands|hoisted|cost INPUT... -- TARGET ARG...
 *
 * `always` also logs sites without a label, `operands` does so and labels nothing, and `hoisted`
 * adds the hoisted copies. `cost` prints times and sizes in place of the log. */
#include "abi/module.h"
#include "base/file.h"
#include "coverage/program.h"
#include "executor/batcher.h"
#include "taintlog/log.h"
#include "taintlog/origins.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_MS 10000U
#define TIMED_RUNS 5U
#define TIMED_ROUNDS 20U

static Error error;

static void require(bool succeeded) {
    if (succeeded)
        return;
    fprintf(stderr, "taint_dump: %s\n", error.message);
    exit(2);
}

static Run run_once(Executor *executor, MirageVariant variant, Bytes input) {
    const Run *run = batcher_run_once(executor, variant, 0, &input, 1, &error);
    require(run);
    return *run;
}

static void load_program(Program *program, const Executor *executor) {
    for (size_t i = 0; i < executor_module_count(executor); i++) {
        const TargetModule *module = executor_module(executor, i);
        require(program_add(program, module->table, &module->placement, &error));
    }
}

static void print_origins(TaintLog *log, const MirageCompare *compare, MirageSiteKind kind) {
    Origins origins;
    origins_find(log, compare, kind, SIDE_BOTH, &origins);
    printf("\"length\":%d,\"text\":%d,\"first\":%u,\"last\":%u,\"origins\":[", origins.length,
           origins.text, origins.first, origins.last);
    for (uint32_t i = 0; i < origins.count; i++)
        printf("%s%u", i ? "," : "", origins.offsets[i]);
    printf("]");
}

static void print_compare(TaintLog *log, const MirageCompare *compare, const Site *site) {
    printf("{\"file\":\"%s\",", site->file ? path_name(site->file) : "");
    printf("\"site\":%u,\"line\":%u,\"memory\":%d,\"outcome\":%u,\"occurrence\":%u,"
           "\"context\":%u,\"hoisted\":%u,",
           compare->site, site->line, site->kind == MIRAGE_SITE_MEMORY, compare->outcome,
           compare->occurrence, compare->context, compare->hoisted);
    printf("\"values\":[%" PRIu64 ",%" PRIu64 "],\"labels\":[%u,%u],", compare->value[0],
           compare->value[1], compare->label[0], compare->label[1]);
    print_origins(log, compare, site->kind);
    printf("}");
}

static void print_log(TaintLog *log, const Program *program, RunStatus status) {
    printf("{\"status\":%d,\"compares\":[", status);
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        require(compare->site < program->sites.count || error_set(&error, "no such site"));
        printf("%s", i ? "," : "");
        print_compare(log, compare, &program->sites.items[compare->site]);
    }
    printf("],\"nodes\":[");
    for (size_t i = 0; i < log->nodes.count; i++) {
        const MirageNode *node = &log->nodes.items[i];
        printf("%s[%u,%u,%u,%u,%u,%" PRIu64 ",%" PRIu64 ",%u,%u]", i ? "," : "", node->op,
               node->bits, node->detail, node->left, node->right, node->constant, node->value,
               node->first, node->last);
    }
    printf("],\"arena\":\"");
    for (size_t i = 0; i < log->arena.size; i++)
        printf("%02x", log->arena.data[i]);
    printf("\"}\n");
}

/* Lowers `best` to the time of the fastest of a few runs in a row. */
static void time_runs(Executor *executor, MirageVariant variant, Bytes input, uint64_t *best) {
    for (unsigned i = 0; i < TIMED_RUNS; i++) {
        uint64_t nanos = run_once(executor, variant, input).nanos;
        *best = nanos < *best ? nanos : *best;
    }
}

/* The variants take turns, so that a busy spell of the machine slows both. */
static void print_cost(Executor *executor, Bytes input) {
    uint64_t source = UINT64_MAX, taint = UINT64_MAX;
    for (unsigned round = 0; round < TIMED_ROUNDS; round++) {
        time_runs(executor, MIRAGE_SOURCE, input, &source);
        time_runs(executor, MIRAGE_TAINT, input, &taint);
    }
    const MirageTaintArea *area = executor_taint(executor);
    printf("{\"source_nanos\":%" PRIu64 ",\"taint_nanos\":%" PRIu64
           ",\"nodes\":%u,\"compares\":%u}\n",
           source, taint, area->node_count, area->compare_count);
}

static void set_mode(Executor *executor, const Program *program, const char *mode) {
    bool operands = strcmp(mode, "operands") == 0;
    int control = operands || strcmp(mode, "always") == 0 ? MIRAGE_LOG_ALWAYS
                  : strcmp(mode, "hoisted") == 0          ? MIRAGE_LOG_HOISTED
                                                          : 0;
    memset(executor_controls(executor), control, program->sites.count);
    executor_taint(executor)->operands_only = operands;
}

int main(int argc, char **argv) {
    int separator = 2;
    while (separator < argc && strcmp(argv[separator], "--") != 0)
        separator++;
    require(separator + 1 < argc || error_set(&error, "give a mode, inputs, -- and a target"));
    ExecutorOptions options = {
        .argv = argv + separator + 1, .max_input = MIRAGE_MAX_INPUT, .timeout_ms = TIMEOUT_MS};
    Executor *executor = executor_start(&options, &error);
    require(executor != NULL);
    Program program = {0};
    load_program(&program, executor);
    set_mode(executor, &program, argv[1]);

    Buffer input = {0};
    TaintLog log = {0};
    for (int i = 2; i < separator; i++) {
        require(file_read(argv[i], MIRAGE_MAX_INPUT, &input, &error));
        if (strcmp(argv[1], "cost") == 0) {
            print_cost(executor, buffer_bytes(&input));
            continue;
        }
        RunStatus status = run_once(executor, MIRAGE_TAINT, buffer_bytes(&input)).status;
        log_load(&log, executor_taint(executor), buffer_bytes(&input));
        print_log(&log, &program, status);
    }
    log_free(&log);
    buffer_free(&input);
    program_free(&program);
    executor_stop(executor);
    return 0;
}
