/* Taints an entry, remembers what matters in it, and solves its compares. */
#include "stages/flip_compares.h"
#include "stages/search.h"
#include "structure/tokens.h"

/* How often the newest entry or lead gives way to the schedule's choice, so that none starves. */
#define SCHEDULED_ONE_IN 4U
#define MAX_DRAWS 8U
#define CERTAIN_STUDIES 1U
#define CERTAIN_OFFERS 2U
#define OFFER_PLACES 4U
/* Goals off the frontier are many and seldom pay, so a log gets what runs in about this time. */
#define ELSEWHERE_NANOS UINT64_C(10000000)
#define LEAST_GOALS_ELSEWHERE 8U
#define MOST_GOALS_ELSEWHERE 128U

static uint32_t holders(const void *corpus, uint32_t counter) {
    const Title *title = corpus_title(corpus, counter);
    return title ? title->holders : 0;
}

/* An entry that is not this worker's latest find, or NULL. */
static Entry *older_entry(Search *search) {
    for (unsigned draw = 0; draw < MAX_DRAWS; draw++) {
        Entry *entry = search_pick(search);
        if (!search_notes(search, entry)->insight)
            return entry;
    }
    const Corpus *corpus = search->runner.corpus;
    Entry *entry = corpus_entry(corpus, rng_below(&search->rng, corpus_size(corpus)));
    return search_attempt(search, search_key(STAGE_OPERANDS, entry->index), CERTAIN_STUDIES) ? entry
                                                                                             : NULL;
}

/* Where the input ends, and where the last compares stopped reading. Returns how many. */
static size_t find_ends(const Search *search, size_t *ends) {
    size_t count = 0;
    ends[count++] = search->log.input.size;
    for (size_t i = search->log.compares.count; i-- && count < OFFER_PLACES;) {
        const MirageCompare *compare = &search->log.compares.items[i];
        const Site *site = &search->runner.program.sites.items[compare->site];
        Span span;
        if ((compare_span(&search->log, compare, site, 0, &span) ||
             compare_span(&search->log, compare, site, 1, &span)) &&
            span.last + 1 < ends[count - 1])
            ends[count++] = span.last + 1;
    }
    return count;
}

static bool is_logged(const Search *search, uint32_t site) {
    for (size_t i = 0; i < search->log.compares.count; i++)
        if (search->log.compares.items[i].site == site)
            return true;
    return false;
}

/* A string that is empty has no byte with a label, and no solver sees its compare. */
static void offer_missing_words(Search *search, const Entry *entry, bool sealed) {
    Runner *runner = &search->runner;
    runner_switch(runner, STAGE_TOKENS, search_lane(search, sealed));
    size_t ends[OFFER_PLACES], end_count = find_ends(search, ends);
    LIST(Bytes) words = {0};
    Trace trace = corpus_trace(runner->corpus, entry);
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t number = runner->program.counters.items[hit_counter(trace.hits[i])].site;
        const Site *site = number == NO_SITE ? NULL : &runner->program.sites.items[number];
        if (site && site->token.size && coverage_on_frontier(runner->coverage, number) &&
            !is_logged(search, number) &&
            search_attempt(search, search_key(STAGE_TOKENS, number), CERTAIN_OFFERS))
            LIST_ADD(&words, site->token);
    }
    for (size_t i = 0; i < words.count * end_count; i++) {
        buffer_assign(&search->candidate, entry->input);
        buffer_replace(&search->candidate, ends[i % end_count], 0, words.items[i / end_count]);
        runner_propose(runner, buffer_bytes(&search->candidate));
    }
    free(words.items);
}

/* The solvers' finds remember where they differ from the entry that they came from. */
static void focus_finds(Search *search, const Entry *parent, size_t first) {
    runner_run(&search->runner, 0);
    for (size_t i = first; i < corpus_size(search->runner.corpus); i++) {
        Entry *find = corpus_entry(search->runner.corpus, i);
        search_focus(search, find, bytes_common_prefix(find->input, parent->input));
    }
}

static void study(Search *search, Entry *entry, Scope scope) {
    Runner *runner = &search->runner;
    runner_expect(runner, entry);
    entry->studied = true;
    picker_note_study(search->picker, corpus_trace(runner->corpus, entry));
    uint64_t start = runner_now(runner);
    if (!search_taint(search, entry->input, false))
        return;
    uint64_t nanos = runner_now(runner) - start;
    EntryNotes *notes = search_notes(search, entry);
    if (!notes->insight) {
        notes->insight = memory_new(1, sizeof *notes->insight);
        LIST_ADD(&search->studied, entry);
    }
    TaintSummary *insight = notes->insight;
    taint_summary_gather(insight, &search->log, &runner->program, runner->coverage, holders,
                         runner->corpus, &search->rng);
    scope.sealed = insight->sealed =
        search_has(search, STAGE_CHECKSUMS) && find_checksums(search, entry->input, nanos);
    if (search_has(search, STAGE_TOKENS))
        tokens_from_log(search->learnt, &runner->program, &search->log);
    size_t entries = corpus_size(runner->corpus);
    turn_compares(search, scope);
    if (search_has(search, STAGE_TOKENS))
        offer_missing_words(search, entry, scope.sealed);
    focus_finds(search, entry, entries);
}

bool study_stage(Search *search) {
    Runner *runner = &search->runner;
    FailedEdges *failed = &runner->failed_edges;
    if (failed->inputs.count && rng_one_in(&search->rng, SCHEDULED_ONE_IN)) {
        Buffer input = failed->inputs.items[--failed->inputs.count];
        LIST_ADD(&search->leads, (PartialMatch){.input = input, .site = NO_SITE, .fails = true});
        follow_lead(search);
        return true;
    }
    if (search->leads.count && (!runner->fresh.count || rng_one_in(&search->rng, 2)) &&
        !rng_one_in(&search->rng, SCHEDULED_ONE_IN)) {
        follow_lead(search);
        return true;
    }
    Entry *entry = !runner->fresh.count || rng_one_in(&search->rng, SCHEDULED_ONE_IN)
                       ? older_entry(search)
                       : NULL;
    bool fresh = !entry && runner->fresh.count;
    if (fresh)
        entry = runner->fresh.items[--runner->fresh.count];
    if (!entry)
        return search->leads.count;
    uint64_t goals = MAX(ELSEWHERE_NANOS / (entry->nanos + 1), LEAST_GOALS_ELSEWHERE);
    study(search, entry,
          (Scope){.all_sites = fresh, .elsewhere = (unsigned)MIN(goals, MOST_GOALS_ELSEWHERE)});
    return true;
}

/* New entries come faster than full studies can take them. This one looks only at the frontier. */
bool scout_stage(Search *search) {
    Entry *entry = search_has(search, STAGE_OPERANDS) || search_has(search, STAGE_ARITHMETIC)
                       ? picker_most_promising(search->picker)
                       : NULL;
    if (entry)
        study(search, entry, (Scope){.all_sites = true});
    return entry;
}
