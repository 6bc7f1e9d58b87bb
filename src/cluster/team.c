#include "cluster/team.h"

#include "base/memory.h"
#include "base/rng.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

/* Sites are hashed to this many lots. More would even out the shares of thousands of hosts, and
 * make each division slower. */
#define LOTS 16384U

typedef struct Donor {
    Buffer input;
    uint32_t counter;
} Donor;

/* Donors are numbered from 0, and those from `first` to before `end` are kept. */
typedef struct DonorRing {
    pthread_mutex_t lock;
    Donor donors[TEAM_MAX_DONORS];
    size_t first, bytes;
    atomic_size_t end;
} DonorRing;

struct Team {
    atomic_bool catching_up, ceded[LOTS];
    DonorRing given, received;
};

static void drop_oldest(DonorRing *ring) {
    Buffer *input = &ring->donors[ring->first++ % TEAM_MAX_DONORS].input;
    ring->bytes -= input->size;
    buffer_free(input);
}

static void ring_add(DonorRing *ring, uint32_t counter, Bytes input) {
    pthread_mutex_lock(&ring->lock);
    while (ring->end - ring->first == TEAM_MAX_DONORS ||
           (ring->first < ring->end && ring->bytes + input.size > TEAM_MAX_DONOR_BYTES))
        drop_oldest(ring);
    Donor *donor = &ring->donors[ring->end % TEAM_MAX_DONORS];
    donor->counter = counter;
    buffer_assign(&donor->input, input);
    ring->bytes += input.size;
    ring->end++;
    pthread_mutex_unlock(&ring->lock);
}

static bool copy_next(DonorRing *ring, size_t *cursor, uint32_t *counter, Buffer *input) {
    if (*cursor >= ring->end)
        return false;
    pthread_mutex_lock(&ring->lock);
    *cursor = MAX(*cursor, ring->first);
    const Donor *donor = &ring->donors[(*cursor)++ % TEAM_MAX_DONORS];
    *counter = donor->counter;
    buffer_assign(input, buffer_bytes(&donor->input));
    pthread_mutex_unlock(&ring->lock);
    return true;
}

static void ring_free(DonorRing *ring) {
    while (ring->first < ring->end)
        drop_oldest(ring);
    pthread_mutex_destroy(&ring->lock);
}

Team *team_new(void) {
    Team *team = memory_new(1, sizeof *team);
    pthread_mutex_init(&team->given.lock, NULL);
    pthread_mutex_init(&team->received.lock, NULL);
    return team;
}

void team_free(Team *team) {
    ring_free(&team->given);
    ring_free(&team->received);
    free(team);
}

bool team_catching_up(const Team *team) {
    return team && team->catching_up;
}

void team_set_catching_up(Team *team, bool catching_up) {
    team->catching_up = catching_up;
}

bool team_owns(const Team *team, uint32_t site) {
    return !team || !atomic_load_explicit(&team->ceded[rng_mix(site) % LOTS], memory_order_relaxed);
}

void team_give_donor(Team *team, uint32_t counter, Bytes input) {
    if (team)
        ring_add(&team->given, counter, input);
}

bool team_take_donor(Team *team, size_t *cursor, Buffer *input) {
    uint32_t counter;
    return team && copy_next(&team->received, cursor, &counter, input);
}

/* An exponential waiting time. The shortest wins, with odds in proportion to the workers. */
static double draw(TeamMember member, uint64_t lot) {
    Rng rng = {rng_mix(member.id) ^ lot};
    return -log(1 - rng_fraction(&rng)) / MAX(member.workers, 1);
}

void team_divide(Team *team, TeamMember self, const TeamMember *others, size_t count,
                 uint64_t round) {
    for (size_t i = 0; i < LOTS; i++) {
        uint64_t lot = rng_mix(round * LOTS + i);
        double own = draw(self, lot);
        size_t beaten = 0;
        while (beaten < count && own <= draw(others[beaten], lot))
            beaten++;
        atomic_store_explicit(&team->ceded[i], beaten < count, memory_order_relaxed);
    }
}

double team_share(const Team *team) {
    size_t owned = 0;
    for (size_t i = 0; i < LOTS; i++)
        owned += !team->ceded[i];
    return (double)owned / LOTS;
}

void team_receive_donor(Team *team, Bytes input) {
    ring_add(&team->received, 0, input);
}

bool team_given_donor(Team *team, size_t *cursor, uint32_t *counter, Buffer *input) {
    return copy_next(&team->given, cursor, counter, input);
}
