#include "corpus/corpus.h"

#include "abi/bucket.h"
#include "base/buffer_list.h"
#include "corpus/packing.h"

#define BUCKETS 8
/* What every run costs, in hits and in bytes, so that small differences decide little. */
#define BASE_HITS 256
#define BASE_BYTES 16

/* The features of one counter, each as its index plus 1. */
typedef struct Slots {
    uint32_t any, buckets[BUCKETS];
} Slots;

struct Corpus {
    LIST(Entry *) entries;
    LIST(Entry *) active;
    CorpusBytes bytes;
    LIST(Feature) features;
    InputSpace *inputs;
    BytePool *traces;
    BufferList copies; /* the inputs that nobody else owns */
    HitList unpacked;
    LIST(Slots) slots;
    LIST(uint32_t) slots_of; /* by counter: an index into the slots, plus 1 */
};

Corpus *corpus_new(void) {
    return corpus_new_sharing(NULL, NULL);
}

Corpus *corpus_new_sharing(InputSpace *inputs, BytePool *traces) {
    Corpus corpus = {.inputs = inputs, .traces = traces};
    return memory_copy(&corpus, sizeof corpus);
}

static void drop_trace(const Corpus *corpus, Entry *entry) {
    byte_pool_release(corpus->traces, entry->packed_trace);
    entry->packed_trace = (Bytes){0};
}

void corpus_free(Corpus *corpus) {
    if (!corpus)
        return;
    for (size_t i = 0; i < corpus->entries.count; i++) {
        Entry *entry = corpus->entries.items[i];

        drop_trace(corpus, entry);
        free(entry);
    }
    free((void *)corpus->entries.items);
    free((void *)corpus->active.items);
    free(corpus->features.items);
    buffer_list_free(&corpus->copies);
    free(corpus->unpacked.items);
    free(corpus->slots.items);
    free(corpus->slots_of.items);
    free(corpus);
}

static unsigned bucket_of(Hit hit) {
    return (unsigned)__builtin_ctz(mirage_bucket(hit_count(hit)) | 1U << (BUCKETS - 1));
}

/* The counter must be in the trace of an entry. */
static Slots *slots_of(const Corpus *corpus, uint32_t counter) {
    return &corpus->slots.items[corpus->slots_of.items[counter] - 1];
}

static void count_as_covered(Corpus *corpus, const Entry *entry) {
    corpus->bytes.favoured -= MIN(entry->input.size, corpus->bytes.favoured);
    corpus->bytes.covered += entry->input.size;
}

static void compete(Corpus *corpus, uint32_t *slot, Feature fresh) {
    Entry *entry = fresh.best;
    if (!*slot) {
        fresh.first = entry->index;
        LIST_ADD(&corpus->features, fresh);
        *slot = (uint32_t)corpus->features.count;
        entry->favoured_for++;
    }
    Feature *feature = &corpus->features.items[*slot - 1];
    feature->holders++;
    if (entry->bulk < feature->best->bulk) {
        if (--feature->best->favoured_for == 0) {
            drop_trace(corpus, feature->best);
            count_as_covered(corpus, feature->best);
        }
        feature->best = entry;
        entry->favoured_for++;
    }
}

Entry *corpus_add(Corpus *corpus, Bytes input, Trace trace, uint64_t nanos) {
    uint64_t hits = BASE_HITS;
    for (size_t i = 0; i < trace.size; i++)
        hits += hit_count(trace.hits[i]);
    Bytes packed = trace_pack(trace);
    Entry *entry = memory_new(1, sizeof *entry);
    *entry = (Entry){.index = (uint32_t)corpus->entries.count,
                     .input = input,
                     .packed_trace = byte_pool_hold(corpus->traces, packed),
                     .bulk = hits * (input.size + BASE_BYTES),
                     .nanos = nanos};
    free((void *)packed.data);
    LIST_ADD(&corpus->entries, entry);
    LIST_ADD(&corpus->active, entry);
    corpus->bytes.favoured += input.size;

    for (size_t i = 0; i < trace.size; i++) {
        uint32_t counter = hit_counter(trace.hits[i]);
        LIST_RESERVE(&corpus->slots_of, (size_t)counter + 1);
        if (!corpus->slots_of.items[counter]) {
            LIST_ADD(&corpus->slots, (Slots){0});
            corpus->slots_of.items[counter] = (uint32_t)corpus->slots.count;
        }
        Slots *slots = slots_of(corpus, counter);
        compete(corpus, &slots->any,
                (Feature){.counter = counter, .any_bucket = true, .best = entry});
        compete(corpus, &slots->buckets[bucket_of(trace.hits[i])],
                (Feature){.counter = counter, .best = entry});
    }
    if (!entry->favoured_for)
        count_as_covered(corpus, entry);
    return entry;
}

