#include "structure/checksums.h"

#include "solve/solvers.h"

#include <string.h>

/* A stored sum spans at most this many bytes: a digest, or a shorter one as text. */
#define MAX_STORED 64U
/* What depends on no more bytes than this is a field, or arithmetic on a few, unless it takes this
 * many operations for each. */
#define MAX_FIELD 8U
#define MIXING_WEIGHT 5U
#define MAX_PROPOSALS 3U

/* A site is dropped when its failed repairs outnumber its successful ones by this much. */
#define PATIENCE 16

typedef struct Suspect {
    uint32_t site, proposals;
    int credit;
    bool accepted;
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

/* Around the stored sum, since a sum that uninstrumented code computed has no label. */
static void probe_around(SumProbe *probe, Span stored, size_t size) {
    static const uint32_t distances[] = {1, 2, 5, 9};
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        if (stored.first >= distances[i])
            probe->offsets[probe->offset_count++] = stored.first - distances[i];
        if (stored.last + distances[i] < size)
            probe->offsets[probe->offset_count++] = stored.last + distances[i];
    }
    if (stored.last + distances[COUNT_OF(distances) - 1] + 1 < size)
        probe->offsets[probe->offset_count++] = (uint32_t)size - 1;
}

/* The size of an operand's expression. */
static uint32_t weight_of(const TaintLog *log, const MirageCompare *compare, const Site *site,
                          unsigned side) {
    MemoryOperand operand = site->kind == MIRAGE_SITE_MEMORY
                                ? log_operand(log, compare, side)
                                : (MemoryOperand){{NULL, 1}, &compare->label[side]};
    const MirageNode *node = operand.bytes.size ? log_node(log, operand.labels[0]) : NULL;
    uint32_t weight = node ? node->weight : 1;
    while (node && node->op != MIRAGE_OP_RANGE)
        node = node->op >= MIRAGE_OP_INPUT
                   ? NULL
                   : log_node(log,
                              node->left || node->op > MIRAGE_OP_OPAQUE ? node->left : node->right);
    return node ? UINT16_MAX : weight;
}

/* Across the whole span: a sum that is computed through branches depends on more than its origins.
 */
static void probe_inside(SumProbe *probe, Span covered, uint32_t weight) {
    size_t width = covered.last - covered.first + 1;
    if (width <= MAX_FIELD && weight < MIXING_WEIGHT * width)
        return;
    probe->offset_count = MIN(width, MAX_SUM_PROBES);
    for (size_t i = 0; i < probe->offset_count; i++)
        probe->offsets[i] = (uint32_t)(covered.first + width * i / probe->offset_count);
}

static bool plan_probe(const TaintLog *log, const MirageCompare *compare, const Site *site,
                       SumProbe *probe) {
    Span spans[2];
    uint32_t widths[2];
    for (unsigned side = 0; side < 2; side++)
        widths[side] = compare_span(log, compare, site, side, &spans[side])
                           ? spans[side].last - spans[side].first + 1
                           : 0;
    bool constant = site->flags & MIRAGE_SITE_CONSTANT;
    unsigned computed = weight_of(log, compare, site, 1) > weight_of(log, compare, site, 0);
    if (MAX(widths[0], widths[1]) > MAX_FIELD)
        computed = widths[1] > widths[0];
    if (constant || !widths[0] || !widths[1])
        computed = !constant && !widths[1];
    *probe =
        (SumProbe){.site = compare->site, .occurrence = compare->occurrence, .computed = computed};
    if (widths[!computed] > MAX_STORED ||
        (constant ? widths[computed] <= MAX_FIELD : !widths[!computed]))
        return false;
    if (widths[computed])
        probe_inside(probe, spans[computed], weight_of(log, compare, site, computed));
    else
        probe_around(probe, spans[!computed], log->input.size);
    return probe->offset_count >= PROBES_AS_PROOF;
}

static bool is_forcible(const MirageCompare *compare, const Site *site, bool passed) {
    return site->flags & MIRAGE_SITE_FORCIBLE && !compare->hoisted &&
           (compare->outcome == site_equal_outcome(site)) == passed;
}

