/* Finds the deflate streams of an input, from its bytes alone. */
#ifndef MIRAGE_STREAMS_STREAM_FINDER_H
#define MIRAGE_STREAMS_STREAM_FINDER_H

#include "streams/stream.h"

#define MAX_STREAMS 16U

/* Each finds more than the one before, and takes longer. */
typedef enum StreamSearch {
    SEARCH_STORED,    /* those that start with a stored block */
    SEARCH_ANNOUNCED, /* also those behind a header of zlib, gzip or zip */
    SEARCH_EVERYWHERE /* tries every offset, and now and then takes other bytes for a stream */
} StreamSearch;

/* Sets `streams` to the first ones from the offset `first` on, with their fields. Returns about
 * how many nanoseconds that takes, as a figure that depends on the input alone. */
uint64_t streams_find(Codec *codec, Bytes input, size_t first, StreamSearch search,
                      StreamList *streams);

#endif
