/* The flags of afl-fuzz that are no letters of Mirage's own options. */
#ifndef MIRAGE_CLI_OPTIONS_AFL_FLAGS_H
#define MIRAGE_CLI_OPTIONS_AFL_FLAGS_H

/* A flag that only tunes the search is ignored. One that a script may depend on is refused. */
typedef enum AflHandling {
    AFL_SAME,
    AFL_IGNORED,
    AFL_REFUSED
} AflHandling;

typedef struct AflFlag {
    const char *letters;
    const char *value_name; /* NULL if it takes none */
    AflHandling handling;
    const char *text; /* the name of the option that does the same, or else the reason */
} AflFlag;

/* Ends with a row that has no letters. */
extern const AflFlag afl_flags[];

#endif
