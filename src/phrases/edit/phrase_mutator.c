#include "phrases/edit/phrase_mutator.h"

#include "phrases/edit/edits.h"

#include <math.h>

/* An editor has this many proposals drawn by their odds, before another editor is tried. */
#define MAX_PROPOSALS 5U
#define MAX_EDITORS 8U
/* What the odds are at least taken to be for an editor that explores, and for a word that fails. */
#define EXPLORING_ODDS 0.08F
#define FAILING_ODDS 0.02F
/* An editor starts as if it had earned this much at the average rate. */
#define PRIOR_REWARD 8.0F
#define MAX_WEIGHT_FACTOR 4.0F
/* The yields are halved whenever they add up to this. */
#define REWARD_MEMORY 512.0F

typedef struct EditorYield {
    float reward, cost;
} EditorYield;

/* A text and its lexemes. */
typedef struct Draft {
    Buffer text;
    Lexed lexed;
} Draft;

struct PhraseMutator {
    Language *language;
    Rng *rng;
    PhraseWriter writer;
    Lexed host;
    Grade grade;
    size_t focus;
    Draft drafts[2];
    EditorYield yields[PHRASE_EDITORS], total;
    float sums[PHRASE_EDITORS]; /* the weights up to and including each editor's */
};

PhraseMutator *phrase_mutator_new(Language *language, Rng *rng) {
    PhraseMutator mutator = {language, rng, .writer = {.language = language, .rng = rng}};
    return memory_copy(&mutator, sizeof mutator);
}

void phrase_mutator_free(PhraseMutator *mutator) {
    writer_free(&mutator->writer);
    lexemes_free(&mutator->host);
    for (size_t i = 0; i < COUNT_OF(mutator->drafts); i++) {
        buffer_free(&mutator->drafts[i].text);
        lexemes_free(&mutator->drafts[i].lexed);
    }
    free(mutator);
}

static void weigh_editors(PhraseMutator *mutator) {
    float rate = mutator->total.reward / (mutator->total.cost + 1), sum = 0;
    for (size_t i = 0; i < PHRASE_EDITORS; i++) {
        EditorYield yield = mutator->yields[i];
        float factor = (yield.reward + PRIOR_REWARD) / (rate * yield.cost + PRIOR_REWARD);
        factor = MIN(MAX(factor * factor, 1 / MAX_WEIGHT_FACTOR), MAX_WEIGHT_FACTOR);
        /* Only new syntax can mend an input that was rejected. */
        if (mutator->grade == GRADE_REJECTED && phrase_editors[i].explores)
            factor = 2 * MAX_WEIGHT_FACTOR;
        mutator->sums[i] = sum += (float)phrase_editors[i].weight * factor;
    }
}

void phrase_mutator_set_host(PhraseMutator *mutator, Bytes text, Grade grade, size_t focus) {
    language_read(mutator->language, &mutator->host, text);
    mutator->grade = grade;
    mutator->focus = focus;
    weigh_editors(mutator);
}

static size_t draw_editor(const PhraseMutator *mutator) {
    float drawn = (float)rng_fraction(mutator->rng) * mutator->sums[PHRASE_EDITORS - 1];
    size_t index = 0;
    while (index + 1 < PHRASE_EDITORS && mutator->sums[index] <= drawn)
        index++;
    return index;
}

/* Has an editor make `draft` of `text`, and sets `step` to that alone. Returns the odds, or -1. */
static float propose(PhraseMutator *mutator, size_t editor, const Lexed *text, size_t focus,
                     Draft *draft, PhraseRecipe *step) {
    const Language *language = mutator->language;
    PhraseWriter *writer = &mutator->writer;
    writer->host = text;
    writer->out.size = 0;
    bool is_focused = focus < text->text.size && !rng_one_in(mutator->rng, 3);
    PhraseEdit edit = {writer, .focus = is_focused ? lexed_index_at(text, focus) : SIZE_MAX};
    if (!phrase_editors[editor].propose(&edit))
        return -1;
    Extent old = phrase_extent(text, edit.place);
    if (bytes_equal(buffer_bytes(&writer->out), extent_bytes(text->text, old)))
        return -1;
    extent_replace(&draft->text, text->text, old, buffer_bytes(&writer->out));
    language_read(language, &draft->lexed, buffer_bytes(&draft->text));

    step->changed = (Extent){old.start, draft->text.size - (text->text.size - old.end)};

    step->syntax.count = step->meaning.count = 0;
    language_syntax_traits(text, &draft->lexed, step->changed, &step->syntax);
    language_meaning_traits(language, &draft->lexed, step->changed, &step->meaning);
    float parsed = odds_of(language->syntax, &step->syntax);
    if (phrase_editors[editor].explores)
        return MAX(sqrtf(parsed), EXPLORING_ODDS);
    return parsed * MAX(odds_of(language->meaning, &step->meaning), FAILING_ODDS);
}

