/* Keeps one copy of bytes that several workers hold, such as a trace or a site table, until the
 * last has released it. Safe to use from many threads at once. */
#ifndef MIRAGE_SHARING_BYTE_POOL_H
#define MIRAGE_SHARING_BYTE_POOL_H

#include "base/buffer.h"

typedef struct BytePool BytePool;

BytePool *byte_pool_new(void);
/* All must have been released. */
void byte_pool_free(BytePool *pool);

/* Returns a copy that is aligned to 8 bytes. With a NULL pool, it is the caller's alone. `bytes`
 * are read once, so they may lie in memory that a target writes to. */
Bytes byte_pool_hold(BytePool *pool, Bytes bytes);
/* Does nothing with `{0}`. */
void byte_pool_release(BytePool *pool, Bytes held);

#endif
