#include "repair/counters.h"

/* Odd, so that its multiples visit every index of AFL's map; and near the golden ratio of that
 * map's size, so that numbers in a row differ in many bits. */
#define SPREADING_STEP 40503U

/* What the calls of the binary's commonest hook are given. */
typedef struct HookArguments {
    size_t calls, numbered, pointers;
    size_t with_first, with_second; /* arguments */
} HookArguments;

static RegisterSet set_up_for(const Function *function, const Probe *probe) {
    RegisterSet written = 0;
    for (uint32_t i = probe->instruction; i-- > function->blocks.items[probe->block].first;) {
        const Instruction *instruction = &function->instructions.items[i];
        if (instruction_calls(instruction))
            break;
        written |= instruction->writes;
    }
    return written;
}

static void count_call(const Audit *audit, const Function *function, const Probe *probe,
                       HookArguments *counts) {
    RegisterSet written = set_up_for(function, probe);
    counts->calls++;
    counts->numbered += probe->numbered;
    counts->pointers += probe->numbered && image_maps(audit->code->image, probe->counter, PF_W);
    counts->with_first += (written & SET_OF_REGISTER(REGISTER_RDI)) != 0;
    counts->with_second += (written & SET_OF_REGISTER(REGISTER_RSI)) != 0;
}

typedef struct CounterSurvey {
    Counters *counters;
    Map calls; /* for each hook */
    uint64_t hook;
    HookArguments counts;
} CounterSurvey;

typedef void Visit(const Audit *audit, const Function *function, const Probe *probe,
                   CounterSurvey *survey);

/* Calls `visit` for each probe of the binary's kind. */
static void visit_probes(const Audit *audit, Visit *visit, CounterSurvey *survey) {
    for (size_t i = 0; i < audit->code->functions.count; i++)
        for (size_t j = 0; j < audit->functions[i].probes.count; j++)
            if (audit->functions[i].probes.items[j].kind == audit->kind)
                visit(audit, &audit->code->functions.items[i], &audit->functions[i].probes.items[j],
                      survey);
}

static void elect_hook(const Audit *audit, const Function *function, const Probe *probe,
                       CounterSurvey *survey) {
    const Instruction *call = &function->instructions.items[probe->instruction];
    uint64_t hook = code_callee(audit->code, call);
    if (call->target && ++*map_at(&survey->calls, hook) >= map_get(&survey->calls, survey->hook)) {
        survey->hook = hook;
        survey->counters->hook = call;
    }
}

static void study_call(const Audit *audit, const Function *function, const Probe *probe,
                       CounterSurvey *survey) {
    if (probe->numbered)
        *map_at(&survey->counters->taken, probe->counter) = 1;
    if (code_callee(audit->code, &function->instructions.items[probe->instruction]) == survey->hook)
        count_call(audit, function, probe, &survey->counts);
}

/* Program code sets these registers before some calls by chance; an argument is set before all,
 * but for the few calls whose tails the compiler has merged. */
static bool nearly_all(size_t count, const HookArguments *counts) {
    return count * 10 >= counts->calls * 8;
}

static bool choose_calls(const Audit *audit, Counters *counters, Error *error) {
    CounterSurvey survey = {.counters = counters};
    visit_probes(audit, elect_hook, &survey);
    visit_probes(audit, study_call, &survey);
    map_free(&survey.calls);
    const HookArguments *counts = &survey.counts;
    if (!counters->hook)
        return error_set(error, "it calls its hook only through registers");
    bool numbered = nearly_all(counts->numbered, counts) && counts->pointers < counts->numbered;
    if (audit->kind == PROBE_AFL_GCC)
        counters->counting = COUNTING_AFL_GCC;
    else if (nearly_all(counts->with_second, counts) ||
             (!numbered && nearly_all(counts->with_first, counts)))
        return error_set(error, "its hook takes arguments other than a block number, so that no "
                                "call of it can be made up");
    else
        counters->counting = numbered ? COUNTING_NUMBERED_HOOK : COUNTING_HOOK;
    return true;
}

static bool choose_inline(const Audit *audit, Counters *counters, Error *error) {
    if (!runtime_find(audit, &counters->runtime, error))
        return false;
    if (audit->kind == PROBE_AFL_PCGUARD) {
        counters->counting = COUNTING_GUARD;
    } else if (audit->kind == PROBE_AFL_LTO) {
        counters->counting = COUNTING_INDEX;
        counters->first = counters->runtime.last_index + 1ULL;
    } else {
        /* A CLASSIC library has no way to ask for a larger map, and nor has AFL's own runtime. */
        counters->counting = counters->runtime.final_loc ? COUNTING_INDEX : COUNTING_SHARED_INDEX;
        counters->first = AFL_MAP_SIZE;
    }
    return true;
}

bool counters_choose(const Audit *audit, Counters *counters, Error *error) {
    *counters = (Counters){0};
    switch (audit->kind) {
    case PROBE_AFL_GCC:
    case PROBE_CALL:
        return choose_calls(audit, counters, error);
    case PROBE_AFL_CLASSIC:
    case PROBE_AFL_PCGUARD:
    case PROBE_AFL_LTO:
        return choose_inline(audit, counters, error);
    default:
        return error_set(error,
                         "its instrumentation is %s: only that of AFL's compilers and hooks named "
                         "by --probe-call can be repaired",
                         probe_kind_name(audit->kind));
    }
}

void counters_free(Counters *counters) {
    map_free(&counters->taken);
}

/* The lowest numbers first, which suits hooks that index a table. afl-gcc's numbers are hashed in
 * pairs, and so must be spread; they repeat once all are in use. */
static uint64_t next_number(Counters *counters, bool spread) {
    for (;;) {
        uint64_t number = ++counters->numbers_tried;
        if (spread)
            number = number * SPREADING_STEP % AFL_MAP_SIZE;
        if (!map_get(&counters->taken, number) ||
            (spread && counters->numbers_tried > AFL_MAP_SIZE))
            return number;
    }
}

uint64_t counters_next(Counters *counters) {
    size_t index = counters->count++;
    switch (counters->counting) {
    case COUNTING_INDEX:
        return counters->first + index;
    case COUNTING_SHARED_INDEX:
        return (index + 1) * SPREADING_STEP % AFL_MAP_SIZE;
    case COUNTING_GUARD:
        return counters->first + index * sizeof(uint32_t);
    default:
        return next_number(counters, counters->counting == COUNTING_AFL_GCC);
    }
}
