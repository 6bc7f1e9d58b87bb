/* Finds the `mirage` command, which a harness needs for everything but running files. */
#include "runtime/base/execute.h"
#include "runtime/compat/libfuzzer.h"

#include "runtime/base/die.h"

#include <limits.h>
#include <stdio.h>

#define ENGINE "mirage"
#define ENGINE_ENV "MIRAGE_ENGINE"

/* Where it was when mirage-cc built the harness. */
extern const char __mirage_engine[] __attribute__((weak));

/* As they were before the harness's own code could change them. */
static char **first_words;
static size_t first_count;
static int failure;

__attribute__((constructor(101))) static void keep_words(int argc, char **argv) {
    first_words = (char **)malloc(((size_t)argc + 1) * sizeof *first_words);
    for (; first_words && first_count < (size_t)argc; first_count++) {
        size_t size = strlen(argv[first_count]) + 1;
        char *word = malloc(size);
        if (!word)
            mirage_die("no memory for the arguments");
        first_words[first_count] = memcpy(word, argv[first_count], size);
    }
}

static void try_places(const char *const *command, const char *self) {
    const char *chosen = getenv(ENGINE_ENV);
    if (chosen && *chosen) {
        failure = mirage_execute(chosen, command);
        return;
    }
    if (__mirage_engine)
        mirage_execute(__mirage_engine, command);
    char beside[PATH_MAX + sizeof ENGINE];
    int folder = (int)strlen(self);
    while (folder && self[folder - 1] != '/')
        folder--;
    snprintf(beside, sizeof beside, "%.*s" ENGINE, folder, self);
    if (strcmp(beside, self) != 0)
        mirage_execute(beside, command);
    mirage_execute(ENGINE, command);
}

void mirage_libfuzzer_exec_engine(int count, char *const *arguments) {
    char self[PATH_MAX] = "", number[16];
    const char **command =
        (const char **)malloc((first_count + (size_t)count + 4) * sizeof *command);
    if (!command || !first_count ||
        SYSCALL(SYS_readlink, "/proc/self/exe", self, sizeof self - 1) <= 0)
        mirage_die("cannot find the harness's own file: is /proc mounted?");
    snprintf(number, sizeof number, "%zu", first_count);
    const char **word = command;
    *word++ = ENGINE;
    *word++ = LIBFUZZER_COMMAND;
    *word++ = number;
    *word++ = self;
    for (size_t i = 1; i < first_count; i++)
        *word++ = first_words[i];
    for (int i = 0; i < count; i++)
        *word++ = arguments[i];
    *word = NULL;
    fflush(NULL);
    try_places(command, self);
    free((void *)command);
}

void mirage_libfuzzer_say_no_engine(void) {
    if (failure) {
        mirage_libfuzzer_say("ERROR: cannot run %s, which " ENGINE_ENV " names: %s\n",
                             getenv(ENGINE_ENV), strerrordesc_np(failure));
        return;
    }
    mirage_libfuzzer_say(
        "ERROR: to fuzz, merge or minimise, this harness needs the `" ENGINE "` command.\n"
        "It is not %s%s%sbeside the harness, or in PATH. Put it in PATH, or its path in "
        "" ENGINE_ENV ".\nRunning files needs nothing but the harness.\n",
        __mirage_engine ? "at " : "", __mirage_engine ? __mirage_engine : "",
        __mirage_engine ? ", " : "");
}
