#include "replay/needs.h"

#include "base/text.h"
#include "containment/landlock.h"
#include "replay/trial_runs.h"

#include <string.h>

/* What a target is given may lead it to the next thing that it needs. */
#define MAX_ROUNDS 6U
#define MAX_WARNED_WRITES 3U
/* A run that hangs shows nothing, and is not worth a long --timeout. */
#define BRIEF_TIMEOUT_MS 1000U
/* Tells a failure that one input causes from a failure that every input meets. */
#define SPARE_INPUT "Mirage tries this input on its target.\n"

typedef struct Study {
    ExecutorOptions options;
    Needs *needs;
    Bytes inputs[NEEDS_MAX_INPUTS + 1];
    size_t count;
    EarlyFailures *failures;
    TrialRuns trial; /* the last, with the needs as they are */
} Study;

static bool has_path(const PathList *list, const char *path) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], path) == 0)
            return true;
    return false;
}

/* Returns whether it is new. */
static bool add_path(PathList *list, const char *path) {
    bool is_new = !has_path(list, path);
    if (is_new)
        LIST_ADD(list, memory_format("%s", path));
    return is_new;
}

void needs_copy_paths(PathList *list, const PathList *paths) {
    for (size_t i = 0; i < paths->count; i++)
        add_path(list, paths->items[i]);
}

static void run(Study *study) {
    trial_runs_make(&study->trial, &study->options, study->inputs, study->count, study->failures);
}

static bool grant(Needs *needs, const Denial *denial) {
    if (denial->kind == DENIAL_MISSING)
        return add_path(&needs->linked, denial->path);
    const char *place = denial->place;
    if (denial->kind != DENIAL_WRITE || !place)
        return false;
    size_t size = file_is_folder(place) ? strlen(place) : (size_t)(path_name(place) - place);
    char *folder = memory_format("%.*s", (int)size, place);
    bool is_new = add_path(&needs->copied, folder);
    free(folder);
    return is_new;
}

/* Links and copies only bring the target nearer to a run by hand, so they need no proof. */
static void grant_all(Study *study) {
    const Denials *denials = &study->trial.denials;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        bool granted = false;
        for (size_t i = 0; i < denials->count; i++)
            granted |= grant(study->needs, &denials->list[i]);
        if (!granted)
            return;
        run(study);
    }
}

/* A temporary file of an earlier run by hand, or its output, to which a link leads. */
static bool may_be_stale(const Denial *denial, const char *folder) {
    if (denial->kind == DENIAL_STALE)
        return !containment_is_within(folder, denial->path);
    return denial->kind == DENIAL_WRITE && !denial->is_new && !file_is_folder(denial->path);
}

/* The target may need the file, so it stays hidden only if the runs then get further. */
static void hide_stale_files(Study *study) {
    TrialRuns *trial = &study->trial;
    char *folder = realpath(".", NULL);
    for (size_t i = 0; folder && i < trial->denials.count; i++) {
        const Denial *denial = &trial->denials.list[i];
        if (may_be_stale(denial, folder) && trial_runs_all_failed(trial, denial))
            add_path(&study->needs->hidden, denial->path);
    }
    free(folder);
    if (!study->needs->hidden.count)
        return;
    bool started = trial->started;
    unsigned succeeded = trial->succeeded, crashed = trial->crashed;
    run(study);
    if (!(trial->succeeded & ~succeeded) && (crashed || !trial->crashed) &&
        (started || !trial->started)) {
        path_list_free(&study->needs->hidden);
        run(study);
    }
    grant_all(study);
}

/* A name that a second start uses too is not a random one. */
static void find_fixed_files(Study *study) {
    const TrialRuns *trial = &study->trial;
    PathList first = {0};
    for (size_t i = 0; i < trial->denials.count; i++)
        if (trial->denials.list[i].kind == DENIAL_SHARED)
            add_path(&first, trial->denials.list[i].path);
    if (first.count)
        run(study);
    for (size_t i = 0; i < trial->denials.count; i++) {
        const Denial *denial = &trial->denials.list[i];
        if (denial->kind != DENIAL_SHARED || !has_path(&first, denial->path))
            continue;
        add_path(&study->needs->fixed, denial->path);
        if (has_path(&trial->leftovers, denial->path))
            add_path(&study->needs->leftovers, denial->path);
    }
    path_list_free(&first);
}

static bool is_denied(const Study *study, const Denial *denial) {
    int version = containment_version();
    if (denial->kind == DENIAL_TCP)
        return !study->options.surroundings.allow_network && !containment_gap(version, false);
    return denial->kind == DENIAL_WRITE && version;
}

static char *describe(const Denial *denial, const char *effect) {
    Buffer text = {0};
    if (denial->kind == DENIAL_TCP) {
        text_add(&text, "the target was kept from using TCP, %s: permit that with --allow-network",
                 effect);
        return text_take(&text);
    }
    text_add(&text, "the target was kept from writing to ");
    text_add_shell_word(&text, denial->path);
    text_add(&text, ", %s: permit that with --allow-write ", effect);
    text_add_shell_word(&text, denial->place);
    text_add(&text, ", or have it write to a new, relative path");
    return text_take(&text);
}

