/* Does what its input says, but "ok" aborts in any process other than that of the first run. */
#include "actions.h"

#include <sys/mman.h>

static pid_t *first_runner;

__attribute__((constructor)) static void construct(void) {
    first_runner =
        mmap(NULL, sizeof *first_runner, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int main(void) {
    char text[32] = {0};
    fread(text, 1, sizeof text - 1, stdin);
    if (strcmp(text, "ok") == 0 && *first_runner && *first_runner != getpid())
        abort();
    if (!*first_runner)
        *first_runner = getpid();
    act(common_actions, text);
    return 0;
}
