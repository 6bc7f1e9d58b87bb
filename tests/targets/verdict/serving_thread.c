/* A harness that needs the thread which its set-up starts, and aborts there on "STOP". */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A background thread parses each input while the harness waits. */
static pthread_barrier_t turn;
static char request[8];

static void *parse_requests(void *unused) {
    for (;;) {
        pthread_barrier_wait(&turn);
        if (memcmp(request, "STOP", 4) == 0)
            abort();
        pthread_barrier_wait(&turn);
    }
    return unused;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    return pthread_create(&thread, NULL, parse_requests, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memset(request, 0, sizeof request);
    memcpy(request, data, size < sizeof request ? size : sizeof request);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    return 0;
}