static void add_traits(Traits *traits, const Traits *more) {
    for (size_t i = 0; i < more->count && traits->count < MAX_TRAITS; i++)
        traits->items[traits->count++] = more->items[i];
}

static bool edit_once(PhraseMutator *mutator, const Lexed *text, size_t focus, Draft *draft,
                      PhraseRecipe *recipe) {
    PhraseRecipe step = {0};
    for (unsigned editors = 0; editors < MAX_EDITORS; editors++) {
        size_t editor = draw_editor(mutator);
        for (unsigned proposals = 0; proposals < MAX_PROPOSALS; proposals++) {
            float odds = propose(mutator, editor, text, focus, draft, &step);
            if (odds < 0)
                break;
            if (rng_fraction(mutator->rng) >= odds)
                continue;
            add_traits(&recipe->syntax, &step.syntax);
            add_traits(&recipe->meaning, &step.meaning);

            recipe->editors |= 1U << editor;
            recipe->changed = step.changed;
            return true;
        }
    }
    return false;
}

Bytes phrase_mutator_mutate(PhraseMutator *mutator, PhraseRecipe *recipe) {
    static const uint8_t counts[] = {1, 1, 1, 1, 2, 2, 2, 3};
    recipe->syntax.count = recipe->meaning.count = recipe->editors = 0;
    recipe->changed = (Extent){0};

    const Lexed *text = &mutator->host;
    size_t focus = mutator->focus;
    for (size_t i = 0, count = counts[rng_below(mutator->rng, sizeof counts)]; i < count; i++) {
        Draft *draft = &mutator->drafts[i % 2];
        if (!edit_once(mutator, text, focus, draft, recipe))
            break;
        text = &draft->lexed;
        focus = recipe->changed.start;
    }
    return text->text;
}

static void learn_yield(PhraseMutator *mutator, uint32_t editors, PhraseOutcome outcome) {
    float share = 1 / (float)MAX(__builtin_popcount(editors), 1);
    for (; editors; editors &= editors - 1) {
        EditorYield *yield = &mutator->yields[__builtin_ctz(editors)];
        yield->reward += outcome.reward * share;
        yield->cost += outcome.cost * share;
    }
    mutator->total.reward += outcome.reward;
    mutator->total.cost += outcome.cost;
    if (mutator->total.reward < REWARD_MEMORY)
        return;
    mutator->total = (EditorYield){mutator->total.reward / 2, mutator->total.cost / 2};
    for (size_t i = 0; i < PHRASE_EDITORS; i++)
        mutator->yields[i] =
            (EditorYield){mutator->yields[i].reward / 2, mutator->yields[i].cost / 2};
}

static void note_clean_words(PhraseMutator *mutator, Bytes mutant, const PhraseRecipe *recipe) {
    Vocabulary *vocabulary = mutator->language->vocabulary;
    Lexed *lexed = &mutator->drafts[0].lexed;
    lexemes_read(lexed, mutant, mutator->language->comments);
    for (size_t i = lexed_index_at(lexed, recipe->changed.start);
         i < lexed->lexemes.count && lexed->lexemes.items[i].start < recipe->changed.end; i++)
        if (lexed_kind(lexed, i) == LEXEME_WORD)
            vocabulary_note_use(vocabulary, lexed->lexemes.items[i].hash, vocabulary_role(lexed, i),
                                false);
}

/* A fault that the host had already says nothing about the change. */
void phrase_mutator_learn(PhraseMutator *mutator, Bytes mutant, const PhraseRecipe *recipe,
                          PhraseOutcome outcome) {
    Language *language = mutator->language;
    learn_yield(mutator, recipe->editors, outcome);
    bool is_parsed = outcome.grade != GRADE_REJECTED, is_clean = outcome.grade == GRADE_CLEAN;
    if (is_parsed || outcome.host != GRADE_REJECTED)
        odds_learn(language->syntax, &recipe->syntax, is_parsed);
    if (is_clean || (is_parsed && outcome.host == GRADE_CLEAN))
        odds_learn(language->meaning, &recipe->meaning, is_clean);
    if (is_clean && recipe->meaning.count)
        note_clean_words(mutator, mutant, recipe);
}
