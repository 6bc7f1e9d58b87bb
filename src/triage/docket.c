#include "triage/docket.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/rng.h"

#include <string.h>

/* A smashed stack can give every finding a signature of its own. These bound the memory that this
 * takes: signatures are forgotten, and findings that cannot wait are dropped until they recur. */
#define MAX_SIGNATURES 65536U
#define MAX_WAITING 64U

typedef enum Account {
    ACCOUNT_NEW_CRASHES,
    ACCOUNT_OLD_CRASHES,
    ACCOUNT_TIMEOUTS,
    ACCOUNT_MEMORY,
    ACCOUNT_COUNT
} Account;

/* What confirming may cost: a sum to start with, and a share of all the work done. Apart, so that
 * hangs and repeats never keep a new crash waiting. Larger figures find a second hang sooner. */
static const struct {
    uint64_t start_ms, percent;
} budgets[ACCOUNT_COUNT] = {
    [ACCOUNT_NEW_CRASHES] = {2000, 1},
    [ACCOUNT_OLD_CRASHES] = {20, 1},
    [ACCOUNT_TIMEOUTS] = {500, 2},
    [ACCOUNT_MEMORY] = {200, 1},
};

/* What a slow case is taken to cost until it is closed, so that workers do not all start one. */
#define SLOW_DEPOSIT NANOS_PER_SECOND

typedef struct Signature {
    uint64_t seen;
    size_t confirmed_size; /* the smallest, or SIZE_MAX */
    bool tried;
} Signature;

struct Docket {
    Map indices; /* from a finding's signature to its index plus 1 */
    LIST(Signature) signatures;
    Case waiting[MAX_WAITING]; /* oldest first */
    size_t waiting_count, open_count;
    uint64_t spent[ACCOUNT_COUNT];
};

Docket *docket_new(void) {
    return memory_new(1, sizeof(Docket));
}

static void forget(Docket *docket) {
    for (size_t i = 0; i < docket->waiting_count; i++)
        buffer_free(&docket->waiting[i].input);
    docket->waiting_count = 0;
    docket->signatures.count = 0;
    map_free(&docket->indices);
}

void docket_free(Docket *docket) {
    forget(docket);
    free(docket->signatures.items);
    free(docket);
}

static Account account_of(const Case *item) {
    if (item->status == RUN_CRASH)
        return item->first ? ACCOUNT_NEW_CRASHES : ACCOUNT_OLD_CRASHES;
    return item->status == RUN_TIMEOUT ? ACCOUNT_TIMEOUTS : ACCOUNT_MEMORY;
}

static size_t index_of(Docket *docket, const Run *finding) {
    if (docket->signatures.count >= MAX_SIGNATURES && docket->open_count == 0)
        forget(docket);
    uint32_t *index = map_at(&docket->indices, rng_mix(finding->signature) + finding->status);
    if (*index == 0) {
        LIST_ADD(&docket->signatures, (Signature){.confirmed_size = SIZE_MAX});
        *index = (uint32_t)docket->signatures.count;
    }
    return *index - 1;
}

/* No account may take all the room. */
static bool has_room(const Docket *docket, const Case *item) {
    size_t alike = 0;
    for (size_t i = 0; i < docket->waiting_count; i++)
        alike += account_of(&docket->waiting[i]) == account_of(item);
    return alike < MAX_WAITING / ACCOUNT_COUNT;
}

bool docket_add(Docket *docket, const Run *finding) {
    size_t index = index_of(docket, finding);
    Signature *signature = &docket->signatures.items[index];
    signature->seen++;
    for (size_t i = 0; i < docket->waiting_count; i++) {
        Case *item = &docket->waiting[i];
        if (item->signature_index != index)
            continue;
        if (!item->first && finding->input.size < item->input.size)
            buffer_assign(&item->input, finding->input);
        return false;
    }
    /* Two bugs can share a signature, so an ever thinner sample of larger inputs is tried too. */
    bool sampled = (signature->seen & (signature->seen - 1)) == 0;
    Case item = {.status = finding->status, .first = !signature->tried, .signature_index = index};
    if ((!sampled && finding->input.size >= signature->confirmed_size) || !has_room(docket, &item))
        return false;
    buffer_assign(&item.input, finding->input);
    docket->waiting[docket->waiting_count++] = item;
    return true;
}

static bool take(Docket *docket, size_t index, Case *next) {
    if (index == docket->waiting_count)
        return false;
    *next = docket->waiting[index];
    memmove(&docket->waiting[index], &docket->waiting[index + 1],
            (--docket->waiting_count - index) * sizeof(Case));
    docket->signatures.items[next->signature_index].tried = true;
    docket->open_count++;
    if (next->status != RUN_CRASH)
        docket->spent[account_of(next)] += SLOW_DEPOSIT;
    return true;
}

/* The better of two waiting cases, of which `best` may be none yet. */
static size_t prefer(const Docket *docket, size_t best, size_t later) {
    if (best == docket->waiting_count)
        return later;
    return docket->waiting[later].first && !docket->waiting[best].first ? later : best;
}

bool docket_next(Docket *docket, uint64_t worked, Case *next) {
    size_t best = docket->waiting_count;
    for (size_t i = 0; i < docket->waiting_count; i++) {
        Account account = account_of(&docket->waiting[i]);
        uint64_t budget =
            budgets[account].start_ms * NANOS_PER_MILLI + worked / 100 * budgets[account].percent;
        if (docket->spent[account] < budget)
            best = prefer(docket, best, i);
    }
    return take(docket, best, next);
}

bool docket_next_last(Docket *docket, Case *next) {
    size_t best = docket->waiting_count;
    for (size_t i = 0; i < docket->waiting_count; i++) {
        const Case *item = &docket->waiting[i];
        if (item->status == RUN_CRASH &&
            item->input.size < docket->signatures.items[item->signature_index].confirmed_size)
            best = prefer(docket, best, i);
    }
    return take(docket, best, next);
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
    buffer_free(&closed->input);
}
