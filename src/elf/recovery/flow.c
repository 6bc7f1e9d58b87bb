#include "elf/recovery/flow.h"

#include "base/rng.h"
#include "elf/address_search.h"
#include "elf/recovery/returns.h"

/* A round finds the tables whose addresses are known through the edges of the last one. */
#define MAX_ROUNDS 12U
/* Bounds the edges from computed gotos to labels. */
#define MAX_LABEL_EDGES (1U << 20)
/* Beside the BLOCK_ flags, in the mark of a block's first instruction. */
#define MARK_LEADER (1U << 16)
#define ROOT_FLAGS (BLOCK_LANDING_PAD | BLOCK_ADDRESS_TAKEN | BLOCK_ENTERED)

typedef struct Builder {
    const Code *code;
    const ReferenceList *references;
    Function *function;
    /* One of each for every instruction. */
    uint32_t *marks, *block_of;
    uint32_t *pads; /* the first instruction of a call's landing pad, plus 1 */
    LIST(uint32_t) labels;
    uint32_t *linked; /* for each block: the last one with a table's edge to it, plus 1 */
    Doubt doubt;
} Builder;

static void suspect(Builder *builder, Doubt doubt) {
    builder->doubt = builder->doubt ? builder->doubt : doubt;
}

/* Returns the instruction, if one starts there. */
static uint32_t mark(Builder *builder, uint64_t address, uint32_t flags) {
    uint32_t at = function_instruction_at(builder->function, address);
    if (at != NO_INDEX)
        builder->marks[at] |= MARK_LEADER | flags;
    return at;
}

static bool ends_block(const Instruction *instruction) {
    return instruction->flow != FLOW_NEXT && !instruction_calls(instruction);
}

static void mark_jumps(Builder *builder, const Part *part) {
    const Function *function = builder->function;
    for (uint32_t i = part->first; i < part->first + part->count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (i == part->first || ends_block(instruction - 1))
            builder->marks[i] |= MARK_LEADER;
        if (instruction_jumps_directly(instruction) &&
            function_holds(function, instruction->target) &&
            mark(builder, instruction->target, 0) == NO_INDEX)
            suspect(builder, DOUBT_OVERLAP);
    }
}

static void mark_pads(Builder *builder, const Part *part) {
    const Instruction *instructions = builder->function->instructions.items;
    uint32_t at = part->first, end = part->first + part->count;
    if (!part->count || instruction_end(&instructions[end - 1]) != part->code.end)
        return;
    CallSiteList sites = {0};
    if (!unwind_call_sites(builder->code->image, &part->frame, &sites))
        suspect(builder, DOUBT_UNWIND);
    for (size_t i = 0; i < sites.count; i++) {
        const CallSite *site = &sites.items[i];
        uint32_t pad = site->pad ? mark(builder, site->pad, BLOCK_LANDING_PAD) : NO_INDEX;
        if (site->pad && pad == NO_INDEX)
            suspect(builder, DOUBT_UNWIND);
        for (; at < end && instructions[at].address < site->code.end; at++)
            if (instruction_calls(&instructions[at]) &&
                instructions[at].address >= site->code.start)
                builder->pads[at] = pad + 1;
    }
    free(sites.items);
}

/* `entries` gets the place of every entry that only the compiler's own jump can read. A table that
 * can be written, if only by the loader, is the program's. */
static void mark_tables(Builder *builder, Map *entries) {
    const Image *image = builder->code->image;
    const Function *function = builder->function;
    for (size_t i = 0; i < function->tables.count; i++) {
        const JumpTable *table = &function->tables.items[i];
        bool private = table->entry_size == 8 && !image_maps(image, table->address, PF_W);
        for (uint32_t j = 0; j < table->count; j++) {
            mark(builder, jump_table_target(image, table, j), 0);
            if (private)
                *map_at(entries, table->address + (uint64_t)j * table->entry_size) = 1;
        }
    }
}

static void mark_reference(Builder *builder, const Reference *reference, const Map *entries) {
    if (reference->kind == REFERENCE_JUMP && function_holds(builder->function, reference->from))
        return;
    if (reference->kind == REFERENCE_CALL || reference->kind == REFERENCE_JUMP) {
        mark(builder, reference->target, BLOCK_ENTERED);
        suspect(builder, DOUBT_ENTERED);
        return;
    }
    /* Only a function itself can take the address of its label; elsewhere a number looks like it.
     */
    bool possible = reference->kind == REFERENCE_DATA
                        ? !map_get(entries, reference->from)
                        : function_holds(builder->function, reference->from);
    if (possible && mark(builder, reference->target, BLOCK_ADDRESS_TAKEN) != NO_INDEX)
        suspect(builder, DOUBT_LABELS);
}

