/* Composes what a user reads during and after a campaign: for a terminal a panel that is redrawn in
 * place, for anything else plain lines. It changes no mode of the terminal, so however the process
 * ends there is none to restore. The caller writes the text. */
#ifndef MIRAGE_REPORT_PROGRESS_H
#define MIRAGE_REPORT_PROGRESS_H

#include "store/suite.h"

typedef struct Progress Progress;

/* The text is meant for `descriptor`. `bugs` are those that the folder had at the start. */
Progress *progress_new(int descriptor, const BugList *bugs);
void progress_free(Progress *progress);

/* From now on the status is the total of `suite`, whose harnesses are shown too. */
void progress_show_suite(Progress *progress, const Suite *suite);

/* Adds whatever is due, often nothing. Meant to be called many times a second. */
void progress_update(Progress *progress, const Status *status, const BugList *bugs, Buffer *text);

/* Takes the panel off the screen, so that a line can be written where it was. */
void progress_make_way(Progress *progress, Buffer *text);

/* Adds the last news and the summary, which points to the reports in `store`. */
void progress_finish(Progress *progress, const Status *status, const BugList *bugs, Buffer *text);

#endif
