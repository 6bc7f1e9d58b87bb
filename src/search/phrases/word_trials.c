#include "search/phrases/word_trials.h"

#include "base/text.h"

#define MAX_PLACES 8U
#define MAX_OWNERS 64U
/* A form tells which words exist only if at most one in this many is clean in it. */
#define SELECTIVE_ONE_IN 3U
#define UNKNOWN_NAME "qj"

typedef struct TrialForm {
    const char *before, *after;
    unsigned role;
    bool all_words; /* and not only those that are likely to be names */
} TrialForm;

/* Some languages tell functions apart by the number of their arguments. The last form is tried
 * after each word that was clean as an owner. */
static const TrialForm forms[] = {
    {"(", ")", 0, false},
    {"", "(1)", ROLE_CALLED, false},
    {"(", ")", 0, true},
    {"", "." UNKNOWN_NAME, ROLE_OWNER, false},
    {"", "(1,1)", ROLE_CALLED, false},
    {"", "(1;1)", ROLE_CALLED, false},
    {"", "()", ROLE_CALLED, false},
    {"", "(1,1,1)", ROLE_CALLED, false},
    {".", "(1)", ROLE_MEMBER | ROLE_CALLED, false},
};
#define OWNER_FORM 3U
#define MEMBER_FORM (COUNT_OF(forms) - 1)

/* One form, for all words. */
typedef struct TrialRound {
    size_t form;
    size_t owner; /* the index of a word, for the form of members */
} TrialRound;

struct WordTrials {
    Runner *runner;
    Language *language;
    const Grader *grader;
    Buffer input, text;
    Passage place; /* in `input`, if that is not empty */
    Lexed lexed;
    LIST(TrialRound) rounds; /* the last is the current one */
    size_t next_word, tried;
    bool names_parse;   /* in the current form, even unknown ones */
    LIST(size_t) clean; /* the words that have been so in it */
};

WordTrials *word_trials_new(Runner *runner, Language *language, const Grader *grader) {
    WordTrials trials = {runner, language, .grader = grader};
    for (size_t form = MEMBER_FORM; form--;)
        LIST_ADD(&trials.rounds, (TrialRound){.form = form});
    return memory_copy(&trials, sizeof trials);
}

void word_trials_free(WordTrials *trials) {
    buffer_free(&trials->input);
    buffer_free(&trials->text);
    lexemes_free(&trials->lexed);
    free(trials->rounds.items);
    free(trials->clean.items);
    free(trials);
}

static Grade grade_in_place(WordTrials *trials, Bytes text) {
    return passage_grade(trials->runner, trials->grader,
                         passage_run(trials->place, trials->runner, text));
}

static bool try_place(WordTrials *trials, Bytes input, Extent extent, const char *before,
                      bool patience) {
    buffer_assign(&trials->input, (Bytes){input.data, extent.start});
    text_add(&trials->input, "%s ", before);
    size_t offset = trials->input.size;
    text_add(&trials->input, " ");
    buffer_append(&trials->input, extent_bytes(input, (Extent){extent.end, input.size}));
    trials->place = (Passage){buffer_bytes(&trials->input), {offset, offset}};
    if (grade_in_place(trials, text_bytes("(1)")) == GRADE_CLEAN &&
        (!patience || grade_in_place(trials, text_bytes(UNKNOWN_NAME "(1)")) != GRADE_CLEAN))
        return true;
    trials->input.size = 0;
    return false;
}

void word_trials_find_place(WordTrials *trials, Passage passage, bool patience) {
    if (trials->input.size || try_place(trials, passage.input, passage.extent, "", patience) ||
        try_place(trials, passage.input, passage.extent, "a=", patience))
        return;
    Lexed *lexed = &trials->lexed;
    language_read(trials->language, lexed, passage_text(passage));
    for (size_t i = lexed->lexemes.count, places = 0; i-- && places < MAX_PLACES;) {
        Phrase operand = phrase_at(lexed, PHRASE_OPERAND, i, 0);
        if (operand.end == i)
            continue;
        places++;
        Extent extent = phrase_extent(lexed, operand);
        size_t start = passage.extent.start;
        if (try_place(trials, passage.input, (Extent){start + extent.start, start + extent.end}, "",
                      patience))
            return;
    }
}

