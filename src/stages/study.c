/* Chooses what to study next: a new entry, an older one, a partial match or a failing input. */
#include "search/study.h"
#include "search/notes.h"
#include "search/pick.h"
#include "stages/stage.h"

/* How often the newest entry or partial match gives way to the schedule's choice, so that none
 * starves. */
#define SCHEDULED_ONE_IN 4U
#define MAX_DRAWS 8U
#define CERTAIN_STUDIES 1U
/* Goals off the frontier are many and seldom pay, so a log gets what runs in about this time. */
#define ELSEWHERE_NANOS UINT64_C(10000000)
#define LEAST_GOALS_ELSEWHERE 8U
#define MOST_GOALS_ELSEWHERE 128U

typedef struct StudyStage {
    Runner *runner;
    Rng *rng;
    Picker *picker;
    Notes *notes;
    CompareFlipper *flipper;
    Study *study;
    Attempts attempts; /* to study an entry again */
} StudyStage;

/* An entry that is not this worker's latest find, or NULL. */
static Entry *older_entry(StudyStage *stage) {
    for (unsigned draw = 0; draw < MAX_DRAWS; draw++) {
        Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
        if (!notes_of(stage->notes, entry)->taint)
            return entry;
    }
    const Corpus *corpus = runner_corpus(stage->runner);
    Entry *entry = corpus_draw(corpus, stage->rng);
    return attempts_allow(&stage->attempts, attempts_key(0, entry->index), CERTAIN_STUDIES,
                          stage->rng)
               ? entry
               : NULL;
}

static bool take_turn(void *self) {
    StudyStage *stage = self;
    Runner *runner = stage->runner;
    if (runner_has_failing(runner) && rng_one_in(stage->rng, SCHEDULED_ONE_IN)) {
        compare_flipper_flip_failing(stage->flipper, runner_take_failing(runner));
        return true;
    }
    if (compare_flipper_has_partial(stage->flipper) &&
        (!runner_has_fresh(runner) || rng_one_in(stage->rng, 2)) &&
        !rng_one_in(stage->rng, SCHEDULED_ONE_IN)) {
        compare_flipper_continue(stage->flipper);
        return true;
    }
    Entry *entry = !runner_has_fresh(runner) || rng_one_in(stage->rng, SCHEDULED_ONE_IN)
                       ? older_entry(stage)
                       : NULL;
    bool fresh = !entry && runner_has_fresh(runner);
    if (fresh)
        entry = runner_take_fresh(runner);
    if (!entry)
        return compare_flipper_has_partial(stage->flipper);
    uint64_t goals = MAX(ELSEWHERE_NANOS / (entry->nanos + 1), LEAST_GOALS_ELSEWHERE);
    study_entry(
        stage->study, entry,
        (FlipScope){.all_sites = fresh, .elsewhere = (unsigned)MIN(goals, MOST_GOALS_ELSEWHERE)});
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    StudyStage stage = {.runner = runner,
                        .rng = options->rng,
                        .picker = options->picker,
                        .notes = options->notes,
                        .flipper = options->flipper,
                        .study = options->study};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    StudyStage *stage = self;
    attempts_free(&stage->attempts);
    free(stage);
}

const Stage study_stage = {.create = create, .turn = take_turn, .destroy = destroy};
