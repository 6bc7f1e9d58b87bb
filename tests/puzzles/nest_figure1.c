/* MirageFuzz's Figure 1, in a buffer so large that blind mutation seldom meets its four bytes. */
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) void origin(const char *user) {
    if (user[0] == 'M')
        if (user[1] == 'A')
            if (user[2] == 'Z')
                if (user[3] == 'E')
                    abort();
}

int main(void) {
    static char input[4096];
    if (read(0, input, sizeof input) == sizeof input)
        origin(input + 2000);
    return 0;
}
