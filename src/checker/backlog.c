#include "checker/backlog.h"

#include "base/hash.h"

static void catch_up(Backlog *backlog) {
    for (Offer offer; exchange_offer(backlog->exchange, backlog->offers_seen, &offer);
         backlog->offers_seen++) {
        size_t owner =
            offer.finder < 0 ? backlog->offers_seen % backlog->workers : (size_t)offer.finder;
        if (owner == backlog->worker)
            LIST_ADD(&backlog->waiting, backlog->offers_seen);
    }
}

bool backlog_take(Backlog *backlog, Bytes *input) {
    catch_up(backlog);
    while (backlog->oldest < backlog->waiting.count) {
        backlog->took_newest = !backlog->took_newest;
        size_t place = backlog->took_newest ? --backlog->waiting.count : backlog->oldest++;
        Offer offer;
        exchange_offer(backlog->exchange, backlog->waiting.items[place], &offer);
        *input = offer.input;
        if (!map_get(backlog->failing, hash_bytes(*input)))
            return true;
    }
    return false;
}

bool backlog_has_seeds(Backlog *backlog) {
    Offer offer;
    catch_up(backlog);
    return backlog->oldest < backlog->waiting.count &&
           exchange_offer(backlog->exchange, backlog->waiting.items[backlog->oldest], &offer) &&
           offer.finder == FROM_SEEDS;
}

void backlog_free(Backlog *backlog) {
    free(backlog->waiting.items);
}
