#include "search/notes.h"

#define MAX_DRAWS 16

struct Notes {
    LIST(EntryNotes) by_entry;
    LIST(const Entry *) studied; /* those with a taint summary */
    LIST(const Entry *) new_states;
};

Notes *notes_new(void) {
    return memory_new(1, sizeof(Notes));
}

void notes_free(Notes *notes) {
    for (size_t i = 0; i < notes->by_entry.count; i++) {
        free(notes->by_entry.items[i].taint);
        free(notes->by_entry.items[i].lengths);
    }
    free(notes->by_entry.items);
    free((void *)notes->studied.items);
    free((void *)notes->new_states.items);
    free(notes);
}

EntryNotes *notes_of(Notes *notes, const Entry *entry) {
    LIST_RESERVE(&notes->by_entry, (size_t)entry->index + 1);
    notes->by_entry.count = MAX(notes->by_entry.count, (size_t)entry->index + 1);
    return &notes->by_entry.items[entry->index];
}

TaintSummary *notes_add_taint(Notes *notes, const Entry *entry) {
    EntryNotes *own = notes_of(notes, entry);
    if (!own->taint) {
        own->taint = memory_new(1, sizeof *own->taint);
        LIST_ADD(&notes->studied, entry);
    }
    return own->taint;
}

bool notes_is_sealed(Notes *notes, const Entry *entry) {
    const TaintSummary *summary = notes_of(notes, entry)->taint;
    return summary && summary->sealed;
}

void notes_drop_retired(Notes *notes) {
    size_t kept = 0;
    for (size_t i = 0; i < notes->studied.count; i++) {
        const Entry *entry = notes->studied.items[i];
        EntryNotes *own = notes_of(notes, entry);
        if (!entry->retired) {
            notes->studied.items[kept++] = entry;
            continue;
        }
        free(own->taint);
        free(own->lengths);
        own->taint = NULL;
        own->lengths = NULL;
    }
    notes->studied.count = kept;
}

void notes_set_focus(Notes *notes, const Entry *entry, size_t offset) {
    if (offset >= entry->input.size)
        return;
    notes_of(notes, entry)->focus = (uint32_t)offset + 1;
    if (entry->new_state)
        LIST_ADD(&notes->new_states, entry);
}

bool notes_has_new_state(const Notes *notes) {
    return notes->new_states.count;
}

const Entry *notes_take_new_state(Notes *notes) {
    return notes->new_states.items[--notes->new_states.count];
}

const HotCompare *notes_draw_compare(Notes *notes, const Coverage *coverage, Attempts *attempts,
                                     uint32_t certain, Rng *rng, const Entry **entry) {
    size_t count = notes->studied.count;
    for (unsigned draw = 0; draw < MAX_DRAWS && count; draw++) {
        size_t age = rng_below(rng, rng_one_in(rng, 2) ? count : 1 + count / 16);
        *entry = notes->studied.items[count - 1 - age];
        const TaintSummary *summary = notes_of(notes, *entry)->taint;
        const HotCompare *compare = &summary->targets[rng_below(rng, summary->target_count)];
        if (summary->target_count && coverage_on_frontier(coverage, compare->site) &&
            attempts_allow(attempts, attempts_key(0, compare->site), certain, rng))
            return compare;
    }
    return NULL;
}
