/* Gets through deflate streams. It rewrites one as stored blocks, in which the plain bytes are the
 * input's own, so that labels reach them and the solvers can patch them. What is found from there
 * is stored too, and the runner seals the mutants that other stages make of it. */
#include "base/budget.h"
#include "base/number.h"
#include "search/mutation_engine.h"
#include "search/pick.h"
#include "search/study.h"
#include "stages/stage.h"
#include "streams/split_stream.h"
#include "streams/stream_finder.h"

/* Until a stream is found that the target reads, there may be none. */
#define FIRST_SEARCH_NANOS INT64_C(20000000)
#define SEARCH_THOUSANDTHS 3U
#define ZLIB_SEARCH_THOUSANDTHS 10U
#define LATER_SEARCH_THOUSANDTHS 30U
#define MAX_SEARCHES 6U
#define MAX_DRAWS 8U
#define GOALS_ELSEWHERE 32U
/* A stored stream may be too large for the target, where a compressed one is not. */
#define COMPRESSED_ONE_IN 16U
/* A stream is tried again, since other outcomes may be open by then, or more checksums known. */
#define RESOLVING_ONE_IN 32U
#define RETRYING_ONE_IN 4U
#define DOUBTING_ONE_IN 4U
#define RESIZING_ONE_IN 8U
#define PLANTING_ONE_IN 16U
#define PLANTED_BYTES 64U
#define NEAR_BYTES 16U

typedef enum StreamUse {
    USE_UNTRIED,
    USE_NONE,      /* the target does not read it, or it is no stream */
    USE_STORED,    /* the target takes it in stored blocks as well */
    USE_FORCED,    /* likewise, once other checksums are passed by force */
    USE_COMPRESSED /* the target takes no stored blocks, so only blind changes are made */
} StreamUse;

typedef struct EntryStreams {
    StreamList streams;
    uint8_t uses[MAX_STREAMS];
    unsigned searches;
    Entry *whole; /* itself, or a copy in which its split stream is joined; at first NULL */
} EntryStreams;

typedef struct InflateStage {
    Runner *runner;
    Rng *rng;
    Picker *picker;
    Notes *notes;
    MutationEngine *engine;
    ChecksumRepair *checksums;
    Study *study;
    Codec *codec;
    LIST(EntryStreams) by_entry;
    size_t searched; /* the entries before this one, until a stream is found */
    Budget searching;
    StreamList found;
    bool has_stream;
    Buffer samples[WRAPPER_COUNT]; /* empty unless the target calls zlib */
    LIST(uint32_t) counters;       /* that the entry hits whose stream is being tried */
    Buffer plain, partner, changed, candidate, twin;
} InflateStage;

/* One stream of an entry. */
typedef struct Layer {
    InflateStage *stage;
    Entry *entry;
    DeflateStream *stream;
    uint8_t *use;
} Layer;

static bool can_search(const InflateStage *stage) {
    return budget_left(stage->searching, runner_now(stage->runner)) > 0;
}

/* The fixed code falls into step, so bytes before a stream may pass for its start. If the target
 * has refused all that was found, the search goes on from just after the first start. */
static bool was_misled(const EntryStreams *own) {
    for (size_t i = 0; i < own->streams.count; i++)
        if (own->uses[i] != USE_NONE || own->streams.items[i].is_announced)
            return false;
    return own->streams.count && own->searches < MAX_SEARCHES;
}

/* Valid until another entry's are asked for. */
static EntryStreams *notes_on(InflateStage *stage, const Entry *entry) {
    LIST_RESERVE(&stage->by_entry, (size_t)entry->index + 1);
    stage->by_entry.count = MAX(stage->by_entry.count, (size_t)entry->index + 1);
    return &stage->by_entry.items[entry->index];
}

static EntryStreams *streams_of(InflateStage *stage, const Entry *entry) {
    EntryStreams *own = notes_on(stage, entry);
    if (own->searches && !(was_misled(own) && can_search(stage)))
        return own;
    Bytes file = parts_file(entry->input, runner_input_form(stage->runner));
    size_t first = own->searches ? own->streams.items[0].start + 1 : 0;
    StreamList *found = &stage->found;
    budget_spend(&stage->searching,
                 streams_find(stage->codec, file, first, SEARCH_ANNOUNCED, found));
    bool is_sure = false;
    for (size_t i = 0; i < found->count; i++)
        is_sure |= found->items[i].is_announced;
    if (!is_sure && can_search(stage))
        budget_spend(&stage->searching,
                     streams_find(stage->codec, file, first, SEARCH_EVERYWHERE, found));
    free(own->streams.items);
    *own = (EntryStreams){.searches = own->searches + 1, .whole = own->whole};
    if (found->count)
        own->streams = (StreamList){memory_copy(found->items, found->count * sizeof(DeflateStream)),
                                    found->count, found->count};
    return own;
}

