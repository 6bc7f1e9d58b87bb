#include "diagnosis/diagnoser.h"

#include "base/clock.h"
#include "diagnosis/root_cause.h"

#include <string.h>

/* A sanitizer may need seconds to write its report, or to look for leaks. */
#define REPORT_MS 10000U
/* The checked form first gets only a part of the time, since a hang is for the plain form to judge.
 * Either form may then take a multiple of what the other took. */
#define FIRST_LOOK_DIVISOR 8U
#define LEAST_LOOK_MS 50U
#define OTHER_FORM_FACTOR 10U

/* The run that shows how the failure would end without Mirage's help. */
static const FreshRun *symptom(const DiagnosedRun *diagnosed) {
    return diagnosed->plain.status >= RUN_CRASH ? &diagnosed->plain : &diagnosed->run;
}

Diagnosis diagnosed_stack(const DiagnosedRun *diagnosed, const ObservedBug *observed,
                          Symboliser *symboliser, StackDetail detail, Stack *stack) {
    const Leak *leak = diagnosed->leaks.count ? &diagnosed->leaks.items[observed->leak] : NULL;
    const FreshRun *run = diagnosed->has_cause ? &diagnosed->cause : &diagnosed->run;
    if (leak)
        symboliser_add_calls(stack, symboliser, leak->frames, leak->frame_count, detail);
    else
        symboliser_add_calls(stack, symboliser, run->frames, run->frame_count, detail);
    FailureKind shown = classify_run(&diagnosed->run);
    Diagnosis diagnosis =
        diagnose(run, diagnosed->has_cause ? &diagnosed->cause_kind : &shown, stack);
    memcpy(diagnosis.shown_kind, classify_run(symptom(diagnosed)).name,
           sizeof diagnosis.shown_kind);
    return diagnosis;
}

static void add_observed(DiagnosedRun *diagnosed, Symboliser *symboliser, size_t leak) {
    ObservedBug observed = {.leak = leak};
    Stack stack = {0};
    observed.diagnosis =
        diagnosed_stack(diagnosed, &observed, symboliser, STACK_INSTRUMENTED_MODULES, &stack);
    if (diagnosed->has_cause || diagnosed->plain.status == RUN_CRASH) {
        const FreshRun *run = symptom(diagnosed);
        stack_free(&stack);
        symboliser_add_calls(&stack, symboliser, run->frames, run->frame_count,
                             STACK_INSTRUMENTED_MODULES);
    }
    observed.stack = diagnosis_hash_stack(&stack);
    stack_free(&stack);
    if (!diagnosed_find(diagnosed, &observed.diagnosis.bug))
        LIST_ADD(&diagnosed->observed_bugs, observed);
}

void diagnosed_complete(DiagnosedRun *diagnosed, Symboliser *symboliser) {
    if (diagnosed->run.status < RUN_CRASH)
        return;
    /* A leak is noticed at the exit, whose stack says nothing about it. */
    if (kind_is(classify_run(&diagnosed->run).name, KIND_IS_LEAK)) {
        leaks_read(&diagnosed->leaks, buffer_bytes(&diagnosed->run.errors));
        if (!diagnosed->leaks.count)
            LIST_ADD(&diagnosed->leaks, (Leak){0});
    }
    for (size_t i = 0; i < MAX(diagnosed->leaks.count, 1); i++)
        add_observed(diagnosed, symboliser, i);
}

void diagnosed_free(DiagnosedRun *diagnosed) {
    fresh_free(&diagnosed->run);
    fresh_free(&diagnosed->cause);
    fresh_free(&diagnosed->plain);
    leaks_free(&diagnosed->leaks);
    free(diagnosed->observed_bugs.items);
    *diagnosed = (DiagnosedRun){0};
}

const ObservedBug *diagnosed_find(const DiagnosedRun *diagnosed, const Bug *bug) {
    for (size_t i = 0; i < diagnosed->observed_bugs.count; i++)
        if (bug_fingerprints_match(&bug->fingerprint,
                                   &diagnosed->observed_bugs.items[i].diagnosis.bug.fingerprint))
            return &diagnosed->observed_bugs.items[i];
    return NULL;
}

