/* Joins the records that one zlib stream is split between, as between PNG's IDAT chunks. */
#ifndef MIRAGE_STREAMS_SPLIT_STREAM_H
#define MIRAGE_STREAMS_SPLIT_STREAM_H

#include "base/buffer.h"

/* A record is a length, a tag, its contents, and perhaps a sum. Finds the first row of records with
 * one tag whose contents start with zlib's header, and makes a copy of `input` with one record in
 * their place. A CRC of the tag and the contents stays true. Returns false if there is no such row.
 */
bool split_stream_join(Bytes input, Buffer *result);

#endif
