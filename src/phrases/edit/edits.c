#include "phrases/edit/edits.h"

#include "phrases/edit/literals.h"

#define MAX_LOOKS 24U
#define FOCUS_REACH 4U
#define MAX_REPEATED_BYTES 2048U

#define DRAW(rng, forms) ((forms)[rng_below(rng, COUNT_OF(forms))])
#define BIT(kind) (1U << (kind))

static size_t draw_index(const PhraseEdit *edit, size_t count, unsigned looks) {
    Rng *rng = edit->writer->rng;
    if (edit->focus > count || looks >= MAX_LOOKS / 2)
        return rng_below(rng, count);
    size_t index = edit->focus + rng_below(rng, 2 * FOCUS_REACH + 1) - FOCUS_REACH;
    return index < count ? index : rng_below(rng, count);
}

static bool choose_phrase(PhraseEdit *edit, PhraseKind kind) {
    const Lexed *host = edit->writer->host;
    for (unsigned looks = 0; looks < MAX_LOOKS; looks++) {
        edit->place = phrase_at(host, kind, draw_index(edit, host->lexemes.count, looks),
                                (unsigned)rng_next(edit->writer->rng));
        if (edit->place.first < edit->place.end)
            return true;
    }
    return false;
}

static bool choose_lexeme(PhraseEdit *edit, unsigned kinds) {
    const Lexed *host = edit->writer->host;
    for (unsigned looks = 0; looks < MAX_LOOKS; looks++) {
        size_t index = draw_index(edit, host->lexemes.count, looks);
        edit->place = (Phrase){index, index + 1};
        if (BIT(lexed_kind(host, index)) & kinds)
            return true;
    }
    return false;
}

static bool choose_value(PhraseEdit *edit) {
    return choose_phrase(edit, rng_one_in(edit->writer->rng, 4) ? PHRASE_ITEM : PHRASE_OPERAND);
}

static PhraseKind any_kind(const PhraseEdit *edit) {
    return (PhraseKind)rng_below(edit->writer->rng, PHRASE_OPERATOR);
}

/* Chooses an empty place where a statement may start, and ends the last one if that is open. */
static void choose_statement_gap(PhraseEdit *edit) {
    const Lexed *host = edit->writer->host;
    size_t count = host->lexemes.count, index = count;
    for (unsigned looks = 0; looks < MAX_LOOKS && index == count && looks < count; looks++) {
        size_t drawn = draw_index(edit, count + 1, looks);
        index = phrase_starts_statement(host, drawn) ? drawn : count;
    }
    index = rng_one_in(edit->writer->rng, 3) ? count : index;
    edit->place = (Phrase){index, index};
    if (!phrase_starts_statement(host, index))
        writer_end_statement(edit->writer);
}

static Bytes chosen(const PhraseEdit *edit) {
    return phrase_bytes(edit->writer->host, edit->place);
}

static bool write_form(PhraseEdit *edit, const char *form) {
    writer_add_form(edit->writer, form, chosen(edit));
    return true;
}

static bool replace_word(PhraseEdit *edit) {
    if (!choose_lexeme(edit, BIT(LEXEME_WORD) | BIT(LEXEME_KEYWORD)))
        return false;
    PhraseWriter *writer = edit->writer;
    const Vocabulary *vocabulary = writer->language->vocabulary;
    const TextLexeme *old = &writer->host->lexemes.items[edit->place.first];
    unsigned role = vocabulary_role(writer->host, edit->place.first);
    Bytes word = {0};
    if (rng_one_in(writer->rng, 2))
        word = vocabulary_draw_near(vocabulary, old->hash, writer->rng);
    if (!word.size && old->kind == LEXEME_KEYWORD)
        word = vocabulary_draw_keyword(vocabulary, writer->rng);
    if (!word.size)
        word = vocabulary_draw(vocabulary, role, writer->rng);
    buffer_append(&writer->out, word);
    return word.size;
}

static bool replace_value(PhraseEdit *edit) {
    return choose_value(edit) && write_form(edit, "V");
}

static bool replace_literal(PhraseEdit *edit) {
    if (!choose_lexeme(edit, BIT(LEXEME_NUMBER) | BIT(LEXEME_STRING)))
        return false;
    PhraseWriter *writer = edit->writer;
    if (lexed_kind(writer->host, edit->place.first) == LEXEME_NUMBER)
        literals_add_number(&writer->out, writer->rng);
    else
        literals_add_string(&writer->out, chosen(edit), writer->language, writer->rng);
    return true;
}

static bool replace_operator(PhraseEdit *edit) {
    return choose_phrase(edit, PHRASE_OPERATOR) && write_form(edit, "O");
}

