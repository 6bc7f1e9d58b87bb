/* For a target with @@options: learns its options, tries each of them, and then changes and crosses
 * the options of entries. */
#include "argv/option_learner.h"
#include "argv/option_mutator.h"
#include "argv/option_values.h"
#include "argv/words.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "search/compare_flipper.h"
#include "search/mutation_engine.h"
#include "search/pick.h"
#include "stages/stage.h"
#include "taintlog/compares.h"

/* The first turn learns and tries options for this long, since all other work gains by them. */
#define OPENING_NANOS (8 * NANOS_PER_SECOND)
#define QUESTIONS_PER_TURN 32U
#define JUDGED_PER_TURN 8U
/* The picker likes small files, which are often too damaged to get to what an option does. */
#define GOOD_FILE_ONE_IN 6U
#define RICH_ENTRY_ONE_IN 4U
#define RICH_ENTRY_DRAWS 12U
#define HAVOC_ONE_IN 8U
#define SOLVING_ONE_IN 8U
#define SOLVING_NANOS UINT64_C(500000)
#define MAX_DRAWS 64U

typedef struct OptionsStage {
    Runner *runner;
    Rng *rng;
    Picker *picker;
    MutationEngine *engine;
    CompareFlipper *flipper;
    KnownOptions *known;
    OptionMutator *mutator;
    OptionLearner *learner; /* from the first turn, until it has nothing more to ask */
    bool learns;
    size_t tried;       /* options */
    size_t tried_early; /* those that were tried before their keywords were known */
    Buffer file;        /* with which they are tried */
    uint64_t file_nanos;
    size_t entries_at_choice; /* of that file */
    bool file_matters;        /* with some options, it runs otherwise than an empty one */
    size_t judged;            /* entries */
    Map accepted;             /* hashes of the options with which that is so */
    Buffer candidate, trial;
    uint64_t turns;
} OptionsStage;

/* Tells two runs apart without their traces. */
typedef struct RunDigest {
    bool passed;
    uint32_t hits, path;
} RunDigest;

/* That of the entry that runs the most code. */
static void choose_file(OptionsStage *stage) {
    Corpus *corpus = runner_corpus(stage->runner);
    const Entry *best = corpus_entry(corpus, 0);
    size_t most = 0;
    for (size_t i = 0; i < corpus_size(corpus); i++) {
        const Entry *entry = corpus_entry(corpus, i);
        bool is_fit = !entry->slow_ms && parts_first(entry->input).size;
        size_t size = is_fit ? corpus_trace(corpus, entry).size : 0;
        best = size > most ? entry : best;
        most = MAX(most, size);
    }
    buffer_assign(&stage->file, parts_file(best->input, INPUT_WITH_OPTIONS));
    stage->file_nanos = best->nanos;
    stage->entries_at_choice = corpus_size(corpus);
}

static void learn(OptionsStage *stage) {
    Runner *runner = stage->runner;
    Bytes input;
    for (unsigned i = 0; i < QUESTIONS_PER_TURN && runner_can_run(runner); i++) {
        if (!option_learner_next(stage->learner, &input)) {
            option_learner_free(stage->learner);
            stage->learner = NULL;
            stage->tried_early = stage->tried;
            stage->tried = 0;
            return;
        }
        size_t before = known_options_count(stage->known);
        if (runner_taint(runner, input, (RunPlan){.logs_loops = true}))
            option_learner_read(stage->learner, runner_log(runner), runner_program(runner));
        runner_add_reward(runner, known_options_count(stage->known) > before ? EDGE_REWARD : 0);
    }
}

static void note_stops(OptionsStage *stage, BatchResult batch) {
    for (size_t i = 0; i < batch.count; i++)
        if (run_was_stopped(&batch.runs[i]))
            option_mutator_note_stop(stage->mutator, batch.runs[i].input);
}

static KnownOption *take_untried(OptionsStage *stage) {
    while (stage->tried < known_options_count(stage->known)) {
        KnownOption *option = known_options_at(stage->known, stage->tried);
        if (stage->learner && option->value == MIRAGE_UNKNOWN_VALUE)
            break;
        if (stage->tried++ >= stage->tried_early || dictionary_count(option->keywords))
            return option;
    }
    return NULL;
}

