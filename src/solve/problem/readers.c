#include "solve/problem/readers.h"

#include <string.h>

/* Bounds this narrow are taken for the bytes themselves. Wider ones are looked into. */
#define NARROW_SPAN 16U
#define MAX_VISITS 16U
/* Bounds the time spent on a byte that very many compares read. */
#define MAX_HOPS 512U

static void add_reader(Readers *readers, uint32_t offset) {
    uint32_t *bucket = &readers->buckets[offset % READERS_BUCKETS];
    if (readers->entries.count == readers->entries.capacity)
        LIST_RESERVE(&readers->entries, readers->entries.count + 1);
    readers->entries.items[readers->entries.count++] =
        (ByteReader){offset, (uint32_t)readers->indexed, *bucket};
    *bucket = (uint32_t)readers->entries.count;
}

/* The bounds of a node say nothing of the length, which is seldom deep in one. */
static bool reads_length(const MirageNode *node) {
    return node->first > node->last ||
           (node->op < MIRAGE_OP_INPUT &&
            (node->left == MIRAGE_LABEL_LENGTH || node->right == MIRAGE_LABEL_LENGTH));
}

static void add_label(Readers *readers, const TaintLog *log, MirageLabel label) {
    MirageLabel pending[MAX_VISITS + 1] = {label};
    for (size_t count = 1, visits = 0; count > 0 && visits < MAX_VISITS; visits++) {
        label = pending[--count];
        const MirageNode *node = log_node(log, label);
        if (label && label <= log->input.size)
            add_reader(readers, label - 1);
        if (label == MIRAGE_LABEL_LENGTH || (node && reads_length(node)))
            add_reader(readers, READERS_LENGTH);
        if (!node || node->first > node->last || node->last >= log->input.size)
            continue;
        if (node->last - node->first < NARROW_SPAN) {
            for (uint32_t offset = node->first; offset <= node->last; offset++)
                add_reader(readers, offset);
        } else if (node->op == MIRAGE_OP_NUMBER) {
            add_reader(readers, node->first);
        } else if (node->op < MIRAGE_OP_INPUT) {
            pending[count++] = node->left;
            pending[count++] = node->op <= MIRAGE_OP_OPAQUE ? node->right : 0;
        }
    }
}

static uint64_t operand_key(const TaintLog *log, const MirageCompare *compare, unsigned side) {
    const MirageNode *node = log_node(log, compare->label[side]);
    if (!node)
        return compare->label[side];
    return rng_mix(((uint64_t)node->first << 32 | node->last) ^ rng_mix(node->value));
}

/* Keeping `i < n` for every pass of a loop would keep `n` itself, so only the first counts. */
static bool is_repeat(Readers *readers, const TaintLog *log, const MirageCompare *compare) {
    uint64_t key =
        rng_mix(((uint64_t)compare->site << 32 | (uint64_t)compare->context << 16) +
                operand_key(log, compare, 0) * 0x9e3779b97f4a7c15U + operand_key(log, compare, 1));
    uint32_t *recent = &readers->recent[key % READERS_RECENT], mark = (uint32_t)(key >> 32) | 1;
    bool seen = *recent == mark;
    *recent = mark;
    return seen;
}

static void add_compare(Readers *readers, const TaintLog *log, const Goal *goal) {
    const MirageCompare *compare = &log->compares.items[readers->indexed];
    Goal site = {.compare = compare};
    if (compare->hoisted || !(compare->label[0] | compare->label[1]) ||
        !goal->describe(goal->sites, compare->site, &site))
        return;
    if (site.kind != MIRAGE_SITE_MEMORY) {
        if (is_repeat(readers, log, compare))
            return;
        for (unsigned side = 0; side < (site.kind == MIRAGE_SITE_SWITCH ? 1U : 2U); side++)
            if (compare->label[side])
                add_label(readers, log, compare->label[side]);
    } else if (compare->outcome && !(site.predicate & MIRAGE_SEARCH)) {
        for (unsigned side = 0; side < 2; side++) {
            MemoryOperand operand = log_operand(log, compare, side);
            for (size_t i = 0; i < operand.bytes.size; i++)
                if (operand.labels[i] && operand.labels[i] <= log->input.size)
                    add_reader(readers, operand.labels[i] - 1);
        }
    }
}

size_t readers_find(Readers *readers, const TaintLog *log, const Goal *goal, uint32_t offset,
                    uint32_t *compares, size_t limit) {
    size_t before =
        ((uintptr_t)goal->compare - (uintptr_t)log->compares.items) / sizeof(MirageCompare);
    if (before >= log->compares.count)
        before = MIN(goal->after, log->compares.count);
    if (!goal->describe || before == 0)
        return 0;
    if (readers->indexed == 0) {
        readers->entries.count = 0;
        memset(readers->buckets, 0, sizeof readers->buckets);
        memset(readers->recent, 0, sizeof readers->recent);
    }
    for (; readers->indexed < before; readers->indexed++)
        add_compare(readers, log, goal);
    size_t count = 0;
    uint32_t link = readers->buckets[offset % READERS_BUCKETS];
    for (size_t hops = 0; link && count < limit && hops < MAX_HOPS; hops++) {
        const ByteReader *reader = &readers->entries.items[link - 1];
        if (reader->offset == offset && reader->compare < before)
            compares[count++] = reader->compare;
        link = reader->next;
    }
    return count;
}

void readers_free(Readers *readers) {
    free(readers->entries.items);
}
