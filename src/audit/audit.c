#include "audit/audit.h"

#include "audit/blind_branches.h"
#include "audit/function_origin.h"
#include "audit/removal.h"
#include "audit/roles.h"
#include "elf/recovery/recover.h"

/* In naming the instrumentation, against a select's probe, whose kind is only a guess. */
#define BLOCK_PROBE_WEIGHT 1024U

static void place_probes(FunctionAudit *audited, size_t blocks, const bool *chooses) {
    audited->blocks = memory_new(blocks, sizeof *audited->blocks);
    for (size_t i = 0; i < blocks; i++)
        audited->blocks[i].chooses = chooses[i];
    for (size_t i = audited->probes.count; i-- > 0;) {
        BlockAudit *block = &audited->blocks[audited->probes.items[i].block];
        block->first_probe = (uint32_t)i;
        block->probe_count++;
    }
}

static void count_errors(FunctionAudit *audited, size_t count) {
    BlockAudit *blocks = audited->blocks;
    for (size_t i = 0; i < count; i++)
        blocks[i].mil = blocks[i].role == ROLE_COUNTED;
    /* Until the last loop, `ril` counts the probes that could be redundant. */
    for (size_t i = 0; i < audited->probes.count; i++) {
        const Probe *probe = &audited->probes.items[i];
        BlockAudit *head = &blocks[blocks[probe->block].head];
        head->mil = false;
        head->ril += probe->choice != PROBE_BY_DATA;
    }
    audited->totals.probes = audited->probes.count;
    for (size_t i = 0; i < count; i++) {
        blocks[i].ril -= blocks[i].ril > 0;
        audited->totals.blocks += blocks[i].role == ROLE_COUNTED;
        audited->totals.mil += blocks[i].mil;
        audited->totals.ril += blocks[i].ril;
    }
}

static void find_blind(Audit *audit, uint32_t index) {
    FunctionAudit *audited = &audit->functions[index];
    BlindBranches *branches = blind_branches_new(audit, index);
    for (uint32_t i = 0; i < audit->code->functions.items[index].blocks.count; i++) {
        uint32_t edges[2];
        audited->blocks[i].blind = blind_branches_is_blind(branches, i, edges);
        audited->totals.branches += blind_branches_is_branch(branches, i);
        audited->totals.blind += audited->blocks[i].blind;
    }
    blind_branches_free(branches);
}

static void audit_function(Audit *audit, uint32_t index) {
    const Function *function = &audit->code->functions.items[index];
    FunctionAudit *audited = &audit->functions[index];
    bool *chooses = memory_new(function->blocks.count, sizeof *chooses);
    probes_find(audit->code, &audit->scheme, function, &audited->probes, chooses);
    if (audited->probes.count) {
        place_probes(audited, function->blocks.count, chooses);
        removal_find(function, &audited->probes);
        roles_find(audit, function, audited->blocks);
        count_errors(audited, function->blocks.count);
        find_blind(audit, index);
    } else {
        audited->origin = FUNCTION_NO_PROBES;
    }
    free(chooses);
}

static void add_totals(Totals *sum, const Totals *part) {
    sum->blocks += part->blocks;
    sum->probes += part->probes;
    sum->mil += part->mil;
    sum->ril += part->ril;
    sum->branches += part->branches;
    sum->blind += part->blind;
}

/* A tool that instruments before it optimises, as MemLock does, lets the compiler know `previous`
 * in most blocks. Such a constant index, beside hashed ones, does not speak for LTO. */
static void count_kinds(const ProbeList *probes, size_t counts[PROBE_KIND_COUNT]) {
    bool hashes = false;
    for (size_t i = 0; i < probes->count; i++)
        hashes |= probes->items[i].kind == PROBE_AFL_CLASSIC;
    for (size_t i = 0; i < probes->count; i++) {
        ProbeKind kind = probes->items[i].kind;
        counts[hashes && kind == PROBE_AFL_LTO ? PROBE_AFL_CLASSIC : kind] +=
            probes->items[i].choice == PROBE_BY_DATA ? 1 : BLOCK_PROBE_WEIGHT;
    }
}

static ProbeKind commonest_kind(const Audit *audit) {
    size_t counts[PROBE_KIND_COUNT] = {0};
    for (size_t i = 0; i < audit->code->functions.count; i++)
        count_kinds(&audit->functions[i].probes, counts);
    counts[PROBE_CALL] = 0;
    ProbeKind commonest = PROBE_CALL;
    for (ProbeKind kind = 0; kind < PROBE_KIND_COUNT; kind++)
        commonest = counts[kind] > counts[commonest] ? kind : commonest;
    return commonest;
}

static bool refuse_plain(Error *error) {
    return error_set(error, "it is not instrumented: build it with mirage-cc, an AFL++ compiler or "
                            "-fsanitize=fuzzer, or name its hook with --probe-call");
}

static bool audit_code(Audit *audit, const PathList *probe_calls, Error *error) {
    audit->functions = memory_new(audit->code->functions.count, sizeof *audit->functions);
    scheme_find(audit->code, probe_calls, &audit->scheme);
    function_origin_find(audit);
    for (uint32_t i = 0; i < audit->code->functions.count; i++) {
        if (audit->functions[i].origin == FUNCTION_AUDITED)
            audit_function(audit, i);
        add_totals(&audit->totals, &audit->functions[i].totals);
    }
    audit->kind = commonest_kind(audit);
    return audit->totals.probes || refuse_plain(error);
}

Audit *audit_run(const Image *image, const PathList *probe_calls, Error *error) {
    if (!scheme_check_names(image, probe_calls, error) ||
        !(scheme_is_possible(image, probe_calls) || refuse_plain(error)))
        return NULL;
    Audit *audit = memory_new(1, sizeof *audit);
    audit->code = recover_code(image, function_origin_names_variant, error);
    if (audit->code && audit_code(audit, probe_calls, error))
        return audit;
    audit_free(audit);
    return NULL;
}

void audit_free(Audit *audit) {
    if (!audit)
        return;
    for (size_t i = 0; audit->code && i < audit->code->functions.count; i++) {
        free(audit->functions[i].probes.items);
        free(audit->functions[i].blocks);
    }
    free(audit->functions);
    scheme_free(&audit->scheme);
    code_free(audit->code);
    free(audit);
}
