#include "minimise/reproducer.h"

#include "base/clock.h"

/* What repeating inputs may take, and what shortening may. */
#define REPEAT_NANOS NANOS_PER_SECOND
#define SHORTEN_NANOS (3 * NANOS_PER_SECOND)
/* Of a sequence that no cut shortens, this many inputs are tried in place of all. */
#define REPEATED_CANDIDATES 4U

typedef struct Shortening {
    Diagnoser *diagnoser;
    Reproducer *best;
    DiagnosedRun *diagnosed;
    Bug bug;
    uint64_t deadline;
    Error *error;
    bool failed;
} Shortening;

void reproducer_free(Reproducer *reproducer) {
    sequence_free(&reproducer->earlier);
    buffer_free(&reproducer->input);
}

static bool run(Diagnoser *diagnoser, const Reproducer *reproducer, DiagnosedRun *diagnosed,
                Error *error) {
    return diagnoser_run(diagnoser, &reproducer->earlier, buffer_bytes(&reproducer->input),
                         diagnosed, error);
}

/* Drops what follows the input that failed. */
static void cut_after(Reproducer *reproducer, uint64_t passed) {
    Sequence *earlier = &reproducer->earlier;
    size_t length = sequence_length(earlier);
    if (passed >= sequence_runs(earlier))
        return;
    buffer_assign(&reproducer->input, sequence_input(earlier, passed));
    if (passed <= length)
        sequence_cut(earlier, passed);
    else
        earlier->rounds = (passed + length - 1) / length;
}

static Reproducer repeating(Bytes repeated, uint64_t times, Bytes input) {
    Reproducer reproducer = {0};
    sequence_add(&reproducer.earlier, repeated);
    reproducer.earlier.rounds = times;
    buffer_assign(&reproducer.input, input);
    return reproducer;
}

/* Doubles the rounds until it fails, has made `runs` runs, or has taken too long. */
static bool repeat(Diagnoser *diagnoser, Reproducer *reproducer, uint64_t runs,
                   DiagnosedRun *diagnosed, Error *error) {
    Sequence *earlier = &reproducer->earlier;
    for (uint64_t deadline = clock_nanos() + REPEAT_NANOS; sequence_runs(earlier) < runs &&
                                                           !diagnosed_has_failure(diagnosed) &&
                                                           clock_nanos() < deadline;) {
        earlier->rounds *= 2;
        if (!run(diagnoser, reproducer, diagnosed, error))
            return false;
    }
    return true;
}

bool reproducer_seek(Diagnoser *diagnoser, Reproducer *reproducer, uint64_t earlier_runs,
                     DiagnosedRun *diagnosed, Error *error) {
    Bytes input = buffer_bytes(&reproducer->input);
    size_t length = sequence_length(&reproducer->earlier);
    bool ok = run(diagnoser, reproducer, diagnosed, error) &&
              (!length || repeat(diagnoser, reproducer, earlier_runs, diagnosed, error));
    if (ok && !diagnosed_has_failure(diagnosed) && length < earlier_runs) {
        Reproducer same = repeating(input, 1, input);
        reproducer_free(reproducer);
        *reproducer = same;
        ok = repeat(diagnoser, reproducer, earlier_runs, diagnosed, error);
    }
    if (ok && diagnosed_has_failure(diagnosed))
        cut_after(reproducer, diagnosed->run.passed);
    return ok;
}

static bool may_go_on(const Shortening *work) {
    return !work->failed && clock_nanos() < work->deadline && sequence_length(&work->best->earlier);
}

/* Takes over `candidate`. */
static bool try_candidate(Shortening *work, Reproducer candidate) {
    DiagnosedRun now = {0};
    work->failed = !run(work->diagnoser, &candidate, &now, work->error);
    bool is_memory = work->diagnosed->run.status == RUN_OUT_OF_MEMORY;
    bool shown = !work->failed && (is_memory ? now.run.status == RUN_OUT_OF_MEMORY
                                             : diagnosed_find(&now, &work->bug) != NULL);
    if (shown)
        cut_after(&candidate, now.run.passed);
    reproducer_free(shown ? work->best : &candidate);
    diagnosed_free(shown ? work->diagnosed : &now);
    if (shown) {
        *work->best = candidate;
        *work->diagnosed = now;
    }
    return shown;
}

/* If there are many rounds, their number is what counts, so the runs stay as many. */
static Reproducer without(const Reproducer *from, size_t first, size_t end) {
    Reproducer shorter = {0};
    sequence_add_range(&shorter.earlier, &from->earlier, 0, first);
    sequence_add_range(&shorter.earlier, &from->earlier, end, SIZE_MAX);
    size_t length = sequence_length(&shorter.earlier);
    if (length && from->earlier.rounds > 1)
        shorter.earlier.rounds = (sequence_runs(&from->earlier) + length - 1) / length;
    buffer_assign(&shorter.input, buffer_bytes(&from->input));
    return shorter;
}

/* Some state builds up, whichever input adds to it. */
static void try_one_repeated(Shortening *work) {
    for (size_t i = 0; i < REPEATED_CANDIDATES && may_go_on(work); i++) {
        const Sequence *earlier = &work->best->earlier;
        size_t length = sequence_length(earlier);
        Bytes input = buffer_bytes(&work->best->input);
        Bytes repeated = i ? sequence_input(earlier, length - MIN(i, length)) : input;
        if (length < 2 || try_candidate(work, repeating(repeated, sequence_runs(earlier), input)))
            return;
    }
}

static void cut_blocks(Shortening *work) {
    for (size_t size = sequence_length(&work->best->earlier); size && may_go_on(work);) {
        size_t before = sequence_length(&work->best->earlier);
        for (size_t at = 0; at < sequence_length(&work->best->earlier) && may_go_on(work);)
            if (!try_candidate(work, without(work->best, at, at + size)))
                at += size;
        size_t after = sequence_length(&work->best->earlier);
        if (after == before && before / size >= 4 && before / size < 16)
            try_one_repeated(work);
        size = size == 1 ? 0 : (MIN(size, after) + 1) / 2;
    }
}

/* A leak shows at the exit, so the last input need not be the one that made it. */
static void drop_last(Shortening *work) {
    while (may_go_on(work) && work->best->earlier.rounds == 1) {
        const Sequence *earlier = &work->best->earlier;
        size_t last = sequence_length(earlier) - 1;
        Reproducer shorter = without(work->best, last, last + 1);
        buffer_assign(&shorter.input, sequence_input(earlier, last));
        if (!try_candidate(work, shorter))
            return;
    }
}

/* A repeated input may be needed far less often than it ran. */
static void cut_rounds(Shortening *work) {
    for (uint64_t step = work->best->earlier.rounds / 2; step && may_go_on(work);) {
        Reproducer fewer = without(work->best, 0, 0);
        fewer.earlier.rounds -= MIN(step, fewer.earlier.rounds - 1);
        bool accepted = try_candidate(work, fewer);
        step = accepted ? MIN(step, work->best->earlier.rounds / 2) : step / 2;
    }
}

bool reproducer_shorten(Diagnoser *diagnoser, Reproducer *reproducer, const Bug *bug,
                        DiagnosedRun *diagnosed, Error *error) {
    Shortening work = {diagnoser, reproducer, diagnosed, *bug, clock_nanos() + SHORTEN_NANOS,
                       error,     false};
    cut_after(reproducer, diagnosed->run.passed);
    cut_blocks(&work);
    drop_last(&work);
    if (sequence_length(&reproducer->earlier) > REPEATED_CANDIDATES)
        try_one_repeated(&work);
    cut_rounds(&work);
    return !work.failed;
}
