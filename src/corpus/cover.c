#include "corpus/cover.h"

#include "abi/bucket.h"
#include "corpus/packing.h"

#include <string.h>

#define BUCKETS 8U

typedef struct CoverMember {
    Bytes packed;
    size_t weight;
} CoverMember;

/* A member, and what it would add: exact when it was last counted, and never more since. */
typedef struct CoverCandidate {
    size_t gain, weight, member;
} CoverCandidate;

struct Cover {
    LIST(CoverMember) members;
    LIST(uint32_t) holders; /* by feature: how many members have it, and later how many chosen */
    size_t feature_count;
    LIST(size_t) order; /* of the chosen */
    HitList room;
};

static size_t feature_of(Hit hit) {
    return (size_t)hit_counter(hit) * BUCKETS +
           (unsigned)__builtin_ctz(mirage_bucket(hit_count(hit)));
}

Cover *cover_new(void) {
    return memory_new(1, sizeof(Cover));
}

void cover_free(Cover *cover) {
    if (!cover)
        return;
    for (size_t i = 0; i < cover->members.count; i++)
        free((void *)cover->members.items[i].packed.data);
    free(cover->members.items);
    free(cover->holders.items);
    free(cover->order.items);
    free(cover->room.items);
    free(cover);
}

void cover_add(Cover *cover, Trace trace, size_t weight) {
    LIST_ADD(&cover->members, (CoverMember){trace_pack(trace), weight});
    size_t end = trace.size ? ((size_t)hit_counter(trace.hits[trace.size - 1]) + 1) * BUCKETS : 0;
    LIST_RESERVE(&cover->holders, end);
    cover->holders.count = MAX(cover->holders.count, end);
    for (size_t i = 0; i < trace.size; i++)
        cover->feature_count += cover->holders.items[feature_of(trace.hits[i])]++ == 0;
}

static Trace trace_of(Cover *cover, size_t member) {
    return trace_unpack(cover->members.items[member].packed, &cover->room);
}

/* How many of a member's features have that many holders. */
static size_t count_held(Cover *cover, size_t member, uint32_t holders) {
    Trace trace = trace_of(cover, member);
    size_t count = 0;
    for (size_t i = 0; i < trace.size; i++)
        count += cover->holders.items[feature_of(trace.hits[i])] == holders;
    return count;
}

static void set_chosen(Cover *cover, size_t member, bool *chosen, bool value) {
    Trace trace = trace_of(cover, member);
    for (size_t i = 0; i < trace.size; i++)
        cover->holders.items[feature_of(trace.hits[i])] += value ? 1 : UINT32_MAX;
    chosen[member] = value;
}

static bool is_better(CoverCandidate a, CoverCandidate b) {
    if (a.gain != b.gain)
        return a.gain > b.gain;
    return a.weight != b.weight ? a.weight < b.weight : a.member < b.member;
}

static void sift_down(CoverCandidate *heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_better(heap[child + 1], heap[child]);
        if (!is_better(heap[child], heap[at]))
            return;
        CoverCandidate lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

/* Gains only fall, so a candidate that is still the best once it has been recounted is the best. */
static void choose_greedily(Cover *cover, bool *chosen) {
    CoverCandidate *heap = memory_new(cover->members.count, sizeof *heap);
    size_t count = 0;
    for (size_t i = 0; i < cover->members.count; i++)
        if (!chosen[i])
            heap[count++] =
                (CoverCandidate){count_held(cover, i, 0), cover->members.items[i].weight, i};
    for (size_t i = count / 2; i > 0; i--)
        sift_down(heap, count, i - 1);
    while (count && heap[0].gain) {
        size_t gain = count_held(cover, heap[0].member, 0);
        if (gain == heap[0].gain) {
            set_chosen(cover, heap[0].member, chosen, true);
            LIST_ADD(&cover->order, heap[0].member);
            heap[0] = heap[--count];
        } else {
            heap[0].gain = gain;
        }
        sift_down(heap, count, 0);
    }
    free(heap);
}

size_t cover_choose(Cover *cover, bool *chosen) {
    /* The only holder of a feature is needed in any case, and may spare others. */
    size_t count = 0;
    for (size_t i = 0; i < cover->members.count; i++)
        count += chosen[i] = count_held(cover, i, 1) != 0;
    if (cover->holders.count)
        memset(cover->holders.items, 0, cover->holders.count * sizeof(uint32_t));
    for (size_t i = 0; i < cover->members.count; i++)
        if (chosen[i])
            set_chosen(cover, i, chosen, true);
    choose_greedily(cover, chosen);
    /* Later choices may have covered all that an earlier one was chosen for. */
    for (size_t i = 0; i < cover->order.count; i++) {
        if (count_held(cover, cover->order.items[i], 1))
            count++;
        else
            set_chosen(cover, cover->order.items[i], chosen, false);
    }
    return count;
}

size_t cover_feature_count(const Cover *cover) {
    return cover->feature_count;
}

size_t cover_counter_count(const Cover *cover) {
    size_t count = 0;
    for (size_t first = 0; first < cover->holders.count; first += BUCKETS) {
        uint32_t any = 0;
        for (size_t i = 0; i < BUCKETS; i++)
            any |= cover->holders.items[first + i];
        count += any != 0;
    }
    return count;
}
