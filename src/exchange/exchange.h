/* Where a campaign's workers get their seeds and share their entries.
 * Safe to use from all of them at once. */
#ifndef MIRAGE_EXCHANGE_EXCHANGE_H
#define MIRAGE_EXCHANGE_EXCHANGE_H

#include "exchange/seeds.h"
#include "executor/executor.h"
#include "store/phantom_outcomes.h"
#include "sync/peer_queue.h"
#include "triage/triage.h"

typedef struct Exchange Exchange;

/* All three must outlive the exchange. */
Exchange *exchange_new(Seeds *seeds, Store *store, Triage *triage);
void exchange_free(Exchange *exchange);

/* Where peers' proposals wait. The exchange announces every entry there. */
PeerQueue *exchange_peer_queue(Exchange *exchange);

/* Where the bytes of the entries lie. */
InputSpace *exchange_inputs(Exchange *exchange);

Triage *exchange_triage(Exchange *exchange);

/* What the phantom has taken, for whoever saves it. */
PhantomOutcomes *exchange_passed(Exchange *exchange);

/* The phantom has taken the outcome of this `program_outcome_key`. */
void exchange_note_passed(Exchange *exchange, uint64_t key);

/* Frees the seeds that have not become entries. For when every worker is past them. */
void exchange_drop_seeds(Exchange *exchange);

/* How many different entries the output folder has. */
size_t exchange_corpus_size(const Exchange *exchange);

/* When a worker last published an input that was not on offer, by `clock_nanos`; or 0. */
uint64_t exchange_last_find(const Exchange *exchange);

#define FROM_SEEDS (-1)

/* The inputs on offer are the resumed entries and the seeds, and then all entries in the order in
 * which they were published. Each is offered once, and an entry lives as long as the exchange. */
typedef struct Offer {
    Bytes input;
    int finder; /* a worker's index, or FROM_SEEDS */
} Offer;

/* Returns false, cheaply, if there is no offer at `index` yet. */
bool exchange_offer(Exchange *exchange, size_t index, Offer *offer);

/* Saves an entry in the output folder, unless it is there, and offers it, unless it is on offer.
 * Points `input` to the exchange's own copy, which all workers share. */
bool exchange_publish(Exchange *exchange, unsigned finder, Bytes *input, Error *error);

#endif
