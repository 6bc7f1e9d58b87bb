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
typedef struct Shelf {
    pthread_mutex_t lock;
    Donor donors[TEAM_MAX_DONORS];
    size_t first, bytes;
    atomic_size_t end;
} Shelf;

struct Team {
    atomic_bool catching_up, ceded[LOTS];
    Shelf given, received;
};

static void drop_oldest(Shelf *shelf) {
    Buffer *input = &shelf->donors[shelf->first++ % TEAM_MAX_DONORS].input;
    shelf->bytes -= input->size;
    buffer_free(input);
}

static void shelve(Shelf *shelf, uint32_t counter, Bytes input) {
    pthread_mutex_lock(&shelf->lock);
    while (shelf->end - shelf->first == TEAM_MAX_DONORS ||
           (shelf->first < shelf->end && shelf->bytes + input.size > TEAM_MAX_DONOR_BYTES))
        drop_oldest(shelf);
    Donor *donor = &shelf->donors[shelf->end % TEAM_MAX_DONORS];
    donor->counter = counter;
    buffer_assign(&donor->input, input);
    shelf->bytes += input.size;
    shelf->end++;
    pthread_mutex_unlock(&shelf->lock);
}

static bool copy_next(Shelf *shelf, size_t *cursor, uint32_t *counter, Buffer *input) {
    if (*cursor >= shelf->end)
        return false;
    pthread_mutex_lock(&shelf->lock);
    *cursor = MAX(*cursor, shelf->first);
    const Donor *donor = &shelf->donors[(*cursor)++ % TEAM_MAX_DONORS];
    *counter = donor->counter;
    buffer_assign(input, buffer_bytes(&donor->input));
    pthread_mutex_unlock(&shelf->lock);
    return true;
}

static void free_shelf(Shelf *shelf) {
    while (shelf->first < shelf->end)
        drop_oldest(shelf);
    pthread_mutex_destroy(&shelf->lock);
}

Team *team_new(void) {
    Team *team = memory_new(1, sizeof *team);
    pthread_mutex_init(&team->given.lock, NULL);
    pthread_mutex_init(&team->received.lock, NULL);
    return team;
}

void team_free(Team *team) {
    free_shelf(&team->given);
    free_shelf(&team->received);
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
        shelve(&team->given, counter, input);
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
    shelve(&team->received, 0, input);
}

bool team_given_donor(Team *team, size_t *cursor, uint32_t *counter, Buffer *input) {
    return copy_next(&team->given, cursor, counter, input);
}
