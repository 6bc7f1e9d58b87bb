/* Inputs that one process runs one after another, and all of them `rounds` times over. */
#ifndef MIRAGE_BASE_SEQUENCE_H
#define MIRAGE_BASE_SEQUENCE_H

#include "base/buffer.h"
#include "base/memory.h"

/* Owns its inputs. Starts as `{0}`, and has one round once it has an input. */
typedef struct Sequence {
    Buffer bytes;
    LIST(size_t) ends;
    uint64_t rounds;
} Sequence;

/* Of one round. All three take NULL for an empty sequence. */
size_t sequence_length(const Sequence *sequence);
uint64_t sequence_runs(const Sequence *sequence);
/* Adds the inputs from `first` up to `end`. */
void sequence_add_range(Sequence *sequence, const Sequence *from, size_t first, size_t end);

/* Of the run with this number, in whichever round. Valid until the sequence changes. */
Bytes sequence_input(const Sequence *sequence, uint64_t run);

/* `input` must not lie in the sequence. */
void sequence_add(Sequence *sequence, Bytes input);

/* Keeps one round of the first `length` inputs. */
void sequence_cut(Sequence *sequence, size_t length);

/* Replaces `sequence`. `from` may be NULL. */
void sequence_assign(Sequence *sequence, const Sequence *from);

void sequence_free(Sequence *sequence);

#endif
