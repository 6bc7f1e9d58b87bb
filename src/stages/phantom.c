/* The phantom's half of MirageFuzz's Algorithm 2: fuzzes the inputs that came closest to outcomes
 * that the source lacks, until they take them. */
#include "stages/mutation_turn.h"

#define SEEDS_PER_TURN 64U
#define DRAWS 12U
/* An outcome at a site that the source has not reached yet cannot be transplanted yet either. */
#define UNREACHED_WORTH 0.25
/* Where no byte is known to decide a site, often none does. */
#define UNAIMED_WORTH 0.25
#define HAVOC_ONE_IN 4U
/* Every watched site slows the phantom, so most turns watch only their own and its neighbours. */
#define WIDE_ONE_IN 4U
#define ENTRY_ONE_IN 3U
#define NEIGHBOURS 32U

/* The phantom starts from the same seeds, and sees each later entry of the source as well. */
static bool run_new_entries(Search *search) {
    const Corpus *corpus = search->runner.corpus;
    size_t added = 0;
    for (; search->phantom_seeds < corpus_size(corpus) && added < SEEDS_PER_TURN;
         search->phantom_seeds++) {
        const Entry *entry = corpus_entry(corpus, search->phantom_seeds);
        if (entry->titles) {
            runner_add(&search->runner, entry->input);
            added++;
        }
    }
    for (; added < SEEDS_PER_TURN &&
           team_take_donor(search->options->team, &search->donors_taken, &search->candidate);
         added++)
        runner_add(&search->runner, buffer_bytes(&search->candidate));
    runner_run(&search->runner, 0);
    return added;
}

static double worth(Search *search, const Approach *place) {
    Runner *runner = &search->runner;
    if (!place->score || place->score == MIRAGE_TAKEN)
        return 0;
    uint32_t site = runner->program.counters.items[place->counter].site;
    if (!search_owns(search, site))
        return 0;
    double value = coverage_stake(runner->coverage, place->counter);
    value *= coverage_reaches(runner->coverage, site) ? 1 : UNREACHED_WORTH;
    value *= place->aimed && !place->offset_count ? UNAIMED_WORTH : 1;
    /* Having come closer before is the best sign that it can come closer again. */
    return value * (1 + place->rises) * (1 + place->rises) /
           ((1.0 + place->attempts) * (1 + place->group));
}

static Approach *choose_place(Search *search) {
    const Donors *donors = search->runner.donors;
    size_t count = donors_place_count(donors);
    Approach *best = NULL;
    double most = 0;
    for (unsigned draw = 0; count && (draw < DRAWS || (!best && draw < DRAWS * DRAWS)); draw++) {
        Approach *place = donors_place(donors, draw ? rng_below(&search->rng, count)
                                                    : MIN(search->last_place, count - 1));
        double value = worth(search, place);
        if (value > most) {
            most = value;
            best = place;
        }
    }
    return best;
}

/* Finds the bytes behind the site's occurrences in the place's group. */
static void aim(Search *search, Approach *place) {
    Runner *runner = &search->runner;
    uint32_t number = runner->program.counters.items[place->counter].site;
    place->aimed = true;
    place->offset_count = 0;
    if (!search_taint_hoisted(search, place->input, &number, 1))
        return;
    const Site *site = &runner->program.sites.items[number];
    size_t seen = 0;
    for (size_t i = 0; i < search->log.compares.count; i++) {
        const MirageCompare *compare = &search->log.compares.items[i];
        if (compare->site != number || compare->hoisted != !!(site->flags & MIRAGE_SITE_HOISTED) ||
            mirage_occurrence_group(compare->occurrence) != place->group ||
            !rng_one_in(&search->rng, ++seen))
            continue;
        Origins origins;
        log_origins(&search->log, compare, site->kind, SIDE_BOTH, &origins);
        place->offset_count =
            (uint8_t)origins_sample(&origins, place->offsets, AIM_OFFSETS, &search->rng);
    }
}

static Recipe approach(Search *search, const Turn *turn, Mutant *mutant) {
    if (!turn->material.hot_count || rng_one_in(&search->rng, HAVOC_ONE_IN))
        havoc_mutate(search->havoc, mutant, &turn->material, &search->rng);
    else
        mutate_offsets(mutant, turn->material.hot, turn->material.hot_count, &search->rng);
    return (Recipe){0};
}

/* The source's newest entries put the program into states that no closeness leads to. */
static void fuzz_entry(Search *search) {
    const Entry *entry = search_pick(search);
    const LengthFields *frames = search_notes(search, entry)->frames;
    Turn turn = turn_of(search, entry);
    if (frames && frames->count && rng_one_in(&search->rng, 2))
        turn_keep_frames(&turn, frames);
    turn.nanos = MAX(turn.nanos, search->phantom_nanos[true]);
    turn_take(search, &turn);
}

bool phantom_stage(Search *search) {
    Runner *runner = &search->runner;
    runner_switch(runner, STAGE_PHANTOM, LANE_PHANTOM);
    runner->first_watched = 0;
    runner->end_watched = SIZE_MAX;
    if (!search->phantom_seeds || rng_one_in(&search->rng, 2))
        if (run_new_entries(search))
            return true;
    Approach *place = rng_one_in(&search->rng, ENTRY_ONE_IN) ? NULL : choose_place(search);
    if (!place) {
        fuzz_entry(search);
        return true;
    }
    search->last_place = (size_t)(place - donors_place(runner->donors, 0));
    if (!place->aimed && search_has(search, STAGE_TAINT))
        aim(search, place);
    place->attempts++;
    bool wide = rng_one_in(&search->rng, WIDE_ONE_IN);
    if (!wide) {
        size_t site = runner->program.counters.items[place->counter].site;
        runner->first_watched = site - MIN(site, NEIGHBOURS);
        runner->end_watched = site + NEIGHBOURS;
    }

    /* The turn's own notes may move the place, and free its input. */
    Approach copy = *place;
    buffer_assign(&search->candidate, place->input);
    Turn turn = {.input = buffer_bytes(&search->candidate),
                 .nanos = search->phantom_nanos[wide] ? search->phantom_nanos[wide]
                                                      : corpus_entry(runner->corpus, 0)->nanos,
                 .material = {.dictionaries = {search->options->dictionary, search->learnt},
                              .hot = copy.offsets,
                              .hot_count = copy.offset_count},
                 .mutation = approach};
    turn_take(search, &turn);
    search->phantom_nanos[wide] = turn.nanos;
    return true;
}
