#include "search/phrases/hosts.h"

#include "search/phrases/phrase_trim.h"
#include "search/pick.h"

#define TEXT_ONE_IN 4U
#define MAX_PICKS 8U
/* Trimmed entries have lost what a seed defines, such as tables with rows. */
#define FIRST_ONE_IN 8U

typedef struct HostNotes {
    unsigned graded_at; /* the grader's version, plus 1 */
    Grade grade;
    bool is_text, is_trimmed, is_pooled;
} HostNotes;

struct PhraseHosts {
    Runner *runner;
    Corpus *corpus;
    Picker *picker;
    Notes *notes;
    const Grader *grader;
    Rng *rng;
    LIST(HostNotes) entries; /* by index */
    size_t texts, first_text;
    size_t graded;                      /* the entries before this one have been */
    LIST(uint32_t) accepted, untrimmed; /* the indices of texts that were accepted then */
};

PhraseHosts *hosts_new(Runner *runner, Picker *picker, Notes *notes, const Grader *grader,
                       Rng *rng) {
    PhraseHosts hosts = {runner, runner_corpus(runner), picker, notes, grader, .rng = rng};
    return memory_copy(&hosts, sizeof hosts);
}

void hosts_free(PhraseHosts *hosts) {
    free(hosts->entries.items);
    free(hosts->accepted.items);
    free(hosts->untrimmed.items);
    free(hosts);
}

static void note_new_entries(PhraseHosts *hosts) {
    InputForm form = runner_input_form(hosts->runner);
    for (size_t i = hosts->entries.count; i < corpus_size(hosts->corpus); i++) {
        Passage passage = passage_around(corpus_entry(hosts->corpus, i)->input, form, 0);
        bool is_text = lexemes_are_text(passage_text(passage));
        LIST_ADD(&hosts->entries, (HostNotes){.is_text = is_text});
        if (is_text && !hosts->texts++)
            hosts->first_text = i;
    }
}

bool hosts_are_text(PhraseHosts *hosts) {
    note_new_entries(hosts);
    return hosts->texts && hosts->texts * TEXT_ONE_IN >= hosts->entries.count;
}

static HostNotes *notes_for(PhraseHosts *hosts, const Entry *entry) {
    note_new_entries(hosts);
    return &hosts->entries.items[entry->index];
}

/* An entry that is no longer favoured has no trace, and keeps the grade that it had. */
static Grade grade_of(PhraseHosts *hosts, const Entry *entry) {
    HostNotes *notes = notes_for(hosts, entry);
    if (notes->graded_at != hosts->grader->version + 1) {
        Trace trace = corpus_trace(hosts->corpus, entry);
        if (trace.size)
            notes->grade = grader_grade(hosts->grader, trace);
        notes->graded_at = hosts->grader->version + 1;
    }
    return notes->grade;
}

static void grade_new_entries(PhraseHosts *hosts) {
    for (; hosts->graded < corpus_size(hosts->corpus); hosts->graded++) {
        const Entry *entry = corpus_entry(hosts->corpus, hosts->graded);
        if (notes_for(hosts, entry)->is_text && grade_of(hosts, entry) != GRADE_REJECTED) {
            LIST_ADD(&hosts->accepted, entry->index);
            LIST_ADD(&hosts->untrimmed, entry->index);
        }
    }
}

static PhraseHost host_at(PhraseHosts *hosts, Entry *entry, size_t offset) {
    Passage passage = passage_around(entry->input, runner_input_form(hosts->runner), offset);
    size_t focus = (size_t)notes_of(hosts->notes, entry)->focus - 1;
    return (PhraseHost){entry, passage, focus - passage.extent.start, grade_of(hosts, entry)};
}

static PhraseHost host_of(PhraseHosts *hosts, Entry *entry) {
    size_t focus = (size_t)notes_of(hosts->notes, entry)->focus - 1;
    bool is_focused = focus < entry->input.size && !rng_one_in(hosts->rng, 4);
    return host_at(hosts, entry, is_focused ? focus : rng_below(hosts->rng, entry->input.size));
}

PhraseHost hosts_first(PhraseHosts *hosts) {
    return host_at(hosts, corpus_entry(hosts->corpus, hosts->first_text), 0);
}

/* A favoured one, and more likely a new one. May be NULL. */
static Entry *draw_accepted(PhraseHosts *hosts) {
    size_t count = hosts->accepted.count;
    for (unsigned picks = 0; count && picks < MAX_PICKS; picks++) {
        size_t age = rng_below(hosts->rng, 1 + rng_below(hosts->rng, count));
        Entry *entry = corpus_entry(hosts->corpus, hosts->accepted.items[count - 1 - age]);
        if (entry->favoured_for && runner_expect(hosts->runner, entry))
            return entry;
    }
    return NULL;
}

PhraseHost hosts_pick(PhraseHosts *hosts) {
    /* Most entries have an error, after which a change is not run. */
    static const unsigned taken_one_in[] = {
        [GRADE_REJECTED] = 24, [GRADE_FAILED] = 3, [GRADE_CLEAN] = 1};
    grade_new_entries(hosts);
    Entry *first = corpus_entry(hosts->corpus, hosts->first_text), *best = NULL;
    if (rng_one_in(hosts->rng, FIRST_ONE_IN) && grade_of(hosts, first) == GRADE_CLEAN &&
        runner_expect(hosts->runner, first))
        return host_of(hosts, first);
    for (unsigned picks = 0; picks < MAX_PICKS; picks++) {
        Entry *entry = pick_entry(hosts->picker, hosts->runner, hosts->rng);
        if (!notes_for(hosts, entry)->is_text)
            continue;
        if (rng_one_in(hosts->rng, taken_one_in[grade_of(hosts, entry)]))
            return host_of(hosts, entry);
        best = best && grade_of(hosts, best) > grade_of(hosts, entry) ? best : entry;
    }
    /* Where accepted inputs are slow, the picker offers few of them. */
    Entry *accepted = best && grade_of(hosts, best) == GRADE_REJECTED ? draw_accepted(hosts) : NULL;
    return best ? host_of(hosts, accepted ? accepted : best) : (PhraseHost){0};
}

PhraseHost hosts_trim_newest(PhraseHosts *hosts, const Language *language) {
    grade_new_entries(hosts);
    while (hosts->untrimmed.count) {
        Entry *entry =
            corpus_entry(hosts->corpus, hosts->untrimmed.items[--hosts->untrimmed.count]);
        if (notes_for(hosts, entry)->is_trimmed || !phrase_trim_has_edges(hosts->corpus, entry) ||
            !runner_expect(hosts->runner, entry))
            continue;
        Passage passage = host_of(hosts, entry).passage;
        entry = phrase_trim(hosts->runner, language, hosts->grader, entry, passage);
        notes_for(hosts, entry)->is_trimmed = true;
        return host_at(hosts, entry, passage.extent.start);
    }
    return (PhraseHost){0};
}

bool hosts_take_for_pool(PhraseHosts *hosts, const Entry *entry) {
    HostNotes *notes = notes_for(hosts, entry);
    bool is_new = !notes->is_pooled;
    notes->is_pooled = true;
    return is_new;
}
