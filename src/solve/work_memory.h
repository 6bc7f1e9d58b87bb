/* The memory that a log lends to whatever works on it, so that no goal allocates. */
#ifndef MIRAGE_SOLVE_WORK_MEMORY_H
#define MIRAGE_SOLVE_WORK_MEMORY_H

#include "solve/expr/trial.h"
#include "taintlog/readers.h"

struct LogScratch {
    Trial trial;
    Readers readers;
};

#endif
