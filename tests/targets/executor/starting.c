/* Starts in the way that the variable START names. Aborts unless its arguments name files. */
#include "actions.h"

static _Atomic int beats = -1;

static void *beat(void *unused) {
    for (; !zero; usleep(100))
        beats++;
    return unused;
}

__attribute__((constructor)) static void construct(void) {
    const char *start = getenv("START");
    pthread_t thread;
    if (start && strcmp(start, "thread") == 0) {
        beats = 0;
        pthread_create(&thread, NULL, beat, NULL);
    } else if (start) {
        fputs("no licence \033[2J\n", stderr);
        act(common_actions, start);
    }
}

int main(int argc, char **argv) {
    for (int before = beats; before >= 0 && beats == before;)
        usleep(100);
    for (int i = 1; i < argc; i++) {
        const char *value = strchr(argv[i], '=');
        if (access(value ? value + 1 : argv[i], R_OK) != 0)
            abort();
    }
    return 0;
}