static void mark_leaders(Builder *builder) {
    const Function *function = builder->function;
    const ReferenceList *references = builder->references;
    memset(builder->marks, 0, function->instructions.count * sizeof *builder->marks);
    builder->doubt = function->doubt;
    Map entries = {0};
    mark_tables(builder, &entries);
    for (size_t i = 0; i < function->parts.count; i++) {
        const Part *part = &function->parts.items[i];
        mark_jumps(builder, part);
        mark_pads(builder, part);
        for (size_t j = SEARCH(references, target, part->code.start + (i == 0));
             j < references->count && references->items[j].target < part->code.end; j++)
            mark_reference(builder, &references->items[j], &entries);
    }
    map_free(&entries);
}

static bool starts_part(const Function *function, uint32_t instruction) {
    for (size_t i = 0; i < function->parts.count; i++)
        if (function->parts.items[i].first == instruction)
            return true;
    return instruction == function->instructions.count;
}

/* Whether the call is final, and nothing but padding lies between it and the next block. */
static bool is_final_call(const Builder *builder, uint32_t call) {
    const Function *function = builder->function;
    uint32_t next = call + 1;
    while (next < function->instructions.count && !builder->marks[next] &&
           (function->instructions.items[next].traits & TRAIT_PADDING))
        next++;
    if (starts_part(function, next))
        return true;
    return builder->marks[next] &&
           returns_never(builder->code, &function->instructions.items[call]);
}

static void cut_blocks(Builder *builder) {
    Function *function = builder->function;
    function->blocks.count = builder->labels.count = 0;
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (builder->marks[i] & BLOCK_ADDRESS_TAKEN)
            LIST_ADD(&builder->labels, (uint32_t)function->blocks.count);
        if (builder->marks[i] || i == 0)
            LIST_ADD(
                &function->blocks,
                (Block){.first = i, .flags = (builder->marks[i] & ROOT_FLAGS) | BLOCK_PADDING});
        Block *block = &function->blocks.items[function->blocks.count - 1];
        builder->block_of[i] = (uint32_t)function->blocks.count - 1;
        block->count++;
        if (!(instruction->traits & TRAIT_PADDING))
            block->flags &= ~BLOCK_PADDING;
        if (instruction_calls(instruction) && is_final_call(builder, i)) {
            block->flags |= BLOCK_NO_RETURN;
            builder->marks[i + 1] |= MARK_LEADER;
        }
    }
}

static uint32_t block_at(const Builder *builder, uint64_t address) {
    uint32_t instruction = function_instruction_at(builder->function, address);
    return instruction == NO_INDEX ? NO_INDEX : builder->block_of[instruction];
}

static void link_once(Builder *builder, Edge edge) {
    uint32_t stamp = 2 * edge.from + 1 + (edge.kind == EDGE_UNWIND);
    if (edge.to == NO_INDEX || builder->linked[edge.to] == stamp)
        return;
    builder->linked[edge.to] = stamp;
    LIST_ADD(&builder->function->edges, edge);
}

/* Tables are in the order of their jumps: `*table` is the next one. */
static void link_indirect(Builder *builder, uint32_t from, size_t *table) {
    Function *function = builder->function;
    Block *block = &function->blocks.items[from];
    if (*table < function->tables.count &&
        function->tables.items[*table].jump == block->first + block->count - 1) {
        const JumpTable *own = &function->tables.items[(*table)++];
        for (uint32_t i = 0; i < own->count; i++) {
            uint32_t to = block_at(builder, jump_table_target(builder->code->image, own, i));
            link_once(builder, (Edge){from, to, EDGE_TABLE});
        }
        return;
    }
    block->flags |= BLOCK_RETURNS;
    for (size_t i = 0; i < builder->labels.count && function->edges.count < MAX_LABEL_EDGES; i++)
        link_once(builder, (Edge){from, builder->labels.items[i], EDGE_TABLE});
}

