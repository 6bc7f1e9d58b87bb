#include "search/phrases/questions.h"

#include "base/text.h"
#include "phrases/text/cuts.h"

#include <ctype.h>
#include <string.h>

#define PAIRS_PER_LESSON 8U
#define MAX_KEYWORD_QUESTIONS 16U

#define LEAST_CODE_LEXEMES 4U

void questions_free(Questions *questions) {
    buffer_free(&questions->text);
    lexemes_free(&questions->lexed);
    free(questions->hits.items);
}

/* The trace is empty unless the run ended well. */
static Trace trace_of(Questions *questions, Passage passage, Bytes text) {
    const Run *run = passage_run(passage, questions->runner, text);
    return run ? runner_trace(questions->runner, run) : (Trace){0};
}

Grade questions_grade(Questions *questions, Passage passage, Bytes text) {
    Trace trace = trace_of(questions, passage, text);
    return trace.size ? grader_grade(questions->grader, trace) : GRADE_REJECTED;
}

static bool is_parsed(Questions *questions, Passage passage) {
    return questions_grade(questions, passage, buffer_bytes(&questions->text)) != GRADE_REJECTED;
}

static bool have_same_edges(Trace one, Trace other) {
    size_t same = 0;
    while (same < MIN(one.size, other.size) &&
           hit_counter(one.hits[same]) == hit_counter(other.hits[same]))
        same++;
    return same == MAX(one.size, other.size);
}

static void ask_pair(Questions *questions, Passage passage, Bytes text) {
    /* No lexeme is in most of these, or the lexer's counter for it would part the pairs best. The
     * parser must also get to the end of some, for the same reason. */
    static const char *const strays[] = {")",  "]",  "}",  "(",    "[",   "{(",
                                         " *", " =", " &", " ,,=", " *,:"};
    Trace ordinary = trace_of(questions, passage, text);
    questions->hits.count = 0;
    for (size_t i = 0; i < ordinary.size; i++)
        LIST_ADD(&questions->hits, ordinary.hits[i]);

    Lexed *lexed = &questions->lexed;
    language_read(questions->language, lexed, text);
    size_t index = lexed->lexemes.count;
    /* An error at the end leaves the whole parser covered, so that only what follows it is lost. */
    if (rng_one_in(questions->rng, 4))
        index = rng_below(questions->rng, index + 1);
    /* A bracket that the language lacks is an error of its lexer, which may report that elsewhere.
     */
    const char *stray = strays[rng_below(questions->rng, COUNT_OF(strays))];
    if (strchr("[]{}", *stray) && !(text.size && memchr(text.data, *stray, text.size)))
        stray = strchr("[{", *stray) ? "(" : ")";
    /* A keyword may open a block, or end one too many. */
    Bytes keyword = rng_one_in(questions->rng, 4)
                        ? vocabulary_draw_keyword(questions->language->vocabulary, questions->rng)
                        : (Bytes){0};
    extent_replace(&questions->text, text, phrase_extent(lexed, (Phrase){index, index}),
                   keyword.size ? keyword : text_bytes(stray));
    Trace broken = trace_of(questions, passage, buffer_bytes(&questions->text));
    ordinary.hits = questions->hits.items;
    /* An earlier error, or a comment, has kept the parser from seeing any difference. */
    if (ordinary.size && broken.size && !have_same_edges(ordinary, broken))
        grader_add_pair(questions->grader, ordinary, broken);
}

/* The sign of acceptance must not be something that only this text has, so some texts lack much of
 * it. Nor must it be success, so some call a name that is unknown. Returns false to leave it to a
 * mutant. */
static bool make_ordinary(Buffer *ordinary, const Lexed *lexed, const PhraseCuts *cuts, Rng *rng) {
    static const char *const least[] = {"1", "a=1", "a"};
    size_t choice = rng_below(rng, 8);
    if (choice == 0) {
        buffer_assign(ordinary, text_bytes(least[rng_below(rng, COUNT_OF(least))]));
        return true;
    }
    if (choice < 3 && cuts->count) {
        cut_apply(ordinary, lexed->text, cuts->items[rng_below(rng, 1 + cuts->count / 4)]);
        return true;
    }
    for (size_t looks = 0; choice < 6 && looks < lexed->lexemes.count; looks++) {
        size_t index = rng_below(rng, lexed->lexemes.count);
        if (lexed_kind(lexed, index) == LEXEME_NUMBER ||
            lexed_kind(lexed, index) == LEXEME_STRING) {
            extent_replace(ordinary, lexed->text, phrase_extent(lexed, (Phrase){index, index + 1}),
                           text_bytes("qj(1)"));
            return true;
        }
    }
    return false;
}

void questions_teach_grader(Questions *questions, Passage passage, PhraseMutator *mutator) {
    Bytes text = passage_text(passage);
    Lexed lexed = {0};
    PhraseCuts cuts = {0};
    Buffer ordinary = {0};
    PhraseRecipe recipe;
    language_read(questions->language, &lexed, text);
    cuts_list(&cuts, &lexed);
    phrase_mutator_set_host(mutator, text, GRADE_CLEAN, SIZE_MAX);
    ask_pair(questions, passage, text);
    for (unsigned i = 1; i < PAIRS_PER_LESSON; i++)
        ask_pair(questions, passage,
                 make_ordinary(&ordinary, &lexed, &cuts, questions->rng)
                     ? buffer_bytes(&ordinary)
                     : phrase_mutator_mutate(mutator, &recipe));
    grader_decide(questions->grader);
    lexemes_free(&lexed);
    free(cuts.items);
    buffer_free(&ordinary);
}