bool checksums_propose(Checksums *checksums, const TaintLog *log, const Program *program,
                       SumProbe *probe) {
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        const Site *site = &program->sites.items[compare->site];
        if (!is_forcible(compare, site, true))
            continue;
        Suspect *suspect = suspect_of(checksums, compare->site);
        if (suspect->proposals < MAX_PROPOSALS && plan_probe(log, compare, site, probe)) {
            suspect->proposals++;
            return true;
        }
    }
    return false;
}

static void list_sites(Checksums *checksums) {
    checksums->sites.count = 0;
    for (size_t i = 0; i < checksums->suspects.count; i++)
        if (checksums->suspects.items[i].accepted)
            LIST_ADD(&checksums->sites, checksums->suspects.items[i].site);
}

void checksums_accept(Checksums *checksums, uint32_t site) {
    Suspect *suspect = suspect_of(checksums, site);
    suspect->accepted = true;
    suspect->proposals = MAX_PROPOSALS;
    list_sites(checksums);
}

bool checksums_has(const Checksums *checksums, uint32_t site) {
    uint32_t index = map_get(&checksums->index, site);
    return index && checksums->suspects.items[index - 1].accepted;
}

const uint32_t *checksums_sites(const Checksums *checksums, size_t *count) {
    *count = checksums->sites.count;
    return checksums->sites.items;
}

/* The first compare from `start` on at which a checksum was passed, or was not. */
static const MirageCompare *find(const Checksums *checksums, const TaintLog *log,
                                 const Program *program, size_t start, bool passed) {
    for (size_t i = start; checksums->sites.count && i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        if (is_forcible(compare, &program->sites.items[compare->site], passed) &&
            checksums_has(checksums, compare->site))
            return compare;
    }
    return NULL;
}

bool checksums_passed(const Checksums *checksums, const TaintLog *log, const Program *program) {
    return find(checksums, log, program, 0, true);
}

const MirageCompare *checksums_broken(const Checksums *checksums, const TaintLog *log,
                                      const Program *program) {
    return find(checksums, log, program, 0, false);
}

bool checksums_patch(const Checksums *checksums, TaintLog *log, const Program *program, Rng *rng,
                     Patch *patch) {
    patch_clear(patch);
    for (const MirageCompare *compare = checksums_broken(checksums, log, program); compare;
         compare =
             find(checksums, log, program, (size_t)(compare - log->compares.items) + 1, false)) {
        const Site *site = &program->sites.items[compare->site];
        Goal goal = goal_of_compare(program, compare, site_equal_outcome(site));
        goal.describe = NULL; /* what was computed is right, whatever else reads the field */
        Patch patches[GOAL_MAX_PATCHES];
        if (!(site->flags & MIRAGE_SITE_CONSTANT) &&
            solvers_solve(ALL_SOLVERS, log, &goal, rng, patches)) {
            /* Moving the bytes after the field might change the sum again. */
            patch_overwrite(&patches[0], buffer_bytes(&log->input));
            patch_merge(patch, &patches[0]);
        }
    }
    return patch->edit_count;
}

bool checksums_spare_bytes(const TaintLog *log, const Program *program, const MirageCompare *sum,
                           size_t width, uint32_t *first) {
    Span covered;
    if (!compare_label_span(log, sum->label[0], &covered))
        return false;
    bool *read = memory_new(log->input.size, sizeof *read);
    for (size_t i = 0; i < log->compares.count; i++)
        for (unsigned side = 0; side < 2; side++) {
            const MirageCompare *compare = &log->compares.items[i];
            Span span;
            if (compare_span(log, compare, &program->sites.items[compare->site], side, &span) &&
                span.last - span.first < MIN(covered.last - covered.first, MAX_STORED))
                memset(read + span.first, true, span.last - span.first + 1);
        }
    size_t spare = 0;
    for (*first = covered.last + 1; *first > covered.first && spare < width;)
        spare = read[--*first] ? 0 : spare + 1;
    free(read);
    return spare == width;
}

void checksums_review(Checksums *checksums, const TaintLog *log, const Program *program) {
    const MirageCompare *broken = checksums_broken(checksums, log, program);
    for (size_t i = 0; i < checksums->sites.count; i++) {
        Suspect *suspect = suspect_of(checksums, checksums->sites.items[i]);
        int verdict = !broken ? 1 : broken->site == suspect->site ? -1 : 0;
        suspect->credit = MIN(suspect->credit + verdict, PATIENCE * PATIENCE);
        suspect->accepted = suspect->credit > 0;
    }
    list_sites(checksums);
}
