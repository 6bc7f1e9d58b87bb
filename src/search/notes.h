/* What the stages have learnt about each entry. */
#ifndef MIRAGE_SEARCH_NOTES_H
#define MIRAGE_SEARCH_NOTES_H

#include "corpus/corpus.h"
#include "search/attempts.h"
#include "structure/length_fields.h"
#include "taintlog/taint_summary.h"

typedef struct Notes Notes;

/* The notes own the pointers, which are NULL until the entry has been looked at. */
typedef struct EntryNotes {
    TaintSummary *taint;
    LengthFields *lengths;
    uint32_t focus; /* 1 more than the offset of the change that made it new, or 0 */
} EntryNotes;

Notes *notes_new(void);
void notes_free(Notes *notes);

/* Valid until another entry's are asked for. */
EntryNotes *notes_of(Notes *notes, const Entry *entry);

/* The entry's taint summary, which is added if it has none. */
TaintSummary *notes_add_taint(Notes *notes, const Entry *entry);

/* Whether a study has shown that the entry passes a checksum. */
bool notes_is_sealed(Notes *notes, const Entry *entry);

/* Frees what is known about the entries that have been retired. */
void notes_drop_retired(Notes *notes);

/* Notes the offset of the change that has just made an entry. */
void notes_set_focus(Notes *notes, const Entry *entry, size_t offset);

/* The entries with a focus that took a table to a new value. The newest is taken first. */
bool notes_has_new_state(const Notes *notes);
const Entry *notes_take_new_state(Notes *notes);

/* Draws a compare of a studied entry, whose site is still on the frontier and has an attempt left.
 * Returns NULL if it meets none. */
const HotCompare *notes_draw_compare(Notes *notes, const Coverage *coverage, Attempts *attempts,
                                     uint32_t certain, Rng *rng, const Entry **entry);

#endif
