#include "search/phrases/questions.h"

#include "base/text.h"

#include <ctype.h>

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

static bool is_parsed(Questions *questions, Passage passage) {
    Trace trace = trace_of(questions, passage, buffer_bytes(&questions->text));
    return trace.size && grader_grade(questions->grader, trace) != GRADE_REJECTED;
}

void questions_ask_pair(Questions *questions, Passage passage, Bytes text) {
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
    extent_replace(&questions->text, text, phrase_extent(lexed, (Phrase){index, index}),
                   text_bytes(strays[rng_below(questions->rng, COUNT_OF(strays))]));
    Trace broken = trace_of(questions, passage, buffer_bytes(&questions->text));
    if (ordinary.size && broken.size)
        grader_add_pair(questions->grader, (Trace){questions->hits.items, ordinary.size}, broken);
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

void questions_ask_keywords(Questions *questions, Passage passage) {
    ask_keywords_of(questions, passage, passage_text(passage), SIZE_MAX);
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
