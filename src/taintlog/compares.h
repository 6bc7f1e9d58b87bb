/* Reads the compares of a taint log together with the sites that made them. */
#ifndef MIRAGE_TAINTLOG_COMPARES_H
#define MIRAGE_TAINTLOG_COMPARES_H

#include "coverage/program.h"
#include "taintlog/origins.h"

/* Drops the compares whose site or outcome the program lacks, so that the rest can be trusted. */
void compares_check(TaintLog *log, const Program *program);

/* The sides (SIDE_LEFT, SIDE_RIGHT) that depend on the input. */
unsigned compare_labelled(const TaintLog *log, const MirageCompare *compare, const Site *site);

/* A hash of one operand's value. */
uint64_t compare_hash(const TaintLog *log, const MirageCompare *compare, const Site *site,
                      unsigned side);

/* Offsets from `first` to `last`. */
typedef struct Span {
    uint32_t first, last;
} Span;

/* Cheap bounds on the offsets behind a label. Returns false if there are none. */
bool compare_label_span(const TaintLog *log, MirageLabel label, Span *span);
/* The same for one operand of a compare. */
bool compare_span(const TaintLog *log, const MirageCompare *compare, const Site *site,
                  unsigned side, Span *span);

/* Whether `value` is the bytes of `span`, 8 at most, read as a number; and in which order. */
bool compare_span_holds(Bytes input, Span span, uint64_t value, bool *big_endian);

#endif
