#include "search/custom_tokens.h"

#include "base/number.h"

/* The other turns draw on the constants alone, which these would dilute. */
#define OBSERVE_ONE_IN 3U
#define MAX_TOKENS 256U

typedef LIST(uint32_t) SiteList;

/* One compare in a loop serves a whole table of words, so it matters even when it is covered. */
static bool is_telling(const Runner *runner, uint32_t number) {
    const Site *site = &runner_program(runner)->sites.items[number];
    return site_is_equality(site) && !(site->flags & MIRAGE_SITE_CONSTANT) &&
           (site->kind == MIRAGE_SITE_MEMORY ||
            coverage_on_frontier(runner_coverage(runner), number));
}

static void find_sites(Runner *runner, const Entry *entry, SiteList *sites) {
    Trace trace = corpus_trace(runner_corpus(runner), entry);
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t number = runner_program(runner)->counters.items[hit_counter(trace.hits[i])].site;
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

void custom_tokens_observe(Runner *runner, const Entry *entry, Dictionary *tokens, Rng *rng) {
    if (!rng_one_in(rng, OBSERVE_ONE_IN))
        return;
    SiteList sites = {0};
    find_sites(runner, entry, &sites);
    RunPlan plan = {.control = MIRAGE_LOG_ALWAYS,
                    .sites = sites.items,
                    .site_count = sites.count,
                    .operands_only = true};
    bool logged = sites.count && runner_taint(runner, entry->input, plan);
    free(sites.items);

    const TaintLog *log = runner_log(runner);
    size_t first = logged ? rng_below(rng, log->compares.count) : 0;
    for (size_t i = 0; logged && i < log->compares.count && dictionary_count(tokens) < MAX_TOKENS;
         i++) {
        const MirageCompare *compare = &log->compares.items[(first + i) % log->compares.count];
        for (unsigned side = 0; side < 2; side++)
            add_operand(log, compare, &runner_program(runner)->sites.items[compare->site], side,
                        tokens);
    }
}
