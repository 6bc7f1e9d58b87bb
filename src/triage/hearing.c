#include "triage/hearing.h"

#include "base/clock.h"
#include "triage/writeup.h"

/* Slow targets get fewer runs: as many as fit this time for each HEARING_TRIES, but at least a few.
 */
#define TRIES_NANOS (500 * NANOS_PER_MILLI)
#define LEAST_TRIES 3U
#define BRIEF_TIMEOUT_MS 300U

void hearing_close(Hearing *hearing) {
    examiner_close(hearing->examiner);
    hearing->examiner = NULL;
    testimony_free(&hearing->testimony);
}

static bool has_time(const Hearing *hearing, unsigned done, unsigned most, uint64_t started) {
    if (done >= most || (hearing->brief && done))
        return false;
    return done < LEAST_TRIES || clock_nanos() - started < TRIES_NANOS * most / HEARING_TRIES;
}

static bool open_examiner(Hearing *hearing, Error *error) {
    if (!hearing->examiner)
        hearing->examiner =
            examiner_open(hearing->binary, hearing->symboliser, SANITIZE_FOR_GROUPING, error);
    if (hearing->examiner && hearing->brief)
        examiner_set_timeout(hearing->examiner, BRIEF_TIMEOUT_MS);
    return hearing->examiner != NULL;
}

bool hearing_seek(Hearing *hearing, unsigned tries, bool leaks, Error *error) {
    Testimony *testimony = &hearing->testimony;
    if (!open_examiner(hearing, error))
        return false;
    for (uint64_t started = clock_nanos(); has_time(hearing, hearing->tries, tries, started);) {
        if (!examiner_run(hearing->examiner, hearing->input, testimony, error))
            return false;
        hearing->tries++;
        if (hearing->brief && testimony->run.status == RUN_TIMEOUT)
            testimony_free(testimony);
        if (leaks ? testimony->symptoms.count != 0 : testimony_has_failure(testimony))
            break;
    }
    return true;
}

bool hearing_measure(Hearing *hearing, Bug *bug, Error *error) {
    /* The search for another kind of bug may have passed over a leak in every run. */
    bug->tries = diagnosis_is_leak(bug->kind) ? 1 : hearing->tries;
    bug->reproduced = 1;
    unsigned most = diagnosis_wanders(bug->kind) ? 0 : HEARING_TRIES;
    Testimony testimony = {0};
    bool ok = true;
    for (uint64_t started = clock_nanos(); ok && has_time(hearing, bug->tries, most, started);) {
        ok = open_examiner(hearing, error) &&
             examiner_run(hearing->examiner, hearing->input, &testimony, error);
        bug->tries++;
        bug->reproduced += testimony_find(&testimony, bug) != NULL;
    }
    testimony_free(&testimony);
    return ok;
}

static void describe(const Hearing *hearing, const Testimony *testimony, const Symptom *symptom,
                     const Bug *bug, const char *input_path, BugDetails *details) {
    buffer_assign(&details->input, hearing->input);
    testimony_stack(testimony, symptom, hearing->symboliser, STACK_ALL_MODULES, &details->stack);
    writeup_fill(details, bug, &testimony->run, hearing->binary, input_path);
}

bool hearing_describe(Hearing *hearing, const Symptom *symptom, const Bug *bug,
                      const char *input_path, BugDetails *details, Error *error) {
    if (hearing->brief || diagnosis_wanders(bug->kind) ||
        !sanitizers_speak_in(buffer_bytes(&hearing->testimony.run.errors))) {
        describe(hearing, &hearing->testimony, symptom, bug, input_path, details);
        return true;
    }
    Examiner *examiner =
        examiner_open(hearing->binary, hearing->symboliser, SANITIZE_FOR_PEOPLE, error);
    Testimony full = {0};
    const Symptom *found = NULL;
    bool ok = examiner != NULL;
    for (unsigned i = 0; ok && !found && i < LEAST_TRIES; i++) {
        ok = examiner_run(examiner, hearing->input, &full, error);
        found = testimony_find(&full, bug);
    }
    if (found)
        describe(hearing, &full, found, bug, input_path, details);
    else if (ok && bug_is_flaky(bug))
        describe(hearing, &hearing->testimony, symptom, bug, input_path, details);
    testimony_free(&full);
    examiner_close(examiner);
    return ok;
}
