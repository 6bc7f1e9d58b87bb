/* Learns the language that a target reads, and changes entries by whole phrases of it. */
#include "base/clock.h"
#include "base/text.h"
#include "search/mutation_engine.h"
#include "search/phrases/hosts.h"
#include "search/phrases/questions.h"
#include "search/phrases/walker.h"
#include "search/phrases/word_trials.h"
#include "stages/stage.h"

#define TURN_NANOS UINT64_C(1500000)
#define MIN_TURN_RUNS 4U
#define MAX_TURN_RUNS 64U
#define JOIN_ONE_IN 4U
#define WALK_MODEL_ONE_IN 3U
/* Where even a seed takes this long, a shorter input saves little, and every question costs much.
 */
#define SLOW_NANOS UINT64_C(5000000)

/* The grader's first lessons are all about one seed. Later ones get an ever lower share. */
#define FIRST_LESSONS 20U
#define SLOW_FIRST_LESSONS 5U
#define LESSONS_PER_SLOWDOWN 8.0
/* After this many, the target is taken to have no errors but those of syntax. */
#define PATIENT_LESSONS 48U

/* The parts of the stage's time that are not spent on mutants. */
#define LESSONS_SHARE 0.3
#define TRIM_SHARE 0.3
#define SLOW_TRIM_SHARE 0.05
#define STRINGS_SHARE 0.1
/* These two are for an average yield, and follow the real one within the bounds below. */
#define TRIALS_SHARE 0.3
#define WALKS_SHARE 0.25
#define LEAST_YIELD 0.25
#define MOST_YIELD 1.6

/* What one kind of work has cost and found, or where the runner's accounts stood when it began. */
typedef struct PhraseWork {
    double nanos, reward;
} PhraseWork;

typedef struct PhrasesStage {
    Runner *runner;
    Notes *notes;
    Material tokens;
    size_t tokens_seen[DICTIONARY_SLOTS], strings_seen;
    Rng rng;
    bool trims;
    Grader grader;
    PhraseHosts *hosts;

    /* These are made once there is text. */
    Language language;
    PhraseMutator *mutator;
    Questions questions;
    WordTrials *trials;
    Walker *walker;

    Passage model; /* the first text, and later the first that is known to be accepted */
    uint64_t model_nanos;
    bool model_is_accepted;
    unsigned lesson_count;
    PhraseWork all, lessons, trimming, strings, word_trials, walks;
    Buffer joined;
    PhraseRecipe recipes[MAX_TURN_RUNS];
} PhrasesStage;

static PhraseWork begin_work(const PhrasesStage *stage) {
    return (PhraseWork){(double)runner_now(stage->runner), runner_reward(stage->runner)};
}

static void end_work(const PhrasesStage *stage, PhraseWork *work, PhraseWork start) {
    PhraseWork end = begin_work(stage);
    work->nanos += end.nanos - start.nanos;
    work->reward += end.reward - start.reward;
}

static bool is_due(const PhrasesStage *stage, PhraseWork work, double share) {
    return work.nanos < share * stage->all.nanos && runner_can_run(stage->runner);
}

static bool is_due_by_yield(const PhrasesStage *stage, PhraseWork work, double share) {
    double expected = stage->all.reward * work.nanos / (stage->all.nanos + 1);
    double yield = (work.reward + 1) / (expected + 1);
    return is_due(stage, work, share * MIN(MAX(yield, LEAST_YIELD), MOST_YIELD));
}

static bool is_slow(const PhrasesStage *stage) {
    return stage->model_nanos >= SLOW_NANOS;
}

static size_t runs_in_turn(uint64_t nanos) {
    return MIN(MAX(TURN_NANOS / (nanos + 1), MIN_TURN_RUNS), MAX_TURN_RUNS);
}

static void start_learning(PhrasesStage *stage) {
    Runner *runner = stage->runner;
    Language *language = &stage->language;
    *language = language_new();
    stage->mutator = phrase_mutator_new(language, &stage->rng);
    stage->questions = (Questions){runner, language, &stage->grader, .rng = &stage->rng};
    stage->trials = word_trials_new(runner, language, &stage->grader);
    stage->walker = walker_new(runner, language, &stage->grader, &stage->rng);
    PathList paths = {0};
    runner_add_modules(runner, &paths);
    for (size_t i = 0; i < paths.count; i++)
        language_add_program(language, paths.items[i]);
    path_list_free(&paths);
    const Program *program = runner_program(runner);
    for (size_t i = 0; i < program->sites.count; i++)
        vocabulary_add_string(language->vocabulary, program->sites.items[i].token, true);

    PhraseHost first = hosts_first(stage->hosts);
    stage->model = first.passage;
    stage->model_nanos = first.entry->nanos;
    runner_expect_nanos(runner, stage->model_nanos);
    const Run *run = passage_run(stage->model, runner, passage_text(stage->model));
    if (run)
        grader_add_model(&stage->grader, runner_trace(runner, run));
}

