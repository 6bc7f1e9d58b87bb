/* Does what its input says, but "ok" aborts in any process other than that of the first run. */
#include "actions.h"

#include <sys/mman.h>

static pid_t *first_process;

__attribute__((constructor)) static void construct(void) {
    first_process = mmap(NULL, sizeof *first_process, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int main(void) {
    char text[32] = {0};
    fread(text, 1, sizeof text - 1, stdin);
    if (strcmp(text, "ok") == 0 && *first_process && *first_process != getpid())
        abort();
    if (!*first_process)
        *first_process = getpid();
    act(common_actions, text);
    return 0;
}