const ObservedBug *diagnosed_find_old(const DiagnosedRun *diagnosed, const Bug *old) {
    const ObservedBug *found = NULL;
    int best = 0;
    for (size_t i = 0; i < diagnosed->observed_bugs.count; i++) {
        const ObservedBug *observed = &diagnosed->observed_bugs.items[i];
        const Fingerprint *now = &observed->diagnosis.bug.fingerprint;
        int fit =
            1 + 2 * (now->text == old->fingerprint.text) + (now->lines == old->fingerprint.lines);
        if (fit > best && (diagnosis_continues(&observed->diagnosis, old) ||
                           (bug_is_unconfirmed(old) && diagnosed_has_failure(diagnosed)))) {
            best = fit;
            found = observed;
        }
    }
    return found;
}

bool diagnosed_has_failure(const DiagnosedRun *diagnosed) {
    return diagnosed->observed_bugs.count && !diagnosed->leaks.count;
}

struct Diagnoser {
    Binary binary; /* with the options of its runs */
    Fresh *fresh;
    RootCauseFinder *causes;
    Symboliser *symboliser;
    unsigned timeout_ms;
    bool seeks_causes;
};

Diagnoser *diagnoser_open(const Binary *binary, Symboliser *symboliser, SanitizerUse use,
                          Error *error) {
    Diagnoser *diagnoser = memory_new(1, sizeof *diagnoser);
    *diagnoser = (Diagnoser){.binary = *binary, .symboliser = symboliser, .seeks_causes = true};
    ExecutorOptions *options = &diagnoser->binary.executor;
    options->max_input = MIRAGE_MAX_INPUT;
    options->sanitizer_use = use;
    diagnoser->timeout_ms = options->timeout_ms + (use == SANITIZE_FOR_PEOPLE ? REPORT_MS : 0);
    diagnoser->fresh = fresh_open(options, error);
    diagnoser->causes = root_cause_finder_new(&diagnoser->binary, options);
    if (diagnoser->fresh)
        return diagnoser;
    diagnoser_close(diagnoser);
    return NULL;
}

void diagnoser_close(Diagnoser *diagnoser) {
    if (!diagnoser)
        return;
    root_cause_finder_free(diagnoser->causes);
    fresh_close(diagnoser->fresh);
    free(diagnoser);
}

void diagnoser_set_timeout(Diagnoser *diagnoser, unsigned timeout_ms) {
    diagnoser->timeout_ms = timeout_ms;
}

void diagnoser_seek_causes(Diagnoser *diagnoser, bool wanted) {
    diagnoser->seeks_causes = wanted;
}

bool diagnoser_needs_cause(const Bug *bug) {
    return kind_is(bug->kind, KIND_IS_DAMAGE) && !bug->sanitized && !bug->by_checks;
}

/* While LeakSanitizer looks, signals are blocked and no stack can be had. */
static bool is_sanitizer_at_work(const Diagnoser *diagnoser, const FreshRun *run) {
    const Binary *binary = &diagnoser->binary;
    bool seeks_leaks =
        binary->finds_leaks && binary->executor.sanitizer_use < SANITIZE_WITHOUT_LEAKS;
    bool found =
        sanitizers_any_reported(buffer_bytes(&run->errors)) || (seeks_leaks && !run->frame_count);
    Stack stack = {0};
    if (binary->sanitizers & MIRAGE_HAS_SANITIZER)
        symboliser_add_calls(&stack, diagnoser->symboliser, run->frames, run->frame_count,
                             STACK_INSTRUMENTED_MODULES);
    for (size_t i = 0; i < stack.count; i++) {
        const char *name = stack.items[i].function;
        found |= name && (strstr(name, "__lsan::DoLeakCheck") || strstr(name, "Symbolizer::"));
    }
    stack_free(&stack);
    return found;
}

/* The inputs in question. */
typedef struct DiagnoserTry {
    Diagnoser *diagnoser;
    const Sequence *earlier;
    Bytes input;
    Error *error;
} DiagnoserTry;

