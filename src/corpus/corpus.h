/* One worker's source entries, and for each feature the cheapest entry that has it. */
#ifndef MIRAGE_CORPUS_CORPUS_H
#define MIRAGE_CORPUS_CORPUS_H

#include "base/buffer.h"
#include "base/rng.h"
#include "coverage/trace.h"
#include "sharing/byte_pool.h"
#include "sharing/input_space.h"

typedef struct Corpus Corpus;

/* Lives as long as its corpus. */
typedef struct Entry {
    uint32_t index;
    Bytes input;        /* may move between turns, though its old place stays valid too */
    Bytes packed_trace; /* emptied when it is no longer favoured */
    uint64_t bulk;      /* grows with its size and its hits; the lower, the better */
    uint32_t
        favoured_for; /* the features whose best entry it is, and 1 for running a changed line */

    /* For the schedule to keep. */
    uint64_t nanos;   /* what a run of one of its mutants costs */
    uint32_t slow_ms; /* what its own run takes, if the usual timeout is too short for that */
    uint32_t picks;
    bool retired; /* others cover it, and its input may have to be read from a disk */
    bool trimmed;
    bool studied;      /* or left to the worker that found it */
    bool new_state;    /* it was the first to get some value from a table */
    bool ignores_file; /* its options end the run first, as --help does */
} Entry;

/* A counter in one bucket, or in any. */
typedef struct Feature {
    uint32_t counter;
    bool any_bucket;
    uint32_t holders; /* entries that have had it */
    float effort;     /* spent on entries that have it */
    uint32_t first;   /* the index of the first entry that had it */
    Entry *best;      /* the one with the least bulk */
} Feature;

Corpus *corpus_new(void);
/* One that shares its copies of inputs and traces with other workers. Either may be NULL, and both
 * must outlive it. */
Corpus *corpus_new_sharing(InputSpace *inputs, BytePool *traces);
void corpus_free(Corpus *corpus);

/* Copies the trace. The input must outlive the corpus. */
Entry *corpus_add(Corpus *corpus, Bytes input, Trace trace, uint64_t nanos);

/* The same, but copies the input too. */
Entry *corpus_add_copy(Corpus *corpus, Bytes input, Trace trace, uint64_t nanos);

size_t corpus_size(const Corpus *corpus);
Entry *corpus_entry(const Corpus *corpus, size_t index);

/* The entries that are not retired, from the oldest on. There is one if there is any entry. */
size_t corpus_active_count(const Corpus *corpus);
Entry *corpus_active_entry(const Corpus *corpus, size_t position);
/* Any one of them. */
Entry *corpus_draw(const Corpus *corpus, Rng *rng);

/* The sizes of the inputs of those. */
typedef struct CorpusBytes {
    size_t favoured, covered;
} CorpusBytes;

CorpusBytes corpus_bytes(const Corpus *corpus);

/* Retires the entries that are not favoured, and renews the inputs of the others. */
void corpus_retire(Corpus *corpus);

/* Empty for an entry that is not favoured. Valid until the next call that takes an entry. */
Trace corpus_trace(Corpus *corpus, const Entry *entry);

/* Valid until the next addition. */
const Feature *corpus_features(const Corpus *corpus, size_t *count);
/* That of a counter in any bucket, or NULL if no entry hits it. */
const Feature *corpus_feature(const Corpus *corpus, uint32_t counter);

/* Adds to the effort of every feature of `entry`. */
void corpus_charge(Corpus *corpus, const Entry *entry, float effort);

/* Whether an entry's trace hits a counter from `first` up to, but not including, `end`. */
bool corpus_hits(Corpus *corpus, const Entry *entry, uint32_t first, uint32_t end);

/* Whether `trace` has every feature whose best entry is `entry`. */
bool corpus_can_replace(Corpus *corpus, const Entry *entry, Trace trace);

#endif
