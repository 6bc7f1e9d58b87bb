/* The memory that a log lends to whatever works on it, so that no goal allocates. */
#ifndef MIRAGE_SOLVE_WORK_MEMORY_H
#define MIRAGE_SOLVE_WORK_MEMORY_H

#include "taintlog/readers.h"
#include "solve/expr/trial.h"

struct LogScratch {
    Trial trial;
    Readers readers;
};

#endif
