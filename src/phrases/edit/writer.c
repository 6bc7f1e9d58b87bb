#include "phrases/edit/writer.h"

#include "base/text.h"
#include "phrases/edit/literals.h"

#define MAX_DEPTH 2U
#define MAX_LOOKS 8U

#define DRAW(rng, forms) ((forms)[rng_below(rng, COUNT_OF(forms))])

/* Guesses, of which the odds soon leave those that the language has. */
static const char *const value_forms[] = {
    "W",   "W",       "W(A)",   "W(A)",      "W.W", "W.W(A)",   "W.X(A)", "V.W(A)",
    "[A]", "[V,V,V]", "{N:V}",  "{W:V,W:V}", "{A}", "(V)",      "VOV",    "OV",
    "K",   "K V",     "K W(A)", "V[V]",      "OW",  "(K V K V)"};
static const char *const statement_forms[] = {"V",     "W(V)",   "N=V", "N=V",   "NOV", "N.W(A)",
                                              "N.W=V", "N[V]=V", "K V", "K N=V", "W V", "W V,V"};

void writer_free(PhraseWriter *writer) {
    buffer_free(&writer->out);
    lexemes_free(&writer->borrowed);
}

static bool is_made_up(const PhraseWriter *writer, const Lexed *lexed, size_t index) {
    return lexed_kind(lexed, index) == LEXEME_WORD && lexed_kind(lexed, index - 1) != LEXEME_DOT &&
           !vocabulary_has(writer->language->vocabulary, lexed->lexemes.items[index].hash);
}

/* The same `choice` gives the same name. A host may have taken its names from the vocabulary. */
static Bytes host_name(const PhraseWriter *writer, uint64_t choice) {
    static const char *const spare[] = {"a", "b"};
    const Lexed *host = writer->host;
    Rng rng = {choice};
    for (unsigned looks = 0; looks < 3 * MAX_LOOKS; looks++) {
        size_t index = rng_below(&rng, host->lexemes.count);
        if (is_made_up(writer, host, index) ||
            (looks % MAX_LOOKS == 1 && lexed_kind(host, index) == LEXEME_WORD &&
             !vocabulary_role(host, index)))
            return lexed_bytes(host, index);
    }
    return text_bytes(DRAW(&rng, spare));
}

static bool host_has(const PhraseWriter *writer, uint32_t hash) {
    for (size_t i = 0; i < writer->host->lexemes.count; i++)
        if (writer->host->lexemes.items[i].hash == hash)
            return true;
    return false;
}

static Phrase draw_inner(const Lexed *lexed, PhraseKind kind, Rng *rng) {
    for (unsigned looks = 0; looks < 2 * MAX_LOOKS; looks++) {
        Phrase phrase =
            phrase_at(lexed, kind, rng_below(rng, lexed->lexemes.count), (unsigned)rng_next(rng));
        if (phrase.first < phrase.end && phrase.end - phrase.first < lexed->lexemes.count)
            return phrase;
    }
    return (Phrase){0};
}

void writer_add_borrowed(PhraseWriter *writer, Bytes phrase, PhraseKind kind, Bytes hole) {
    Lexed *lexed = &writer->borrowed;
    language_read(writer->language, lexed, phrase);
    Phrase inner = hole.size ? draw_inner(lexed, kind, writer->rng) : (Phrase){0};
    bool renames = !rng_one_in(writer->rng, 4);
    /* A name that both texts have is likely to mean the same in them. */
    bool keeps_shared = !rng_one_in(writer->rng, 3);
    uint64_t salt = rng_next(writer->rng);
    size_t written = 0;
    for (size_t i = 0; i < lexed->lexemes.count; i++) {
        bool is_hole = i == inner.first && inner.end;
        if (!is_hole && !(renames && is_made_up(writer, lexed, i) &&
                          !(keeps_shared && host_has(writer, lexed->lexemes.items[i].hash))))
            continue;
        const TextLexeme *lexeme = &lexed->lexemes.items[i];
        lexemes_join(&writer->out, extent_bytes(phrase, (Extent){written, lexeme->start}));
        lexemes_join(&writer->out, is_hole ? hole : host_name(writer, salt + lexeme->hash));
        i = is_hole ? inner.end - 1 : i;
        written = lexed->lexemes.items[i].end;
    }
    lexemes_join(&writer->out, extent_bytes(phrase, (Extent){written, phrase.size}));
}