static Bytes write_trial(WordTrials *trials, TrialRound round, Bytes word) {
    trials->text.size = 0;
    if (round.form == MEMBER_FORM)
        buffer_append(&trials->text, vocabulary_word(trials->language->vocabulary, round.owner));
    buffer_append(&trials->text, text_bytes(forms[round.form].before));
    buffer_append(&trials->text, word);
    buffer_append(&trials->text, text_bytes(forms[round.form].after));
    return buffer_bytes(&trials->text);
}

static void end_round(WordTrials *trials) {

    TrialRound round = trials->rounds.items[--trials->rounds.count];
    Vocabulary *vocabulary = trials->language->vocabulary;
    size_t count =
        trials->clean.count * SELECTIVE_ONE_IN <= trials->tried ? trials->clean.count : 0;
    for (size_t i = 0; i < count; i++) {
        Bytes word = vocabulary_word(vocabulary, trials->clean.items[i]);
        vocabulary_note_use(vocabulary, lexemes_hash(word), forms[round.form].role, true);
        if (round.form == OWNER_FORM && i < MAX_OWNERS)
            LIST_ADD(&trials->rounds, (TrialRound){MEMBER_FORM, trials->clean.items[i]});
        language_read(trials->language, &trials->lexed,
                      round.form == OWNER_FORM ? word : write_trial(trials, round, word));
        pool_add(trials->language->pool, &trials->lexed, vocabulary);
    }
    trials->next_word = trials->tried = trials->clean.count = 0;
}

/* Returns false if the language lacks the form, which only one that parses any name can show. */
static bool begin_round(WordTrials *trials, TrialRound round) {
    bool calls_names = grade_in_place(trials, text_bytes(UNKNOWN_NAME "(1)")) != GRADE_REJECTED;
    trials->names_parse =
        grade_in_place(trials, write_trial(trials, round, text_bytes(UNKNOWN_NAME))) !=
        GRADE_REJECTED;
    return trials->names_parse || !calls_names;
}

static void learn(WordTrials *trials, TrialRound round, size_t index, Grade grade) {
    Vocabulary *vocabulary = trials->language->vocabulary;
    trials->tried++;
    if (grade == GRADE_CLEAN)
        LIST_ADD(&trials->clean, index);
    if (!forms[round.form].role && trials->names_parse)
        vocabulary_note_exchange(vocabulary, vocabulary_word(vocabulary, index),
                                 grade != GRADE_REJECTED);
}

bool word_trials_run(WordTrials *trials, size_t most) {
    if (!trials->input.size || !trials->rounds.count)
        return false;
    const Vocabulary *vocabulary = trials->language->vocabulary;
    TrialRound round = trials->rounds.items[trials->rounds.count - 1];

    size_t indices[EXECUTOR_MAX_BATCH], count = 0;
    bool goes_on = trials->next_word || begin_round(trials, round);
    for (; goes_on && trials->next_word < vocabulary_count(vocabulary) &&
           count < MIN(most, COUNT_OF(indices));
         trials->next_word++) {
        size_t index = trials->next_word;
        if (!forms[round.form].all_words && !vocabulary_is_name(vocabulary, index))
            continue;
        if (passage_queue(trials->place, trials->runner,
                          write_trial(trials, round, vocabulary_word(vocabulary, index))))
            indices[count++] = index;
        else if (count)
            break;
    }
    BatchResult batch = runner_run(trials->runner, REPORT_TRACES);
    for (size_t i = 0; i < MIN(batch.count, count); i++)
        learn(trials, round, indices[i],
              passage_grade(trials->runner, trials->grader, &batch.runs[i]));
    if (!goes_on || trials->next_word == vocabulary_count(vocabulary))
        end_round(trials);
    return true;
}
