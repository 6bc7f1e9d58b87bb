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

struct BlindBranches {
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

BlindBranches *blind_branches_new(const Audit *audit, uint32_t function) {
    const FunctionAudit *audited = &audit->functions[function];
    BlindBranches *branches = memory_new(1, sizeof *branches);
    branches->code = audit->code;
    branches->function = &audit->code->functions.items[function];
    branches->blocks = audited->blocks;
    size_t count = branches->function->blocks.count;
    branches->seen_as = memory_new(count, sizeof *branches->seen_as);
    branches->probed_edges =
        memory_new(branches->function->edges.count, sizeof *branches->probed_edges);
    branches->visits =
        memory_new(count + EXTRA_NODES + branches->function->edges.count, sizeof *branches->visits);
    Map owners = {0}; /* from a counter to its first block, plus 1 */
    for (uint32_t i = 0; i < count; i++) {
        const BlockAudit *block = &branches->blocks[i];
        branches->seen_as[i] = block->probe_count || block->chooses ? i : NO_INDEX;
        const Probe *probe = block->probe_count ? &audited->probes.items[block->first_probe] : NULL;
        if (probe && probe->numbered && probe->kind != PROBE_CALL) {
            uint32_t *owner = map_at(&owners, probe->counter * PROBE_KIND_COUNT + probe->kind);
            *owner = *owner ? *owner : i + 1;
            branches->seen_as[i] = *owner - 1;
        }
    }
    map_free(&owners);
    return branches;
}

void blind_branches_free(BlindBranches *branches) {
    free(branches->seen_as);
    free(branches->probed_edges);
    free(branches->visits);
    free(branches->queue.items);
    free(branches);
}

void blind_branches_probe_block(BlindBranches *branches, uint32_t block) {
    branches->seen_as[block] = block;
}

void blind_branches_probe_edge(BlindBranches *branches, uint32_t edge) {
    branches->probed_edges[edge] = true;
}

/* Not an exception, a failing check, or a branch past the code for a case that cannot happen. */
static bool is_outcome(const BlindBranches *branches, const Edge *edge) {
    if (edge->kind == EDGE_UNWIND)
        return false;
    if (edge->to != NO_INDEX)
        return !branches->blocks[edge->from].checks ||
               branches->blocks[edge->to].role != ROLE_CHECK;
    uint64_t target = function_block_end(branches->function, edge->from)->target;
    return !branches->blocks[edge->from].checks &&
           (!function_holds(branches->function, target - 1) ||
            code_function_at(branches->code, target) != NO_INDEX);
}

bool blind_branches_is_branch(const BlindBranches *branches, uint32_t block) {
    const Block *at = &branches->function->blocks.items[block];
    BlockRole role = branches->blocks[block].role;
    uint32_t outcomes = 0;
    for (uint32_t i = 0; i < at->edge_count; i++)
        outcomes += is_outcome(branches, &branches->function->edges.items[at->first_edge + i]);
    return outcomes >= 2 && (role == ROLE_COUNTED || role == ROLE_CONTINUED);
}

/* Returns whether another outcome has been there, and then sets `edges`. */
static bool arrive(BlindBranches *branches, uint32_t node, uint32_t outcome, uint32_t edges[2]) {
    bool is_block = node < branches->function->blocks.count;
    bool stops = !is_block || branches->seen_as[node] != NO_INDEX;
    BlockVisit *visit = &branches->visits[is_block && stops ? branches->seen_as[node] : node];
    if (visit->question != branches->question) {
        *visit = (BlockVisit){branches->question, outcome};
        if (!stops)
            LIST_ADD(&branches->queue, node);
    }
    edges[0] = visit->edge;
    edges[1] = outcome;
    return visit->edge != outcome;
}

static bool follow(BlindBranches *branches, uint32_t edge, uint32_t outcome, uint32_t edges[2]) {
    const Edge *at = &branches->function->edges.items[edge];
    uint32_t to =
        at->to == NO_INDEX ? (uint32_t)branches->function->blocks.count + NODE_RETURN : at->to;
    if (branches->probed_edges[edge])
        to = (uint32_t)branches->function->blocks.count + EXTRA_NODES + edge;
    return is_outcome(branches, at) && arrive(branches, to, outcome, edges);
}

static bool pass_through(BlindBranches *branches, uint32_t index, uint32_t edges[2]) {
    const Block *block = &branches->function->blocks.items[index];
    uint32_t outcome = branches->visits[index].edge,
             extra = (uint32_t)branches->function->blocks.count;
    Flow flow = function_block_end(branches->function, index)->flow;
    if (flow == FLOW_STOP || (block->flags & BLOCK_NO_RETURN))
        return arrive(branches, extra + NODE_END, outcome, edges);
    for (uint32_t i = 0; i < block->edge_count; i++)
        if (follow(branches, block->first_edge + i, outcome, edges))
            return true;
    return (block->flags & BLOCK_RETURNS) && flow != FLOW_BRANCH && flow != FLOW_JUMP &&
           arrive(branches, extra + NODE_RETURN, outcome, edges);
}

/* Spreads from all outcomes at once, until two of them meet or every one has found its probes. */
bool blind_branches_is_blind(BlindBranches *branches, uint32_t block, uint32_t edges[2]) {
    if (!blind_branches_is_branch(branches, block))
        return false;
    const Block *blocks = branches->function->blocks.items;
    uint32_t first = blocks[block].first_edge;
    branches->question++;
    branches->queue.count = 0;
    for (uint32_t edge = first; edge < first + blocks[block].edge_count; edge++)
        if (follow(branches, edge, edge, edges))
            return true;
    for (size_t i = 0, steps = 0; i < branches->queue.count; i++) {
        uint32_t next = branches->queue.items[i];
        steps += blocks[next].edge_count;
        if (steps > MAX_STEPS + blocks[block].edge_count) {
            edges[0] = branches->visits[next].edge;
            edges[1] = edges[0] == first ? first + 1 : first;
            return true;
        }
        if (pass_through(branches, next, edges))
            return true;
    }
    return false;
}
