/* Finds the lengths, offsets and checksums that depend on a stream, by their values. */
#ifndef MIRAGE_STREAMS_STREAM_FIELDS_H
#define MIRAGE_STREAMS_STREAM_FIELDS_H

#include "streams/stream.h"

/* For one of all the streams of `input`. A checksum is as good as certain. A length may be a
 * coincidence, and one that only has a possible value is added as off. */
void stream_fields_find(StreamList *streams, size_t index, Bytes input);

#endif
