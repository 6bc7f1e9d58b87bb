#include "stages/custom_tokens.h"

#include "abi/module.h"
#include "base/number.h"

/* The other turns draw on the constants alone, which these would dilute. */
#define OBSERVE_ONE_IN 3U
#define MAX_TOKENS 256U

typedef LIST(uint32_t) SiteList;

/* One compare in a loop serves a whole table of words, so it matters even when it is covered. */
static bool is_telling(const Runner *runner, uint32_t number) {
    const Site *site = &runner->program.sites.items[number];
    return site_is_equality(site) && !(site->flags & MIRAGE_SITE_CONSTANT) &&
           (site->kind == MIRAGE_SITE_MEMORY || coverage_on_frontier(runner->coverage, number));
}

static void find_sites(Runner *runner, const Entry *entry, SiteList *sites) {
    Trace trace = corpus_trace(runner->corpus, entry);
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t number = runner->program.counters.items[hit_counter(trace.hits[i])].site;
        if (number != NO_SITE && is_telling(runner, number))
            LIST_ADD(sites, number);
    }
}

static void add_operand(const TaintLog *log, const MirageCompare *compare, const Site *site,
                        unsigned side, Dictionary *tokens) {
    uint8_t number[sizeof(uint64_t)];
    Bytes token = {number, (site->bits + 7U) / 8};
    if (site->kind == MIRAGE_SITE_MEMORY) {
        token = log_operand(log, compare, side).bytes;
        token.size -= site->predicate & MIRAGE_STRINGS && token.size && !token.data[token.size - 1];
    } else {
        number_write(number, token.size, false, compare->value[side]);
    }
    dictionary_add(tokens, token);
}

void custom_tokens_observe(Search *search, const Entry *entry, Dictionary *tokens) {
    Runner *runner = &search->runner;
    if (!search_has(search, STAGE_TAINT) || !rng_one_in(&search->rng, OBSERVE_ONE_IN))
        return;
    SiteList sites = {0};
    find_sites(runner, entry, &sites);
    runner_control(runner, sites.items, sites.count, MIRAGE_LOG_ALWAYS, true);
    bool logged = sites.count && search_taint(search, entry->input, true);
    runner_control(runner, sites.items, sites.count, MIRAGE_LOG_ALWAYS, false);
    free(sites.items);

    const TaintLog *log = &search->log;
    size_t first = logged ? rng_below(&search->rng, log->compares.count) : 0;
    for (size_t i = 0; logged && i < log->compares.count && dictionary_count(tokens) < MAX_TOKENS;
         i++) {
        const MirageCompare *compare = &log->compares.items[(first + i) % log->compares.count];
        for (unsigned side = 0; side < 2; side++)
            add_operand(log, compare, &runner->program.sites.items[compare->site], side, tokens);
    }
}
