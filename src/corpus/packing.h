/* Keeps a trace in about a byte and a half for each hit, since traces outweigh inputs. */
#ifndef MIRAGE_CORPUS_PACKING_H
#define MIRAGE_CORPUS_PACKING_H

#include "base/buffer.h"
#include "base/memory.h"
#include "coverage/trace.h"

typedef LIST(Hit) HitList;

/* The caller frees the result's data. */
Bytes trace_pack(Trace trace);

/* Each count comes back as the lowest of its bucket. The result lies in `room`. */
Trace trace_unpack(Bytes packed, HitList *room);

#endif
