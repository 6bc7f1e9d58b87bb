/* Finds a function's probes, by following values from the map's address to the stores and calls
 * that they reach. Any increment of a byte counts, however it is encoded or interleaved, if its
 * address comes from the map: `mov area_pointer(%rip), %rax; incb 123(%rax)` is a probe. */
#ifndef MIRAGE_AUDIT_PROBES_H
#define MIRAGE_AUDIT_PROBES_H

#include "audit/scheme.h"

#define PROBE_MAX_PARTS 14U

/* What decides the counter. */
typedef enum ProbeChoice {
    PROBE_FIXED,
    PROBE_BY_PATH, /* the blocks before it: the compiler merged the tails of several probes */
    PROBE_BY_DATA  /* it records a select, and is never redundant */
} ProbeChoice;

typedef struct Probe {
    ProbeKind kind;
    ProbeChoice choice;
    /* For PROBE_FIXED: the block's number, or the address of the guard or counter. For a hook, its
     * first argument if that is a constant. `numbered` is false if it is not known. */
    uint64_t counter;
    bool numbered;
    uint32_t block;
    uint32_t instruction; /* the store or call that counts */
    uint32_t companion;   /* a second store that belongs to it, or NO_INDEX */
    /* The instructions that serve this probe alone, rising, all in its block. Deleting them all,
     * for any set of probes, changes nothing that the program sees. They include CLASSIC's store of
     * `previous` if the block holds it, and afl-gcc's saving of registers. None if the probe cannot
     * be deleted. */
    uint32_t part_count;
    uint32_t parts[PROBE_MAX_PARTS];
} Probe;

typedef LIST(Probe) ProbeList;

/* Adds the probes in the order of their instructions, without their parts. Sets `chooses` for each
 * block that picks the counter of a later PROBE_BY_PATH. */
void probes_find(const Code *code, const Scheme *scheme, const Function *function,
                 ProbeList *probes, bool *chooses);

#endif
