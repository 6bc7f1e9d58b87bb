#include "coverage/coverage.h"

#include "abi/bucket.h"
#include "base/rng.h"

#include <math.h>
#include <string.h>

/* Bounds the search behind one counter. Schedules use the count's logarithm anyway. */
#define MAX_BEHIND 256
/* Counts of what lies behind are made again once the edges have grown by this fraction. */
#define STALE_AFTER_ONE_IN 32

typedef struct Reach {
    uint32_t visit; /* the last search that came here */
    uint32_t epoch; /* in which `behind` was counted */
    uint16_t behind;
} Reach;

typedef struct Outcomes {
    uint32_t open, covered;
    bool erratic; /* chance decides its outcome */
} Outcomes;

struct Coverage {
    const Program *program;
    uint8_t *published;
    bool tables;
    LIST(uint8_t) known;
    LIST(Reach) reach;
    LIST(Outcomes) sites;
    LIST(uint32_t) edges;
    uint32_t visit, epoch;
    size_t edges_at_epoch;
    Map unstable; /* by counter */
    Nearness *nearness;
};

Coverage *coverage_new(const Program *program, uint8_t *published, bool tables) {
    Coverage *coverage = memory_new(1, sizeof *coverage);
    coverage->program = program;
    coverage->published = published;
    coverage->tables = tables;
    coverage->epoch = 1;
    coverage_grow(coverage);
    return coverage;
}

void coverage_free(Coverage *coverage) {
    if (!coverage)
        return;
    free(coverage->known.items);
    free(coverage->reach.items);
    free(coverage->sites.items);
    free(coverage->edges.items);
    map_free(&coverage->unstable);
    nearness_free(coverage->nearness);
    free(coverage);
}

void coverage_grow(Coverage *coverage) {
    const Program *program = coverage->program;
    LIST_RESERVE(&coverage->reach, program->counters.count);
    LIST_RESERVE(&coverage->sites, program->sites.count);
    for (size_t i = coverage->known.count; i < program->counters.count; i++) {
        const Counter *counter = &program->counters.items[i];
        bool ignored = counter->kind == MIRAGE_COUNTER_NEVER ||
                       (counter->kind == MIRAGE_COUNTER_TABLE && !coverage->tables);
        coverage->published[i] = ignored ? UINT8_MAX : 0;
        LIST_ADD(&coverage->known, ignored ? UINT8_MAX : 0);
        if (!ignored && counter->site != NO_SITE)
            coverage->sites.items[counter->site].open++;
    }
}

void coverage_publish(const Coverage *coverage) {
    if (coverage->known.count)
        memcpy(coverage->published, coverage->known.items, coverage->known.count);
}

void coverage_aim(Coverage *coverage, const AimedCode *code) {
    nearness_free(coverage->nearness);
    coverage->nearness = nearness_new(coverage->program, code, &coverage->known.items);
}

Nearness *coverage_nearness(const Coverage *coverage) {
    return coverage->nearness;
}

/* The ways to a changed counter end once it is covered. Others only get shorter. */
static void expire_ways(Coverage *coverage, Novelty novelty) {
    const uint8_t *distances = nearness_code(coverage->nearness)->counters;
    bool expired = coverage->edges_at_epoch == coverage->edges.count;
    for (size_t i = coverage->edges.count - novelty.edges; i < coverage->edges.count; i++)
        expired |= distances[coverage->edges.items[i]] <= DISTANCE_CHANGED;
    if (expired)
        nearness_expire(coverage->nearness);
}

/* Returns whether the hit is the first of an edge. */
static bool judge_hit(const Coverage *coverage, Hit hit, Novelty *novelty) {
    uint32_t counter = hit_counter(hit);
    uint8_t known = coverage->known.items[counter];
    uint8_t bucket = mirage_bucket(hit_count(hit));
    if (!(bucket & ~known))
        return false;
    bool edge = !known && coverage->program->counters.items[counter].kind != MIRAGE_COUNTER_TABLE;
    uint32_t site = coverage->program->counters.items[counter].site;
    if (site != NO_SITE && coverage->sites.items[site].erratic)
        return edge;
    novelty->features++;
    novelty->edges += edge;
    novelty->states += !known && !edge;
    novelty->hash = rng_mix(novelty->hash + ((uint64_t)counter << 8 | bucket));
    return edge;
}

Novelty coverage_judge(const Coverage *coverage, Trace trace) {
    Novelty novelty = {0};
    for (size_t i = 0; i < trace.size; i++)
        judge_hit(coverage, trace.hits[i], &novelty);
    return novelty;
}

