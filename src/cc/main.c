/* mirage-cc and mirage-c++: become clang, with the plugin loaded and the runtime linked. */
#include "cc/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXIT_SETUP 2

int main(int argc, char **argv) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        fprintf(stderr, "%s: cannot find its own folder: %s\n", argv[0], strerror(errno));
        return EXIT_SETUP;
    }
    *strrchr(self, '/') = '\0';
    char *library = memory_format("%s/../lib/mirage", self);
    Arguments command = command_build(MIRAGE_CLANG, library, argc - 1, argv + 1);
    execv(MIRAGE_CLANG, command.items);
    fprintf(stderr, "%s: cannot run %s: %s; install the clang that Mirage was built for\n", argv[0],
            MIRAGE_CLANG, strerror(errno));
    arguments_free(&command);
    free(library);
    free(self);
    return EXIT_SETUP;
}
