/* Taints an entry, remembers what matters in it, and solves its compares. */
#include "campaign/search.h"
#include "campaign/turning.h"
#include "solve/tokens.h"

/* How often the newest entry or lead gives way to the schedule's choice, so that none starves. */
#define SCHEDULED_ONE_IN 4U
#define MAX_DRAWS 8U
#define CERTAIN_STUDIES 1U

static uint32_t holders(const void *corpus, uint32_t counter) {
    const Title *title = corpus_title(corpus, counter);
    return title ? title->holders : 0;
}

/* An entry that is not this worker's latest find, or NULL. */
static Entry *older_entry(Search *search) {
    for (unsigned draw = 0; draw < MAX_DRAWS; draw++) {
        Entry *entry = search_pick(search);
        if (!search_dossier(search, entry)->insight)
            return entry;
    }
    const Corpus *corpus = search->trials.corpus;
    Entry *entry = corpus_entry(corpus, rng_below(&search->rng, corpus_size(corpus)));
    return search_attempt(search, search_key(STAGE_OPERANDS, entry->index), CERTAIN_STUDIES) ? entry
                                                                                             : NULL;
}

static void study(Search *search, Entry *entry, bool fresh) {
    Trials *trials = &search->trials;
    if (!search_taint(search, entry->input, false))
        return;
    Dossier *dossier = search_dossier(search, entry);
    if (!dossier->insight) {
        dossier->insight = memory_new(1, sizeof *dossier->insight);
        LIST_ADD(&search->studied, entry);
    }
    Insight *insight = dossier->insight;
    insight_gather(insight, &search->log, &trials->program, trials->coverage, holders,
                   trials->corpus, &search->rng);
    insight->sealed = search_has(search, STAGE_CHECKSUMS) && find_checksums(search, entry->input);
    if (search_has(search, STAGE_TOKENS))
        tokens_from_log(search->learnt, &trials->program, &search->log);
    turn_compares(search, insight->sealed, fresh);
}

bool study_stage(Search *search) {

    if (search->leads.count && (!search->trials.fresh.count || rng_one_in(&search->rng, 2)) &&
        !rng_one_in(&search->rng, SCHEDULED_ONE_IN)) {
        follow_lead(search);
        return true;
    }
    Trials *trials = &search->trials;
    Entry *entry = !trials->fresh.count || rng_one_in(&search->rng, SCHEDULED_ONE_IN)
                       ? older_entry(search)
                       : NULL;
    bool fresh = !entry && trials->fresh.count;
    if (fresh)
        entry = trials->fresh.items[--trials->fresh.count];
    if (entry)
        study(search, entry, fresh);
    return entry || search->leads.count;
}
