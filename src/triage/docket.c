#include "triage/docket.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/rng.h"

#include <string.h>

/* A smashed stack can give every finding a signature of its own. These bound the memory that this
 * takes: signatures are forgotten, and findings that cannot wait are dropped until they recur.
 * Each account has its own room. */
#define MAX_SIGNATURES 65536U
#define MAX_WAITING 256U
#define MAX_WAITING_BYTES (32U << 20)

typedef enum Account {
    ACCOUNT_NEW_CRASHES,
    ACCOUNT_OLD_CRASHES,
    ACCOUNT_TIMEOUTS,
    ACCOUNT_MEMORY,
    ACCOUNT_PEERS,
    ACCOUNT_COUNT
} Account;

/* What confirming may cost: a sum to start with, and a share of all the work done. Apart, so that
 * hangs, repeats and peers never keep a new crash waiting. Larger figures find a second hang
 * sooner. */
static const struct {
    uint64_t start_ms, percent;
} budgets[ACCOUNT_COUNT] = {
    [ACCOUNT_NEW_CRASHES] = {2000, 1}, [ACCOUNT_OLD_CRASHES] = {20, 1},
    [ACCOUNT_TIMEOUTS] = {500, 2},     [ACCOUNT_MEMORY] = {200, 1},
    [ACCOUNT_PEERS] = {2000, 1},
};

/* What a slow case is taken to cost until it is closed, so that workers do not all start one. */
#define SLOW_DEPOSIT NANOS_PER_SECOND

typedef struct Signature {
    uint64_t seen;
    size_t confirmed_size; /* the smallest, or SIZE_MAX */
    size_t waiting_size;
    bool tried, waiting;
} Signature;

struct Docket {
    Map indices; /* from a finding's signature to its index plus 1 */
    LIST(Signature) signatures;
    LIST(Case) waiting; /* oldest first */
    size_t open_count;
    size_t waiting_count[ACCOUNT_COUNT], waiting_bytes[ACCOUNT_COUNT];
    uint64_t spent[ACCOUNT_COUNT];
};

Docket *docket_new(void) {
    return memory_new(1, sizeof(Docket));
}

static Account account_of(const Case *item) {
    if (item->witness & WITNESS_PEER)
        return ACCOUNT_PEERS;
    if (item->status == RUN_CRASH)
        return item->first ? ACCOUNT_NEW_CRASHES : ACCOUNT_OLD_CRASHES;
    return item->status == RUN_TIMEOUT ? ACCOUNT_TIMEOUTS : ACCOUNT_MEMORY;
}

static void free_case(Case *item) {
    buffer_free(&item->input);
    if (item->seen)
        fresh_free(item->seen);
    free(item->seen);
}

static void enqueue(Docket *docket, Case item) {
    Signature *signature = &docket->signatures.items[item.signature_index];
    signature->waiting = true;
    signature->waiting_size = item.first ? 0 : item.input.size;
    docket->waiting_count[account_of(&item)]++;
    docket->waiting_bytes[account_of(&item)] += item.input.size;
    LIST_ADD(&docket->waiting, item);
}

static Case dequeue(Docket *docket, size_t index) {
    Case *items = docket->waiting.items, item = items[index];
    memmove(&items[index], &items[index + 1], (--docket->waiting.count - index) * sizeof(Case));
    docket->signatures.items[item.signature_index].waiting = false;
    docket->waiting_count[account_of(&item)]--;
    docket->waiting_bytes[account_of(&item)] -= item.input.size;
    return item;
}

static void forget(Docket *docket) {
    while (docket->waiting.count) {
        Case item = dequeue(docket, docket->waiting.count - 1);
        free_case(&item);
    }
    docket->signatures.count = 0;
    map_free(&docket->indices);
}

void docket_free(Docket *docket) {
    forget(docket);
    free(docket->waiting.items);
    free(docket->signatures.items);
    free(docket);
}

static size_t index_of(Docket *docket, const Run *finding, unsigned witness) {
    if (docket->signatures.count >= MAX_SIGNATURES && docket->open_count == 0)
        forget(docket);
    uint32_t *index =
        map_at(&docket->indices, rng_mix(finding->signature) + (witness << 8 | finding->status));
    if (*index == 0) {
        LIST_ADD(&docket->signatures, (Signature){.confirmed_size = SIZE_MAX});
        *index = (uint32_t)docket->signatures.count;
    }
    return *index - 1;
}

static bool has_room(const Docket *docket, Account account) {
    return docket->waiting_count[account] < MAX_WAITING &&
           docket->waiting_bytes[account] < MAX_WAITING_BYTES;
}