/* The user's, and those that taint has seen the input compared with. */
static void take_new_tokens(PhrasesStage *stage) {
    for (size_t i = 0; i < DICTIONARY_SLOTS; i++) {
        const Dictionary *tokens = stage->tokens.dictionaries[i];
        while (tokens && stage->tokens_seen[i] < dictionary_count(tokens))
            language_add_string(&stage->language,
                                dictionary_token(tokens, stage->tokens_seen[i]++));
    }
}

static bool is_in_first_lessons(const PhrasesStage *stage) {
    return stage->lesson_count < (is_slow(stage) ? SLOW_FIRST_LESSONS : FIRST_LESSONS);
}

static void teach_grader(PhrasesStage *stage, Passage passage) {
    PhraseWork start = begin_work(stage);
    Questions *questions = &stage->questions;
    questions_teach_grader(questions, passage, stage->mutator);
    stage->lesson_count++;
    if (!is_in_first_lessons(stage) && stage->grader.sign && !stage->model_is_accepted &&
        questions_grade(questions, passage, passage_text(passage)) != GRADE_REJECTED) {
        stage->model = passage;
        stage->model_is_accepted = true;
        questions_ask_comments(questions, passage);
        questions_pool(questions, passage);
    }
    if (stage->model_is_accepted)
        word_trials_find_place(stage->trials, passage, stage->lesson_count < PATIENT_LESSONS);
    end_work(stage, &stage->lessons, start);
}

static void ask_about_strings(PhrasesStage *stage) {
    const Dictionary *strings = stage->language.strings;
    while (stage->model_is_accepted && stage->strings_seen < dictionary_count(strings) &&
           is_due(stage, stage->strings, STRINGS_SHARE)) {
        PhraseWork start = begin_work(stage);
        questions_ask_string(&stage->questions, stage->model,
                             dictionary_token(strings, stage->strings_seen++));
        end_work(stage, &stage->strings, start);
    }
}

static bool try_words(PhrasesStage *stage) {
    PhraseWork start = begin_work(stage);
    bool ran = is_due_by_yield(stage, stage->word_trials, TRIALS_SHARE) &&
               word_trials_run(stage->trials, runs_in_turn(stage->model_nanos));
    end_work(stage, &stage->word_trials, start);
    return ran;
}

static PhraseHost next_host(PhrasesStage *stage) {
    PhraseHost host = {0};
    if (stage->trims &&
        is_due(stage, stage->trimming, is_slow(stage) ? SLOW_TRIM_SHARE : TRIM_SHARE)) {
        PhraseWork start = begin_work(stage);
        host = hosts_trim_newest(stage->hosts, &stage->language);
        end_work(stage, &stage->trimming, start);
    }
    return host.entry ? host : hosts_pick(stage->hosts);
}

/* Puts the model, or another text, before the host's, so that changes can use what that defines.
 * Returns the host's own text unless the two are clean together. */
static Bytes after_other_text(PhrasesStage *stage, PhraseHost host) {
    PhraseHost partner = rng_one_in(&stage->rng, 2) ? hosts_pick(stage->hosts) : (PhraseHost){0};
    Bytes own = passage_text(host.passage);
    buffer_assign(&stage->joined, passage_text(partner.entry ? partner.passage : stage->model));
    buffer_append(&stage->joined, text_bytes(rng_one_in(&stage->rng, 2) ? ";" : "\n"));
    buffer_append(&stage->joined, own);
    Bytes joined = buffer_bytes(&stage->joined);
    return questions_grade(&stage->questions, host.passage, joined) == GRADE_CLEAN ? joined : own;
}

