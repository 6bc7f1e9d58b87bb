/* Runs a corpus through its target, and keeps what each counter, site and line saw. It takes no
 * lock and writes nothing, so a campaign may be at work in the same folder. */
#ifndef MIRAGE_SURVEY_SURVEY_H
#define MIRAGE_SURVEY_SURVEY_H

#include "base/file.h"
#include "executor/executor.h"
#include "survey/enums.h"
#include "survey/sources.h"

/* Is told often how far a task has come, and with `done` equal to `total` when it has ended. */
typedef struct SurveyProgress {
    void (*report)(void *context, const char *task, size_t done, size_t total);
    void *context;
} SurveyProgress;

typedef struct SiteVisits {
    Visits visits;
    uint64_t times;
    bool saturated; /* a probe counted to its limit, so `times` may be too low */
} SiteVisits;

/* Starts as `{0}`. Others may read it. */
typedef struct Survey {
    Executor *executor;
    size_t max_input, module_count;
    InputForm form;
    unsigned timeout_ms; /* the user's */
    SurveyProgress progress;
    const PathList *inputs;
    size_t counted; /* the others failed, were rejected or could not be read */
    bool *failed;   /* by input: it crashed or broke a limit, and is not run again */
    Program program;
    Sources sources;
    IndexList counter_inputs; /* by counter: the inputs that hit it */
    LIST(SiteVisits) sites;
    /* What runs before the first input. It counts for lines and functions, as if each input had a
     * process of its own, but not for edges and sites, since no campaign sees it. */
    LIST(Hit) startup;
    Enums *enums; /* NULL until they are asked for */
} Survey;

/* `options` and `inputs` must outlive the survey, which the caller frees either way. */
bool survey_run(Survey *survey, const ExecutorOptions *options, const PathList *inputs,
                SurveyProgress progress, Error *error);
void survey_free(Survey *survey);

/* Whether a counter could be hit and was not. */
bool survey_is_open(const Survey *survey, uint32_t counter);

/* The taint variant may be hundreds of times slower than the source. A task that has run it for
 * this long makes only the runs that it cannot do without. */
#define SURVEY_PATIENCE_NANOS UINT64_C(4000000000)

/* One more pass over the inputs. `on_trace`, which may be NULL, gets the trace of each good run. */
typedef struct SurveyPass {
    const char *task;
    MirageVariant variant;
    void (*on_trace)(void *context, uint32_t input_number, Trace trace);
    void *context;
} SurveyPass;

bool survey_pass(Survey *survey, const SurveyPass *pass, Error *error);

/* Adds the lines that an input runs, also if it fails. It does not count for the survey. */
bool survey_add_lines_of(Survey *survey, Bytes input, IndexList *lines, Error *error);

/* False if the input is gone, or too large for the target. */
bool survey_read(const Survey *survey, uint32_t input_number, Buffer *input);

/* Those of all modules, which are read at the first call. */
const Enums *survey_enums(Survey *survey);

/* How many source files were changed after the last of the target's modules was linked. */
size_t survey_count_stale_files(const Survey *survey);

#endif
