#include "search/study.h"

#include "structure/tokens.h"

#define CERTAIN_OFFERS 2U
#define OFFER_PLACES 4U

struct Study {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    StudyOptions options;
    Attempts attempts; /* to offer a word, by site */
    Buffer candidate;
};

Study *study_new(Runner *runner, const StudyOptions *options) {
    Study study = {runner, runner_program(runner), runner_log(runner), .options = *options};
    return memory_copy(&study, sizeof study);
}

void study_free(Study *study) {
    attempts_free(&study->attempts);
    buffer_free(&study->candidate);
    free(study);
}

static uint32_t holders(const void *corpus, uint32_t counter) {
    const Feature *feature = corpus_feature(corpus, counter);
    return feature ? feature->holders : 0;
}

/* Where the input ends, and where the last compares stopped reading. Returns how many. */
static size_t find_ends(const Study *study, size_t *ends) {
    size_t count = 0;
    ends[count++] = study->log->input.size - study->log->option_bytes;
    for (size_t i = study->log->compares.count; i-- && count < OFFER_PLACES;) {
        const MirageCompare *compare = &study->log->compares.items[i];
        const Site *site = &study->program->sites.items[compare->site];
        Span span;
        if ((compare_span(study->log, compare, site, 0, &span) ||
             compare_span(study->log, compare, site, 1, &span)) &&
            span.last + 1 < ends[count - 1])
            ends[count++] = span.last + 1;
    }
    return count;
}

static bool is_logged(const Study *study, uint32_t site) {
    for (size_t i = 0; i < study->log->compares.count; i++)
        if (study->log->compares.items[i].site == site)
            return true;
    return false;
}

/* A string that is empty has no byte with a label, and no solver sees its compare. */
static void offer_missing_words(Study *study, const Entry *entry, bool checksummed) {
    Runner *runner = study->runner;
    runner_use(runner, checksum_repair_plan(study->options.checksums, "tokens", checksummed));
    size_t ends[OFFER_PLACES], end_count = find_ends(study, ends);
    LIST(Bytes) words = {0};
    Trace trace = corpus_trace(runner_corpus(study->runner), entry);
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t number = study->program->counters.items[hit_counter(trace.hits[i])].site;
        const Site *site = number == NO_SITE ? NULL : &study->program->sites.items[number];
        if (site && site->token.size &&
            coverage_on_frontier(runner_coverage(study->runner), number) &&
            !is_logged(study, number) &&
            attempts_allow(&study->attempts, attempts_key(0, number), CERTAIN_OFFERS,
                           study->options.rng))
            LIST_ADD(&words, site->token);
    }
    for (size_t i = 0; i < words.count * end_count; i++) {
        buffer_assign(&study->candidate, entry->input);
        buffer_replace(&study->candidate, ends[i % end_count], 0, words.items[i / end_count]);
        runner_propose(runner, buffer_bytes(&study->candidate));
    }
    free(words.items);
}

/* The solvers' finds remember where they differ from the entry that they came from. */
static void focus_finds(Study *study, const Entry *parent, size_t first) {
    runner_run(study->runner, 0);
    for (size_t i = first; i < corpus_size(runner_corpus(study->runner)); i++) {
        Entry *find = corpus_entry(runner_corpus(study->runner), i);
        notes_set_focus(study->options.notes, find,
                        bytes_common_prefix(find->input, parent->input));
    }
}

/* Returns whether the input is checksummed. `nanos` is what its log took. */
static bool learn_from_log(Study *study, Bytes input, uint64_t nanos) {
    bool checksummed = study->options.detects_checksums &&
                       checksum_repair_detect(study->options.checksums, input, nanos);
    if (study->options.learnt)
        tokens_from_log(study->options.learnt, study->program, study->log);
    return checksummed;
}

void study_entry(Study *study, Entry *entry, FlipScope scope) {
    Runner *runner = study->runner;
    runner_expect(runner, entry);
    entry->studied = true;
    picker_note_study(study->options.picker, corpus_trace(runner_corpus(study->runner), entry));
    uint64_t start = runner_now(runner);
    if (!runner_taint(study->runner, entry->input, (RunPlan){0}))
        return;
    uint64_t nanos = runner_now(runner) - start;
    TaintSummary *summary = notes_add_taint(study->options.notes, entry);
    taint_summary_gather(summary, study->log, study->program, runner_coverage(study->runner),
                         holders, runner_corpus(study->runner), study->options.rng);
    scope.checksummed = summary->sealed = learn_from_log(study, entry->input, nanos);
    size_t entries = corpus_size(runner_corpus(study->runner));
    compare_flipper_flip(study->options.flipper, scope);
    if (study->options.learnt)
        offer_missing_words(study, entry, scope.checksummed);
    focus_finds(study, entry, entries);
}

void study_input(Study *study, Bytes input, FlipScope scope) {
    uint64_t start = runner_now(study->runner);
    if (!runner_taint(study->runner, input, (RunPlan){0}))
        return;
    scope.checksummed = learn_from_log(study, input, runner_now(study->runner) - start);
    compare_flipper_flip(study->options.flipper, scope);
}