static void learn_from_batch(PhrasesStage *stage, PhraseHost host, BatchResult batch) {
    size_t start = host.passage.extent.start;
    for (size_t i = 0; i < batch.count; i++) {
        const Run *run = &batch.runs[i];
        const PhraseRecipe *recipe = &stage->recipes[i];
        PhraseOutcome outcome = {host.grade, passage_grade(stage->runner, &stage->grader, run),
                                 batch.finds[i].reward, (float)runner_cost(stage->runner, run)};
        /* The runner may have tidied the input. */
        if (start + recipe->changed.end > run->input.size)
            continue;
        /* Of what follows the change, only the next byte can show the role of a word. */
        Extent seen = {start, MIN(start + recipe->changed.end + 1, run->input.size)};
        phrase_mutator_learn(stage->mutator, extent_bytes(run->input, seen), recipe, outcome);
        if (batch.finds[i].entry)
            notes_set_focus(stage->notes, batch.finds[i].entry, start + recipe->changed.start);
    }
}

static void fuzz_host(PhrasesStage *stage, PhraseHost host) {
    Runner *runner = stage->runner;
    PhraseWork start = begin_work(stage), work = {0};
    Bytes text = passage_text(host.passage);
    if (host.grade == GRADE_CLEAN && rng_one_in(&stage->rng, JOIN_ONE_IN)) {
        size_t size = text.size;
        text = after_other_text(stage, host);
        host.focus =
            text.size - size + (host.focus < size ? host.focus : rng_below(&stage->rng, size));
    }
    phrase_mutator_set_host(stage->mutator, text, host.grade, host.focus);
    for (size_t left = runs_in_turn(host.entry->nanos), made = 0; left; left--)
        made += passage_queue(host.passage, runner,
                              phrase_mutator_mutate(stage->mutator, &stage->recipes[made]));
    learn_from_batch(stage, host, runner_run(runner, REPORT_TRACES));
    end_work(stage, &work, start);
    if (work.reward < EDGE_REWARD)
        corpus_charge(runner_corpus(runner), host.entry, (float)work.nanos / NANOS_PER_MILLI);
}

static void walk_from(PhrasesStage *stage, PhraseHost host) {
    PhraseWork start = begin_work(stage);
    walker_walk(stage->walker,
                rng_one_in(&stage->rng, WALK_MODEL_ONE_IN) ? stage->model : host.passage);
    end_work(stage, &stage->walks, start);
}

static bool work(PhrasesStage *stage) {
    runner_expect_nanos(stage->runner, stage->model_nanos);
    if (is_in_first_lessons(stage)) {
        teach_grader(stage, stage->model);
        return true;
    }
    ask_about_strings(stage);
    if (try_words(stage))
        return true;
    PhraseHost host = next_host(stage);
    if (!host.entry)
        return false;
    if (host.grade != GRADE_REJECTED && hosts_take_for_pool(stage->hosts, host.entry))
        questions_pool(&stage->questions, host.passage);
    if (host.grade != GRADE_REJECTED &&
        is_due(stage, stage->lessons,
               LESSONS_SHARE / (1 + stage->lesson_count / LESSONS_PER_SLOWDOWN)))
        teach_grader(stage, host.passage);
    fuzz_host(stage, host);
    if (stage->model_is_accepted && host.grade == GRADE_CLEAN &&
        is_due_by_yield(stage, stage->walks, WALKS_SHARE))
        walk_from(stage, host);
    return true;
}

static bool take_turn(void *self) {
    PhrasesStage *stage = self;
    if (!hosts_are_text(stage->hosts))
        return false;
    if (!stage->mutator)
        start_learning(stage);
    take_new_tokens(stage);
    PhraseWork start = begin_work(stage);
    bool worked = work(stage);
    end_work(stage, &stage->all, start);
    return worked;
}

/* Its random numbers are its own, so it takes none from a campaign on other data. */
static void *create(Runner *runner, const StageOptions *options) {
    PhrasesStage *stage = memory_new(1, sizeof *stage);
    stage->runner = runner;
    stage->notes = options->notes;
    stage->tokens = mutation_engine_tokens(options->engine);
    stage->rng = (Rng){rng_mix(options->rng->state)};
    stage->trims = stage_is_on(options, "trim");
    stage->hosts = hosts_new(runner, options->picker, options->notes, &stage->grader, &stage->rng);
    return stage;
}

static void destroy(void *self) {
    PhrasesStage *stage = self;
    if (stage->mutator) {
        phrase_mutator_free(stage->mutator);
        word_trials_free(stage->trials);
        walker_free(stage->walker);
        language_free(&stage->language);
    }
    questions_free(&stage->questions);
    hosts_free(stage->hosts);
    grader_free(&stage->grader);
    buffer_free(&stage->joined);
    free(stage);
}

const Stage phrases_stage = {.create = create, .turn = take_turn, .destroy = destroy};
