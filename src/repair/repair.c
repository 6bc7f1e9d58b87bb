#include "repair/repair.h"

#include "repair/rewrite/function_pointers.h"
#include "repair/rewrite/link.h"
#include "repair/rewrite/move.h"
#include "repair/rewrite/prologue.h"
#include "repair/rewrite/symbols.h"
#include "repair/startup.h"
#include "repair/unwind/frames.h"

typedef struct RepairJob {
    const Audit *audit;
    Plan plan;
    Counters counters;
    Output output;
    Assembly assembly;
    Placement *placements; /* for each function */
} RepairJob;

static bool open_output(RepairJob *job, Error *error) {
    bool guarded = job->counters.counting == COUNTING_GUARD;
    if (!output_open(&job->output, job->audit->code->image,
                     guarded ? job->plan.added * sizeof(uint32_t) : 0, error))
        return false;
    if (guarded)
        job->counters.first = job->output.zeros.start;
    job->assembly.address = job->output.address;
    return true;
}

/* Functions that need no change move too: a forked child would otherwise fault in the pages of
 * both the old code and the new. */
static void move_functions(RepairJob *job, Repair *repair) {
    Liveness *liveness = liveness_new(job->audit);
    Mover mover = {job->audit, liveness, &job->counters, &job->assembly};
    for (uint32_t i = 0; i < job->plan.count; i++) {
        const FunctionPlan *plan = &job->plan.functions[i];
        if (!plan->additions)
            continue;
        const char *reason = move_function(&mover, i, plan, &job->placements[i]);
        if (plan->added + plan->removed == 0)
            continue;
        if (reason) {
            LIST_ADD(&repair->skipped, (Skip){i, reason});
        } else {
            repair->rewritten++;
            repair->added += plan->added;
            repair->removed += plan->removed;
        }
    }
    liveness_free(liveness);
}

static void link_functions(RepairJob *job) {
    const Code *code = job->audit->code;
    Map identities = function_pointers_changes(code, job->placements);
    link_all(code, job->placements, &identities, &job->assembly, &job->output);
    symbols_follow(code, job->placements, &identities, &job->output);
    map_free(&identities);
}

static bool rewrite(RepairJob *job, Repair *repair, Error *error) {
    Assembly *assembly = &job->assembly;
    move_functions(job, repair);
    if (repair->rewritten == 0)
        return true;
    link_functions(job);
    if (!startup_write(job->audit, &job->counters, assembly, &job->output, error))
        return false;
    size_t prologue = job->output.entry ? prologue_write(assembly, &job->output) : 0;
    if (assembly->failed)
        return error_set(error, "its code refers to addresses that new code cannot reach");
    Segment segment = {.text = {assembly->address, assembly_here(assembly)}};
    if (!frames_write(job->audit->code, job->placements, assembly, &segment, error))
        return false;
    segment.bytes = buffer_bytes(&assembly->bytes);
    if (!output_finish(&job->output, &segment, error))
        return false;
    if (prologue)
        prologue_finish(&job->output, prologue);
    return true;
}

bool repair_run(const Audit *audit, PlanMode mode, Repair *repair, Error *error) {
    if (image_section(audit->code->image, OUTPUT_TEXT_SECTION))
        return error_set(error, "it has been repaired already: repair the original instead");
    RepairJob job = {.audit = audit,
                     .plan = plan_make(audit, mode),
                     .placements = memory_new(audit->code->functions.count, sizeof(Placement))};
    bool ok = counters_choose(audit, &job.counters, error) && open_output(&job, error) &&
              rewrite(&job, repair, error);
    repair->file = job.output.file;
    job.output.file = (Buffer){0};
    for (size_t i = 0; i < job.plan.count; i++)
        placement_free(&job.placements[i]);
    free(job.placements);
    assembly_free(&job.assembly);
    output_free(&job.output);
    counters_free(&job.counters);
    plan_free(&job.plan);
    return ok;
}

void repair_free(Repair *repair) {
    buffer_free(&repair->file);
    free(repair->skipped.items);
}
