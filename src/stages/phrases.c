/* Learns the language that a target reads, and changes entries by whole phrases of it. */
#include "base/clock.h"
#include "base/text.h"
#include "phrases/text/cuts.h"
#include "search/mutation_engine.h"
#include "search/phrases/phrase_trim.h"
#include "search/phrases/questions.h"
#include "search/phrases/word_trials.h"
#include "search/pick.h"
#include "stages/stage.h"

#define TURN_NANOS UINT64_C(1500000)
#define MIN_TURN_RUNS 4U
#define MAX_TURN_RUNS 64U
/* The stage works while at least one entry in this many is text. */
#define TEXT_ONE_IN 4U
#define MAX_PICKS 8U

/* The grader sees this many pairs at a time. The first are all of one seed, and later ones get a
 * share of the time that falls ever lower. */
#define PAIRS_AT_ONCE 8U
#define FIRST_PAIRS 48U
#define PATIENT_PAIRS 256U
#define PAIRS_SHARE 0.3
#define PAIRS_PER_SLOWDOWN 64U
/* The parts of the stage's time that trimming, the target's strings and its words may take. */
#define TRIM_SHARE 0.3
#define STRINGS_SHARE 0.15
#define TRIALS_SHARE 0.3
/* Where even a seed takes this long, a shorter input saves little, and its search costs much. */
#define SLOW_NANOS UINT64_C(5000000)
#define SLOW_TRIM_SHARE 0.05

typedef struct PhraseNotes {
    unsigned graded_at; /* the grader's version, plus 1 */
    Grade grade;
    bool is_text, is_trimmed, is_pooled;
} PhraseNotes;

typedef struct PhrasesStage {
    Runner *runner;
    Picker *picker;
    Notes *notes;
    Material tokens;
    size_t tokens_seen[DICTIONARY_SLOTS];
    Rng rng;
    bool trims;

    LIST(PhraseNotes) entries; /* by index */
    size_t texts, graded;      /* among those */
    LIST(uint32_t) untrimmed;  /* the indices of new texts; the last is taken first */
    Passage model;             /* of the first text, which is likely to be a seed */
    uint64_t model_nanos;
    LIST(uint32_t) accepted; /* the indices of texts that were so when they were first graded */

    /* These are made once there is text. */
    Language language;
    Grader grader;
    PhraseMutator *mutator;
    Questions questions;
    WordTrials *trials;
    Lexed lexed;

    uint64_t pairs, pairs_nanos;
    PhraseCuts cuts;
    Buffer shorter;
    bool knows_comments;
    size_t strings_seen;
    uint64_t nanos, trim_nanos, strings_nanos, trials_nanos;
    PhraseRecipe recipes[MAX_TURN_RUNS];
} PhrasesStage;

/* A text that mutants are made of. */
typedef struct PhraseHost {
    Entry *entry;
    Passage passage;
    Grade grade;
} PhraseHost;

static void note_new_entries(PhrasesStage *stage) {
    const Corpus *corpus = runner_corpus(stage->runner);
    InputForm form = runner_input_form(stage->runner);
    for (size_t i = stage->entries.count; i < corpus_size(corpus); i++) {
        Passage passage = passage_around(corpus_entry(corpus, i)->input, form, 0);
        bool is_text = lexemes_are_text(passage_text(passage));
        LIST_ADD(&stage->entries, (PhraseNotes){.is_text = is_text});
        if (is_text && !stage->texts++) {
            stage->model = passage;
            stage->model_nanos = corpus_entry(corpus, i)->nanos;
        }
        if (is_text && stage->trims)
            LIST_ADD(&stage->untrimmed, (uint32_t)i);
    }
}

static PhraseNotes *notes_for(PhrasesStage *stage, const Entry *entry) {
    note_new_entries(stage);
    return &stage->entries.items[entry->index];
}