static bool run_within(const DiagnoserTry *trial, unsigned lane, unsigned timeout_ms,
                       FreshRun *run) {
    Fresh *fresh = trial->diagnoser->fresh;
    fresh_free(run);
    fresh_set_timeout(fresh, timeout_ms);
    return fresh_try(fresh, lane, trial->earlier, trial->input, run, trial->error);
}

static bool run_one_form(const DiagnoserTry *trial, FreshRun *run) {
    const Diagnoser *diagnoser = trial->diagnoser;
    return run_within(trial, MIRAGE_SOURCE, diagnoser->timeout_ms, run) &&
           (run->status != RUN_TIMEOUT || !is_sanitizer_at_work(diagnoser, run) ||
            run_within(trial, MIRAGE_SOURCE, diagnoser->timeout_ms + REPORT_MS, run));
}

static unsigned time_after(const FreshRun *other) {
    return (unsigned)(other->nanos * OTHER_FORM_FACTOR / NANOS_PER_MILLI) + 4 * LEAST_LOOK_MS;
}

/* The checks need more time, memory and stack, and so have no say about those. They also fill new
 * blocks, which can make a use of uninitialised memory crash. */
static bool is_due_to_checks(const FreshRun *checked, const FreshRun *plain) {
    return checked->memory.kind ||
           (checked->status == RUN_CRASH && plain->status < RUN_CRASH &&
            !kind_is(classify_run(checked).name, KIND_IS_LIMIT | KIND_IS_RECURSION));
}

static bool run_both_forms(const DiagnoserTry *trial, DiagnosedRun *diagnosed) {
    const Diagnoser *diagnoser = trial->diagnoser;
    FreshRun *checked = &diagnosed->run, *plain = &diagnosed->plain;
    unsigned limit = diagnoser->timeout_ms;
    if (!run_within(trial, MIRAGE_SOURCE,
                    MAX(limit / FIRST_LOOK_DIVISOR, MIN(limit, LEAST_LOOK_MS)), checked))
        return false;
    if (checked->memory.kind)
        return !diagnoser->seeks_causes ||
               run_within(trial, MIRAGE_PLAIN_LANE, MIN(limit, time_after(checked)), plain);
    if (!run_within(trial, MIRAGE_PLAIN_LANE, limit, plain) ||
        (checked->status == RUN_TIMEOUT && plain->status <= RUN_CRASH &&
         !run_within(trial, MIRAGE_SOURCE, limit + time_after(plain), checked)))
        return false;
    checked->by_checks = is_due_to_checks(checked, plain);
    if (!checked->by_checks) {
        fresh_free(checked);
        diagnosed->run = *plain;
        *plain = (FreshRun){0};
    }
    return true;
}

void diagnoser_explain(Diagnoser *diagnoser, Bytes input, DiagnosedRun *diagnosed) {
    diagnosed->has_cause = root_cause_find(diagnoser->causes, NULL, input, &diagnosed->run,
                                           &diagnosed->cause, &diagnosed->cause_kind);
    if (!diagnosed->has_cause)
        return;
    diagnosed->observed_bugs.count = 0;
    diagnosed_complete(diagnosed, diagnoser->symboliser);
}

bool diagnoser_run(Diagnoser *diagnoser, const Sequence *earlier, Bytes input,
                   DiagnosedRun *diagnosed, Error *error) {
    diagnosed_free(diagnosed);
    FreshRun *run = &diagnosed->run;
    DiagnoserTry trial = {diagnoser, earlier, input, error};
    if (diagnoser->binary.has_checks ? !run_both_forms(&trial, diagnosed)
                                     : !run_one_form(&trial, run))
        return false;
    diagnosed->has_cause = diagnoser->seeks_causes && run->status >= RUN_CRASH &&
                           root_cause_find(diagnoser->causes, earlier, input, run,
                                           &diagnosed->cause, &diagnosed->cause_kind);
    const atomic_bool *stop = diagnoser->binary.executor.stop;
    if (stop && *stop)
        return error_set(error, "interrupted");
    diagnosed_complete(diagnosed, diagnoser->symboliser);
    return true;
}
