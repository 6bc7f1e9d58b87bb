/* The one table of options. The parser, --help, the manual and the shells' completion read it. */
#ifndef MIRAGE_CLI_OPTIONS_TABLE_H
#define MIRAGE_CLI_OPTIONS_TABLE_H

#include "cli/options/options.h"

#define DAY_MS UINT64_C(86400000)

/* With the type of the member that it sets. Of two values for one member, the last counts. */
typedef enum OptionType {
    OPTION_SWITCH,    /* bool */
    OPTION_TEXT,      /* const char * */
    OPTION_PATH,      /* the same, and shells offer files */
    OPTION_TEXTS,     /* PathList */
    OPTION_PATHS,     /* the same, and shells offer files */
    OPTION_SEEDS,     /* the same, but "-" sets `resume` */
    OPTION_COUNT,     /* Setting */
    OPTION_MEGABYTES, /* Setting */
    OPTION_SECONDS,   /* Setting, in milliseconds */
    OPTION_TIMEOUT,   /* Setting, in milliseconds; a "+" after it sets `timeout_is_ceiling` */
    OPTION_TECHNIQUES /* TechniqueSet */
} OptionType;

typedef struct Option {
    unsigned commands; /* CommandSet */
    char letter;       /* or 0 */
    const char *name, *value_name;
    OptionType type;
    size_t offset; /* in Arguments */
    uint64_t least, most;
    const char *help;
} Option;

extern const Option option_table[];
extern const size_t option_count;

/* What `mirage fuzz` does with a flag of afl-fuzz that is no letter of its own. A flag that only
 * tunes the search is ignored. One that a script may depend on is refused. */
typedef enum AflFate {
    AFL_SAME,
    AFL_IGNORED,
    AFL_REFUSED
} AflFate;

typedef struct AflFlag {
    const char *letters;
    const char *value_name; /* NULL if it takes none */
    AflFate fate;
    const char *text; /* the name of the option that does the same, or else the reason */
} AflFlag;

extern const AflFlag afl_flag_table[];
extern const size_t afl_flag_count;

#endif
