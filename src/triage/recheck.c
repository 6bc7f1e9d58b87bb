#include "triage/recheck.h"

#include "store/bugs/bug_folder.h"

#include <string.h>

typedef struct Recheck {
    const TriageContext *context;
    size_t index;
    Bug old;
    BugDetails details;
    const Binary *binary;
    bool checked;
} Recheck;

/* Release 0.1.0 did not record it, and there only the report tells. */
static bool needs_sanitizer(const Bug *old, Bytes report) {
    return old->sanitized ||
           (!old->fingerprint.signature[0] && sanitizers_any_reported(report) &&
            !kind_named(old->kind)->signal &&
            !kind_is(old->kind, KIND_IS_LIMIT | KIND_IS_RECURSION | KIND_IS_DELIBERATE));
}

static bool has_its_sanitizer(const Recheck *recheck) {
    const Bug *old = &recheck->old;
    Bytes report = buffer_bytes(&recheck->details.report);
    if (kind_is(old->kind, KIND_IS_LEAK))
        return recheck->binary->finds_leaks;
    if (old->by_checks)
        return recheck->binary->has_checks ||
               recheck->binary->sanitizers & MIRAGE_HAS_ADDRESS_SANITIZER;
    unsigned needed = kind_is(old->kind, KIND_NEEDS_NO_SANITIZED_HEAP)
                          ? MIRAGE_HAS_SANITIZER
                          : MIRAGE_HAS_SANITIZED_HEAP | sanitizers_needed_for(report);
    return !needs_sanitizer(old, report) || (recheck->binary->sanitizers & needed) == needed;
}

/* Whether a run that does not fail proves anything. */
static bool could_show(const Recheck *recheck) {
    const Bug *old = &recheck->old;
    return recheck->checked == old->checked && !old->lacks_input && has_its_sanitizer(recheck) &&
           (!bug_is_unconfirmed(old) || (old->build && old->build != recheck->binary->stamp));
}

static unsigned tries_for(const Bug *old) {
    if (old->gone || kind_is(old->kind, KIND_IS_LIMIT))
        return 1;
    return bug_is_flaky(old) ? CONFIRMATION_FLAKY_TRIES : CONFIRMATION_TRIES;
}

/* Sets `shown` if the input shows the old bug, and saves whatever else it shows. */
static bool try_input(const Recheck *recheck, const Sequence *earlier, Bytes input, unsigned tries,
                      bool *shown, Error *error) {
    const TriageContext *context = recheck->context;
    const Bug *old = &recheck->old;
    Confirmation confirmation = {.binary = recheck->binary,
                                 .symboliser = context->symboliser,
                                 .earlier = earlier,
                                 .input = input};
    bool ok = confirmation_seek(&confirmation, tries, kind_is(old->kind, KIND_IS_LEAK), error);
    const ObservedBug *observed = diagnosed_find_old(&confirmation.diagnosed, old);
    if (observed && known_bugs_has_closer(context->bugs, recheck->index, &observed->diagnosis))
        observed = NULL;
    *shown = observed != NULL;
    Verdict verdict = VERDICT_UNCONFIRMED;
    SaveRequest request = {SAVE_FOR_RECHECK, recheck->checked, old->id};
    ok = ok &&
         (!observed ||
          known_bugs_save(context->bugs, &confirmation, observed, request, &verdict, error)) &&
         verdict_save_all(context, &confirmation, recheck->checked, observed, &verdict, error);
    confirmation_close(&confirmation);
    return ok;
}

/* A fix may close only one of the ways to a bug. */
static bool try_others(const Recheck *recheck, bool *shown, Error *error) {
    PathList paths = {0};
    Buffer input = {0};
    bug_folder_list_others(recheck->context->store, recheck->old.id, &paths);
    bool ok = true;
    for (size_t i = 0; ok && !*shown && i < paths.count; i++)
        if (file_read(paths.items[i], MIRAGE_MAX_INPUT, &input, &(Error){0}) &&
            input.size <= MIRAGE_MAX_INPUT)
            ok = try_input(recheck, NULL, buffer_bytes(&input), 1, shown, error);
    buffer_free(&input);
    path_list_free(&paths);
    return ok;
}

static bool run_inputs(const Recheck *recheck, Error *error) {
    Bug bug = recheck->old;
    const BugDetails *details = &recheck->details;
    /* Growth that was too slow to show would hold up every start. */
    bool runs = !bug.lacks_input && !(bug_is_unconfirmed(&bug) && bug.earlier_runs), shown = false;
    if ((runs && !try_input(recheck, &details->earlier, buffer_bytes(&details->input),
                            tries_for(&bug), &shown, error)) ||
        (!shown && !bug.gone && !try_others(recheck, &shown, error)))
        return false;
    if (shown || bug.gone)
        return true;
    bug.gone = could_show(recheck);
    bug.build = bug.build ? bug.build : recheck->binary->stamp;
    return known_bugs_update(recheck->context->bugs, recheck->index, &bug, error);
}

bool recheck_bug(const TriageContext *context, size_t index, Error *error) {
    Recheck recheck = {
        .context = context, .index = index, .old = known_bugs_at(context->bugs, index)};
    const Bug *old = &recheck.old;
    const Target *own = &recheck.details.target;
    recheck.checked = old->checked && binary_exists(context->check);
    recheck.binary = recheck.checked ? context->check : context->target;
    bool ok = bug_folder_load_details(context->store, old->id, &recheck.details, error) ||
              old->lacks_input;
    const Target *given = context->target->target;
    bool same = !old->arguments || old->arguments == target_hash_arguments(given);
    Binary as_found = {0};
    if (recheck.details.target_is_own && (same || strcmp(own->folder, given->folder) == 0)) {
        binary_with_target(&as_found, recheck.binary, own);
        recheck.binary = &as_found;
    }
    /* With other arguments the target may no longer even start. */
    Error ignored;
    if (ok && same)
        ok = run_inputs(&recheck, error);
    else if (ok && binary_exists(&as_found))
        run_inputs(&recheck, &ignored);
    binary_free(&as_found);
    bug_details_free(&recheck.details);
    return ok;
}
