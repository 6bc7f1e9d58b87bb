#include "solve/checksums.h"

/* A stored sum spans at most this many bytes: a digest, or a shorter one as text. */
#define MAX_STORED 64U
/* A sum covers at least this many bytes, and more than it takes to store. */
#define MIN_COVERED 4U
/* A sum that was computed in uninstrumented code has no label. It shows in that the field matches
 * this many different values, each too large to be a count or a code. */
#define VALUES_AS_EVIDENCE 3U
#define SMALLEST_EVIDENCE 0x1000U
/* A site is dropped when its failures outnumber its successes by this much. */
#define PATIENCE 16

typedef struct Suspect {
    uint32_t site;
    uint32_t value_count;
    uint64_t values[VALUES_AS_EVIDENCE];
    int credit;
    bool accepted, dropped;
} Suspect;

struct Checksums {
    LIST(Suspect) suspects;
    LIST(uint32_t) sites; /* of the accepted ones */
    Map index;            /* from a site to a suspect, plus 1 */
};

Checksums *checksums_new(void) {
    return memory_new(1, sizeof(Checksums));
}

void checksums_free(Checksums *checksums) {
    if (!checksums)
        return;
    free(checksums->suspects.items);
    free(checksums->sites.items);
    map_free(&checksums->index);
    free(checksums);
}

static Suspect *suspect_of(Checksums *checksums, uint32_t site) {
    uint32_t *index = map_at(&checksums->index, site);
    if (!*index) {
        LIST_ADD(&checksums->suspects, (Suspect){.site = site, .credit = PATIENCE});
        *index = (uint32_t)checksums->suspects.count;
    }
    return &checksums->suspects.items[*index - 1];
}

bool checksums_has(const Checksums *checksums, uint32_t site) {
    uint32_t index = map_get(&checksums->index, site);
    return index && checksums->suspects.items[index - 1].accepted;
}

const uint32_t *checksums_sites(const Checksums *checksums, size_t *count) {
    *count = checksums->sites.count;
    return checksums->sites.items;
}

static void list_sites(Checksums *checksums) {
    checksums->sites.count = 0;
    for (size_t i = 0; i < checksums->suspects.count; i++)
        if (checksums->suspects.items[i].accepted)
            LIST_ADD(&checksums->sites, checksums->suspects.items[i].site);
}

/* Whether one side is computed from more bytes than the other, which is a field. */
static bool covers_payload(TaintLog *log, const MirageCompare *compare, const Site *site) {
    Span spans[2];
    if (!compare_span(log, compare, site, 0, &spans[0]) ||
        !compare_span(log, compare, site, 1, &spans[1]))
        return false;
    unsigned stored = spans[1].last - spans[1].first < spans[0].last - spans[0].first;
    uint32_t width = spans[stored].last - spans[stored].first + 1;
    uint32_t covered = spans[!stored].last - spans[!stored].first + 1;
    if (width > MAX_STORED || covered < MIN_COVERED || covered <= width)
        return false;
    /* A position that is the sum of some lengths has a wide span too, but few bytes in it. */
    Origins origins;
    log_origins(log, compare, site->kind, 1U << !stored, &origins);
    return origins.count > width &&
           origins.count >= MIN(MAX(covered / 2, MIN_COVERED), MAX_ORIGINS);
}

static bool adds_evidence(Suspect *suspect, const TaintLog *log, const MirageCompare *compare,
                          const Site *site) {
    unsigned sides = compare_labelled(log, compare, site);
    uint64_t value = compare_hash(log, compare, site, 0);
    /* Keywords are a small set of values that have no label either, but they are text. */
    bool text = true;
    Bytes bytes = site->kind == MIRAGE_SITE_MEMORY
                      ? log_operand(log, compare, 0).bytes
                      : (Bytes){(const uint8_t *)&compare->value[0], site->bits / 8U};
    for (size_t i = 0; i < bytes.size; i++)
        text &= bytes.data[i] < 0x80;
    if (!sides || sides == SIDE_BOTH || text || value < SMALLEST_EVIDENCE ||
        __builtin_popcountll(value) < 4 ||
        __builtin_popcountll(~value << (site->bits ? 64 - site->bits : 0)) < 4)
        return false;
    for (uint32_t i = 0; i < suspect->value_count; i++)
        if (suspect->values[i] == value)
            return false;
    suspect->values[suspect->value_count++] = value;
    return suspect->value_count == VALUES_AS_EVIDENCE;
}

bool checksums_observe(Checksums *checksums, TaintLog *log, const Program *program) {
    bool passed = false;
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        const Site *site = &program->sites.items[compare->site];
        if (compare->hoisted || !(site->flags & MIRAGE_SITE_FORCIBLE) ||
            compare->outcome != site_equal_outcome(site))
            continue;
        Suspect *suspect = suspect_of(checksums, compare->site);
        if (!suspect->accepted && !suspect->dropped &&
            (covers_payload(log, compare, site) || adds_evidence(suspect, log, compare, site))) {
            suspect->accepted = true;
            list_sites(checksums);
        }
        passed |= suspect->accepted;
    }
    return passed;
}

static bool is_broken(const Checksums *checksums, const MirageCompare *compare, const Site *site) {
    return !compare->hoisted && site->flags & MIRAGE_SITE_FORCIBLE &&
           compare->outcome != site_equal_outcome(site) && checksums_has(checksums, compare->site);
}

bool checksums_patch(const Checksums *checksums, TaintLog *log, const Program *program, Rng *rng,
                     Patch *patch) {
    patch_clear(patch);
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        const Site *site = &program->sites.items[compare->site];
        if (!is_broken(checksums, compare, site))
            continue;
        Goal goal = compare_goal(program, compare, site_equal_outcome(site));
        goal.describe = NULL; /* what was computed is right, whatever else reads the field */
        Patch patches[GOAL_MAX_PATCHES];
        if (operands_solve(log, &goal, patches) || arithmetic_solve(log, &goal, rng, patches))
            patch_merge(patch, &patches[0]);
    }
    return patch->edit_count;
}

void checksums_review(Checksums *checksums, const TaintLog *log, const Program *program) {
    for (size_t i = 0; i < checksums->suspects.count; i++) {
        Suspect *suspect = &checksums->suspects.items[i];
        int verdict = 0;
        for (size_t n = 0; suspect->accepted && verdict >= 0 && n < log->compares.count; n++) {
            const MirageCompare *compare = &log->compares.items[n];
            if (compare->site == suspect->site)
                verdict =
                    is_broken(checksums, compare, &program->sites.items[compare->site]) ? -1 : 1;
        }
        suspect->credit = MIN(suspect->credit + verdict, PATIENCE * PATIENCE);
        suspect->dropped = suspect->credit <= 0;
        suspect->accepted &= !suspect->dropped;
    }
    list_sites(checksums);
}