/* Replaces a phrase, or nothing, with one that another input had between the same neighbours. */
static bool replace_alike(PhraseEdit *edit) {
    PhraseWriter *writer = edit->writer;
    if (!choose_phrase(edit, any_kind(edit)))
        return false;
    if (rng_one_in(writer->rng, 4))
        edit->place.first = edit->place.end;
    Bytes phrase = pool_draw_for(writer->language->pool, writer->host, edit->place, writer->rng);
    writer_add_borrowed(writer, phrase, PHRASE_OPERAND, (Bytes){0});
    return phrase.size;
}

static bool change_list(PhraseEdit *edit) {
    static const char *const forms[] = {"A", "A", "E,V", "E,V", "V,E", "E;V", "E,W:V", "E,W=V"};
    if (!choose_phrase(edit, PHRASE_GROUP))
        return false;
    edit->place = (Phrase){edit->place.first + 1, edit->place.end - 1};
    return write_form(edit,
                      edit->place.first < edit->place.end ? DRAW(edit->writer->rng, forms) : "A");
}

static bool call_on_value(PhraseEdit *edit) {
    static const char *const forms[] = {
        "W(E)", "W(E)",     "W(E,A)", "W(V,E)",   "E.W(A)", "E.W(A)", "E.W(A)", "E.W",
        "E(A)", "W.W(E,A)", "W.X(E)", "W.X(E,A)", "EOW",    "EOW(A)", "K W(E)", "W.W(E)"};
    return choose_value(edit) && write_form(edit, DRAW(edit->writer->rng, forms));
}

static bool compute_with_value(PhraseEdit *edit) {
    static const char *const forms[] = {"EOV",   "EOV",   "VOE",    "OE",    "EO",    "K E",
                                        "E K V", "V K E", "(E)",    "[E]",   "[E,A]", "{W:E}",
                                        "E[V]",  "V[E]",  "E[V:V]", "V?E:V", "E.W=V", "E[V]=V"};
    return choose_value(edit) && write_form(edit, DRAW(edit->writer->rng, forms));
}

static bool add_suffix(PhraseEdit *edit) {
    PhraseWriter *writer = edit->writer;
    if (!choose_value(edit))
        return false;
    edit->place.first = edit->place.end;
    Bytes suffix = pool_draw(writer->language->pool, PHRASE_SUFFIX, writer->rng);
    writer_add_borrowed(writer, suffix, PHRASE_SUFFIX, (Bytes){0});
    return suffix.size;
}

/* Puts a phrase of the host into one of another input. */
static bool nest_in_other(PhraseEdit *edit) {
    PhraseWriter *writer = edit->writer;
    PhraseKind kind = rng_one_in(writer->rng, 4) ? PHRASE_STATEMENT : PHRASE_OPERAND;
    if (!choose_phrase(edit, kind))
        return false;
    PhraseKind outer = rng_one_in(writer->rng, 3)
                           ? (kind == PHRASE_STATEMENT ? PHRASE_CLAUSE : PHRASE_ITEM)
                           : kind;
    Bytes phrase = pool_draw(writer->language->pool, outer, writer->rng);
    writer_add_borrowed(writer, phrase, kind, chosen(edit));
    if (kind == PHRASE_STATEMENT)
        writer_end_statement(writer);
    return phrase.size;
}

static bool add_statement(PhraseEdit *edit) {
    static const char *const forms[] = {"S", "S", "S", "S", "SS", "N=V;M.W(A);", "N=V;W(M,A);"};
    choose_statement_gap(edit);
    return write_form(edit, DRAW(edit->writer->rng, forms));
}

/* Names a value, and uses the name. */
static bool name_value(PhraseEdit *edit) {
    static const char *const forms[] = {"N=E;S", "N=E;M.W(A);", "N=E;M[V]=V;W(M);", "N=E;M.W=V;S",
                                        "K N=E;S"};
    if (!choose_phrase(edit, PHRASE_STATEMENT))
        return false;
    Phrase value = edit->place;
    value.end -= lexed_kind(edit->writer->host, value.end - 1) == LEXEME_END;
    writer_add_form(edit->writer, DRAW(edit->writer->rng, forms),
                    phrase_bytes(edit->writer->host, value));
    return true;
}

static bool remove_phrase(PhraseEdit *edit) {
    return choose_phrase(edit, any_kind(edit));
}

static size_t draw_repeats(Rng *rng, size_t size) {
    size_t most = rng_one_in(rng, 8) ? (size_t)4 << rng_below(rng, 8) : 2;
    return 1 + rng_below(rng, MIN(most, MAX_REPEATED_BYTES / (size + 1)));
}

