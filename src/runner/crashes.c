#include "runner/crashes.h"

/* A damaged stack gives every run a place of its own. */
#define MAX_KEPT 1024U
#define MAX_PER_PLACE 16U
/* Mutants of a larger input are slow, and seldom change what matters. */
#define MAX_SIZE (1U << 16)
#define DRAWS 3U

bool crashes_add(Crashes *crashes, const Run *run, uint64_t novelty, uint64_t nanos) {
    if (run->input.size > MAX_SIZE || crashes->kept.count == MAX_KEPT)
        return false;
    uint32_t *count = map_at(&crashes->by_place, run_place(run));
    if (*count == MAX_PER_PLACE || (*map_at(&crashes->seen, rng_mix(run->signature ^ novelty)))++)
        return false;
    Crash crash = {.nanos = nanos, .rank = ++*count};
    buffer_assign(&crash.input, run->input);
    LIST_ADD(&crashes->kept, crash);
    return crash.rank == 1;
}

size_t crashes_draw(const Crashes *crashes, Rng *rng) {
    const Crash *kept = crashes->kept.items;
    size_t best = rng_below(rng, crashes->kept.count);
    for (unsigned draw = 1; draw < DRAWS; draw++) {
        size_t other = rng_below(rng, crashes->kept.count);
        if (kept[other].effort * kept[other].rank < kept[best].effort * kept[best].rank)
            best = other;
    }
    return best;
}

void crashes_free(Crashes *crashes) {
    for (size_t i = 0; i < crashes->kept.count; i++)
        buffer_free(&crashes->kept.items[i].input);
    free(crashes->kept.items);
    map_free(&crashes->seen);
    map_free(&crashes->by_place);
}
