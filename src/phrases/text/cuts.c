#include "phrases/text/cuts.h"

#define CHOICES 8U

static void add(PhraseCuts *cuts, const Lexed *lexed, Phrase whole, Phrase kept) {
    PhraseCut cut = {phrase_extent(lexed, whole), {0}};
    if (kept.first < kept.end)
        cut.kept = phrase_extent(lexed, kept);
    if (cut_saving(cut))
        LIST_ADD(cuts, cut);
}

/* The largest operand or statement that has this lexeme on its own level, or else the lexeme. */
static Phrase phrase_around(const Lexed *lexed, PhraseKind kind, size_t index) {
    Phrase around = {index, lexed->lexemes.items[index].partner + 1U};
    for (size_t first = index, width = 0; width < PHRASE_MAX_WIDTH; width++) {
        Phrase phrase = phrase_at(lexed, kind, first, 0);
        if (phrase.end >= around.end)
            return phrase;
        if (!first || lexed_kind(lexed, first - 1) == LEXEME_OPEN)
            break;
        first = lexed->lexemes.items[first - 1].partner;
    }
    return around;
}

/* Has a phrase stand for the call or the statement whose brackets hold it, and for the whole. */
static void add_lifts(PhraseCuts *cuts, const Lexed *lexed, Phrase phrase, PhraseKind outer) {
    uint32_t parent = lexed->lexemes.items[phrase.first].parent;
    if (lexed_kind(lexed, parent) == LEXEME_OPEN)
        add(cuts, lexed, phrase_around(lexed, outer, parent), phrase);
    if (phrase.end - phrase.first > 2)
        add(cuts, lexed, (Phrase){0, lexed->lexemes.count}, phrase);
}

static void add_for_phrase(PhraseCuts *cuts, const Lexed *lexed, PhraseKind kind, Phrase phrase) {
    const Phrase nothing = {0}, all = {0, lexed->lexemes.count};
    switch (kind) {
    case PHRASE_OPERAND:
        add_lifts(cuts, lexed, phrase, PHRASE_OPERAND);
        if (lexed_kind(lexed, phrase.end) == LEXEME_OPERATOR)
            add(cuts, lexed, (Phrase){phrase.first, phrase.end + 1}, nothing);
        break;
    case PHRASE_ITEM:
        if (lexed_kind(lexed, phrase.end) == LEXEME_COMMA)
            add(cuts, lexed, (Phrase){phrase.first, phrase.end + 1}, nothing);
        break;
    case PHRASE_STATEMENT:
        add(cuts, lexed, phrase, nothing);
        add_lifts(cuts, lexed, phrase, PHRASE_STATEMENT);
        if (lexed->lexemes.items[phrase.first].parent == NO_LEXEME) {
            add(cuts, lexed, all, (Phrase){0, phrase.end});
            add(cuts, lexed, all, (Phrase){phrase.first, all.end});
        }
        break;
    case PHRASE_GROUP:
        add(cuts, lexed, (Phrase){phrase.first + 1, phrase.end - 1}, nothing);
        add(cuts, lexed, phrase, (Phrase){phrase.first + 1, phrase.end - 1});
        break;
    default:
        add(cuts, lexed, phrase, nothing);
    }
}

static int compare_cuts(const void *left, const void *right) {
    const PhraseCut *a = left, *b = right;
    const size_t keys[][2] = {{cut_saving(*b), cut_saving(*a)},
                              {b->whole.start, a->whole.start},
                              {b->whole.end, a->whole.end},
                              {b->kept.start, a->kept.start}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

void cuts_list(PhraseCuts *cuts, const Lexed *lexed) {
    cuts->count = 0;
    for (size_t first = 0; first < lexed->lexemes.count; first++)
        for (PhraseKind kind = 0; kind < PHRASE_KINDS; kind++) {
            size_t previous = first;
            for (unsigned choice = 0; choice < (kind == PHRASE_CLAUSE ? CHOICES : 2); choice++) {
                Phrase phrase = phrase_at(lexed, kind, first, choice);
                if (phrase.end != first && phrase.end != previous)
                    add_for_phrase(cuts, lexed, kind, phrase);
                previous = phrase.end;
            }
        }
    if (cuts->count)
        qsort(cuts->items, cuts->count, sizeof *cuts->items, compare_cuts);
}
