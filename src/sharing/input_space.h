/* Holds the bytes of a campaign's entries for all workers. Every address stays valid, and keeps its
 * content, for as long as the space lives. Safe to use from many threads at once.
 *
 * The space goes through generations. When one ends, its bytes move to a temporary file that is
 * mapped in their place, and take no memory until they are read. Those who still use an input then
 * renew it, which copies it into the next generation. */
#ifndef MIRAGE_SHARING_INPUT_SPACE_H
#define MIRAGE_SHARING_INPUT_SPACE_H

#include "base/buffer.h"

typedef struct InputSpace InputSpace;

/* The file has no name. It lies in `folder` if that is on a local disk, and else in /var/tmp. */
InputSpace *input_space_new(const char *folder);
void input_space_free(InputSpace *space);

/* Returns a copy, which may be written to until another thread can see it. */
Bytes input_space_add(InputSpace *space, Bytes input);
/* The same for an input that other workers may add too. They all get one copy. */
Bytes input_space_share(InputSpace *space, Bytes input);
/* The same for one that lies in an earlier generation. Returns any other as it is. */
Bytes input_space_renew(InputSpace *space, Bytes input);

/* Counts from 0. Cheap. */
unsigned input_space_generation(const InputSpace *space);
/* Ends a generation, unless it has ended. If no file can be written, its bytes stay in memory, and
 * need no renewal. */
void input_space_end_generation(InputSpace *space, unsigned generation);

/* Gives back the memory that reading from the file has taken. */
void input_space_forget_reads(InputSpace *space);

/* The bytes that have not moved to the file. */
size_t input_space_in_memory(InputSpace *space);

#endif