Novelty coverage_merge(Coverage *coverage, Trace trace) {
    Novelty novelty = {0};
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t counter = hit_counter(trace.hits[i]);
        if (judge_hit(coverage, trace.hits[i], &novelty)) {
            LIST_ADD(&coverage->edges, counter);
            uint32_t site = coverage->program->counters.items[counter].site;
            if (site != NO_SITE) {
                coverage->sites.items[site].open--;
                coverage->sites.items[site].covered++;
            }
        }
        /* Also where nothing changed, which mends what a wild write of the target has spoilt. */
        coverage->known.items[counter] |= mirage_bucket(hit_count(trace.hits[i]));
        coverage->published[counter] = coverage->known.items[counter];
    }
    if (coverage->edges.count - coverage->edges_at_epoch >
        coverage->edges.count / STALE_AFTER_ONE_IN) {
        coverage->edges_at_epoch = coverage->edges.count;
        coverage->epoch++;
    }
    if (coverage->nearness && novelty.edges)
        expire_ways(coverage, novelty);
    return novelty;
}

static void unsettle(Coverage *coverage, uint32_t counter) {
    coverage->published[counter] = coverage->known.items[counter] = UINT8_MAX;
    *map_at(&coverage->unstable, counter) = 1;
}

void coverage_compare(Coverage *coverage, Trace first, Trace second) {
    const Trace traces[2] = {first, second};
    size_t at[2] = {0, 0};
    /* A site's counters are neighbours: this is the last site that only one of the traces had. */
    uint32_t lone_site[2] = {NO_SITE, NO_SITE};
    while (at[0] < first.size || at[1] < second.size) {
        uint32_t next[2];
        for (unsigned i = 0; i < 2; i++)
            next[i] = at[i] < traces[i].size ? hit_counter(traces[i].hits[at[i]]) : UINT32_MAX;
        if (next[0] == next[1]) {
            if (mirage_bucket(hit_count(first.hits[at[0]++])) !=
                mirage_bucket(hit_count(second.hits[at[1]++])))
                unsettle(coverage, next[0]);
            continue;
        }
        unsigned side = next[1] < next[0];
        at[side]++;
        unsettle(coverage, next[side]);
        lone_site[side] = coverage->program->counters.items[next[side]].site;
        if (lone_site[side] != NO_SITE && lone_site[0] == lone_site[1])
            coverage->sites.items[lone_site[side]].erratic = true;
    }
}

size_t coverage_unstable_count(const Coverage *coverage) {
    return coverage->unstable.count;
}

size_t coverage_edge_count(const Coverage *coverage) {
    return coverage->edges.count;
}

uint32_t coverage_edge(const Coverage *coverage, size_t index) {
    return coverage->edges.items[index];
}

bool coverage_is_open(const Coverage *coverage, uint32_t counter) {
    return !coverage->known.items[counter];
}

bool coverage_reaches(const Coverage *coverage, uint32_t site) {
    return coverage->sites.items[site].covered;
}

bool coverage_on_frontier(const Coverage *coverage, uint32_t site) {
    return coverage->sites.items[site].covered && coverage->sites.items[site].open;
}

static unsigned count_behind(Coverage *coverage, uint32_t start) {
    const Program *program = coverage->program;
    uint32_t found[MAX_BEHIND] = {start};
    unsigned count = 1;
    coverage->reach.items[start].visit = ++coverage->visit;
    for (unsigned done = 0; done < count; done++) {
        const Counter *counter = &program->counters.items[found[done]];
        for (unsigned n = 0; n < counter->successors + counter->calls && count < MAX_BEHIND; n++) {
            uint32_t next = program->links.items[counter->link + n];
            if (n >= counter->successors)
                next = map_get(&program->entries, next) - 1;
            if (next >= coverage->known.count || !coverage_is_open(coverage, next) ||
                coverage->reach.items[next].visit == coverage->visit)
                continue;
            coverage->reach.items[next].visit = coverage->visit;
            found[count++] = next;
        }
    }
    return count;
}

static unsigned behind(Coverage *coverage, uint32_t counter) {
    Reach *reach = &coverage->reach.items[counter];
    if (reach->epoch != coverage->epoch) {
        reach->behind = (uint16_t)count_behind(coverage, counter);
        reach->epoch = coverage->epoch;
    }
    return reach->behind;
}

static float emphasis_of_counter(const Coverage *coverage, uint32_t counter) {
    return coverage->nearness
               ? 1 + (AIM_EMPHASIS - 1) * nearness_of_counter(coverage->nearness, counter)
               : 1;
}

unsigned coverage_worth(Coverage *coverage, uint32_t counter) {
    return behind(coverage, counter) +
           (unsigned)(MAX_BEHIND * (emphasis_of_counter(coverage, counter) - 1));
}

float coverage_log_worth(Coverage *coverage, uint32_t counter) {
    return log2f(2 + (float)coverage_worth(coverage, counter)) *
           emphasis_of_counter(coverage, counter);
}

float coverage_emphasis(const Coverage *coverage, uint32_t site) {
    return coverage->nearness ? 1 + (AIM_EMPHASIS - 1) * nearness_of_site(coverage->nearness, site)
                              : 1;
}