Entry *corpus_add_copy(Corpus *corpus, Bytes input, Trace trace, uint64_t nanos) {
    if (corpus->inputs)
        return corpus_add(corpus, input_space_share(corpus->inputs, input), trace, nanos);
    buffer_list_add(&corpus->copies, input);
    return corpus_add(corpus, buffer_bytes(&corpus->copies.items[corpus->copies.count - 1]), trace,
                      nanos);
}

size_t corpus_size(const Corpus *corpus) {
    return corpus->entries.count;
}

Entry *corpus_entry(const Corpus *corpus, size_t index) {
    return corpus->entries.items[index];
}

size_t corpus_active_count(const Corpus *corpus) {
    return corpus->active.count;
}

Entry *corpus_active_entry(const Corpus *corpus, size_t position) {
    return corpus->active.items[position];
}

Entry *corpus_draw(const Corpus *corpus, Rng *rng) {
    return corpus->active.items[rng_below(rng, corpus->active.count)];
}

CorpusBytes corpus_bytes(const Corpus *corpus) {
    return corpus->bytes;
}

void corpus_retire(Corpus *corpus) {
    size_t kept = 0;
    corpus->bytes = (CorpusBytes){0};
    for (size_t i = 0; i < corpus->active.count; i++) {
        Entry *entry = corpus->active.items[i];
        /* One that has kept its trace was added for a reason other than its features. */
        entry->retired = !entry->favoured_for && !entry->packed_trace.data;
        if (entry->retired)
            continue;
        if (corpus->inputs)
            entry->input = input_space_renew(corpus->inputs, entry->input);
        corpus->bytes.favoured += entry->input.size;
        corpus->active.items[kept++] = entry;
    }
    corpus->active.count = kept;
}

Trace corpus_trace(Corpus *corpus, const Entry *entry) {
    return trace_unpack(entry->packed_trace, &corpus->unpacked);
}

const Feature *corpus_features(const Corpus *corpus, size_t *count) {
    *count = corpus->features.count;
    return corpus->features.items;
}

const Feature *corpus_feature(const Corpus *corpus, uint32_t counter) {
    if (counter >= corpus->slots_of.capacity || !corpus->slots_of.items[counter])
        return NULL;
    return &corpus->features.items[slots_of(corpus, counter)->any - 1];
}

void corpus_charge(Corpus *corpus, const Entry *entry, float effort) {
    Trace own = corpus_trace(corpus, entry);
    for (size_t i = 0; i < own.size; i++) {
        Hit hit = own.hits[i];
        const Slots *slots = slots_of(corpus, hit_counter(hit));
        corpus->features.items[slots->any - 1].effort += effort;
        corpus->features.items[slots->buckets[bucket_of(hit)] - 1].effort += effort;
    }
}

bool corpus_hits(Corpus *corpus, const Entry *entry, uint32_t first, uint32_t end) {
    Trace own = corpus_trace(corpus, entry);
    for (size_t i = 0; i < own.size; i++)
        if (hit_counter(own.hits[i]) >= first)
            return hit_counter(own.hits[i]) < end;
    return false;
}

bool corpus_can_replace(Corpus *corpus, const Entry *entry, Trace trace) {
    Trace own = corpus_trace(corpus, entry);
    size_t at = 0;
    for (size_t i = 0; i < own.size; i++) {
        Hit hit = own.hits[i];
        const Slots *slots = slots_of(corpus, hit_counter(hit));
        bool edge = corpus->features.items[slots->any - 1].best == entry;
        bool bucket = corpus->features.items[slots->buckets[bucket_of(hit)] - 1].best == entry;
        if (!edge && !bucket)
            continue;
        while (at < trace.size && hit_counter(trace.hits[at]) < hit_counter(hit))
            at++;
        if (at == trace.size || hit_counter(trace.hits[at]) != hit_counter(hit) ||
            (bucket && bucket_of(trace.hits[at]) != bucket_of(hit)))
            return false;
    }
    return true;
}
