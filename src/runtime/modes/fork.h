/* Makes one run of main() in each process that the server forks. */
#ifndef MIRAGE_RUNTIME_MODES_FORK_H
#define MIRAGE_RUNTIME_MODES_FORK_H

/* Begins the run, which lasts until the process ends. */
void mirage_fork_serve(void);

#endif
