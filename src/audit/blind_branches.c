#include "audit/blind_branches.h"

#include "base/map.h"

/* The edges that one question may follow. Only a crafted function has so long a stretch without
 * probes, and its branches are then called blind. */
#define MAX_STEPS 8192U

/* Nodes are the blocks, then these two, then the probes supposed on edges. */
enum {
    NODE_RETURN,
    NODE_END,
    EXTRA_NODES
};

typedef struct BlockVisit {
    uint32_t question; /* the last one that came by */
    uint32_t edge;     /* the outcome that it came from */
} BlockVisit;

struct BranchSight {
    const Code *code;
    const Function *function;
    const BlockAudit *blocks;
    /* For a block that is seen: the first block with the same probe. Else NO_INDEX. */
    uint32_t *seen_as;
    bool *probed_edges;
    BlockVisit *visits; /* for each node */
    uint32_t question;
    LIST(uint32_t) queue;
};

BranchSight *sight_new(const Audit *audit, uint32_t function) {
    const FunctionAudit *audited = &audit->functions[function];
    BranchSight *sight = memory_new(1, sizeof *sight);
    sight->code = audit->code;
    sight->function = &audit->code->functions.items[function];
    sight->blocks = audited->blocks;
    size_t count = sight->function->blocks.count;
    sight->seen_as = memory_new(count, sizeof *sight->seen_as);
    sight->probed_edges = memory_new(sight->function->edges.count, sizeof *sight->probed_edges);
    sight->visits =
        memory_new(count + EXTRA_NODES + sight->function->edges.count, sizeof *sight->visits);
    Map owners = {0}; /* from a counter to its first block, plus 1 */
    for (uint32_t i = 0; i < count; i++) {
        const BlockAudit *block = &sight->blocks[i];
        sight->seen_as[i] = block->probe_count || block->chooses ? i : NO_INDEX;
        const Probe *probe = block->probe_count ? &audited->probes.items[block->first_probe] : NULL;
        if (probe && probe->numbered && probe->kind != PROBE_CALL) {
            uint32_t *owner = map_at(&owners, probe->counter * PROBE_KIND_COUNT + probe->kind);
            *owner = *owner ? *owner : i + 1;
            sight->seen_as[i] = *owner - 1;
        }
    }
    map_free(&owners);
    return sight;
}

void sight_free(BranchSight *sight) {
    free(sight->seen_as);
    free(sight->probed_edges);
    free(sight->visits);
    free(sight->queue.items);
    free(sight);
}

void sight_probe_block(BranchSight *sight, uint32_t block) {
    sight->seen_as[block] = block;
}

void sight_probe_edge(BranchSight *sight, uint32_t edge) {
    sight->probed_edges[edge] = true;
}

/* Not an exception, a failing check, or a branch past the code for a case that cannot happen. */
static bool is_outcome(const BranchSight *sight, const Edge *edge) {
    if (edge->kind == EDGE_UNWIND)
        return false;
    if (edge->to != NO_INDEX)
        return !sight->blocks[edge->from].checks || sight->blocks[edge->to].role != ROLE_CHECK;
    uint64_t target = function_block_end(sight->function, edge->from)->target;
    return !sight->blocks[edge->from].checks && (!function_holds(sight->function, target - 1) ||
                                                 code_function_at(sight->code, target) != NO_INDEX);
}

bool sight_is_branch(const BranchSight *sight, uint32_t block) {
    const Block *at = &sight->function->blocks.items[block];
    BlockRole role = sight->blocks[block].role;
    uint32_t outcomes = 0;
    for (uint32_t i = 0; i < at->edge_count; i++)
        outcomes += is_outcome(sight, &sight->function->edges.items[at->first_edge + i]);
    return outcomes >= 2 && (role == ROLE_COUNTED || role == ROLE_CONTINUED);
}

/* Returns whether another outcome has been there, and then sets `edges`. */
static bool arrive(BranchSight *sight, uint32_t node, uint32_t outcome, uint32_t edges[2]) {
    bool is_block = node < sight->function->blocks.count;
    bool stops = !is_block || sight->seen_as[node] != NO_INDEX;
    BlockVisit *visit = &sight->visits[is_block && stops ? sight->seen_as[node] : node];
    if (visit->question != sight->question) {
        *visit = (BlockVisit){sight->question, outcome};
        if (!stops)
            LIST_ADD(&sight->queue, node);
    }
    edges[0] = visit->edge;
    edges[1] = outcome;
    return visit->edge != outcome;
}

static bool follow(BranchSight *sight, uint32_t edge, uint32_t outcome, uint32_t edges[2]) {
    const Edge *at = &sight->function->edges.items[edge];
    uint32_t to =
        at->to == NO_INDEX ? (uint32_t)sight->function->blocks.count + NODE_RETURN : at->to;
    if (sight->probed_edges[edge])
        to = (uint32_t)sight->function->blocks.count + EXTRA_NODES + edge;
    return is_outcome(sight, at) && arrive(sight, to, outcome, edges);
}

static bool pass_through(BranchSight *sight, uint32_t index, uint32_t edges[2]) {
    const Block *block = &sight->function->blocks.items[index];
    uint32_t outcome = sight->visits[index].edge, extra = (uint32_t)sight->function->blocks.count;
    Flow flow = function_block_end(sight->function, index)->flow;
    if (flow == FLOW_STOP || (block->flags & BLOCK_NO_RETURN))
        return arrive(sight, extra + NODE_END, outcome, edges);
    for (uint32_t i = 0; i < block->edge_count; i++)
        if (follow(sight, block->first_edge + i, outcome, edges))
            return true;
    return (block->flags & BLOCK_RETURNS) && flow != FLOW_BRANCH && flow != FLOW_JUMP &&
           arrive(sight, extra + NODE_RETURN, outcome, edges);
}

/* Spreads from all outcomes at once, until two of them meet or every one has found its probes. */
bool sight_is_blind(BranchSight *sight, uint32_t block, uint32_t edges[2]) {
    if (!sight_is_branch(sight, block))
        return false;
    const Block *blocks = sight->function->blocks.items;
    uint32_t first = blocks[block].first_edge;
    sight->question++;
    sight->queue.count = 0;
    for (uint32_t edge = first; edge < first + blocks[block].edge_count; edge++)
        if (follow(sight, edge, edge, edges))
            return true;
    for (size_t i = 0, steps = 0; i < sight->queue.count; i++) {
        uint32_t next = sight->queue.items[i];
        steps += blocks[next].edge_count;
        if (steps > MAX_STEPS + blocks[block].edge_count) {
            edges[0] = sight->visits[next].edge;
            edges[1] = edges[0] == first ? first + 1 : first;
            return true;
        }
        if (pass_through(sight, next, edges))
            return true;
    }
    return false;
}
