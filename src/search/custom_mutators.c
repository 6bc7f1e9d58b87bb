#include "search/custom_mutators.h"

#include "base/map.h"
#include "executor/batcher.h"
#include "executor/helper.h"

#include <inttypes.h>
#include <string.h>

/* For one task, which may be a thousand calls of a mutator. */
#define TASK_TIMEOUT_MS 20000U
/* Other stages make inputs that a mutator has never had to read, so it may fail on some. One that
 * has failed this often, and never worked, is broken. */
#define BORNE_FAILURES 16U
#define TOKENS_PER_DICTIONARY 64U
#define MAX_TRIM_STEPS 1024U
#define LEAST_HOST_MEMORY_MB 2048U

/* A process with mutators. */
typedef struct MutatorProcess {
    Executor *executor;
    MirageMutationArea *area;
    unsigned abilities;
    const char *name;
    bool failed; /* in its last task */
    bool has_worked[MIRAGE_TASK_FINISH + 1];
    unsigned failures[MIRAGE_TASK_FINISH + 1];
    Map fatal_entries;
    atomic_bool busy; /* with a task; read by other threads */
} MutatorProcess;

/* Private copies of what a process made. */
typedef struct MadeInputs {
    Buffer bytes;
    LIST(Bytes) list;
} MadeInputs;

struct CustomMutators {
    MutatorProcess harness, host;
    MutatorProcess *last; /* that mutated */
    PathList host_command;
    size_t capacity;
    MadeInputs mutants;
    Bytes processed[EXECUTOR_MAX_BATCH]; /* in the host's area; no data for a dropped input */
    Run runs[EXECUTOR_MAX_BATCH];
};

_Static_assert(EXECUTOR_MAX_BATCH <= MIRAGE_MAX_PIECES, "a batch is post-processed as one task");

static MutatorProcess process_of(Executor *executor, const char *name) {
    MirageMutationArea *area = executor_mutation(executor);
    return (MutatorProcess){
        .executor = executor, .area = area, .abilities = area->abilities, .name = name};
}

/* The host's name would only puzzle the user. */
static bool explain_start(Error *error) {
    static const char lead[] = "it said:\n";
    const char *said = strstr(error->message, lead);
    return error_set(error, "cannot start the custom mutators: %s",
                     said ? said + strlen(lead) : error->message);
}

static bool start_host(CustomMutators *custom, const ExecutorOptions *target,
                       const PathList *libraries, uint64_t seed, Error *error) {
    char *host = helper_find("afl-mutators", error);
    if (!host)
        return false;
    PathList *command = &custom->host_command;
    LIST_ADD(command, host);
    LIST_ADD(command, memory_format("+%" PRIu32, (uint32_t)seed));
    LIST_ADD(command, path_absolute("./"));
    for (size_t i = 0; i < libraries->count; i++)
        LIST_ADD(command, memory_format("%s", libraries->items[i]));
    LIST_ADD(command, NULL);

    ExecutorOptions options = {
        .argv = command->items,
        .timeout_ms = TASK_TIMEOUT_MS,
        .without_checks = true,
        .memory_mb = target->memory_mb ? MAX(target->memory_mb, LEAST_HOST_MEMORY_MB) : 0,
        .surroundings = {.writable = target->surroundings.writable,
                         .writable_count = target->surroundings.writable_count,
                         .allow_network = target->surroundings.allow_network}};
    Executor *executor = executor_start(&options, error);
    if (!executor)
        return explain_start(error);
    custom->host = process_of(executor, "a custom mutator's library");
    return true;
}

CustomMutators *custom_mutators_start(Executor *target, const ExecutorOptions *options,
                                      const PathList *libraries, uint64_t seed, Error *error) {
    MutatorProcess harness = process_of(target, "the harness's custom mutator");
    harness.abilities &= MIRAGE_MUTATES;
    bool hosted = libraries && libraries->count;
    CustomMutators *made = memory_new(1, sizeof *made);
    made->harness = harness;
    made->capacity = options->max_input;
    if (hosted && !start_host(made, options, libraries, seed, error)) {
        custom_mutators_stop(made);
        return NULL;
    }
    return made;
}

static const char *describe_failure(RunStatus status) {
    if (status == RUN_TIMEOUT)
        return "hanging";
    if (status == RUN_OUT_OF_MEMORY)
        return "running out of memory";
    return status == RUN_CRASH ? "crashing" : "exiting";
}

