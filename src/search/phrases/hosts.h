/* Knows which entries are text and how they are graded, and chooses those that mutants are made of.
 */
#ifndef MIRAGE_SEARCH_PHRASES_HOSTS_H
#define MIRAGE_SEARCH_PHRASES_HOSTS_H

#include "phrases/learn/grader.h"
#include "phrases/learn/language.h"
#include "schedule/picker.h"
#include "search/notes.h"
#include "search/phrases/passage.h"

typedef struct PhraseHosts PhraseHosts;

/* Has no entry if there is none to be had. */
typedef struct PhraseHost {
    Entry *entry;
    Passage passage;
    size_t focus; /* in the passage, of the change that made the entry; or any larger number */
    Grade grade;
} PhraseHost;

/* The pointers must outlive the hosts. */
PhraseHosts *hosts_new(Runner *runner, Picker *picker, Notes *notes, const Grader *grader,
                       Rng *rng);
void hosts_free(PhraseHosts *hosts);

/* Whether enough of the entries are text for the target to be one that reads a language. The rest
 * may be called only once that has been so. */
bool hosts_are_text(PhraseHosts *hosts);

/* The oldest text, which is likely to be a seed. */
PhraseHost hosts_first(PhraseHosts *hosts);
/* The picker's choice, with a liking for good grades. */
PhraseHost hosts_pick(PhraseHosts *hosts);
/* Trims the newest accepted entry that has new edges, and returns what has become of it. */
PhraseHost hosts_trim_newest(PhraseHosts *hosts, const Language *language);

/* True the first time that it is asked about an entry. */
bool hosts_take_for_pool(PhraseHosts *hosts, const Entry *entry);

#endif
