#include "search/reverse_transplant.h"

#include "search/attempts.h"
#include "structure/length_fields.h"

/* Conditions that may lie between a hoisted copy and its site, and inputs that are tainted. */
#define MAX_GUARDS 6U
#define MAX_LOGS 10U
#define MAX_VISITED 64U
#define MAX_COMPARES 32U

typedef struct ReverseTransplant {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    Rng *rng;
    SolverSet solvers;
    bool lengths;
    Buffer candidate;
    uint32_t counter, site;
    unsigned logs;
    BufferList pending;
    uint64_t solved[MAX_LOGS]; /* names the guard that was solved in each log */
} ReverseTransplant;

/* Whether the donor's site can follow `start` within a few conditions, before `guard` does again.
 */
static bool leads_there(const ReverseTransplant *reverse, uint32_t start, uint32_t guard) {
    const Program *program = reverse->program;
    struct {
        uint32_t counter, depth;
    } queue[MAX_VISITED] = {{start, 0}};
    size_t count = 1;
    for (size_t done = 0; done < count; done++) {
        const Counter *from = &program->counters.items[queue[done].counter];
        for (unsigned n = 0; n < from->successors; n++) {
            uint32_t next = program->links.items[from->link + n];
            uint32_t site = program->counters.items[next].site;
            if (site == reverse->site)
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
static bool find_guard(const ReverseTransplant *reverse, Goal *goal) {
    const Program *program = reverse->program;
    const MirageCompare *compare = reverse->log->compares.items;
    const MirageCompare *end = compare + reverse->log->compares.count;
    const Site *aim = &program->sites.items[reverse->site];
    while (compare < end &&
           !(compare->site == reverse->site && aim->counter + compare->outcome == reverse->counter))
        compare++;
    for (end = compare + MIN((size_t)(end - compare), MAX_COMPARES); compare < end; compare++) {
        const Site *site = &program->sites.items[compare->site];
        if (compare->hoisted ||
            leads_there(reverse, site->counter + compare->outcome, compare->site))
            continue;
        for (uint32_t outcome = 0; outcome < site->outcomes; outcome++)
            if (leads_there(reverse, site->counter + outcome, compare->site)) {
                *goal = goal_of_compare(program, compare, outcome);
                return true;
            }
    }
    return false;
}

static void try_candidate(ReverseTransplant *reverse, const LengthFields *totals) {
    length_fields_follow(totals, buffer_bytes(&reverse->log->input), &reverse->candidate);
    runner_propose(reverse->runner, buffer_bytes(&reverse->candidate));
    buffer_list_add(&reverse->pending, buffer_bytes(&reverse->candidate));
}

static void pass_guard(ReverseTransplant *reverse) {
    Bytes input = buffer_bytes(&reverse->log->input);
    Goal goal;
    if (!find_guard(reverse, &goal))
        return;
    uint64_t name = attempts_key(goal.compare->site, goal.compare->occurrence);
    for (unsigned i = 0; i < reverse->logs; i++)
        if (reverse->solved[i] == name)
            return;
    reverse->solved[reverse->logs] = name;

    LengthFields totals = {0};
    FieldStretch stretches[MAX_STRETCHES];
    size_t count = 0;
    if (reverse->lengths) {
        length_fields_of_whole(reverse->log, reverse->program, &totals);
        count = length_fields_stretches(reverse->log, &goal, stretches);
    }
    if (count && length_field_stretch(&stretches[0], input, &reverse->candidate))
        try_candidate(reverse, &totals);
    Patch patches[GOAL_MAX_PATCHES];
    goal.max_length = MIN(runner_max_input(reverse->runner), 2 * input.size + MAX_STRETCH);
    if (solvers_solve(reverse->solvers, reverse->log, &goal, reverse->rng, patches)) {
        patch_apply(&patches[0], input, &reverse->candidate);
        try_candidate(reverse, &totals);
    }
}

void reverse_transplant(Runner *runner, uint32_t counter, SolverSet solvers, bool lengths,
                        Rng *rng) {
    const Program *program = runner_program(runner);
    ReverseTransplant reverse = {
        runner,  program, runner_log(runner), rng,
        solvers, lengths, .counter = counter, .site = program->counters.items[counter].site};
    pass_guard(&reverse);
    for (size_t i = 0; i < reverse.pending.count; i++) {
        runner_run(runner, 0);
        if (++reverse.logs < MAX_LOGS && coverage_is_open(runner_coverage(runner), counter) &&
            runner_taint(runner, buffer_bytes(&reverse.pending.items[i]),
                         run_plan_log_hoisted(&reverse.site, 1)))
            pass_guard(&reverse);
    }
    buffer_list_free(&reverse.pending);
    buffer_free(&reverse.candidate);
}
