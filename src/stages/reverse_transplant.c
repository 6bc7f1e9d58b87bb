#include "stages/reverse_transplant.h"

/* Conditions that may lie between a hoisted copy and its site, and inputs that are tainted. */
#define MAX_GUARDS 6U
#define MAX_LOGS 10U
#define MAX_VISITED 64U
#define MAX_COMPARES 32U

typedef struct Steering {
    Search *search;
    uint32_t counter, site;
    unsigned logs;
    LIST(Buffer) pending;
    uint64_t solved[MAX_LOGS]; /* names the guard that was solved in each log */
} Steering;

/* Whether the steered site can follow `start` within a few conditions, before `guard` does again.
 */
static bool leads_there(const Steering *steering, uint32_t start, uint32_t guard) {
    const Program *program = &steering->search->runner.program;
    struct {
        uint32_t counter, depth;
    } queue[MAX_VISITED] = {{start, 0}};
    size_t count = 1;
    for (size_t done = 0; done < count; done++) {
        const Counter *from = &program->counters.items[queue[done].counter];
        for (unsigned n = 0; n < from->successors; n++) {
            uint32_t next = program->links.items[from->link + n];
            uint32_t site = program->counters.items[next].site;
            if (site == steering->site)
                return true;
            if (site != guard && queue[done].depth < MAX_GUARDS && count < MAX_VISITED) {
                queue[count].counter = next;
                queue[count++].depth = queue[done].depth + 1;
            }
        }
    }
    return false;
}

/* The first compare after the hoisted copy that turned away from the site. */
static bool find_guard(const Steering *steering, Goal *goal) {
    const Program *program = &steering->search->runner.program;
    const MirageCompare *compare = steering->search->log.compares.items;
    const MirageCompare *end = compare + steering->search->log.compares.count;
    const Site *aim = &program->sites.items[steering->site];
    while (compare < end && !(compare->site == steering->site &&
                              aim->counter + compare->outcome == steering->counter))
        compare++;
    for (end = compare + MIN((size_t)(end - compare), MAX_COMPARES); compare < end; compare++) {
        const Site *site = &program->sites.items[compare->site];
        if (compare->hoisted ||
            leads_there(steering, site->counter + compare->outcome, compare->site))
            continue;
        for (uint32_t outcome = 0; outcome < site->outcomes; outcome++)
            if (leads_there(steering, site->counter + outcome, compare->site)) {
                *goal = goal_of_compare(program, compare, outcome);
                return true;
            }
    }
    return false;
}

static void try_candidate(Steering *steering, const LengthFields *totals) {
    Search *search = steering->search;
    length_fields_follow(totals, buffer_bytes(&search->log.input), &search->candidate);
    runner_propose(&search->runner, buffer_bytes(&search->candidate));
    LIST_ADD(&steering->pending, (Buffer){0});
    buffer_assign(&steering->pending.items[steering->pending.count - 1],
                  buffer_bytes(&search->candidate));
}

static void pass_guard(Steering *steering) {
    Search *search = steering->search;
    Bytes input = buffer_bytes(&search->log.input);
    Goal goal;
    if (!find_guard(steering, &goal))
        return;
    uint64_t name = search_key(goal.compare->site, goal.compare->occurrence);
    for (unsigned i = 0; i < steering->logs; i++)
        if (steering->solved[i] == name)
            return;
    steering->solved[steering->logs] = name;

    LengthFields totals = {0};
    Extent stretches[MAX_STRETCHES];
    size_t count = 0;
    if (search_has(search, STAGE_LENGTHS)) {
        length_fields_of_whole(&search->log, &search->runner.program, &totals);
        count = length_fields_stretches(&search->log, &goal, stretches);
    }
    if (count && frame_stretch(&stretches[0], input, &search->candidate))
        try_candidate(steering, &totals);
    Patch patches[GOAL_MAX_PATCHES];
    goal.max_length = MIN(search->options->executor.max_input, 2 * input.size + MAX_STRETCH);
    if (search_solve(search, &goal, patches)) {
        patch_apply(&patches[0], input, &search->candidate);
        try_candidate(steering, &totals);
    }
}

void steer_donor(Search *search, uint32_t counter) {
    Runner *runner = &search->runner;
    Steering steering = {search, counter, runner->program.counters.items[counter].site,
                         0,      {0},     {0}};
    pass_guard(&steering);
    for (size_t i = 0; i < steering.pending.count; i++) {
        runner_run(runner, 0);
        if (++steering.logs < MAX_LOGS && coverage_is_open(runner->coverage, counter) &&
            search_taint_hoisted(search, buffer_bytes(&steering.pending.items[i]), &steering.site,
                                 1))
            pass_guard(&steering);
        buffer_free(&steering.pending.items[i]);
    }
    free(steering.pending.items);
}