static Trace trace_of(Runner *runner, Bytes input) {
    runner_add(runner, input);
    BatchResult batch = runner_run(runner, REPORT_TRACES);
    return batch.count ? runner_trace(runner, &batch.runs[0]) : (Trace){0};
}

/* How many of the entry's counters an input no longer hits. */
static size_t loss_of(InflateStage *stage, const Buffer *input) {
    Trace trace = trace_of(stage->runner, buffer_bytes(input));
    size_t lost = 0, at = 0;
    for (size_t i = 0; i < stage->counters.count; i++) {
        uint32_t counter = stage->counters.items[i];
        while (at < trace.size && hit_counter(trace.hits[at]) < counter)
            at++;
        lost += at == trace.size || hit_counter(trace.hits[at]) != counter;
    }
    return lost;
}

/* The entry with other plain bytes in its stream. */
static bool rebuild(const Layer *layer, const Buffer *plain, Packing packing, Buffer *result) {
    InflateStage *stage = layer->stage;
    return stream_replace(layer->stream, stage->codec, layer->entry->input, buffer_bytes(plain),
                          packing, result) &&
           result->size <= runner_max_input(stage->runner);
}

static size_t loss_when(const Layer *layer, Packing packing) {
    InflateStage *stage = layer->stage;
    return rebuild(layer, &stage->plain, packing, &stage->twin) ? loss_of(stage, &stage->twin)
                                                                : SIZE_MAX;
}

/* Turns each doubtful field on or off, and keeps what loses less. Returns the least loss. */
static size_t settle_fields(const Layer *layer, size_t loss) {
    for (size_t i = 0; i < layer->stream->field_count && loss; i++) {
        StreamField *field = &layer->stream->fields[i];
        if (stream_field_is_sum(field))
            continue;
        field->is_off = !field->is_off;
        size_t other = loss_when(layer, PACKING_STORED);
        field->is_off ^= other >= loss;
        loss = MIN(loss, other);
    }
    return loss;
}

static void use_plan(InflateStage *stage, bool forced) {
    runner_use(stage->runner, checksum_repair_plan(stage->checksums, "inflate", forced));
}

/* The target reads a stream if breaking it loses coverage, and takes it in stored blocks if those
 * lose less. They may lose some, since a decompressor with probes no longer decodes. */
static StreamUse try_stream(const Layer *layer) {
    InflateStage *stage = layer->stage;
    const DeflateStream *stream = layer->stream;
    const uint8_t no_such_block = 7;
    Trace own = trace_of(stage->runner, layer->entry->input);
    stage->counters.count = 0;
    for (size_t i = 0; i < own.size; i++)
        LIST_ADD(&stage->counters, hit_counter(own.hits[i]));
    buffer_assign(&stage->twin, layer->entry->input);
    stage->twin.data[stream->start] = no_such_block;
    stream_mend(stream, stage->twin.data, 0, buffer_bytes(&stage->plain));
    size_t broken = loss_of(stage, &stage->twin);
    if (!broken)
        return USE_NONE;
    size_t plain = loss_when(layer, PACKING_STORED), least = plain;
    bool may_force = checksum_repair_knows_any(stage->checksums);
    if (least && may_force) {
        use_plan(stage, true);
        least = loss_when(layer, PACKING_STORED);
        use_plan(stage, least < plain);
    }
    bool is_forced = least < plain;
    least = settle_fields(layer, MIN(least, plain));
    use_plan(stage, false);
    if (least < broken)
        return is_forced ? USE_FORCED : USE_STORED;
    return stream->is_announced || loss_when(layer, PACKING_COMPRESSED) < broken ? USE_COMPRESSED
                                                                                 : USE_NONE;
}

static bool is_stored(const Layer *layer) {
    return *layer->use == USE_STORED || *layer->use == USE_FORCED;
}

static void unpack(const Layer *layer) {
    InflateStage *stage = layer->stage;
    buffer_assign(&stage->plain, stream_plain(layer->stream, stage->codec, layer->entry->input));
}

static void open_layer(const Layer *layer) {
    InflateStage *stage = layer->stage;
    uint64_t start = runner_now(stage->runner);
    unpack(layer);
    *layer->use = (uint8_t)try_stream(layer);
    if (*layer->use == USE_NONE) {
        budget_spend(&stage->searching, runner_now(stage->runner) - start);
        return;
    }
    stage->has_stream = true;
    stage->searching.thousandths = LATER_SEARCH_THOUSANDTHS;
    runner_start_sealing(stage->runner);
    if (!is_stored(layer) || !rebuild(layer, &stage->plain, PACKING_STORED, &stage->twin))
        return;
    if (*layer->use == USE_FORCED)
        checksum_repair_mend(stage->checksums, &stage->twin);
    study_input(stage->study, buffer_bytes(&stage->twin),
                (FlipScope){.all_sites = true, .elsewhere = GOALS_ELSEWHERE});
}

