/* Predicts whether a target accepts a text, from what became of texts with the same traits. A text
 * is taken to be accepted only if each of its traits is, so a rejection is blamed on the traits
 * that have been accepted least. */
#ifndef MIRAGE_PHRASES_LEARN_ODDS_H
#define MIRAGE_PHRASES_LEARN_ODDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Odds Odds;

#define MAX_TRAITS 127U

/* Hashes, such as that of two lexemes in a row. Starts with a count of 0. */
typedef struct Traits {
    uint32_t count, items[MAX_TRAITS];
} Traits;

/* One that has no room is dropped. */
void traits_add(Traits *traits, uint64_t trait);

/* Its size is fixed, so traits may share what is known of them. */
Odds *odds_new(void);
void odds_free(Odds *odds);

float odds_of(const Odds *odds, const Traits *traits);
void odds_learn(Odds *odds, const Traits *traits, bool accepted);

#endif
