/* Lets each pass of a loop read standard input as a new process would. */
#ifndef MIRAGE_RUNTIME_AFL_MACROS_STANDARD_INPUT_H
#define MIRAGE_RUNTIME_AFL_MACROS_STANDARD_INPUT_H

/* Before the next input is written. Drops what the last pass left unread in stdio and in either C++
 * library, and their marks of the end and of errors. */
void mirage_standard_input_renew(void);

#endif