static void take_result(Mutant *mutant, const Buffer *result, size_t cursor) {
    memcpy(mutant->data, result->data, result->size);
    mutant->size = result->size;
    mutant->cursor = cursor;
}

/* The plain size has no label, and may have to match a width and a height. */
static void resize_by_repeats(Mutant *plain, Rng *rng) {
    size_t old = plain->size, period = old ? mutant_draw_length(rng, old) : 0;
    plain->size = rng_below(rng, plain->capacity + 1);
    for (size_t i = old; period && i < plain->size; i++)
        plain->data[i] = plain->data[i - period];
}

static Recipe change_plain(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    const Layer *layer = turn->detail;
    InflateStage *stage = layer->stage;
    size_t size = stage->plain.size, head = layer->stream->start + STORED_HEADER;
    size_t capacity = MIN(size + mutant->capacity - mutant->size, MAX_PLAIN_BYTES);
    buffer_assign(&stage->changed, buffer_bytes(&stage->plain));
    buffer_resize(&stage->changed, capacity + 1);
    Mutant plain = {stage->changed.data, size, capacity,
                    layer->stream->is_stored ? mutant->cursor - head : SIZE_MAX};
    Material material = mutation_engine_tokens(stage->engine);
    material.form = INPUT_PLAIN;
    material.partner = buffer_bytes(&stage->partner);
    if (rng_one_in(rng, RESIZING_ONE_IN))
        resize_by_repeats(&plain, rng);
    else
        havoc_mutate(havoc, &plain, &material, rng);
    stage->changed.size = plain.size;
    bool stores = is_stored(layer) && !rng_one_in(rng, COMPRESSED_ONE_IN);
    /* No experiment has tested the sizes that storing leaves as they are. */
    DeflateStream stream = *layer->stream;
    StreamField *field = &stream.fields[rng_below(rng, stream.field_count)];
    field->is_off ^= !stream_field_is_sum(field) && rng_one_in(rng, DOUBTING_ONE_IN);
    Layer doubted = {stage, layer->entry, &stream, layer->use};
    if (rebuild(&doubted, &stage->changed, stores ? PACKING_STORED : PACKING_COMPRESSED,
                &stage->candidate) &&
        stage->candidate.size <= mutant->capacity)
        take_result(mutant, &stage->candidate, stores ? head + plain.cursor : SIZE_MAX);
    return (Recipe){0};
}

/* What was mutated before is what the next stream is spliced with. */
static void mutate_layer(const Layer *layer) {
    InflateStage *stage = layer->stage;
    buffer_assign(&stage->partner, buffer_bytes(&stage->plain));
    unpack(layer);
    MutationTurn turn = mutation_engine_turn(stage->engine, layer->entry);
    if (is_stored(layer) && rebuild(layer, &stage->plain, PACKING_STORED, &stage->twin))
        turn.input = buffer_bytes(&stage->twin);
    turn.mutation = change_plain;
    turn.detail = layer;
    use_plan(stage, *layer->use == USE_FORCED);
    mutation_engine_run(stage->engine, &turn);
}

/* Like a trimmed entry, the joined one is in this worker's corpus alone. Returns NULL if the entry
 * has no split stream. */
static Entry *add_joined(InflateStage *stage, const Entry *entry) {
    Runner *runner = stage->runner;
    if (!split_stream_join(entry->input, &stage->twin) || !runner_expect(runner, entry))
        return NULL;
    runner_add(runner, buffer_bytes(&stage->twin));
    BatchResult batch = runner_run(runner, REPORT_TRACES);
    if (!batch.count || batch.runs[0].status != RUN_OK)
        return NULL;
    if (batch.finds[0].entry)
        return batch.finds[0].entry;
    return corpus_add_copy(runner_corpus(runner), buffer_bytes(&stage->twin),
                           runner_trace(runner, batch.runs), runner_cost(runner, batch.runs));
}

static Entry *whole_form(InflateStage *stage, Entry *entry) {
    EntryStreams *own = notes_on(stage, entry);
    if (!own->whole) {
        Entry *joined = add_joined(stage, entry);
        own->whole = joined ? joined : entry;
    }
    return own->whole;
}

