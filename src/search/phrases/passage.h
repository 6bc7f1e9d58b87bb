/* A stretch of an entry's text that is short enough to work on, and the runs of other texts in its
 * place. */
#ifndef MIRAGE_SEARCH_PHRASES_PASSAGE_H
#define MIRAGE_SEARCH_PHRASES_PASSAGE_H

#include "phrases/learn/grader.h"
#include "phrases/text/phrase.h"
#include "runner/runner.h"

typedef struct Passage {
    Bytes input;
    Extent extent;
} Passage;

/* The part of an input that has this offset, or some whole lines of it around there if it is long.
 * With options, that part is always the file. */
Passage passage_around(Bytes input, InputForm form, size_t offset);

static inline Bytes passage_text(Passage passage) {
    return extent_bytes(passage.input, passage.extent);
}

/* Queues the input with `text` as its passage. Returns false if there is no room for it. */
bool passage_queue(Passage passage, Runner *runner, Bytes text);

/* Runs that input alone. Returns the run, with its trace, or NULL unless it ended well. */
const Run *passage_run(Passage passage, Runner *runner, Bytes text);

/* That of a run with its trace. A crash or a hang, or NULL for one, has got past the parser. */
Grade passage_grade(const Runner *runner, const Grader *grader, const Run *run);

#endif
