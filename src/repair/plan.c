#include "repair/plan.h"

#include "audit/blind_branches.h"

typedef struct RepairPlanner {
    const Function *function;
    const FunctionAudit *audit;
    FunctionPlan *plan;
    ProbeKind kind; /* the binary's */
    BlindBranches *branches;
} RepairPlanner;

static void add_probe(RepairPlanner *planner, uint32_t block, uint8_t place) {
    planner->plan->additions[block] |= place;
    planner->plan->added++;
}

static void remove_probe(RepairPlanner *planner, const Probe *probe) {
    for (uint32_t i = 0; i < probe->part_count; i++)
        planner->plan->deletions[probe->parts[i]] = true;
    planner->plan->removed++;
}

/* A hook beside another kind of probe records something else, as MemLock's do the depth of calls
 * and the heap. It stays, and is no reason to remove the other. */
static bool is_side_hook(const RepairPlanner *planner, const Probe *probe) {
    return probe->kind == PROBE_CALL && planner->kind != PROBE_CALL;
}

static bool is_removable(const RepairPlanner *planner, const Probe *probe) {
    return probe->part_count > 0 && probe->choice != PROBE_BY_DATA && !is_side_hook(planner, probe);
}

/* Keeps a block's first probe, where the paper keeps the last: the first tells by which edge the
 * block was entered, and counts even if a call in the block never returns. */
static void plan_blocks(RepairPlanner *planner) {
    const BlockAudit *blocks = planner->audit->blocks;
    size_t count = planner->function->blocks.count;
    uint32_t *settled = memory_new(count, sizeof *settled); /* of each block's RILs */
    for (size_t i = 0; i < planner->audit->probes.count; i++) {
        const Probe *probe = &planner->audit->probes.items[i];
        settled[blocks[probe->block].head] += is_side_hook(planner, probe);
    }
    for (size_t i = planner->audit->probes.count; i-- > 0;) {
        const Probe *probe = &planner->audit->probes.items[i];
        uint32_t head = blocks[probe->block].head;
        if (settled[head] < blocks[head].ril && is_removable(planner, probe)) {
            remove_probe(planner, probe);
            settled[head]++;
        }
    }
    for (uint32_t block = 0; block < count; block++)
        if (blocks[block].mil)
            add_probe(planner, block, PROBE_INSIDE);
    free(settled);
}

/* With no call between them, two probes of a block always count together. */
static bool repeats(const Function *function, const Probe *first, const Probe *second) {
    if (first->block != second->block || first->kind != second->kind ||
        first->choice == PROBE_BY_DATA || second->choice != PROBE_FIXED)
        return false;
    for (uint32_t i = first->instruction + 1; i < second->instruction; i++)
        if (instruction_calls(&function->instructions.items[i]))
            return false;
    return true;
}

static void plan_repeats(RepairPlanner *planner) {
    const ProbeList *probes = &planner->audit->probes;
    for (size_t i = 1; i < probes->count; i++)
        if (is_removable(planner, &probes->items[i]) && probes->items[i].kind != PROBE_CALL &&
            repeats(planner->function, &probes->items[i - 1], &probes->items[i]))
            remove_probe(planner, &probes->items[i]);
}

/* What a probe for an outcome is worth: most where it needs no new block and runs on no other
 * path, and 0 where it cannot be or is already. */
typedef enum ProbeValue {
    VALUE_NONE,
    VALUE_OF_SECOND_PROBE,
    VALUE_OF_SHARED_BLOCK,
    VALUE_OF_FALLING_EDGE,
    VALUE_OF_OWN_BLOCK
} ProbeValue;

static ProbeValue value_of(const RepairPlanner *planner, const Edge *edge) {
    if (edge->to == NO_INDEX)
        return VALUE_NONE;
    const uint8_t *additions = planner->plan->additions;
    bool open = !(additions[edge->to] & PROBE_INSIDE);
    bool bare = open && planner->audit->blocks[edge->to].probe_count == 0;
    const Block *block = &planner->function->blocks.items[edge->to];
    bool own = block->entry_count == 1 && edge->to != 0 && !(block->flags & BLOCK_PADDING);
    if (bare && own)
        return VALUE_OF_OWN_BLOCK;
    if (edge->kind == EDGE_NEXT && (open || !own))
        return additions[edge->from] & PROBE_FALLING ? VALUE_NONE : VALUE_OF_FALLING_EDGE;
    if (bare)
        return VALUE_OF_SHARED_BLOCK;
    return open ? VALUE_OF_SECOND_PROBE : VALUE_NONE;
}

/* Probes the better of two outcomes that cannot be told apart. No outcome needs a trampoline: a
 * branch has one edge that falls, and a table's edges lead to different blocks. */
static bool separate(RepairPlanner *planner, const uint32_t outcomes[2]) {
    const Edge *edges = planner->function->edges.items;
    ProbeValue values[2] = {value_of(planner, &edges[outcomes[0]]),
                            value_of(planner, &edges[outcomes[1]])};
    size_t best = values[1] > values[0];
    const Edge *edge = &edges[outcomes[best]];
    if (values[best] == VALUE_OF_FALLING_EDGE) {
        add_probe(planner, edge->from, PROBE_FALLING);
        blind_branches_probe_edge(planner->branches, outcomes[best]);
    } else if (values[best] != VALUE_NONE) {
        add_probe(planner, edge->to, PROBE_INSIDE);
        blind_branches_probe_block(planner->branches, edge->to);
    }
    return values[best] != VALUE_NONE;
}

/* Goes backwards, since a probe for a later branch often serves the earlier ones too. */
static bool plan_branches(RepairPlanner *planner) {
    size_t before = planner->plan->added;
    uint32_t outcomes[2];
    for (uint32_t block = planner->function->blocks.count; block-- > 0;)
        while (blind_branches_is_branch(planner->branches, block) &&
               blind_branches_is_blind(planner->branches, block, outcomes) &&
               separate(planner, outcomes)) {
        }
    return planner->plan->added > before;
}

static void plan_function(const Audit *audit, uint32_t index, PlanMode mode, FunctionPlan *plan) {
    RepairPlanner planner = {&audit->code->functions.items[index], &audit->functions[index], plan,
                             audit->kind, NULL};
    plan->additions = memory_new(planner.function->blocks.count, sizeof *plan->additions);
    plan->deletions = memory_new(planner.function->instructions.count, sizeof *plan->deletions);
    if (mode == PLAN_FULL) {
        plan_blocks(&planner);
    } else {
        plan_repeats(&planner);
        planner.branches = blind_branches_new(audit, index);
        while (plan_branches(&planner)) {
        }
        blind_branches_free(planner.branches);
    }
}

Plan plan_make(const Audit *audit, PlanMode mode) {
    size_t count = audit->code->functions.count;
    Plan plan = {memory_new(count, sizeof(FunctionPlan)), count, 0};
    for (uint32_t i = 0; i < count; i++) {
        if (audit->functions[i].origin == FUNCTION_AUDITED)
            plan_function(audit, i, mode, &plan.functions[i]);
        plan.added += plan.functions[i].added;
    }
    return plan;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->functions[i].additions);
        free(plan->functions[i].deletions);
    }
    free(plan->functions);
}