/* Returns false if the entry has no stream of use. One that is untried goes first. */
static bool work_on(InflateStage *stage, Entry *entry) {
    entry = whole_form(stage, entry);
    EntryStreams *own = streams_of(stage, entry);
    Layer chosen = {0};
    for (size_t i = 0, seen = 0; i < own->streams.count; i++) {
        Layer layer = {stage, entry, &own->streams.items[i], &own->uses[i]};
        if (*layer.use == USE_UNTRIED && runner_expect(stage->runner, entry)) {
            open_layer(&layer);
            return true;
        }
        if (*layer.use > USE_NONE && rng_one_in(stage->rng, ++seen))
            chosen = layer;
    }
    if (chosen.stream &&
        rng_one_in(stage->rng, is_stored(&chosen) ? RESOLVING_ONE_IN : RETRYING_ONE_IN))
        open_layer(&chosen);
    else if (chosen.stream)
        mutate_layer(&chosen);
    return chosen.stream;
}

/* Writes a small stream over the input, perhaps after its length, and perhaps as the end. */
static Recipe plant_stream(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    (void)havoc;
    const InflateStage *stage = turn->detail;
    const Buffer *sample = &stage->samples[rng_below(rng, WRAPPER_COUNT)];
    const size_t places[] = {0, turn->focus, rng_below(rng, mutant->size + 1)};
    size_t offset = places[rng_below(rng, COUNT_OF(places))];
    offset += rng_one_in(rng, 2) ? rng_below(rng, NEAR_BYTES) : 0;
    offset = MIN(offset, mutant->size);
    size_t width = (size_t)1 << rng_below(rng, 4) >> 1, end = offset + sample->size;
    if (end > mutant->capacity)
        return (Recipe){0};
    if (width <= offset)
        number_write(mutant->data + offset - width, width, rng_one_in(rng, 2), sample->size);
    memcpy(mutant->data + offset, sample->data, sample->size);
    mutant->size = rng_one_in(rng, 2) ? end : MAX(end, mutant->size);
    mutant->cursor = offset;
    return (Recipe){0};
}

/* No blind change makes the first stream, and no probe inside the system's zlib leads to one. */
static bool plant(InflateStage *stage) {
    if (!stage->samples[0].size || !can_search(stage))
        return false;
    uint64_t start = runner_now(stage->runner);
    Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    MutationTurn turn = mutation_engine_turn(stage->engine, entry);
    turn.mutation = plant_stream;
    turn.detail = stage;
    turn.room = stage->samples[WRAPPER_GZIP].size;
    use_plan(stage, notes_is_sealed(stage->notes, entry));
    mutation_engine_run(stage->engine, &turn);
    budget_spend(&stage->searching, runner_now(stage->runner) - start);
    return true;
}

static bool take_turn(void *self) {
    InflateStage *stage = self;
    const Corpus *corpus = runner_corpus(stage->runner);
    for (; !stage->has_stream && stage->searched < corpus_size(corpus) && can_search(stage);
         stage->searched++)
        if (work_on(stage, corpus_entry(corpus, stage->searched)))
            return true;
    if (stage->has_stream && rng_one_in(stage->rng, PLANTING_ONE_IN) && plant(stage))
        return true;
    for (unsigned draw = 0; stage->has_stream && draw < MAX_DRAWS; draw++)
        if (work_on(stage, pick_entry(stage->picker, stage->runner, stage->rng)))
            return true;
    return plant(stage);
}

static bool calls_zlib(const Program *program) {
    static const char *const names[] = {"inflate", "uncompress", "uncompress2", "inflateBack",
                                        "gzread",  "gzfread",    "gzgets",      "gzgetc"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (program_calls(program, names[i]))
            return true;
    return false;
}

static void *create(Runner *runner, const StageOptions *options) {
    InflateStage stage = {.runner = runner,
                          .rng = options->rng,
                          .picker = options->picker,
                          .notes = options->notes,
                          .engine = options->engine,
                          .checksums = options->checksums,
                          .study = options->study,
                          .codec = codec_new(),
                          .searching = {FIRST_SEARCH_NANOS, SEARCH_THOUSANDTHS}};
    uint8_t letters[PLANTED_BYTES];
    memset(letters, 'a', sizeof letters);
    if (calls_zlib(runner_program(runner))) {
        stage.searching.thousandths = ZLIB_SEARCH_THOUSANDTHS;
        for (unsigned wrapper = 0; wrapper < WRAPPER_COUNT; wrapper++)
            codec_wrap((Bytes){letters, sizeof letters}, wrapper, &stage.samples[wrapper]);
    }
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    InflateStage *stage = self;
    for (size_t i = 0; i < stage->by_entry.count; i++)
        free(stage->by_entry.items[i].streams.items);
    for (size_t i = 0; i < WRAPPER_COUNT; i++)
        buffer_free(&stage->samples[i]);
    Buffer *buffers[] = {&stage->plain, &stage->partner, &stage->changed, &stage->candidate,
                         &stage->twin};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(stage->by_entry.items);
    free(stage->found.items);
    free(stage->counters.items);
    codec_free(stage->codec);
    free(stage);
}

const Stage inflate_stage = {.create = create, .turn = take_turn, .destroy = destroy};
