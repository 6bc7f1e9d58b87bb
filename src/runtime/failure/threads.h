/* Gives each thread a stack for signals, without which an overflow of its own leaves no trace. */
#ifndef MIRAGE_RUNTIME_FAILURE_THREADS_H
#define MIRAGE_RUNTIME_FAILURE_THREADS_H

#include <pthread.h>

typedef int ThreadCreator(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument);

/* For the first thread. Until then the others get none. */
void mirage_threads_start(void);

/* Has `create` start a thread that has one. */
int mirage_threads_create(ThreadCreator *create, pthread_t *thread,
                          const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument);

#endif
