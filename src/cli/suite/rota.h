/* Decides which harnesses of a suite run, with how many workers and for how long, and starts and
 * ends their turns. It keeps the members' figures, bugs and problems up to date. */
#ifndef MIRAGE_CLI_SUITE_ROTA_H
#define MIRAGE_CLI_SUITE_ROTA_H

#include "cli/options/options.h"
#include "store/suite.h"

typedef struct Rota Rota;

/* All three must outlive it. A member that has a problem already gets no turn. */
Rota *rota_new(Suite *suite, Arguments *arguments, const char *folder, unsigned cores);
void rota_free(Rota *rota);

/* To be called often. Adds lines for the user to `messages`, each only once. Returns false when
 * all has ended, and each member that could not be fuzzed has its problem. */
bool rota_step(Rota *rota, PathList *messages);

/* Ends all turns as Ctrl-C does, and begins no more. Does not wait. */
void rota_interrupt(Rota *rota);

/* Whether every harness that can has run its seeds. */
bool rota_is_seeded(const Rota *rota);

#endif
