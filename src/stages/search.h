/* What a worker's stages share, and the stages themselves. */
#ifndef MIRAGE_STAGES_SEARCH_H
#define MIRAGE_STAGES_SEARCH_H

#include "corpus/slopes.h"
#include "mutate/havoc.h"
#include "schedule/picker.h"
#include "solve/descent.h"
#include "solve/donor_bytes.h"
#include "solve/problem/goal.h"
#include "structure/checksums.h"
#include "structure/length_fields.h"
#include "taintlog/taint_summary.h"
#include "worker/runner.h"

/* What the stages have learnt about one entry. The pointers are owned, and NULL until then. */
typedef struct EntryNotes {
    TaintSummary *insight;
    LengthFields *frames;
    uint32_t focus; /* 1 more than the offset of the change that made it new, or 0 */
} EntryNotes;

/* An input that has no new coverage, but is part of the way to some: it has matched the start of a
 * word in a compare loop at `site`, or else its patch for the outcome `awaited` may have missed. */
typedef struct PartialMatch {
    Buffer input;
    Span matched;
    uint32_t site, awaited;
    uint16_t context;
    bool sealed;
    bool fails; /* neither: it crashes or hangs, in code that no entry reaches */
} PartialMatch;

typedef struct Search {
    Runner runner;
    const WorkerOptions *options;
    Rng rng;
    Picker *picker;
    Havoc *havoc;
    Dictionary *learnt;
    Checksums *checksums;
    Slopes *slopes;
    LIST(EntryNotes) entry_notes; /* by entry */
    LIST(Entry *) studied;        /* those with an insight */
    LIST(Entry *)
    stepped; /* those with a focus that took a table to a new value; taken by the sweep */
    LIST(Buffer) trimmed; /* the inputs of entries that only this worker has */
    LIST(PartialMatch) leads;
    LIST(DonorBytes) grafts;   /* by the donor's place */
    Map attempts;              /* how often something was tried, by a hash that names it */
    size_t phantom_seeds;      /* the entries that the phantom has run */
    size_t donors_taken;       /* from other hosts */
    size_t last_place;         /* of the donors, at which the phantom last worked */
    uint64_t phantom_nanos[2]; /* what its runs have lately cost, watching few sites and all */
    uint64_t started,
        probing_nanos; /* by the scheduler's clock; the latter spent on what might be checksums */
    TaintLog log;
    Buffer candidate;
} Search;

/* Each stage takes one short turn, or returns false if it has nothing to do. */
bool havoc_stage(Search *search);
bool forced_havoc_stage(Search *search);
bool tokens_stage(Search *search);
bool taint_stage(Search *search);
bool sweep_stage(Search *search);
bool study_stage(Search *search);
bool scout_stage(Search *search);
bool infer_stage(Search *search);
bool lengths_stage(Search *search);
bool phantom_stage(Search *search);
bool transplant_stage(Search *search);
bool climb_stage(Search *search);
bool custom_stage(Search *search);

/* Returns a smaller entry that has taken over the titles of `entry`, or else `entry`. */
Entry *trim_entry(Search *search, Entry *entry);

/* Puts true sums into the suspects of forced runs, and lets the source judge them. */
void repair_suspects(Search *search);

/* Looks for checksums in the log, which is that of `input` before and after. Returns whether the
 * input passes one. `nanos` is what the log took. */
bool find_checksums(Search *search, Bytes input, uint64_t nanos);

/* Whether a feature is turned on. */
bool search_has(const Search *search, Feature feature);

/* Whether repeated work on a site is this host's business. */
bool search_owns(const Search *search, uint32_t site);

/* The schedule's choice of an entry. */
Entry *search_pick(Search *search);

/* Valid until another entry's is asked for. */
EntryNotes *search_notes(Search *search, const Entry *entry);

/* Notes the offset of the change that has just made an entry. */
void search_focus(Search *search, Entry *entry, size_t offset);

/* The lane for changed copies of an input: forced if they would otherwise fail its checksums. */
Lane search_lane(const Search *search, bool sealed);

/* Taints an input into `log`, which then holds only compares that the program has. */
bool search_taint(Search *search, Bytes input, bool operands_only);

/* The same, with some sites and their hoisted copies logged whether they have labels or not. */
bool search_taint_hoisted(Search *search, Bytes input, const uint32_t *sites, size_t count);
/* The same, with the known checksums passed by force. */
bool search_taint_forced(Search *search, Bytes input);

/* Reads one evaluation of a site from the log. Returns false if it is not there. */
bool search_read(const Search *search, uint32_t site, uint32_t occurrence, Reading *reading);

/* Patches for a goal in `log`, from the cheapest solver that has any. Returns how many. */
size_t search_solve(Search *search, const Goal *goal, Patch *patches);

/* Queues the input of `log`, patched. */
void search_try(Search *search, const Patch *patch);

/* Counts an attempt at the thing that `key` names, and says whether to make it: always the first
 * `certain` times, and then ever more rarely. */
bool search_attempt(Search *search, uint64_t key, uint32_t certain);

static inline uint64_t search_key(uint64_t key, uint64_t part) {
    return rng_mix(key + 1) ^ part;
}

#endif
