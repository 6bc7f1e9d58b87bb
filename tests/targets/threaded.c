/* Leaves a thread behind, which no snapshot can undo. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *linger(void *unused) {
    pause();
    return unused;
}

int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, linger, NULL) != 0 || getchar() == 'x';
}