static void start_learning(PhrasesStage *stage) {
    Runner *runner = stage->runner;
    stage->language = language_new();
    stage->mutator = phrase_mutator_new(&stage->language, &stage->rng);
    stage->questions = (Questions){runner, &stage->language, &stage->grader, .rng = &stage->rng};
    stage->trials = word_trials_new(runner, &stage->language, &stage->grader);
    PathList paths = {0};
    runner_add_modules(runner, &paths);
    for (size_t i = 0; i < paths.count; i++)
        language_add_program(&stage->language, paths.items[i]);
    path_list_free(&paths);
    const Program *program = runner_program(runner);
    for (size_t i = 0; i < program->sites.count; i++)
        vocabulary_add_string(stage->language.vocabulary, program->sites.items[i].token, true);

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

/* An entry that is no longer favoured has no trace, and is of no more use. */
static Grade grade_of(PhrasesStage *stage, const Entry *entry) {
    PhraseNotes *notes = notes_for(stage, entry);
    if (notes->graded_at != stage->grader.version + 1) {
        Trace trace = corpus_trace(runner_corpus(stage->runner), entry);
        notes->grade = trace.size ? grader_grade(&stage->grader, trace) : GRADE_REJECTED;
        if (!notes->graded_at && notes->grade != GRADE_REJECTED)
            LIST_ADD(&stage->accepted, entry->index);
        notes->graded_at = stage->grader.version + 1;
    }
    return notes->grade;
}

static PhraseHost host_of(PhrasesStage *stage, Entry *entry) {
    size_t focus = (size_t)notes_of(stage->notes, entry)->focus - 1;
    size_t offset = focus < entry->input.size && !rng_one_in(&stage->rng, 4)
                        ? focus
                        : rng_below(&stage->rng, entry->input.size);
    return (PhraseHost){entry,
                        passage_around(entry->input, runner_input_form(stage->runner), offset),
                        grade_of(stage, entry)};
}

/* Has no entry if the picker offers no text. */
static PhraseHost pick_host(PhrasesStage *stage) {
    /* Most entries have an error, after which a change is not run. */
    static const unsigned taken_one_in[] = {
        [GRADE_REJECTED] = 24, [GRADE_FAILED] = 3, [GRADE_CLEAN] = 1};
    Entry *best = NULL;
    for (unsigned picks = 0; picks < MAX_PICKS; picks++) {
        Entry *entry = pick_entry(stage->picker, stage->runner, &stage->rng);
        if (!notes_for(stage, entry)->is_text)
            continue;
        best = best && grade_of(stage, best) > grade_of(stage, entry) ? best : entry;
        if (rng_one_in(&stage->rng, taken_one_in[grade_of(stage, entry)]))
            return host_of(stage, entry);
    }
    /* Where accepted inputs are slow, the picker offers few of them. */
    for (unsigned picks = 0; best && grade_of(stage, best) == GRADE_REJECTED &&
                             stage->accepted.count && picks < MAX_PICKS;
         picks++) {
        size_t count = stage->accepted.count;
        Entry *entry = corpus_entry(
            runner_corpus(stage->runner),
            stage->accepted
                .items[count - 1 - rng_below(&stage->rng, 1 + rng_below(&stage->rng, count))]);
        best = entry->favoured_for && runner_expect(stage->runner, entry) ? entry : best;
    }
    return best ? host_of(stage, best) : (PhraseHost){0};
}

static void pool_passage(PhrasesStage *stage, Passage passage) {
    if (stage->grader.sign)
        questions_ask_keywords(&stage->questions, passage);
    language_read(&stage->language, &stage->lexed, passage_text(passage));
    language_add_text(&stage->language, &stage->lexed);
}

static void pool_host(PhrasesStage *stage, PhraseHost host) {
    PhraseNotes *notes = notes_for(stage, host.entry);
    if (notes->is_pooled || host.grade == GRADE_REJECTED)
        return;
    notes->is_pooled = true;
    pool_passage(stage, host.passage);
}

/* The first text that is accepted shows what comments and keywords there are. */
static void learn_from_model(PhrasesStage *stage, Passage passage) {
    const Run *run = passage_run(passage, stage->runner, passage_text(passage));
    if (!run || grader_grade(&stage->grader, runner_trace(stage->runner, run)) == GRADE_REJECTED)
        return;
    stage->knows_comments = true;
    stage->model = passage;
    questions_ask_comments(&stage->questions, passage);
    pool_passage(stage, passage);
}

/* The sign of acceptance must not be something that only this text has, so some lack much of it. */
static Bytes ordinary_text(PhrasesStage *stage, Bytes text) {
    static const char *const least[] = {"1", "a=1", "a"};
    if (rng_one_in(&stage->rng, 5))
        return text_bytes(least[rng_below(&stage->rng, COUNT_OF(least))]);
    if (!stage->cuts.count || rng_one_in(&stage->rng, 2))
        return phrase_mutator_mutate(stage->mutator, stage->recipes);
    size_t index = rng_below(&stage->rng, 1 + stage->cuts.count / 4);
    cut_apply(&stage->shorter, text, stage->cuts.items[index]);
    return buffer_bytes(&stage->shorter);
}

static void teach_grader(PhrasesStage *stage, Passage passage) {
    uint64_t start = runner_now(stage->runner);
    Bytes text = passage_text(passage);
    phrase_mutator_set_host(stage->mutator, text, GRADE_CLEAN, SIZE_MAX);
    language_read(&stage->language, &stage->lexed, text);
    cuts_list(&stage->cuts, &stage->lexed);
    for (unsigned i = 0; i < PAIRS_AT_ONCE; i++)
        questions_ask_pair(&stage->questions, passage, i ? ordinary_text(stage, text) : text);
    grader_decide(&stage->grader);
    stage->pairs += PAIRS_AT_ONCE;
    if (stage->pairs >= FIRST_PAIRS && stage->grader.sign && !stage->knows_comments)
        learn_from_model(stage, passage);
    if (stage->knows_comments)
        word_trials_find_place(stage->trials, passage, stage->pairs < PATIENT_PAIRS);
    stage->pairs_nanos += runner_now(stage->runner) - start;
}

static void learn_from_batch(PhrasesStage *stage, PhraseHost host, BatchResult batch) {
    Runner *runner = stage->runner;
    Passage passage = host.passage;
    for (size_t i = 0; i < batch.count; i++) {
        const Run *run = &batch.runs[i];
        const PhraseRecipe *recipe = &stage->recipes[i];
        Trace trace = runner_trace(runner, run);
        PhraseOutcome outcome = {host.grade, GRADE_FAILED, batch.finds[i].reward,
                                 (float)runner_cost(runner, run)};
        if (run->status == RUN_OK && trace.size)
            outcome.grade = grader_grade(&stage->grader, trace);
        else if (run->status == RUN_REJECTED)
            outcome.grade = GRADE_REJECTED;
        /* The runner may have tidied the options. */
        Bytes mutant = {run->input.data + passage.extent.start, recipe->changed.end};
        if (passage.extent.start + mutant.size > run->input.size)
            continue;
        mutant.size += mutant.size + passage.extent.start < run->input.size;
        phrase_mutator_learn(stage->mutator, mutant, recipe, outcome);
        if (batch.finds[i].entry)
            notes_set_focus(stage->notes, batch.finds[i].entry,
                            passage.extent.start + recipe->changed.start);
    }
}

static size_t runs_in_turn(uint64_t nanos) {
    return MIN(MAX(TURN_NANOS / (nanos + 1), MIN_TURN_RUNS), MAX_TURN_RUNS);
}

static void fuzz_host(PhrasesStage *stage, PhraseHost host) {
    Runner *runner = stage->runner;
    Entry *entry = host.entry;
    uint64_t start = runner_now(runner);
    double before = runner_reward(runner);
    size_t focus = (size_t)notes_of(stage->notes, entry)->focus - 1 - host.passage.extent.start;
    phrase_mutator_set_host(stage->mutator, passage_text(host.passage), host.grade, focus);
    size_t runs = runs_in_turn(entry->nanos);
    for (size_t tries = 0, made = 0; tries < runs; tries++)
        made += passage_queue(host.passage, runner,
                              phrase_mutator_mutate(stage->mutator, &stage->recipes[made]));
    learn_from_batch(stage, host, runner_run(runner, REPORT_TRACES));

    if (runner_reward(runner) - before < EDGE_REWARD)
        corpus_charge(runner_corpus(runner), entry,
                      (float)(runner_now(runner) - start) / NANOS_PER_MILLI);
}

/* Has no entry if no new one needs trimming. */
static PhraseHost trim_newest(PhrasesStage *stage) {
    Runner *runner = stage->runner;
    Corpus *corpus = runner_corpus(runner);
    while (stage->untrimmed.count) {
        Entry *entry = corpus_entry(corpus, stage->untrimmed.items[--stage->untrimmed.count]);
        if (notes_for(stage, entry)->is_trimmed || !phrase_trim_has_edges(corpus, entry) ||
            grade_of(stage, entry) == GRADE_REJECTED || !runner_expect(runner, entry))
            continue;
        uint64_t start = runner_now(runner);
        PhraseHost host = host_of(stage, entry);
        host.entry = phrase_trim(runner, &stage->language, &stage->grader, entry, &host.passage);
        host.grade = grade_of(stage, host.entry);
        notes_for(stage, host.entry)->is_trimmed = true;
        stage->trim_nanos += runner_now(runner) - start;
        return host;
    }
    return (PhraseHost){0};
}

static bool is_within(const PhrasesStage *stage, uint64_t nanos, double share) {
    return (double)nanos < share * (double)stage->nanos && runner_can_run(stage->runner);
}

static void ask_about_strings(PhrasesStage *stage) {
    const Dictionary *strings = stage->language.strings;
    while (stage->knows_comments && stage->strings_seen < dictionary_count(strings) &&
           is_within(stage, stage->strings_nanos, STRINGS_SHARE)) {
        uint64_t start = runner_now(stage->runner);
        questions_ask_string(&stage->questions, stage->model,
                             dictionary_token(strings, stage->strings_seen++));
        stage->strings_nanos += runner_now(stage->runner) - start;
    }
}

static bool try_words(PhrasesStage *stage) {
    if (!is_within(stage, stage->trials_nanos, TRIALS_SHARE))
        return false;
    uint64_t start = runner_now(stage->runner);
    runner_expect_nanos(stage->runner, stage->model_nanos);
    bool ran = word_trials_run(stage->trials, runs_in_turn(stage->model_nanos));
    stage->trials_nanos += runner_now(stage->runner) - start;
    return ran;
}

static bool work(PhrasesStage *stage) {
    if (stage->pairs < FIRST_PAIRS) {
        teach_grader(stage, stage->model);
        return true;
    }
    for (; stage->graded < stage->entries.count; stage->graded++)
        if (stage->entries.items[stage->graded].is_text)
            grade_of(stage, corpus_entry(runner_corpus(stage->runner), stage->graded));
    ask_about_strings(stage);
    if (try_words(stage))
        return true;
    PhraseHost host = {0};
    if (is_within(stage, stage->trim_nanos,
                  stage->model_nanos < SLOW_NANOS ? TRIM_SHARE : SLOW_TRIM_SHARE))
        host = trim_newest(stage);
    if (!host.entry)
        host = pick_host(stage);
    if (!host.entry)
        return false;
    pool_host(stage, host);
    if (is_within(stage, stage->pairs_nanos,
                  PAIRS_SHARE * PAIRS_PER_SLOWDOWN / (double)(PAIRS_PER_SLOWDOWN + stage->pairs)) &&
        host.grade != GRADE_REJECTED)
        teach_grader(stage, host.passage);
    fuzz_host(stage, host);
    return true;
}

static bool take_turn(void *self) {
    PhrasesStage *stage = self;
    note_new_entries(stage);
    if (stage->texts * TEXT_ONE_IN < stage->entries.count)
        return false;
    if (!stage->mutator)
        start_learning(stage);
    take_new_tokens(stage);
    uint64_t start = runner_now(stage->runner);
    bool worked = work(stage);
    stage->nanos += runner_now(stage->runner) - start;
    return worked;
}

/* Its random numbers are its own, so a campaign on other data is the same without it. */
static void *create(Runner *runner, const StageOptions *options) {
    PhrasesStage *stage = memory_new(1, sizeof *stage);
    stage->runner = runner;
    stage->picker = options->picker;
    stage->notes = options->notes;
    stage->tokens = mutation_engine_tokens(options->engine);
    stage->rng = (Rng){rng_mix(options->rng->state)};
    stage->trims = stage_is_on(options, "trim");
    return stage;
}

static void destroy(void *self) {
    PhrasesStage *stage = self;
    if (stage->mutator) {
        phrase_mutator_free(stage->mutator);
        word_trials_free(stage->trials);
        language_free(&stage->language);
    }
    questions_free(&stage->questions);
    grader_free(&stage->grader);
    lexemes_free(&stage->lexed);
    free(stage->entries.items);
    free(stage->untrimmed.items);
    free(stage->cuts.items);
    buffer_free(&stage->shorter);
    free(stage->accepted.items);
    free(stage);
}

const Stage phrases_stage = {.create = create, .turn = take_turn, .destroy = destroy};
