#include "exchange/exchange.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "store/entries.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

/* A standing is twice an offer's number, counted from 1, plus this if the input is saved. */
#define SAVED 1U

struct Exchange {
    Seeds *seeds;
    Store *store;
    Triage *triage;
    PeerQueue *peer_queue;
    PhantomOutcomes *passed;
    atomic_size_t offer_count, corpus_size;
    _Atomic uint64_t last_find;

    pthread_mutex_t lock; /* for these two */
    LIST(Offer) offers;
    Map standings; /* by the input's hash */
};

Exchange *exchange_new(Seeds *seeds, Store *store, Triage *triage) {
    Exchange *exchange = memory_new(1, sizeof *exchange);
    exchange->seeds = seeds;
    exchange->store = store;
    exchange->passed = phantom_outcomes_load(store);
    exchange->triage = triage;
    exchange->peer_queue = peer_queue_new(seeds->limit);
    pthread_mutex_init(&exchange->lock, NULL);
    for (size_t i = 0; i < seeds->inputs.count; i++) {
        Bytes input = seeds->inputs.items[i];
        LIST_ADD(&exchange->offers, (Offer){input, FROM_SEEDS});
        *map_at(&exchange->standings, hash_bytes(input)) =
            2 * (uint32_t)(i + 1) + (i < seeds->entry_count ? SAVED : 0);
        if (i < seeds->entry_count)
            peer_queue_announce(exchange->peer_queue, (SavedEntry){input, ORIGIN_RESUMED});
    }
    exchange->offer_count = seeds->inputs.count;
    exchange->corpus_size = seeds->entry_count;
    return exchange;
}

void exchange_free(Exchange *exchange) {
    if (!exchange)
        return;
    free(exchange->offers.items);
    phantom_outcomes_free(exchange->passed);
    peer_queue_free(exchange->peer_queue);
    map_free(&exchange->standings);
    pthread_mutex_destroy(&exchange->lock);
    free(exchange);
}

PeerQueue *exchange_peer_queue(Exchange *exchange) {
    return exchange->peer_queue;
}

InputSpace *exchange_inputs(Exchange *exchange) {
    return exchange->seeds->space;
}

Triage *exchange_triage(Exchange *exchange) {
    return exchange->triage;
}

PhantomOutcomes *exchange_passed(Exchange *exchange) {
    return exchange->passed;
}

void exchange_note_passed(Exchange *exchange, uint64_t key) {
    phantom_outcomes_add(exchange->passed, key);
}

void exchange_drop_seeds(Exchange *exchange) {
    Seeds *seeds = exchange->seeds;
    pthread_mutex_lock(&exchange->lock);
    for (size_t i = seeds->entry_count; i < seeds->inputs.count; i++) {
        uint32_t *standing = map_at(&exchange->standings, hash_bytes(seeds->inputs.items[i]));
        if (*standing & SAVED)
            continue;
        *standing = 0;
        free((void *)seeds->inputs.items[i].data);
        seeds->inputs.items[i] = exchange->offers.items[i].input = (Bytes){0};
    }
    pthread_mutex_unlock(&exchange->lock);
    malloc_trim(0);
}

size_t exchange_corpus_size(const Exchange *exchange) {
    return exchange->corpus_size;
}

uint64_t exchange_last_find(const Exchange *exchange) {
    return exchange->last_find;
}

bool exchange_offer(Exchange *exchange, size_t index, Offer *offer) {
    if (index >= exchange->offer_count)
        return false;
    pthread_mutex_lock(&exchange->lock);
    *offer = exchange->offers.items[index];
    pthread_mutex_unlock(&exchange->lock);
    return true;
}

bool exchange_publish(Exchange *exchange, unsigned finder, Bytes *input, Error *error) {
    uint64_t hash = hash_bytes(*input);
    pthread_mutex_lock(&exchange->lock);
    uint32_t *standing = map_at(&exchange->standings, hash);
    if (!*standing) {
        Bytes copy = input_space_add(exchange->seeds->space, *input);
        LIST_ADD(&exchange->offers, (Offer){copy, (int)finder});
        exchange->offer_count = exchange->offers.count;
        exchange->last_find = clock_nanos();
        *standing = 2 * (uint32_t)exchange->offers.count;
    }
    bool saved = *standing & SAVED;
    *standing |= SAVED;
    *input = exchange->offers.items[*standing / 2 - 1].input;
    pthread_mutex_unlock(&exchange->lock);
    if (saved)
        return true;
    if (!entries_save(exchange->store, *input, error))
        return false;
    peer_queue_announce(exchange->peer_queue, (SavedEntry){*input, ORIGIN_LOCAL});
    exchange->corpus_size++;
    return true;
}
