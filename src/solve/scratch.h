/* The memory that a log lends to whatever works on it, so that no goal allocates. */
#ifndef MIRAGE_SOLVE_SCRATCH_H
#define MIRAGE_SOLVE_SCRATCH_H

#include "solve/formula.h"

struct LogScratch {
    Formula formula;
};

#endif
