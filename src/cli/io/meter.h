/* Shows on standard error how far a long task has come: in one line that a terminal redraws, or
 * else in a line now and then. A task that ends soon shows nothing. */
#ifndef MIRAGE_CLI_IO_METER_H
#define MIRAGE_CLI_IO_METER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Meter {
    bool live, drawn;
    uint64_t due, interval;
} Meter;

Meter meter_start(void);

/* Meant to be called often. The line is gone once `done` equals `total`. */
void meter_show(Meter *meter, const char *task, size_t done, size_t total);

/* Takes the line away from a task that was given up. */
void meter_clear(Meter *meter);

#endif
