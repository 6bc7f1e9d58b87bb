/* A harness that does what its input says. With -DHELPER it needs a thread from its start. */
#include "actions.h"

#include <stdint.h>

static int initialised;

#ifdef HELPER
static _Atomic int beats;

static void *beat(void *unused) {
    for (; !zero; usleep(100))
        beats++;
    return unused;
}
#endif

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    initialised += *argc > 0 && (*argv)[0];
#ifdef HELPER
    pthread_t thread;
    pthread_create(&thread, NULL, beat, NULL);
#endif
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[32] = {0};
    memcpy(text, data, size < sizeof text ? size : sizeof text - 1);
    if (initialised != 1)
        abort();
#ifdef HELPER
    for (int before = beats; beats == before;)
        usleep(100);
#endif
    if (strcmp(text, "past_end") == 0)
        sink = data[size];
    act(common_actions, text);
    return strcmp(text, "reject") == 0 ? -1 : 0;
}