static RunDigest run_with_file(OptionsStage *stage, Bytes input, Bytes file) {
    option_words_with_file(input, file, &stage->trial);
    runner_add(stage->runner, buffer_bytes(&stage->trial));
    BatchResult batch = runner_run(stage->runner, REPORT_PATHS);
    note_stops(stage, batch);
    const Run *run = batch.runs;
    return batch.count ? (RunDigest){run->status == RUN_OK, run->hits, run->path} : (RunDigest){0};
}

static bool are_alike(RunDigest a, RunDigest b) {
    return a.passed && b.passed && a.hits == b.hits && a.path == b.path;
}

/* Runs an input's options with the good file, and returns that run. The target has accepted them if
 * an empty file makes a difference. */
static RunDigest try_options(OptionsStage *stage, Bytes input) {
    RunDigest good = run_with_file(stage, input, buffer_bytes(&stage->file));
    if (good.passed && !are_alike(good, run_with_file(stage, input, (Bytes){0}))) {
        stage->file_matters = true;
        *map_at(&stage->accepted, hash_bytes(option_words_of(input))) = 1;
        option_mutator_note_accepted(stage->mutator, input);
    }
    return good;
}

static bool are_accepted(const OptionsStage *stage, Bytes input) {
    return map_get(&stage->accepted, hash_bytes(option_words_of(input)));
}

static void try_option(OptionsStage *stage, KnownOption *option) {
    const uint32_t most_stops = option->stops + 2;
    for (size_t number = 0; option->stops < most_stops; number++) {
        stage->candidate.size = 0;
        if (!option_values_append_usual(&stage->candidate, option, number))
            break;
        option->uses++;
        try_options(stage, buffer_bytes(&stage->candidate));
    }
}

/* Usage errors make many entries, and quick ones, which the picker would prefer. */
static void judge_entries(OptionsStage *stage) {
    Corpus *corpus = runner_corpus(stage->runner);
    for (unsigned count = 0;
         stage->file_matters && count < JUDGED_PER_TURN && stage->judged < corpus_size(corpus);) {
        Entry *entry = corpus_entry(corpus, stage->judged++);
        if (!entry->favoured_for || entry->slow_ms || are_accepted(stage, entry->input))
            continue;
        count++;
        RunDigest good = try_options(stage, entry->input);
        entry->ignores_file =
            good.passed && !are_accepted(stage, entry->input) &&
            are_alike(good, run_with_file(stage, entry->input,
                                          parts_file(entry->input, INPUT_WITH_OPTIONS)));
    }
}

static Recipe change_options(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant,
                             Rng *rng) {
    const OptionsStage *stage = turn->detail;
    option_mutator_apply(stage->mutator, mutant, &turn->material, rng);
    if (rng_one_in(rng, HAVOC_ONE_IN))
        havoc_mutate_once(havoc, mutant, &turn->material, rng, 0, 0);
    return (Recipe){0};
}

/* The one that runs the most code, of a few. */
static Entry *rich_entry(const OptionsStage *stage, Entry *best) {
    const Corpus *corpus = runner_corpus(stage->runner);
    for (unsigned draw = 0; draw < RICH_ENTRY_DRAWS; draw++) {
        Entry *entry = corpus_draw(corpus, stage->rng);
        if (!entry->slow_ms && entry->packed_trace.size > best->packed_trace.size)
            best = entry;
    }
    runner_expect(stage->runner, best);
    return best;
}

static void mutate(OptionsStage *stage) {
    Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    if (rng_one_in(stage->rng, RICH_ENTRY_ONE_IN))
        entry = rich_entry(stage, entry);
    MutationTurn turn = mutation_engine_turn(stage->engine, entry);
    turn.mutation = change_options;
    turn.detail = stage;
    turn.room = OPTION_MUTATOR_ROOM;
    option_words_with_file(entry->input, buffer_bytes(&stage->file), &stage->candidate);
    if (!rng_one_in(stage->rng, GOOD_FILE_ONE_IN) ||
        stage->candidate.size > runner_max_input(stage->runner)) {
        note_stops(stage, mutation_engine_fuzz_turn(stage->engine, entry, &turn));
        return;
    }
    turn.input = buffer_bytes(&stage->candidate);
    turn.nanos = MAX(turn.nanos, stage->file_nanos);
    turn.focus = 0;
    turn.material.hot_count = 0;
    note_stops(stage, mutation_engine_run(stage->engine, &turn));
}