bool docket_has_room(const Docket *docket) {
    return has_room(docket, ACCOUNT_PEERS);
}

bool docket_is_settled(const Docket *docket) {
    return !docket->waiting_count[ACCOUNT_NEW_CRASHES] && !docket->waiting_count[ACCOUNT_PEERS];
}

static void replace_input(Docket *docket, size_t signature_index, Bytes input) {
    for (Case *item = docket->waiting.items; item < docket->waiting.items + docket->waiting.count;
         item++) {
        if (item->signature_index == signature_index && !item->first &&
            input.size < item->input.size) {
            docket->waiting_bytes[account_of(item)] -= item->input.size - input.size;
            buffer_assign(&item->input, input);
        }
    }
    docket->signatures.items[signature_index].waiting_size = input.size;
}

bool docket_add(Docket *docket, const Run *finding, unsigned witness) {
    size_t index = index_of(docket, finding, witness);
    Signature *signature = &docket->signatures.items[index];
    signature->seen++;
    if (signature->waiting) {
        if (finding->input.size < signature->waiting_size)
            replace_input(docket, index, finding->input);
        return false;
    }
    /* Two bugs can share a signature, so an ever thinner sample of larger inputs is tried too. */
    bool sampled = (signature->seen & (signature->seen - 1)) == 0;
    Case item = {.status = finding->status,
                 .witness = witness,
                 .first = !signature->tried,
                 .signature_index = index};
    if ((!sampled && finding->input.size >= signature->confirmed_size) ||
        !has_room(docket, account_of(&item)))
        return false;
    buffer_assign(&item.input, finding->input);
    if (item.first && finding->status == RUN_CRASH) {
        item.seen = memory_new(1, sizeof *item.seen);
        fresh_recall(finding, item.seen);
    }
    enqueue(docket, item);
    return true;
}

static bool take(Docket *docket, size_t index, Case *next) {
    if (index == docket->waiting.count)
        return false;
    *next = dequeue(docket, index);
    docket->signatures.items[next->signature_index].tried = true;
    docket->open_count++;
    if (next->status != RUN_CRASH)
        docket->spent[account_of(next)] += SLOW_DEPOSIT;
    return true;
}

/* The better of two waiting cases, of which `best` may be none yet. */
static size_t prefer(const Docket *docket, size_t best, size_t later) {
    if (best == docket->waiting.count)
        return later;
    const Case *a = &docket->waiting.items[best], *b = &docket->waiting.items[later];
    if ((a->witness ^ b->witness) & WITNESS_PEER)
        return a->witness & WITNESS_PEER ? later : best;
    if (a->first != b->first)
        return b->first ? later : best;
    return b->status == RUN_CRASH && a->status != RUN_CRASH ? later : best;
}

bool docket_next(Docket *docket, uint64_t worked, Case *next) {
    size_t best = docket->waiting.count;
    for (size_t i = 0; i < docket->waiting.count; i++) {
        Account account = account_of(&docket->waiting.items[i]);
        uint64_t budget =
            budgets[account].start_ms * NANOS_PER_MILLI + worked / 100 * budgets[account].percent;
        if (docket->spent[account] < budget)
            best = prefer(docket, best, i);
    }
    return take(docket, best, next);
}

bool docket_next_last(Docket *docket, bool slow, Case *next) {
    size_t best = docket->waiting.count;
    for (size_t i = 0; i < docket->waiting.count; i++) {
        const Case *item = &docket->waiting.items[i];
        size_t confirmed_size = docket->signatures.items[item->signature_index].confirmed_size;
        if (item->status == RUN_CRASH ? item->input.size < confirmed_size : slow && item->first)
            best = prefer(docket, best, i);
    }
    return take(docket, best, next);
}

void docket_postpone(Docket *docket, Case *postponed) {
    if (postponed->status != RUN_CRASH)
        docket->spent[account_of(postponed)] -= SLOW_DEPOSIT;
    docket->open_count--;
    enqueue(docket, *postponed);
}

void docket_close(Docket *docket, Case *closed, Verdict verdict, uint64_t nanos) {
    Signature *signature = &docket->signatures.items[closed->signature_index];
    if (verdict != VERDICT_UNCONFIRMED)
        signature->confirmed_size = MIN(signature->confirmed_size, closed->input.size);
    /* A new crash is what the time is for. Hangs always pay: one hang can have many stacks. */
    if (closed->status != RUN_CRASH)
        docket->spent[account_of(closed)] += nanos - SLOW_DEPOSIT;
    else if (verdict != VERDICT_NEW_BUG)
        docket->spent[account_of(closed)] += nanos;
    docket->open_count--;
    free_case(closed);
}