static bool blame(const Denial *denial, const char *effect, Error *error) {
    char *sentence = describe(denial, effect);
    error_set(error, "%s", sentence);
    free(sentence);
    return false;
}

static char *describe_real_file(const Denial *denial, const char *before, const char *after) {
    Buffer text = {0};
    text_add(&text, "%s", before);
    text_add_shell_word(&text, denial->path);
    text_add(&text, "%s", after);
    return text_take(&text);
}

static bool judge(const Study *study, PathList *warnings, Error *error) {
    const TrialRuns *trial = &study->trial;
    const char *gap =
        containment_gap(containment_version(), study->options.surroundings.allow_network);
    if (gap)
        LIST_ADD(warnings, memory_format("%s", gap));
    unsigned told[DENIAL_KINDS] = {0};
    for (size_t i = 0; i < trial->denials.count; i++) {
        const Denial *denial = &trial->denials.list[i];
        bool fatal = trial_runs_all_failed(trial, denial);
        if (is_denied(study, denial) && fatal)
            return blame(denial, "and then fails", error);
        if (is_denied(study, denial) && told[denial->kind]++ < MAX_WARNED_WRITES)
            LIST_ADD(warnings, describe(denial, "which may cost coverage"));
        if (denial->kind == DENIAL_STALE && fatal && !told[denial->kind]++)
            LIST_ADD(warnings, describe_real_file(denial, "the target fails after it finds that ",
                                                  " exists: remove that if a run has left it"));
        if (denial->kind == DENIAL_SHARED && !told[denial->kind]++)
            LIST_ADD(warnings, describe_real_file(
                                   denial,
                                   "this system refuses the mounts for a private copy of a "
                                   "temporary folder, so the target writes to the real ",
                                   study->needs->fixed.count ? ", and workers take turns" : ""));
    }
    return true;
}

bool needs_learn(const ExecutorOptions *options, const Bytes *inputs, size_t count,
                 EarlyFailures *failures, PathList *warnings, Error *error) {
    Study study = {.options = *options, .needs = options->surroundings.needs, .failures = failures};
    study.options.timeout_ms = MIN(options->timeout_ms, BRIEF_TIMEOUT_MS);
    study.options.sanitizer_use = SANITIZE_WITHOUT_LEAKS;
    size_t taken = MIN(count, NEEDS_MAX_INPUTS);
    for (; study.count < taken; study.count++)
        study.inputs[study.count] = inputs[study.count * count / taken];
    study.inputs[study.count++] = text_bytes(SPARE_INPUT);
    for (size_t i = 0; i < study.count && options->max_input; i++)
        study.inputs[i].size = MIN(study.inputs[i].size, options->max_input);
    run(&study);
    grant_all(&study);
    hide_stale_files(&study);
    find_fixed_files(&study);
    bool ok = judge(&study, warnings, error);
    trial_runs_free(&study.trial);
    return ok;
}

/* The first input is the one in question. A denial that the spare one survives is no cause. */
static CrashCause find_cause(Study *study, Error *advice) {
    const TrialRuns *trial = &study->trial;
    run(study);
    if (!trial->crashed || !trial->denials.count)
        return CRASH_BY_TARGET;
    grant_all(study);
    if (trial->started && trial->finished && !trial->crashed)
        return CRASH_BY_CONTAINMENT;
    study->inputs[study->count++] = text_bytes(SPARE_INPUT);
    run(study);
    for (size_t i = 0; i < trial->denials.count && trial->crashed & 1; i++) {
        const Denial *denial = &trial->denials.list[i];
        if (is_denied(study, denial) && denial->runs == 1) {
            blame(denial, "and then crashed", advice);
            return CRASH_AFTER_DENIAL;
        }
    }
    return CRASH_BY_TARGET;
}

CrashCause needs_explain_crash(const ExecutorOptions *options, Bytes input, Error *advice) {
    const Needs *known = options->surroundings.needs;
    Needs needs = {0};
    if (known) {
        needs_copy_paths(&needs.copied, &known->copied);
        needs_copy_paths(&needs.linked, &known->linked);
        needs_copy_paths(&needs.hidden, &known->hidden);
        needs_copy_paths(&needs.fixed, &known->fixed);
        needs_copy_paths(&needs.leftovers, &known->leftovers);
    }
    Study study = {.options = *options, .needs = &needs, .inputs = {input}, .count = 1};
    study.options.surroundings.needs = &needs;
    CrashCause cause = find_cause(&study, advice);
    trial_runs_free(&study.trial);
    needs_free(&needs);
    return cause;
}

void needs_free(Needs *needs) {
    path_list_free(&needs->copied);
    path_list_free(&needs->linked);
    path_list_free(&needs->hidden);
    path_list_free(&needs->fixed);
    path_list_free(&needs->leftovers);
}
