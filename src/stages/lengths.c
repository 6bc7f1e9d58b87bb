/* Finds an entry's length and offset fields by experiment, as FrameShift does, and then resizes
 * its parts while keeping those fields true. */
#include "base/number.h"
#include "search/checksum_repair.h"
#include "search/mutation_engine.h"
#include "search/notes.h"
#include "search/pick.h"
#include "stages/stage.h"

/* An odd number of bytes that no record is likely to be padded to. */
#define PROBE_BYTES 7U

#define MAX_DRAWS 8U

typedef struct LengthsStage {
    Runner *runner;
    TaintLog *log;
    Rng *rng;
    Picker *picker;
    Notes *notes;
    MutationEngine *engine;
    ChecksumRepair *checksums;
    Buffer candidate;
} LengthsStage;

/* How many of the entry's counters an input no longer hits. */
static size_t loss_of(LengthsStage *stage, const Entry *entry, const Mutant *mutant) {
    Runner *runner = stage->runner;
    runner_add(runner, (Bytes){mutant->data, mutant->size});
    BatchResult batch = runner_run(runner, REPORT_TRACES);
    Trace trace = batch.count ? runner_trace(runner, &batch.runs[0]) : (Trace){0};
    Trace own = corpus_trace(runner_corpus(stage->runner), entry);
    size_t lost = 0;
    size_t at = 0;
    for (size_t i = 0; i < own.size; i++) {
        uint32_t counter = hit_counter(own.hits[i]);
        while (at < trace.size && hit_counter(trace.hits[at]) < counter)
            at++;
        lost += at == trace.size || hit_counter(trace.hits[at]) != counter;
    }
    return lost;
}

static Mutant copy_of(LengthsStage *stage, const Entry *entry) {
    buffer_assign(&stage->candidate, entry->input);
    buffer_resize(&stage->candidate, entry->input.size + PROBE_BYTES);
    return (Mutant){stage->candidate.data, entry->input.size, stage->candidate.size, 0};
}

/* A field is a length if raising it loses coverage, and adding as many bytes at its record's end
 * wins most of that back. */
static bool confirm(LengthsStage *stage, const Entry *entry, const LengthFields *known,
                    LengthField *field) {
    uint64_t value = length_field_value(field, entry->input.data);
    Mutant mutant = copy_of(stage, entry);
    number_write(mutant.data + field->field, field->width, field->big_endian, value + PROBE_BYTES);
    size_t lost = loss_of(stage, entry, &mutant);
    size_t least = (lost + 1) / 2;
    uint32_t starts[MAX_RECORD_STARTS];
    size_t count = lost ? length_field_starts(field, known, entry->input, starts) : 0;
    bool found = false;
    for (size_t i = 0; i < count && least; i++) {
        LengthFields fields = *known;
        fields.items[fields.count] = *field;
        fields.items[fields.count++].start = starts[i];
        mutant = copy_of(stage, entry);
        length_fields_insert(&fields, &mutant, starts[i] + value, PROBE_BYTES, true);
        size_t loss = loss_of(stage, entry, &mutant);
        if (loss < least) {
            least = loss;
            field->start = starts[i];
            found = true;
        }
    }
    return found;
}

static LengthFields *find_fields(LengthsStage *stage, const Entry *entry) {
    LengthFields *known = memory_new(1, sizeof *known);
    LengthFields candidates = {0};
    if (runner_taint(stage->runner, entry->input, (RunPlan){0}))
        length_fields_candidates(stage->log, &candidates, stage->rng);
    for (uint32_t i = 0; i < candidates.count; i++)
        if (confirm(stage, entry, known, &candidates.items[i]))
            known->items[known->count++] = candidates.items[i];
    return known;
}

static bool take_turn(void *self) {
    LengthsStage *stage = self;
    for (unsigned draw = 0; draw < MAX_DRAWS; draw++) {
        const Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
        EntryNotes *notes = notes_of(stage->notes, entry);
        bool known = notes->lengths;
        if (!notes->taint || (known && !notes->lengths->count))
            continue;
        runner_use(stage->runner,
                   checksum_repair_plan(stage->checksums, "lengths", notes->taint->sealed));
        if (!known)
            notes->lengths = find_fields(stage, entry);
        if (notes->lengths->count) {
            MutationTurn turn = mutation_engine_turn(stage->engine, entry);
            mutation_engine_keep_lengths(&turn, notes->lengths);
            mutation_engine_run(stage->engine, &turn);
        }
        return true;
    }
    return false;
}

static void *create(Runner *runner, const StageOptions *options) {
    LengthsStage stage = {.runner = runner,
                          .log = runner_log(runner),
                          .rng = options->rng,
                          .picker = options->picker,
                          .notes = options->notes,
                          .engine = options->engine,
                          .checksums = options->checksums};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    LengthsStage *stage = self;
    buffer_free(&stage->candidate);
    free(stage);
}

const Stage lengths_stage = {.create = create, .turn = take_turn, .destroy = destroy};