static bool repeat_phrase(PhraseEdit *edit) {
    PhraseKind kind = any_kind(edit);
    if (!choose_phrase(edit, kind))
        return false;
    PhraseWriter *writer = edit->writer;
    for (size_t count = draw_repeats(writer->rng, chosen(edit).size); count; count--) {
        write_form(edit, kind == PHRASE_ITEM || kind == PHRASE_OPERAND ? "E," : "E");
        if (kind == PHRASE_STATEMENT)
            writer_end_statement(writer);
    }
    return write_form(edit, "E");
}

/* With two phrases of a kind, one within the other, repeats what lies between them. Otherwise it
 * swaps them, or copies one over the other. */
static bool mix_phrases(PhraseEdit *edit) {
    PhraseKind kind = any_kind(edit);
    PhraseEdit other = {.writer = edit->writer, .focus = SIZE_MAX};
    if (!choose_phrase(edit, kind) || !choose_phrase(&other, kind))
        return false;
    PhraseWriter *writer = edit->writer;
    Bytes text = writer->host->text;
    Phrase early = edit->place.first <= other.place.first ? edit->place : other.place;
    Phrase late = edit->place.first <= other.place.first ? other.place : edit->place;
    Extent first = phrase_extent(writer->host, early), second = phrase_extent(writer->host, late);
    if (first.end <= second.start && rng_one_in(writer->rng, 3)) {
        edit->place = (Phrase){early.first, late.end};
        lexemes_join(&writer->out, extent_bytes(text, second));
        lexemes_join(&writer->out, extent_bytes(text, (Extent){first.end, second.start}));
        lexemes_join(&writer->out, extent_bytes(text, first));
    } else if (first.end >= second.end) {
        edit->place = early;
        size_t depth = 1 + draw_repeats(writer->rng, first.end - first.start);
        for (size_t i = 0; i < depth; i++)
            lexemes_join(&writer->out, extent_bytes(text, (Extent){first.start, second.start}));
        lexemes_join(&writer->out, extent_bytes(text, second));
        for (size_t i = 0; i < depth; i++)
            lexemes_join(&writer->out, extent_bytes(text, (Extent){second.end, first.end}));
    } else {
        lexemes_join(&writer->out, chosen(&other));
    }
    return true;
}

static bool guess_statement(PhraseEdit *edit) {
    static const char *const forms[] = {
        "K",         "K V",      "K N",         "K K",       "K(V)S",         "K(V){S}",
        "K{S}",      "K{S}K{S}", "K{S}K(N){S}", "K{S}K(V)",  "K(N K V)S",     "K(V){K V:S}",
        "K N(N){S}", "K S K",    "K S K V",     "K V K S K", "K V K V K V K", "K N K V K S K",
        "K K N",     "K K N(A)", "K N K N",     "N:S",       "OK N",          "K N:V;M"};
    choose_statement_gap(edit);
    write_form(edit, DRAW(edit->writer->rng, forms));
    writer_end_statement(edit->writer);
    return true;
}

/* Writes a few lexemes of any kind. A rejected input often lacks only its end. */
static bool guess_lexemes(PhraseEdit *edit) {
    static const char *const forms[] = {"K",  "K",   "K",   "K",  "W",   "N",   "N", "V", "V", "O",
                                        "()", "(N)", "(A)", "{}", "{S}", "[A]", ",", ";", ":", "S"};
    const Lexed *host = edit->writer->host;
    Rng *rng = edit->writer->rng;
    size_t count = host->lexemes.count;
    size_t first = rng_one_in(rng, 4) ? count : draw_index(edit, count + 1, 0), end = first;
    for (size_t removed = rng_below(rng, 2) * rng_below(rng, 4);
         removed && end < count && lexed_kind(host, end) != LEXEME_CLOSE; removed--)
        end = host->lexemes.items[end].partner + 1;
    edit->place = (Phrase){first, end};
    for (size_t added = 1 + rng_below(rng, (size_t)1 << rng_below(rng, 3)); added; added--)
        write_form(edit, DRAW(rng, forms));
    return true;
}

const PhraseEditor phrase_editors[PHRASE_EDITORS] = {
    {replace_word, 16, false},    {replace_value, 14, false},     {replace_literal, 8, false},
    {replace_operator, 2, false}, {replace_alike, 8, false},      {change_list, 8, false},
    {call_on_value, 12, false},   {compute_with_value, 5, false}, {add_suffix, 4, false},
    {nest_in_other, 8, false},    {add_statement, 5, false},      {name_value, 2, false},
    {remove_phrase, 1, false},    {repeat_phrase, 2, false},      {mix_phrases, 2, false},
    {guess_statement, 4, true},   {guess_lexemes, 6, true},
};
