/* Finds the compares of a log that read a byte of the input. */
#ifndef MIRAGE_SOLVE_PROBLEM_READERS_H
#define MIRAGE_SOLVE_PROBLEM_READERS_H

#include "solve/problem/goal.h"

/* Stands for the input's length among its offsets. */
#define READERS_LENGTH MIRAGE_MAX_INPUT

#define READERS_BUCKETS 4096U
#define READERS_RECENT 1024U

typedef struct ByteReader {
    uint32_t offset, compare;
    uint32_t next; /* one more than the index of the bucket's previous reader */
} ByteReader;

/* Starts as zeros, and takes in compares only as far as goals ask about them. */
typedef struct Readers {
    size_t indexed; /* compares taken in: cleared when another log is loaded */
    LIST(ByteReader) entries;
    uint32_t buckets[READERS_BUCKETS];
    uint32_t recent[READERS_RECENT]; /* hashes of tests, to tell a loop's repeats */
} Readers;

/* Writes the indices of up to `limit` compares before the goal's that read `offset`, latest first.
 * Leaves out hoisted compares, repeats, sums of many bytes and memory sites without a match. */
size_t readers_find(Readers *readers, const TaintLog *log, const Goal *goal, uint32_t offset,
                    uint32_t *compares, size_t limit);

void readers_free(Readers *readers);

#endif
