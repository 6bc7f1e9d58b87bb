/* Finds an entry's length and offset fields by experiment, as FrameShift does, and then resizes
 * its parts while keeping those fields true. */
#include "base/number.h"
#include "stages/mutation_turn.h"

/* An odd number of bytes that no record is likely to be padded to. */
#define PROBE_BYTES 7U

#define MAX_DRAWS 8U

/* How many of the entry's counters an input no longer hits. */
static size_t loss_of(Search *search, const Entry *entry, const Mutant *mutant) {
    Runner *runner = &search->runner;
    runner_add(runner, (Bytes){mutant->data, mutant->size});
    Batch batch = runner_run(runner, REPORT_TRACES);
    Trace trace = batch.count ? runner_trace(runner, &batch.runs[0]) : (Trace){0};
    Trace own = corpus_trace(runner->corpus, entry);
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

static Mutant copy_of(Search *search, const Entry *entry) {
    buffer_assign(&search->candidate, entry->input);
    buffer_resize(&search->candidate, entry->input.size + PROBE_BYTES);
    return (Mutant){search->candidate.data, entry->input.size, search->candidate.size, 0};
}

/* A field is a frame's if raising it loses coverage, and adding as many bytes at the frame's end
 * wins most of that back. */
static bool confirm(Search *search, const Entry *entry, const LengthFields *known,
                    LengthField *frame) {
    uint64_t value = frame_value(frame, entry->input.data);
    Mutant mutant = copy_of(search, entry);
    number_write(mutant.data + frame->field, frame->width, frame->big_endian, value + PROBE_BYTES);
    size_t lost = loss_of(search, entry, &mutant);
    size_t least = (lost + 1) / 2;
    uint32_t starts[MAX_FRAME_STARTS];
    size_t count = lost ? frame_starts(frame, known, entry->input, starts) : 0;
    bool found = false;
    for (size_t i = 0; i < count && least; i++) {
        LengthFields frames = *known;
        frames.items[frames.count] = *frame;
        frames.items[frames.count++].start = starts[i];
        mutant = copy_of(search, entry);
        length_fields_insert(&frames, &mutant, starts[i] + value, PROBE_BYTES, true);
        size_t loss = loss_of(search, entry, &mutant);
        if (loss < least) {
            least = loss;
            frame->start = starts[i];
            found = true;
        }
    }
    return found;
}

static LengthFields *find_frames(Search *search, const Entry *entry) {
    LengthFields *known = memory_new(1, sizeof *known);
    LengthFields candidates = {0};
    if (search_taint(search, entry->input, false))
        length_fields_candidates(&search->log, &candidates, &search->rng);
    for (uint32_t i = 0; i < candidates.count; i++)
        if (confirm(search, entry, known, &candidates.items[i]))
            known->items[known->count++] = candidates.items[i];
    return known;
}

bool lengths_stage(Search *search) {
    for (unsigned draw = 0; draw < MAX_DRAWS; draw++) {
        const Entry *entry = search_pick(search);
        EntryNotes *notes = search_notes(search, entry);
        bool known = notes->frames;
        if (!notes->insight || (known && !notes->frames->count))
            continue;
        runner_switch(&search->runner, STAGE_LENGTHS, search_lane(search, notes->insight->sealed));
        if (!known)
            notes->frames = find_frames(search, entry);
        if (notes->frames->count) {
            Turn turn = turn_of(search, entry);
            turn_keep_frames(&turn, notes->frames);
            turn_take(search, &turn);
        }
        return true;
    }
    return false;
}