/* What was made before a failure stays in the area. */
static bool perform(MutatorProcess *process, MirageTask task, Error *error) {
    uint32_t made_before = process->area->made.count;
    process->area->task = task;
    process->busy = true;
    const Run *run = batcher_run_once(process->executor, MIRAGE_SOURCE, 0, &(Bytes){0}, 1, error);
    process->busy = false;
    bool finished = process->area->task == MIRAGE_TASK_NONE;
    process->area->task = MIRAGE_TASK_NONE;
    if (!run)
        return false;
    process->failed = !finished && run->status != RUN_REJECTED;
    process->has_worked[task] |= finished || process->area->made.count > made_before;
    if (!process->failed || process->has_worked[task] || ++process->failures[task] < BORNE_FAILURES)
        return true;
    return error_set(error, "%s keeps %s, and has not worked once", process->name,
                     describe_failure(run->status));
}

static void free_copies(MadeInputs *copies) {
    buffer_free(&copies->bytes);
    free(copies->list.items);
}

void custom_mutators_stop(CustomMutators *custom) {
    if (!custom)
        return;
    if (custom->host.executor) {
        Error ignored;
        perform(&custom->host, MIRAGE_TASK_FINISH, &ignored);
        executor_stop(custom->host.executor);
    }
    map_free(&custom->harness.fatal_entries);
    map_free(&custom->host.fatal_entries);
    path_list_free(&custom->host_command);
    free_copies(&custom->mutants);
    free(custom);
}

void custom_mutators_interrupt(CustomMutators *custom) {
    /* An idle host is left able to finish. */
    if (custom->host.busy)
        executor_interrupt(custom->host.executor);
}

bool custom_mutators_can(const CustomMutators *custom, unsigned ability) {
    return custom && (custom->harness.abilities | custom->host.abilities) & ability;
}

/* Gives as many of the pieces as there is room for, and returns their number. */
static size_t begin_task(const CustomMutators *custom, const MutatorProcess *process,
                         const Bytes *pieces, size_t count) {
    MirageMutationArea *area = process->area;
    uint32_t used = 0, given = 0;
    for (; given < count && used < MIRAGE_PIECE_BYTES; given++) {
        area->given.items[given] = (MiragePiece){used, (uint32_t)pieces[given].size};
        if (pieces[given].size)
            memcpy(area->given.bytes + used, pieces[given].data, pieces[given].size);
        used += (uint32_t)pieces[given].size;
    }
    area->given.count = given;
    area->made.count = area->made.used = area->more = 0;
    area->capacity = (uint32_t)custom->capacity;
    return given;
}

static size_t made_count(const MutatorProcess *process) {
    uint32_t count = process->area->made.count;
    return MIN(count, MIRAGE_MAX_PIECES);
}

/* Has no data if the piece was dropped, or is out of bounds. */
static Bytes made_piece(const MutatorProcess *process, size_t index, size_t limit) {
    const MiragePieces *made = &process->area->made;
    MiragePiece piece = made->items[index];
    if (piece.size > limit || piece.offset > sizeof made->bytes - piece.size)
        return (Bytes){0};
    return (Bytes){made->bytes + piece.offset, piece.size};
}

static void add_copy(MadeInputs *copies, Bytes bytes) {
    buffer_append(&copies->bytes, bytes);
    LIST_ADD(&copies->list, (Bytes){NULL, bytes.size});
}

/* Once the bytes have stopped moving. */
static void settle_copies(MadeInputs *copies) {
    size_t offset = 0;
    for (size_t i = 0; i < copies->list.count; i++) {
        copies->list.items[i].data = copies->bytes.data + offset;
        offset += copies->list.items[i].size;
    }
}

static void give_tokens(MirageTokens *tokens, const MutationRequest *request, Rng *rng) {
    uint32_t count = 0;
    for (size_t d = 0; d < CUSTOM_DICTIONARIES; d++) {
        const Dictionary *dictionary = request->dictionaries[d];
        size_t size = dictionary ? dictionary_count(dictionary) : 0;
        for (size_t i = 0; size && i < TOKENS_PER_DICTIONARY; i++) {
            Bytes token = dictionary_token(dictionary, rng_below(rng, size));
            if (token.size > sizeof tokens->items[0].bytes)
                continue;
            tokens->items[count].size = (uint8_t)token.size;
            memcpy(tokens->items[count++].bytes, token.data, token.size);
        }
    }
    tokens->count = count;
}

static MutatorProcess *choose_process(CustomMutators *custom, Rng *rng) {
    bool hosted = custom->host.abilities & MIRAGE_MUTATES;
    return hosted && (!custom->harness.abilities || rng_one_in(rng, 2)) ? &custom->host
                                                                        : &custom->harness;
}

