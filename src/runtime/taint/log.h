/* Logs the evaluations of sites, within a budget for each. */
#ifndef MIRAGE_RUNTIME_TAINT_LOG_H
#define MIRAGE_RUNTIME_TAINT_LOG_H

void mirage_log_start(void);
void mirage_log_begin(void);

#endif
