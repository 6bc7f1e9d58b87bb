#include "triage/examiner.h"

#include <string.h>

/* A sanitizer may need seconds to write its report. */
#define REPORT_MS 10000U

void testimony_stack(const Testimony *testimony, const Symptom *symptom, Symboliser *symboliser,
                     StackDetail detail, Stack *stack) {
    const Leak *leak = testimony->leaks.count ? &testimony->leaks.items[symptom->leak] : NULL;
    if (leak)
        stack_symbolise(stack, symboliser, leak->frames, leak->frame_count, detail);
    else
        stack_symbolise(stack, symboliser, testimony->run.frames, testimony->run.frame_count,
                        detail);
}

static void add_symptom(Testimony *testimony, Symboliser *symboliser, size_t leak) {
    Symptom symptom = {.leak = leak};
    Stack stack = {0};
    testimony_stack(testimony, &symptom, symboliser, STACK_INSTRUMENTED_MODULES, &stack);
    symptom.diagnosis = diagnose(&testimony->run, &stack);
    stack_free(&stack);
    if (!testimony_find(testimony, &symptom.diagnosis.bug))
        LIST_ADD(&testimony->symptoms, symptom);
}

void testimony_diagnose(Testimony *testimony, Symboliser *symboliser) {
    if (testimony->run.status < RUN_CRASH)
        return;
    /* A leak is noticed at the exit, whose stack says nothing about it. */
    if (diagnosis_is_leak(diagnose(&testimony->run, &(Stack){0}).bug.kind)) {
        leaks_read(&testimony->leaks, buffer_bytes(&testimony->run.errors));
        if (!testimony->leaks.count)
            LIST_ADD(&testimony->leaks, (Leak){0});
    }
    for (size_t i = 0; i < MAX(testimony->leaks.count, 1); i++)
        add_symptom(testimony, symboliser, i);
}

void testimony_free(Testimony *testimony) {
    fresh_free(&testimony->run);
    leaks_free(&testimony->leaks);
    free(testimony->symptoms.items);
    *testimony = (Testimony){0};
}

const Symptom *testimony_find(const Testimony *testimony, const Bug *bug) {
    for (size_t i = 0; i < testimony->symptoms.count; i++) {
        const Bug *shown = &testimony->symptoms.items[i].diagnosis.bug;
        if (bug_is_named(bug, shown->id))
            return &testimony->symptoms.items[i];
    }
    return NULL;
}

const Symptom *testimony_find_old(const Testimony *testimony, const Bug *old) {
    const Symptom *found = testimony_find(testimony, old);
    for (size_t i = 0; !found && i < testimony->symptoms.count; i++)
        if (diagnosis_continues(&testimony->symptoms.items[i].diagnosis, old) ||
            (bug_is_unconfirmed(old) && testimony_has_failure(testimony)))
            found = &testimony->symptoms.items[i];
    return found;
}

bool testimony_has_failure(const Testimony *testimony) {
    return testimony->symptoms.count && !testimony->leaks.count;
}

struct Examiner {
    Fresh *fresh;
    Symboliser *symboliser;
    const atomic_bool *stop;
    unsigned timeout_ms;
};

Examiner *examiner_open(const Binary *binary, Symboliser *symboliser, SanitizerUse use,
                        Error *error) {
    ExecutorOptions options = binary->executor;
    options.max_input = MIRAGE_MAX_INPUT;
    options.timeout_ms = binary_hang_ms(binary) + (use == SANITIZE_FOR_PEOPLE ? REPORT_MS : 0);
    options.sanitizer_use = use;
    Examiner examiner = {fresh_open(&options, error), symboliser, options.stop, options.timeout_ms};
    return examiner.fresh ? memory_copy(&examiner, sizeof examiner) : NULL;
}

void examiner_close(Examiner *examiner) {
    if (examiner)
        fresh_close(examiner->fresh);
    free(examiner);
}

void examiner_set_timeout(Examiner *examiner, unsigned timeout_ms) {
    examiner->timeout_ms = timeout_ms;
}

static bool run_within(Examiner *examiner, unsigned timeout_ms, Bytes input, FreshRun *run,
                       Error *error) {
    fresh_free(run);
    fresh_set_timeout(examiner->fresh, timeout_ms);
    return fresh_try(examiner->fresh, input, run, error) &&
           (!examiner->stop || !*examiner->stop || error_set(error, "interrupted"));
}

bool examiner_run(Examiner *examiner, Bytes input, Testimony *testimony, Error *error) {
    testimony_free(testimony);
    FreshRun *run = &testimony->run;
    if (!run_within(examiner, examiner->timeout_ms, input, run, error))
        return false;
    if (run->status == RUN_TIMEOUT && sanitizers_speak_in(buffer_bytes(&run->errors)) &&
        !run_within(examiner, examiner->timeout_ms + REPORT_MS, input, run, error))
        return false;
    testimony_diagnose(testimony, examiner->symboliser);
    return true;
}
