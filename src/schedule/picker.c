#include "schedule/picker.h"

#include "schedule/aimed_weights.h"

#include <math.h>

/* What a feature is worth, against 1 for an edge at a site that is fully covered. */
#define BUCKET_WORTH 0.01F
#define TABLE_WORTH 0.2F
#define FRONTIER_WORTH 0.5F /* for each doubling of the open code behind its site */
/* Of an entry that ignores its file, only the few changes to its options can find anything. */
#define IGNORED_FILE_DIVISOR 16
/* Weighing costs time for each feature, so a large corpus is weighed less often. */
#define NANOS_PER_FEATURE 800
#define AIMED_STEPS_PER_FEATURE 2
/* A site that this many logs have had is no reason for another. */
#define ENOUGH_STUDIES 4U

struct Picker {
    const Program *program;
    Coverage *coverage;
    Corpus *corpus;
    bool frontier;
    uint64_t weights_expire;
    LIST(double) sums;     /* by entry: the weights up to and including its own */
    LIST(float) prospects; /* by site */
    LIST(uint32_t) frontier_sites;
    Map listed_sites;
    size_t edges_at_prospects;
    LIST(uint8_t) studies;  /* by site: of entries that reach it, up to ENOUGH_STUDIES */
    LIST(float) promises;   /* by entry; 0 between two calls */
    LIST(uint32_t) scouted; /* the features whose site may yet be worth a study */
    size_t features_seen;
    AimedWeights aimed;
};

Picker *picker_new(const Program *program, Coverage *coverage, Corpus *corpus, bool frontier) {
    Picker *picker = memory_new(1, sizeof *picker);
    *picker =
        (Picker){.program = program, .coverage = coverage, .corpus = corpus, .frontier = frontier};
    return picker;
}

void picker_free(Picker *picker) {
    if (!picker)
        return;
    free(picker->sums.items);
    free(picker->prospects.items);
    free(picker->frontier_sites.items);
    map_free(&picker->listed_sites);
    free(picker->studies.items);
    free(picker->promises.items);
    free(picker->scouted.items);
    aimed_weights_free(&picker->aimed);
    free(picker);
}

/* What a site's open outcomes add to the worth of each of its covered ones. */
static float prospect(Picker *picker, const Site *site) {
    unsigned behind = 0;
    unsigned covered = 0;
    for (uint32_t counter = site->counter; counter < site->counter + site->outcomes; counter++) {
        if (coverage_is_open(picker->coverage, counter))
            behind += coverage_worth(picker->coverage, counter);
        else
            covered++;
    }
    return FRONTIER_WORTH * log2f(1.0F + (float)behind) / (float)MAX(covered, 1);
}

static void survey_frontier(Picker *picker) {
    const Program *program = picker->program;
    size_t edges = coverage_edge_count(picker->coverage);
    LIST_RESERVE(&picker->prospects, program->sites.count);
    if (!picker->frontier || edges == picker->edges_at_prospects)
        return;
    for (; picker->edges_at_prospects < edges; picker->edges_at_prospects++) {
        uint32_t counter = coverage_edge(picker->coverage, picker->edges_at_prospects);
        uint32_t site = program->counters.items[counter].site;
        if (site != NO_SITE && !(*map_at(&picker->listed_sites, site))++)
            LIST_ADD(&picker->frontier_sites, site);
    }
    size_t kept = 0;
    for (size_t i = 0; i < picker->frontier_sites.count; i++) {
        uint32_t site = picker->frontier_sites.items[i];
        bool is_open = coverage_on_frontier(picker->coverage, site);
        picker->prospects.items[site] = is_open ? prospect(picker, &program->sites.items[site]) : 0;
        if (is_open)
            picker->frontier_sites.items[kept++] = site;
    }
    picker->frontier_sites.count = kept;
}

static float worth(const Picker *picker, const Feature *feature) {
    if (!feature->any_bucket)
        return BUCKET_WORTH;
    const Counter *counter = &picker->program->counters.items[feature->counter];
    if (counter->kind == MIRAGE_COUNTER_TABLE)
        return TABLE_WORTH;
    return counter->site == NO_SITE ? 1 : 1 + picker->prospects.items[counter->site];
}

