/* Replaces the process with another program. */
#ifndef MIRAGE_RUNTIME_BASE_EXECUTE_H
#define MIRAGE_RUNTIME_BASE_EXECUTE_H

/* Searches PATH if the name has no slash. Returns only on failure, with the error's number. */
int mirage_execute(const char *name, const char *const *arguments);

#endif
