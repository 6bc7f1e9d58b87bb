/* Fails only with the help of one of AFL++'s variables. The input's first byte says which. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile int sink;
static const char *volatile long_name = "twenty letters here.";
_Alignas(64) char name[16];

static int twice(int value) {
    return 2 * value;
}

static long sum(long first, long second) {
    return first ^ second;
}

static int (*volatile action)(int) = twice;

__attribute__((noinline)) static void disagree(int status) {
    if (status)
        exit(status);
}

__attribute__((noinline)) static void give_up(int status) {
    if (status)
        _exit(status);
}

__attribute__((noinline)) static void expire(void) {
    if (time(NULL) == 86400)
        abort();
}

__attribute__((noinline)) static void greet(void) {
    const char *greeting = getenv("GREETING");
    if (greeting && strcmp(greeting, "it's me") == 0)
        abort();
}

__attribute__((noinline)) static void confuse(void) {
    action = (int (*)(int))(void (*)(void))sum;
    sink = action(1); /* NOLINT(clang-analyzer-core.CallAndMessage): the bug */
}

int main(int argc, char **argv) {
    char tag = 0;
    if (read(argc > 1 ? open(argv[1], O_RDONLY) : STDIN_FILENO, &tag, 1) < 0)
        return 0;
    disagree(tag == 'X' ? -1 : tag == 'Y' ? 7 : 0);
    give_up(tag == 'U' ? 255 : 0);
    if (tag == 'E')
        expire();
    if (tag == 'G')
        greet();
    if (tag == 'W')
        confuse();
    if (tag == 'O' && argc > 1)
        strcpy(name, long_name); /* NOLINT(*insecureAPI*): the bug */
    if (tag == 'S' && argc > 1)
        pause();
    sink = action(tag);
    return tag == 'R' ? 3 : 0;
}
