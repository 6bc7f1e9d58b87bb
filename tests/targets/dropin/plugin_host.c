/* Calls the `plugin_main` of the library that PLUGIN names. Like a server, it then never ends. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *path = getenv("PLUGIN");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!library)
        return fputs(dlerror(), stderr), 2;
    int status = ((int (*)(int, char **))dlsym(library, "plugin_main"))(argc, argv);
    while (getenv("SERVES"))
        pause();
    return status;
}