void questions_ask_comments(Questions *questions, Passage passage) {
    unsigned comments = 0;
    for (unsigned i = 0; i < COMMENT_STYLES; i++) {
        buffer_assign(&questions->text, passage_text(passage));
        text_add(&questions->text, "\n%s ) ] } ( %s", comment_styles[i].open,
                 comment_styles[i].close);
        comments |= (unsigned)is_parsed(questions, passage) << i;
    }
    /* A parser that takes them all has stopped reading before the end. */
    questions->language->comments = comments + 1 == 1U << COMMENT_STYLES ? 0 : comments;
}

/* Whether the text is still parsed with another name for every use of one of its words. */
static bool is_name(Questions *questions, Passage passage, size_t index) {
    const Lexed *lexed = &questions->lexed;
    /* The first letter may tell one kind of name from another. */
    uint8_t first = lexed_bytes(lexed, index).data[0];
    Bytes name = text_bytes(first == '$' ? "$qj" : isupper(first) ? "Qj" : "qj");
    buffer_assign(&questions->text, lexed->text);
    for (size_t i = lexed->lexemes.count; i--;) {
        const TextLexeme *lexeme = &lexed->lexemes.items[i];
        if (lexeme->hash == lexed->lexemes.items[index].hash)
            buffer_replace(&questions->text, lexeme->start, lexeme->end - lexeme->start, name);
    }
    return is_parsed(questions, passage);
}

/* Two operands seldom meet, and a call seldom starts a statement with a block. */
static bool may_be_keyword(const Lexed *lexed, size_t index) {
    LexemeKind before = lexed_kind(lexed, index - 1), after = lexed_kind(lexed, index + 1);
    Bytes word = lexed_bytes(lexed, index);
    if (lexed_kind(lexed, index) != LEXEME_WORD || before == LEXEME_DOT || word.size < 2)
        return false;
    size_t end = lexed->lexemes.items[index].end;
    return phrase_ends_operand(lexed, index - 1) || phrase_ends_operand(lexed, index + 1) ||
           phrase_starts_statement(lexed, index) ||
           (after == LEXEME_OPEN &&
            lexed_kind(lexed, lexed->lexemes.items[index + 1].partner + 1) == LEXEME_OPEN) ||
           (after != LEXEME_OPERATOR && end < lexed->text.size && lexed->text.data[end] == ' ');
}

/* The words in the first `size` bytes of `text`, which is accepted in the passage's place. */
static void ask_keywords_of(Questions *questions, Passage passage, Bytes text, size_t size) {
    Vocabulary *vocabulary = questions->language->vocabulary;
    Lexed *lexed = &questions->lexed;
    lexemes_read(lexed, text, questions->language->comments);
    for (size_t i = 0, asked = 0, end = lexed_index_at(lexed, size);
         i < end && asked < MAX_KEYWORD_QUESTIONS; i++) {
        Bytes word = lexed_bytes(lexed, i);
        if (may_be_keyword(lexed, i) && vocabulary_may_ask(vocabulary, word)) {
            vocabulary_note_exchange(vocabulary, word, is_name(questions, passage, i));
            asked++;
        }
    }
}

void questions_pool(Questions *questions, Passage passage) {
    if (questions->grader->sign)
        ask_keywords_of(questions, passage, passage_text(passage), SIZE_MAX);
    language_read(questions->language, &questions->lexed, passage_text(passage));
    language_add_text(questions->language, &questions->lexed);
}

/* Messages have few brackets and operators, and statements in capitals need none. */
static bool looks_like_code(const Lexed *lexed) {
    size_t signs = 0, capitals = 0;
    for (size_t i = 0; i < lexed->lexemes.count; i++) {
        LexemeKind kind = lexed_kind(lexed, i);
        Bytes bytes = lexed_bytes(lexed, i);
        if (kind == LEXEME_STRAY)
            return false;
        signs += kind == LEXEME_OPEN || kind == LEXEME_CLOSE || bytes.data[0] == ';' ||
                 bytes.data[0] == '=';
        capitals += kind == LEXEME_WORD && bytes.size > 1 && isupper(bytes.data[1]);
    }
    return lexed->lexemes.count >= LEAST_CODE_LEXEMES && (signs > 2 || capitals > 1);
}

/* A program completes its own statements as printf does. */
static void fill_in_formats(Buffer *text) {
    for (size_t i = 0; i + 1 < text->size; i++)
        if (text->data[i] == '%' && isalpha(text->data[i + 1]))
            buffer_replace(text, i, 2, text_bytes(text->data[i + 1] == 'd' ? "1" : "a"));
}

void questions_ask_string(Questions *questions, Passage passage, Bytes string) {
    Lexed *lexed = &questions->lexed;
    lexemes_read(lexed, string, questions->language->comments);
    if (!looks_like_code(lexed))
        return;
    /* It may be a whole input, or a definition that needs something after it. */
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        buffer_assign(&questions->text, string);
        fill_in_formats(&questions->text);
        size_t size = questions->text.size;
        if (attempt) {
            text_add(&questions->text, "\n");
            buffer_append(&questions->text, passage_text(passage));
        }
        if (is_parsed(questions, passage)) {
            Buffer accepted = {0};
            buffer_assign(&accepted, buffer_bytes(&questions->text));
            ask_keywords_of(questions, passage, buffer_bytes(&accepted), size);
            language_read(questions->language, lexed, (Bytes){accepted.data, size});
            language_add_text(questions->language, lexed);
            buffer_free(&accepted);
            break;
        }
    }
}
