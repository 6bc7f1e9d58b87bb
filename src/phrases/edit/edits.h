/* The ways to change a text by whole phrases. */
#ifndef MIRAGE_PHRASES_EDIT_EDITS_H
#define MIRAGE_PHRASES_EDIT_EDITS_H

#include "phrases/edit/writer.h"

/* One change of the writer's host, whose new bytes the writer has. */
typedef struct PhraseEdit {
    PhraseWriter *writer;
    size_t focus; /* the index of a lexeme near which changes are likelier, or any larger number */
    Phrase place; /* that the new bytes replace; may be empty */
} PhraseEdit;

typedef struct PhraseEditor {
    /* Sets the place and writes the bytes. Returns false if the host has no place for it. */
    bool (*propose)(PhraseEdit *edit);
    unsigned weight;
    bool explores; /* it looks for new syntax, which the odds would rule out */
} PhraseEditor;

#define PHRASE_EDITORS 17U
extern const PhraseEditor phrase_editors[PHRASE_EDITORS];

#endif