void writer_end_statement(PhraseWriter *writer) {
    const Buffer *out = &writer->out;
    if (!out->size || (out->data[out->size - 1] != ';' && out->data[out->size - 1] != '\n'))
        buffer_append(&writer->out, text_bytes(rng_one_in(writer->rng, 2) ? ";" : "\n"));
}

/* Returns false if the pool has none. */
static bool add_pooled(PhraseWriter *writer, PhraseKind kind) {
    Bytes phrase = pool_draw(writer->language->pool, kind, writer->rng);
    writer_add_borrowed(writer, phrase, kind, (Bytes){0});
    return phrase.size;
}

static void add_form(PhraseWriter *writer, const char *form, Bytes hole, unsigned depth);

static void add_value(PhraseWriter *writer, unsigned depth) {
    Rng *rng = writer->rng;
    size_t choice = rng_below(rng, depth < MAX_DEPTH ? 20 : 17);
    if (choice >= 17)
        add_form(writer, DRAW(rng, value_forms), (Bytes){0}, depth + 1);
    else if (choice >= 15)
        lexemes_join(&writer->out, host_name(writer, rng_next(rng)));
    else if (choice >= 13)
        literals_add_string(&writer->out, (Bytes){0}, writer->language, rng);
    else if (choice >= 10 || !add_pooled(writer, choice < 7 ? PHRASE_OPERAND : PHRASE_ITEM))
        literals_add_number(&writer->out, rng);
}

static void add_values(PhraseWriter *writer, unsigned depth) {
    static const uint8_t counts[] = {0, 1, 1, 1, 2, 2, 2, 3};
    Bytes comma = text_bytes(rng_one_in(writer->rng, 6) ? ";" : ",");
    for (size_t count = DRAW(writer->rng, counts); count; count--) {
        add_value(writer, depth);
        if (count > 1)
            buffer_append(&writer->out, comma);
    }
}

static void add_statement(PhraseWriter *writer, unsigned depth) {
    if (rng_one_in(writer->rng, 3) || !add_pooled(writer, PHRASE_STATEMENT))
        add_form(writer, DRAW(writer->rng, statement_forms), (Bytes){0}, depth + 1);
    writer_end_statement(writer);
}

static Bytes draw_word(PhraseWriter *writer, const char *letter, bool is_member, Bytes previous) {
    const Vocabulary *vocabulary = writer->language->vocabulary;
    Bytes word = {0};
    if (*letter == 'K')
        word = vocabulary_draw_keyword(vocabulary, writer->rng);
    else if (*letter == 'X')
        word = vocabulary_draw_near(vocabulary, lexemes_hash(previous), writer->rng);
    unsigned role = (is_member ? ROLE_MEMBER : 0) | (letter[1] == '(' ? ROLE_CALLED : 0) |
                    (letter[1] == '.' ? ROLE_OWNER : 0);
    return word.size ? word : vocabulary_draw(vocabulary, role, writer->rng);
}

static void add_form(PhraseWriter *writer, const char *form, Bytes hole, unsigned depth) {
    Buffer *out = &writer->out;
    Bytes word = {0}, name = {0};
    for (const char *letter = form; *letter; letter++) {
        switch (*letter) {
        case 'V':
            add_value(writer, depth);
            break;
        case 'A':
            add_values(writer, depth);
            break;
        case 'S':
            add_statement(writer, depth);
            break;
        case 'O':
            literals_add_operator(out, writer->language, writer->rng);
            break;
        case 'W':
        case 'X':
        case 'K':
            word = draw_word(writer, letter, letter > form && letter[-1] == '.', word);
            lexemes_join(out, word);
            break;
        case 'N':
        case 'M':
            name = *letter == 'N' ? host_name(writer, rng_next(writer->rng)) : name;
            lexemes_join(out, name);
            break;
        case 'E':
            lexemes_join(out, hole);
            break;
        default:
            buffer_append(out, (Bytes){(const uint8_t *)letter, 1});
        }
    }
}

void writer_add_form(PhraseWriter *writer, const char *form, Bytes hole) {
    add_form(writer, form, hole, 0);
}
