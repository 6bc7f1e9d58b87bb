#include "search/phrases/phrase_trim.h"

#include "base/hash.h"
#include "base/map.h"
#include "phrases/text/cuts.h"

#define MAX_RUNS 40U
#define MAX_PROPOSALS 400U
/* A cut of an accepted text is not run if its odds of being parsed are below this. */
#define LEAST_ODDS 0.25F

typedef struct PhraseTrimming {
    Runner *runner;
    const Language *language;
    const Grader *grader;
    Passage passage;
    Grade grade;
    LIST(uint32_t) edges; /* that must stay, in rising order */
    Buffer text, shorter;
    Lexed lexed, shorter_lexed;
    Map tried;
    unsigned runs;
    /* Of the last input that would do. */
    Buffer input;
    LIST(Hit) hits;
    uint64_t nanos;
} PhraseTrimming;

static bool is_best_of(const Corpus *corpus, const Entry *entry, Hit hit) {
    const Feature *feature = corpus_feature(corpus, hit_counter(hit));
    return feature && feature->best == entry;
}

bool phrase_trim_has_edges(Corpus *corpus, const Entry *entry) {
    Trace trace = corpus_trace(corpus, entry);
    for (size_t i = 0; i < trace.size; i++)
        if (is_best_of(corpus, entry, trace.hits[i]))
            return true;
    return false;
}

static bool has_edges(const PhraseTrimming *trimming, Trace trace) {
    size_t found = 0;
    for (size_t i = 0; i < trace.size && found < trimming->edges.count; i++)
        found += hit_counter(trace.hits[i]) == trimming->edges.items[found];
    return found == trimming->edges.count;
}

static bool is_likely_parsed(PhraseTrimming *trimming, PhraseCut cut) {
    Traits traits = {0};
    language_read(trimming->language, &trimming->shorter_lexed, buffer_bytes(&trimming->shorter));
    Extent changed = {cut.whole.start, cut.whole.end - cut_saving(cut)};
    language_syntax_traits(&trimming->lexed, &trimming->shorter_lexed, changed, &traits);
    return odds_of(trimming->language->syntax, &traits) >= LEAST_ODDS;
}

static bool try_cut(PhraseTrimming *trimming, PhraseCut cut) {
    cut_apply(&trimming->shorter, buffer_bytes(&trimming->text), cut);
    Bytes shorter = buffer_bytes(&trimming->shorter);
    if (shorter.size >= trimming->text.size || (*map_at(&trimming->tried, hash_bytes(shorter)))++ ||
        (trimming->grade != GRADE_REJECTED && !is_likely_parsed(trimming, cut)))
        return false;
    trimming->runs++;
    const Run *run = passage_run(trimming->passage, trimming->runner, shorter);
    Trace trace = run ? runner_trace(trimming->runner, run) : (Trace){0};
    if (!trace.size || !has_edges(trimming, trace) ||
        grader_grade(trimming->grader, trace) < trimming->grade)
        return false;
    buffer_assign(&trimming->text, shorter);
    buffer_assign(&trimming->input, run->input);
    trimming->hits.count = 0;
    for (size_t i = 0; i < trace.size; i++)
        LIST_ADD(&trimming->hits, trace.hits[i]);
    trimming->nanos = runner_cost(trimming->runner, run);
    return true;
}

/* After a cut, those that would save more have been refused in another form. */
static void trim(PhraseTrimming *trimming) {
    PhraseCuts cuts = {0};
    unsigned proposals = 0;
    for (size_t most = SIZE_MAX, next = 0; most && next <= cuts.count;) {
        language_read(trimming->language, &trimming->lexed, buffer_bytes(&trimming->text));
        cuts_list(&cuts, &trimming->lexed);
        for (next = 0; next < cuts.count; next++) {
            if (cut_saving(cuts.items[next]) > most)
                continue;
            if (trimming->runs == MAX_RUNS || proposals++ == MAX_PROPOSALS)
                next = cuts.count;
            else if (try_cut(trimming, cuts.items[next]))
                break;
        }
        most = next < cuts.count ? cut_saving(cuts.items[next]) : 0;
    }
    free(cuts.items);
}

Entry *phrase_trim(Runner *runner, const Language *language, const Grader *grader, Entry *entry,
                   Passage passage) {
    Corpus *corpus = runner_corpus(runner);
    Trace trace = corpus_trace(corpus, entry);
    PhraseTrimming trimming = {runner, language, grader, passage,
                               .grade = grader_grade(grader, trace)};
    for (size_t i = 0; i < trace.size; i++)
        if (is_best_of(corpus, entry, trace.hits[i]))
            LIST_ADD(&trimming.edges, hit_counter(trace.hits[i]));
    buffer_assign(&trimming.text, passage_text(passage));
    if (trimming.edges.count)
        trim(&trimming);
    if (trimming.hits.count) {
        const Entry *old = entry;
        entry = corpus_add_copy(corpus, buffer_bytes(&trimming.input),
                                (Trace){trimming.hits.items, trimming.hits.count}, trimming.nanos);
        entry->studied = old->studied;
        entry->slow_ms = old->slow_ms;
    }
    free(trimming.edges.items);
    buffer_free(&trimming.text);
    buffer_free(&trimming.shorter);
    lexemes_free(&trimming.lexed);
    lexemes_free(&trimming.shorter_lexed);
    map_free(&trimming.tried);
    buffer_free(&trimming.input);
    free(trimming.hits.items);
    return entry;
}
