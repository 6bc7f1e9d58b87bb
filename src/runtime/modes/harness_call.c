#include "runtime/modes/harness_call.h"

#include <pthread.h>

bool mirage_harness_call_forked;

static void note_fork(void) {
    mirage_harness_call_forked = true;
}

void mirage_harness_call_start(void) {
    pthread_atfork(NULL, NULL, note_fork);
}
