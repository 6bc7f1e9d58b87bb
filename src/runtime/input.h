/* Puts each input of a main() in its file, in a folder that holds nothing else. */
#ifndef MIRAGE_RUNTIME_INPUT_H
#define MIRAGE_RUNTIME_INPUT_H

#include "runtime/batch.h"

/* Once, after the constructors, which may close any descriptor. */
void mirage_input_start(void);

/* Returns a description of the file, for `mirage_batch_begin`. */
const struct stat *mirage_input_write(Input input);

/* The run may change the file or the folder, so they must be checked before the next. */
void mirage_input_suspect(void);

/* The file must be opened anew, because standard input was replaced. */
void mirage_input_detach(void);

#endif
