/* Reads a command's arguments, by the table of options. */
#ifndef MIRAGE_CLI_OPTIONS_OPTIONS_H
#define MIRAGE_CLI_OPTIONS_OPTIONS_H

#include "stages/techniques.h"
#include "store/target.h"

/* A bit for each command, so that an option can serve several. */
typedef enum CommandSet {
    COMMAND_FUZZ = 1,
    COMMAND_AUDIT = 2,
    COMMAND_REPAIR = 4,
    COMMAND_STATUS = 8,
    COMMAND_BUGS = 16,
    COMMAND_STUCK = 32,
    COMMAND_COV = 64,
    COMMAND_REPORT = 128,
    COMMAND_REPRO = 256,
    COMMAND_TMIN = 512,
    COMMAND_CMIN = 1024
} CommandSet;

/* Starts as `{0}`. */
typedef struct Arguments {
    Target target; /* has no folder, and may have no command */
    PathList seeds;
    const char *output;
    Setting workers, time_ms, runs, seed, phantom_share;
    TechniqueSet without;
    const char *binary; /* the one word that is no option, for the commands that take it */
    PathList operands;  /* the words before -- that are no options, for the other commands */
    PathList probe_calls, ignored_bugs, sync_folders, mutators, writable;
    const char *check, *cluster, *lcov, *work_folder, *extension, *input_file;
    const char *instance; /* afl-fuzz's -M or -S */
    Setting limit;
    bool resume; /* -i - */
    bool stop_on_bug, list, minimal, json, gdb, allow_network, help;
    PathList notices; /* for the user, about flags that have no effect */
} Arguments;

/* `words` ends with NULL, and must outlive `arguments`, which the caller frees either way. */
bool options_parse(CommandSet command, char *const *words, Arguments *arguments, Error *error);
void options_free(Arguments *arguments);

#endif