static void link_block(Builder *builder, uint32_t from, size_t *table) {
    Function *function = builder->function;
    Block *block = &function->blocks.items[from];
    const Instruction *last = function_block_end(function, from);
    uint32_t end = block->first + block->count;
    block->first_edge = (uint32_t)function->edges.count;
    if ((!ends_block(last) || last->flow == FLOW_BRANCH) && !(block->flags & BLOCK_NO_RETURN) &&
        !starts_part(function, end))
        LIST_ADD(&function->edges, (Edge){from, from + 1, EDGE_NEXT});
    if (instruction_jumps_directly(last)) {
        uint32_t to = block_at(builder, last->target);
        LIST_ADD(&function->edges, (Edge){from, to, EDGE_TAKEN});
        block->flags |= to == NO_INDEX ? BLOCK_RETURNS : 0;
    }
    if (last->flow == FLOW_JUMP_INDIRECT)
        link_indirect(builder, from, table);
    block->flags |= last->flow == FLOW_RETURN ? BLOCK_RETURNS : 0;
    for (uint32_t i = block->first; i < end; i++) {
        if (builder->pads[i]) {
            function->instructions.items[i].pad = builder->block_of[builder->pads[i] - 1];
            link_once(builder, (Edge){from, function->instructions.items[i].pad, EDGE_UNWIND});
        }
    }
    block->edge_count = (uint32_t)function->edges.count - block->first_edge;
}

static void build(Builder *builder) {
    Function *function = builder->function;
    mark_leaders(builder);
    cut_blocks(builder);
    function->edges.count = 0;
    memset(builder->linked, 0, function->blocks.count * sizeof *builder->linked);
    size_t table = 0;
    for (uint32_t i = 0; i < function->blocks.count; i++)
        link_block(builder, i, &table);
}

static void index_entries(Function *function) {
    Block *blocks = function->blocks.items;
    const Edge *edges = function->edges.items;
    for (size_t i = 0; i < function->edges.count; i++)
        if (edges[i].to != NO_INDEX)
            blocks[edges[i].to].first_entry++;
    for (size_t i = 1; i < function->blocks.count; i++)
        blocks[i].first_entry += blocks[i - 1].first_entry;
    function->entries = memory_new(function->edges.count, sizeof *function->entries);
    for (size_t i = function->edges.count; i-- > 0;) {
        if (edges[i].to != NO_INDEX) {
            function->entries[--blocks[edges[i].to].first_entry] = (uint32_t)i;
            blocks[edges[i].to].entry_count++;
        }
    }
}

static void mark_reached(Function *function) {
    Block *blocks = function->blocks.items;
    LIST(uint32_t) pending = {0};
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (i == 0 || (blocks[i].flags & ROOT_FLAGS))
            LIST_ADD(&pending, i);
    while (pending.count) {
        Block *block = &blocks[pending.items[--pending.count]];
        if (block->flags & BLOCK_REACHED)
            continue;
        block->flags |= BLOCK_REACHED;
        for (uint32_t i = 0; i < block->edge_count; i++)
            if (function->edges.items[block->first_edge + i].to != NO_INDEX)
                LIST_ADD(&pending, function->edges.items[block->first_edge + i].to);
    }
    free(pending.items);
}

/* A seeming tail call is suspect if there is code that nothing else leads to. */
static bool hides_targets(const Function *function) {
    bool jumps = false, orphans = false;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        uint32_t flags = function->blocks.items[i].flags;
        const Instruction *last = function_block_end(function, i);
        orphans |= !(flags & (BLOCK_REACHED | BLOCK_PADDING));
        jumps |= (flags & BLOCK_RETURNS) && last->flow == FLOW_JUMP_INDIRECT && !last->target;
    }
    return jumps && orphans;
}

static uint64_t digest_of_tables(const Function *function) {
    uint64_t digest = 0;
    for (size_t i = 0; i < function->tables.count; i++)
        digest = rng_mix(digest ^ function->tables.items[i].address) +
                 function->tables.items[i].jump + 1;
    return digest;
}

void flow_recover(const Code *code, const ReferenceList *references, const Focus *candidates,
                  const Map *starts, Function *function) {
    size_t count = function->instructions.count;
    if (!count)
        return;
    uint32_t *room = memory_new(4 * (count + 1), sizeof *room);
    Builder builder = {code,
                       references,
                       function,
                       .marks = room,
                       .block_of = room + count + 1,
                       .pads = room + 2 * (count + 1),
                       .linked = room + 3 * (count + 1)};
    build(&builder);
    size_t unknown = 0;
    bool settled = false;
    for (unsigned round = 0; round < MAX_ROUNDS && !settled; round++) {
        uint64_t before = digest_of_tables(function);
        unknown = tables_resolve(code->image, function, candidates, starts);
        settled = digest_of_tables(function) == before;
        if (!settled)
            build(&builder);
    }
    index_entries(function);
    mark_reached(function);
    if (unknown || !settled || hides_targets(function))
        suspect(&builder, DOUBT_INDIRECT_JUMP);
    function->doubt = builder.doubt;
    free(builder.labels.items);
    free(room);
}