static void weigh(Picker *picker, uint64_t now) {
    survey_frontier(picker);
    size_t entries = corpus_size(picker->corpus);
    LIST_RESERVE(&picker->sums, entries);
    picker->sums.count = entries;
    double *sums = picker->sums.items;
    for (size_t i = 0; i < entries; i++)
        sums[i] = 0;

    size_t count = 0;
    const Feature *features = corpus_features(picker->corpus, &count);

    for (size_t i = 0; i < count; i++) {
        float effort = features[i].effort + FIRST_EFFORT;
        sums[features[i].best->index] += worth(picker, &features[i]) / (effort * effort);
    }
    /* A turn is a span of time, in which a slow entry has fewer chances. */
    for (size_t i = 0; i < entries; i++) {
        const Entry *entry = sums[i] > 0 ? corpus_entry(picker->corpus, i) : NULL;
        if (entry)
            sums[i] /=
                sqrt((double)entry->nanos + 1) * (entry->ignores_file ? IGNORED_FILE_DIVISOR : 1);
    }
    if (coverage_nearness(picker->coverage))
        count += aimed_weights_apply(&picker->aimed, picker->program, picker->coverage,
                                     picker->corpus, sums) /
                 AIMED_STEPS_PER_FEATURE;
    for (size_t i = 1; i < entries; i++)
        sums[i] += sums[i - 1];
    picker->weights_expire = now + count * NANOS_PER_FEATURE;
}

Entry *picker_next(Picker *picker, uint64_t now, Rng *rng) {
    if (now >= picker->weights_expire)
        weigh(picker, now);
    const double *sums = picker->sums.items;
    size_t low = 0;
    size_t high = picker->sums.count - 1;
    double drawn = rng_fraction(rng) * sums[high];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sums[middle] <= drawn)
            low = middle + 1;
        else
            high = middle;
    }
    return corpus_entry(picker->corpus, low);
}

/* A site never returns to the frontier, and its studies only grow, so a feature leaves for good. */
static void update_scouted(Picker *picker, const Feature *features, size_t count) {
    const Counter *counters = picker->program->counters.items;
    for (; picker->features_seen < count; picker->features_seen++) {
        const Feature *feature = &features[picker->features_seen];
        if (feature->any_bucket && counters[feature->counter].site != NO_SITE)
            LIST_ADD(&picker->scouted, (uint32_t)picker->features_seen);
    }
    size_t kept = 0;
    for (size_t i = 0; i < picker->scouted.count; i++) {
        uint32_t site = counters[features[picker->scouted.items[i]].counter].site;
        if (picker->studies.items[site] < ENOUGH_STUDIES &&
            coverage_on_frontier(picker->coverage, site))
            picker->scouted.items[kept++] = picker->scouted.items[i];
    }
    picker->scouted.count = kept;
}

static void gather_promises(Picker *picker, const Feature *features) {
    for (size_t i = 0; i < picker->scouted.count; i++) {
        const Feature *feature = &features[picker->scouted.items[i]];
        if (feature->best->studied)
            continue;
        uint32_t site = picker->program->counters.items[feature->counter].site;
        float times = 1 + (float)picker->studies.items[site],
              prospect = picker->prospects.items[site] * coverage_emphasis(picker->coverage, site);
        picker->promises.items[feature->best->index] +=
            prospect * prospect / (times * times * times);
    }
}

Entry *picker_most_promising(Picker *picker) {
    survey_frontier(picker);
    LIST_RESERVE(&picker->studies, picker->program->sites.count);
    LIST_RESERVE(&picker->promises, corpus_size(picker->corpus));
    size_t count = 0;
    const Feature *features = corpus_features(picker->corpus, &count);
    update_scouted(picker, features, count);
    gather_promises(picker, features);
    Entry *best = NULL;
    float most = 0;
    for (size_t i = 0; i < picker->scouted.count; i++) {
        Entry *entry = features[picker->scouted.items[i]].best;
        float promise = picker->promises.items[entry->index] / sqrtf((float)entry->nanos + 1);
        picker->promises.items[entry->index] = 0;
        if (promise > most || (best && promise == most && entry->index < best->index)) {
            most = promise;
            best = entry;
        }
    }
    return best;
}

void picker_note_study(Picker *picker, Trace trace) {
    LIST_RESERVE(&picker->studies, picker->program->sites.count);
    uint32_t previous = NO_SITE;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t site = picker->program->counters.items[hit_counter(trace.hits[i])].site;
        if (site != NO_SITE && site != previous)
            picker->studies.items[site] += picker->studies.items[site] < ENOUGH_STUDIES;
        previous = site;
    }
}
