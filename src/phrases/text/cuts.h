/* Lists the ways to make a text shorter by whole phrases. */
#ifndef MIRAGE_PHRASES_TEXT_CUTS_H
#define MIRAGE_PHRASES_TEXT_CUTS_H

#include "phrases/text/phrase.h"

/* Of all in `whole`, only `kept` stays. That may be empty. */
typedef struct PhraseCut {
    Extent whole, kept;
} PhraseCut;

/* Starts as `{0}`. Its owner frees `items`. */
typedef LIST(PhraseCut) PhraseCuts;

/* Replaces the list with cuts that remove a phrase, empty a group, or leave a phrase in the place
 * of one that holds it. Those that save the most come first. There are a few for each lexeme. */
void cuts_list(PhraseCuts *cuts, const Lexed *lexed);

static inline size_t cut_saving(PhraseCut cut) {
    return cut.whole.end - cut.whole.start - (cut.kept.end - cut.kept.start);
}

static inline void cut_apply(Buffer *result, Bytes text, PhraseCut cut) {
    extent_replace(result, text, cut.whole, extent_bytes(text, cut.kept));
}

#endif
