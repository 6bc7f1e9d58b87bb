#include "audit/summary.h"

#include "base/map.h"
#include "base/text.h"
#include "elf/lines.h"
#include "elf/name.h"

#include <inttypes.h>

/* Longer paths are cut, since a crafted file could repeat a huge one on every line. */
#define MAX_TEXT 1024U

typedef struct SummaryBuilder {
    Summary *summary;
    Lines *lines;
    Map files; /* from libdw's string to its place in the summary's list, plus 1 */
    size_t rank;
    const Function *function;
    const FunctionAudit *audited;
} SummaryBuilder;

static const char *file_of(SummaryBuilder *builder, CodeLine line) {
    PathList *files = &builder->summary->files;
    uint32_t *known = map_at(&builder->files, (uintptr_t)line.file);
    if (!*known) {
        bool relative = line.file[0] != '/' && line.folder;
        char *path = memory_format("%.*s%s%.*s", MAX_TEXT, relative ? line.folder : "",
                                   relative ? "/" : "", MAX_TEXT, line.file);
        LIST_ADD(files, text_printable_line(text_bytes(path)));
        free(path);
        *known = (uint32_t)files->count;
    }
    return files->items[*known - 1];
}

/* Probes and spills often have no line: takes the nearest instruction of the block that has one. */
static Place place_near(SummaryBuilder *builder, uint32_t index, uint32_t instruction) {
    static const int offsets[] = {0, 1, -1, 2, -2, 3, -3, 4, -4, 6, -6, 8, -8, 12, -12};
    const Block *block = &builder->function->blocks.items[index];
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        uint32_t at = instruction + (uint32_t)offsets[i];
        if (at - block->first >= block->count)
            continue;
        CodeLine line =
            lines_find(builder->lines, builder->function->instructions.items[at].address);
        if (line.file)
            return (Place){file_of(builder, line), line.number};
    }
    return (Place){0};
}

static Place place_of_end(SummaryBuilder *builder, uint32_t index) {
    const Block *block = &builder->function->blocks.items[index];
    return place_near(builder, index, block->first + block->count - 1);
}

static Place branch_before(SummaryBuilder *builder, uint32_t index) {
    const Function *function = builder->function;
    const Block *block = &function->blocks.items[index];
    for (uint32_t i = 0; i < block->entry_count; i++) {
        const Edge *edge = &function->edges.items[function->entries[block->first_entry + i]];
        Flow flow = function_block_end(function, edge->from)->flow;
        if (edge->kind != EDGE_UNWIND && (flow == FLOW_BRANCH || flow == FLOW_JUMP_INDIRECT))
            return place_of_end(builder, edge->from);
    }
    return (Place){0};
}

static void add_fault(SummaryBuilder *builder, FaultKind kind, uint32_t block,
                      uint32_t instruction) {
    Fault fault = {kind, builder->function->instructions.items[instruction].address, builder->rank,
                   place_near(builder, block, instruction), .branch = {0}};
    if (kind == FAULT_MIL)
        fault.branch = branch_before(builder, block);
    if (!fault.place.file)
        fault.place = fault.branch;
    LIST_ADD(&builder->summary->faults, fault);
}

/* Of a block's probes, the last is the one that is not redundant. */
static void list_function(SummaryBuilder *builder) {
    const FunctionAudit *audited = builder->audited;
    uint32_t *listed = memory_new(builder->function->blocks.count, sizeof *listed);
    for (uint32_t i = 0; i < builder->function->blocks.count; i++) {
        const Block *block = &builder->function->blocks.items[i];
        const BlockAudit *verdict = &audited->blocks[i];
        if (verdict->mil)
            add_fault(builder, FAULT_MIL, i, block->first);
        for (uint32_t j = 0; j < verdict->probe_count; j++) {
            const Probe *probe = &audited->probes.items[verdict->first_probe + j];
            if (probe->choice != PROBE_BY_DATA &&
                listed[verdict->head]++ < audited->blocks[verdict->head].ril)
                add_fault(builder, FAULT_RIL, i, probe->instruction);
        }
        if (verdict->blind)
            add_fault(builder, FAULT_BLIND, i, block->first + block->count - 1);
    }
    free(listed);
}

static void list_faults(Summary *summary) {
    const Audit *audit = summary->audit;
    SummaryBuilder builder = {.summary = summary, .lines = lines_read(audit->code->image)};
    for (; builder.rank < summary->functions.count; builder.rank++) {
        uint32_t index = summary->functions.items[builder.rank].index;
        builder.function = &audit->code->functions.items[index];
        builder.audited = &audit->functions[index];
        list_function(&builder);
    }
    map_free(&builder.files);
    lines_free(builder.lines);
}

static int worst_first(const void *left, const void *right) {
    const FunctionSummary *a = left, *b = right;
    size_t a_errors = a->totals.mil + a->totals.ril, b_errors = b->totals.mil + b->totals.ril;
    if (a->totals.blind != b->totals.blind)
        return a->totals.blind > b->totals.blind ? -1 : 1;
    if (a_errors != b_errors)
        return a_errors > b_errors ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

bool summary_make(const Audit *audit, bool with_faults, Summary *summary, Error *error) {
    *summary = (Summary){.audit = audit};
    if (audit->scheme.mirage && !sites_count(audit->code->image, &summary->sites, error))
        return false;
    for (uint32_t i = 0; i < audit->code->functions.count; i++) {
        const Function *function = &audit->code->functions.items[i];
        summary->without_probes += audit->functions[i].origin == FUNCTION_NO_PROBES;
        if (audit->functions[i].origin != FUNCTION_AUDITED)
            continue;
        summary->doubtful += function->doubt != DOUBT_NONE;
        char *name = function->name ? name_printable(function->name)
                                    : memory_format("0x%" PRIx64, function->address);
        LIST_ADD(&summary->functions,
                 (FunctionSummary){name, name_demangled(name), i, audit->functions[i].totals});
    }
    if (summary->functions.count)
        qsort(summary->functions.items, summary->functions.count, sizeof(FunctionSummary),
              worst_first);
    if (with_faults)
        list_faults(summary);
    return true;
}

void summary_free(Summary *summary) {
    for (size_t i = 0; i < summary->functions.count; i++) {
        free(summary->functions.items[i].name);
        free(summary->functions.items[i].demangled);
    }
    free(summary->functions.items);
    free(summary->faults.items);
    path_list_free(&summary->files);
}

double summary_error_rate(const Totals *totals) {
    return totals->blocks ? (double)(totals->mil + totals->ril) / (double)totals->blocks : 0;
}

const char *fault_kind_name(FaultKind kind) {
    static const char *const names[] = {
        [FAULT_MIL] = "mil", [FAULT_RIL] = "ril", [FAULT_BLIND] = "blind"};
    return names[kind];
}
