/* The engine behind a linked harness: does what libFuzzer's command line asks (abi/libfuzzer.h). */
#ifndef MIRAGE_CLI_LIBFUZZER_LIBFUZZER_H
#define MIRAGE_CLI_LIBFUZZER_LIBFUZZER_H

#include "abi/libfuzzer.h"

/* `words` follow LIBFUZZER_COMMAND, and end with NULL. Prints all that there is to say, and returns
 * libFuzzer's exit status. */
int libfuzzer_main(char *const *words);

#endif