bool custom_mutators_mutate(CustomMutators *custom, const MutationRequest *request, Rng *rng,
                            MutationResult *result, Error *error) {
    MutatorProcess *process = custom->last =
        result->more ? custom->last : choose_process(custom, rng);
    if (process->has_worked[MIRAGE_TASK_MUTATE] &&
        map_get(&process->fatal_entries, request->entry)) {
        *result = (MutationResult){0};
        return true;
    }
    Bytes pieces[1 + CUSTOM_PARTNERS] = {request->input};
    memcpy(pieces + 1, request->partners, sizeof request->partners);
    begin_task(custom, process, pieces, COUNT_OF(pieces));
    process->area->entry = request->entry;
    process->area->wanted = (uint32_t)request->wanted;
    process->area->seed = rng_next(rng);
    if (process == &custom->harness) {
        give_tokens(&process->area->tokens, request, rng);
        executor_set_timeout(process->executor, MAX(TASK_TIMEOUT_MS, request->timeout_ms));
    }
    bool ok = perform(process, result->more ? MIRAGE_TASK_MUTATE_MORE : MIRAGE_TASK_MUTATE, error);
    executor_set_timeout(custom->harness.executor, request->timeout_ms);
    if (process->failed && !made_count(process))
        *map_at(&process->fatal_entries, request->entry) = true;

    MadeInputs *mutants = &custom->mutants;
    mutants->bytes.size = mutants->list.count = 0;
    for (size_t i = 0; ok && i < made_count(process); i++) {
        Bytes mutant = made_piece(process, i, custom->capacity);
        if (mutant.size && mutants->bytes.size < MIRAGE_PIECE_BYTES)
            add_copy(mutants, mutant);
    }
    settle_copies(mutants);
    *result = (MutationResult){mutants->list.items, mutants->list.count, ok && process->area->more};
    return ok;
}

/* An input that the library drops, or fails on, or for which there is no room, is run as an empty
 * one, so that the others keep their numbers. */
static bool post_process(CustomMutators *custom, Error *error) {
    MutatorProcess *host = &custom->host;
    Executor *target = custom->harness.executor;
    size_t count;
    const Run *queued = executor_queued(target, &count);
    for (size_t i = 0; i < count; i++)
        custom->processed[i] = queued[i].input;
    size_t given = begin_task(custom, host, custom->processed, count);
    for (size_t done = 0; done < given;) {
        host->area->made.count = (uint32_t)done;
        if (!perform(host, MIRAGE_TASK_POST_PROCESS, error))
            return false;
        done = MAX(done, made_count(host));
        if (done < given)
            host->area->made.items[done++].size = MIRAGE_DROPPED;
    }
    for (size_t i = 0; i < count; i++) {
        Bytes *processed = &custom->processed[i];
        *processed = i < given ? made_piece(host, i, MIRAGE_MAX_INPUT) : (Bytes){0};
        if (!executor_substitute(target, i, *processed)) {
            *processed = (Bytes){0};
            executor_substitute(target, i, *processed);
        }
    }
    return true;
}

bool custom_mutators_run(void *mutators, MirageVariant variant, unsigned reports, const Run **runs,
                         size_t *count, Error *error) {
    CustomMutators *custom = mutators;
    Executor *target = custom->harness.executor;
    if (!custom_mutators_can(custom, MIRAGE_POST_PROCESSES))
        return executor_run(target, variant, reports, runs, count, error);
    if (!post_process(custom, error) || !executor_run(target, variant, reports, runs, count, error))
        return false;
    for (size_t i = 0; i < *count; i++) {
        Run *run = memcpy(&custom->runs[i], &(*runs)[i], sizeof *run);
        if (!custom->processed[i].data)
            *run = (Run){.input = run->input, .status = RUN_REJECTED};
        else if (variant == MIRAGE_SOURCE && run->status != RUN_OK && run->status != RUN_REJECTED)
            run->input = custom->processed[i];
    }
    *runs = custom->runs;
    return true;
}

bool custom_mutators_trim(CustomMutators *custom, Bytes input,
                          bool (*keep)(void *context, Bytes shorter), void *context) {
    if (!custom_mutators_can(custom, MIRAGE_TRIMS))
        return false;
    MutatorProcess *host = &custom->host;
    Buffer shorter = {0};
    Error ignored; /* the entry then stays as it is */
    MirageTask task = MIRAGE_TASK_TRIM;
    for (size_t step = 0, size = input.size; step < MAX_TRIM_STEPS; step++) {
        begin_task(custom, host, &input, task == MIRAGE_TASK_TRIM);
        if (!perform(host, task, &ignored) || !made_count(host))
            break;
        buffer_assign(&shorter, made_piece(host, 0, size));
        bool kept = shorter.size && keep(context, buffer_bytes(&shorter));
        size = kept ? shorter.size : size;
        task = kept ? MIRAGE_TASK_TRIM_KEPT : MIRAGE_TASK_TRIM_REFUSED;
    }
    buffer_free(&shorter);
    return true;
}