static void keep_compares_of_options(TaintLog *log, const Program *program) {
    size_t kept = 0, start = log->input.size - log->option_bytes;
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        bool is_wanted = false;
        Span span;
        for (unsigned side = 0; side < 2; side++)
            is_wanted |=
                compare_span(log, compare, &program->sites.items[compare->site], side, &span) &&
                span.last >= start;
        if (is_wanted)
            log->compares.items[kept++] = *compare;
    }
    log->compares.count = kept;
}

/* A condition on a value is in no entry's log while those that reach it lack the option, and merely
 * adding the option makes no entry. */
static void solve_added_value(OptionsStage *stage, const Entry *entry, const KnownOption *option) {
    Runner *runner = stage->runner;
    buffer_assign(&stage->candidate, entry->input);
    option_values_append(&stage->candidate, option, text_bytes("3"));
    if (!runner_taint(runner, buffer_bytes(&stage->candidate), (RunPlan){0}))
        return;
    keep_compares_of_options(runner_log(runner), runner_program(runner));
    compare_flipper_flip(stage->flipper, (FlipScope){.all_sites = true});
}

/* An entry that was the first to reach one of the conditions that are still open, or NULL. */
static const Entry *entry_at_frontier(const OptionsStage *stage) {
    const Program *program = runner_program(stage->runner);
    const Corpus *corpus = runner_corpus(stage->runner);
    size_t count;
    const Feature *features = corpus_features(corpus, &count);
    for (unsigned draw = 0; count && draw < MAX_DRAWS; draw++) {
        const Feature *feature = &features[rng_below(stage->rng, count)];
        uint32_t site = program->counters.items[feature->counter].site;
        if (site != NO_SITE && coverage_on_frontier(runner_coverage(stage->runner), site))
            return corpus_entry(corpus, feature->first);
    }
    return NULL;
}

static void solve_added_values(OptionsStage *stage) {
    uint64_t end = runner_now(stage->runner) + SOLVING_NANOS;
    for (unsigned draw = 0; draw < MAX_DRAWS && runner_now(stage->runner) < end; draw++) {
        const KnownOption *option = known_options_at(
            stage->known, rng_below(stage->rng, known_options_count(stage->known)));
        const Entry *entry = option->value && !option->stops ? entry_at_frontier(stage) : NULL;
        if (entry && runner_expect(stage->runner, entry))
            solve_added_value(stage, entry, option);
    }
}

/* Returns false if every option is learnt and tried. */
static bool explore(OptionsStage *stage) {
    if (stage->learner)
        learn(stage);
    KnownOption *option = take_untried(stage);
    if (option)
        try_option(stage, option);
    return option || stage->learner;
}

static void take_first_turn(OptionsStage *stage) {
    uint64_t end = runner_now(stage->runner) + OPENING_NANOS;
    choose_file(stage);
    if (stage->learns)
        stage->learner = option_learner_new(stage->known, buffer_bytes(&stage->file));
    while (runner_can_run(stage->runner) && runner_now(stage->runner) < end && explore(stage))
        continue;
}

static bool take_turn(void *self) {
    OptionsStage *stage = self;
    if (stage->turns++ == 0)
        take_first_turn(stage);
    /* A campaign without seeds has yet to find a good file. */
    if (!stage->file_matters &&
        corpus_size(runner_corpus(stage->runner)) > 2 * stage->entries_at_choice) {
        choose_file(stage);
        stage->tried = stage->tried_early = 0;
    }
    bool explores = explore(stage);
    judge_entries(stage);
    if (stage->learns && !explores && stage->tried && stage->turns % SOLVING_ONE_IN == 0)
        solve_added_values(stage);
    mutate(stage);
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    KnownOptions *known = runner_known_options(runner);
    if (!known)
        return NULL;
    OptionsStage stage = {.runner = runner,
                          .rng = options->rng,
                          .picker = options->picker,
                          .engine = options->engine,
                          .flipper = options->flipper,
                          .known = known,
                          .mutator = option_mutator_new(known),
                          .learns = stage_is_on(options, "taint")};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    OptionsStage *stage = self;
    option_learner_free(stage->learner);
    option_mutator_free(stage->mutator);
    buffer_free(&stage->file);
    buffer_free(&stage->candidate);
    buffer_free(&stage->trial);
    map_free(&stage->accepted);
    free(stage);
}

const Stage options_stage = {
    .create = create, .turn = take_turn, .destroy = destroy, .has_opening = true};
