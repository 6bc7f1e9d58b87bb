#include "survey/near_misses.h"

#include "base/hash.h"
#include "executor/batcher.h"
#include "survey/source_code.h"

#include <string.h>

/* Each costs a run of the taint variant, so a larger corpus is sampled. */
#define MAX_EXAMINED 1000U
/* The taint variant may be too slow for a target, and each such run takes its whole timeout. */
#define MAX_STOPPED 3U

static Bytes name_at(const TaintLog *log, uint32_t offset) {
    if (offset >= log->arena.size)
        return (Bytes){(const uint8_t *)"", 0};
    const uint8_t *name = log->arena.data + offset;
    return (Bytes){name, strnlen((const char *)name, log->arena.size - offset)};
}

static char *copy_name(Bytes name) {
    return memory_format("%.*s", (int)name.size, (const char *)name.data);
}

/* A block whose size follows the input is usually made to fit, so being full says little of it. */
static int compare_nearness(const MirageHazard *a, const MirageHazard *b) {
    const uint64_t left[] = {hazard_is_access(a) && a->label[MIRAGE_HAZARD_SIZE],
                             hazard_distance(a), !a->writes};
    const uint64_t right[] = {hazard_is_access(b) && b->label[MIRAGE_HAZARD_SIZE],
                              hazard_distance(b), !b->writes};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static bool is_miss(const MirageHazard *hazard) {
    return hazard_is_controlled(hazard) &&
           (!hazard_is_access(hazard) || (hazard->start >= 0 && hazard_room(hazard) >= 0));
}

static void note_hazard(NearMisses *misses, Map *places, TaintLog *log, const MirageHazard *hazard,
                        uint32_t input_number) {
    Bytes file = name_at(log, hazard->file), function = name_at(log, hazard->function);
    uint64_t key = rng_mix(hash_bytes(file) + hazard->kind) +
                   (hazard->line ? hazard->line : hash_bytes(function));
    uint32_t *place = map_at(places, key);
    if (!*place) {
        LIST_ADD(misses, (NearMiss){.file = copy_name(file), .function = copy_name(function)});
        *place = (uint32_t)misses->count;
    } else if (compare_nearness(hazard, &misses->items[*place - 1].hazard) >= 0) {
        return;
    }
    NearMiss *miss = &misses->items[*place - 1];
    miss->hazard = *hazard;
    miss->input_number = input_number;
    const unsigned operands[] = {MIRAGE_HAZARD_AMOUNT, MIRAGE_HAZARD_POINTER, MIRAGE_HAZARD_SIZE};
    size_t first = 0;
    while (first + 1 < COUNT_OF(operands) && !hazard->label[operands[first]])
        first++;
    hazard_origins(log, hazard, operands[first], &miss->origins);
}

static bool is_own(const Sources *sources, const NearMiss *miss) {
    for (size_t i = 0; miss->hazard.line && i < sources->files.count; i++)
        if (strcmp(sources->files.items[i].path, miss->file) == 0)
            return source_file_is_own(&sources->files.items[i]);
    return !miss->hazard.line;
}

static void keep_own(const Sources *sources, NearMisses *misses) {
    size_t kept = 0;
    for (size_t i = 0; i < misses->count; i++) {
        NearMiss miss = misses->items[i];
        miss.file = source_code_resolve_path(miss.file);
        free(misses->items[i].file);
        if (is_own(sources, &miss)) {
            misses->items[kept++] = miss;
        } else {
            free(miss.file);
            free(miss.function);
        }
    }
    misses->count = kept;
}

static int compare_misses(const void *left, const void *right) {
    const NearMiss *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->hazard.kind != b->hazard.kind)
        return a->hazard.kind - b->hazard.kind;
    int order = compare_nearness(&a->hazard, &b->hazard);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : (a->hazard.line > b->hazard.line) - (a->hazard.line < b->hazard.line);
}

static void rank_misses(NearMisses *misses) {
    if (!misses->count)
        return;
    qsort(misses->items, misses->count, sizeof(NearMiss), compare_misses);
    uint32_t counts[MIRAGE_HAZARD_KINDS] = {0};
    for (size_t i = 0; i < misses->count; i++)
        misses->items[i].rank = counts[misses->items[i].hazard.kind]++;
    qsort(misses->items, misses->count, sizeof(NearMiss), compare_misses);
}

bool near_misses_gather(Survey *survey, NearMisses *misses, Error *error) {
    const char *task = "measuring hazards";
    MirageTaintArea *area = executor_taint(survey->executor);
    size_t total = MIN(survey->inputs->count, MAX_EXAMINED), stopped = 0;
    uint64_t nanos = 0;
    Map places = {0};
    TaintLog log = {0};
    Buffer content = {0};
    bool ok = true;
    executor_set_timeout(survey->executor, survey->timeout_ms);
    for (size_t i = 0; ok && i < total && stopped < MAX_STOPPED && nanos < SURVEY_PATIENCE_NANOS;
         i++) {
        uint32_t number = (uint32_t)(i * survey->inputs->count / total);
        if (survey->failed[number] || !survey_read(survey, number, &content))
            continue;
        Bytes input = buffer_bytes(&content);
        area->operands_only = area->hazard_count = 0;
        area->hazard_mode = MIRAGE_HAZARDS_NAMED;
        const Run *run = batcher_run_once(survey->executor, MIRAGE_TAINT, 0, &input, 1, error);
        ok = run;
        stopped += run && run_was_stopped(run);
        nanos += run ? run->nanos : 0;
        log_load(&log, area, input);
        for (size_t n = 0; n < log.hazards.count; n++)
            if (is_miss(&log.hazards.items[n]))
                note_hazard(misses, &places, &log, &log.hazards.items[n], number);
        survey->progress.report(survey->progress.context, task, i, total);
    }
    area->hazard_mode = MIRAGE_HAZARDS_OFF;
    if (total)
        survey->progress.report(survey->progress.context, task, total, total);
    buffer_free(&content);
    log_free(&log);
    map_free(&places);
    keep_own(&survey->sources, misses);
    rank_misses(misses);
    return ok;
}

void near_misses_free(NearMisses *misses) {
    for (size_t i = 0; i < misses->count; i++) {
        free(misses->items[i].file);
        free(misses->items[i].function);
    }
    free(misses->items);
    *misses = (NearMisses){0};
}
