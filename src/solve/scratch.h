/* The memory that a log lends to whatever works on it, so that no goal allocates. */
#ifndef MIRAGE_SOLVE_SCRATCH_H
#define MIRAGE_SOLVE_SCRATCH_H

#include "solve/readers.h"
#include "solve/trial.h"

struct LogScratch {
    Trial trial;
    Readers readers;
};

#endif
