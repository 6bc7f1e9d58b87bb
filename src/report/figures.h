/* Numbers as people read them. Each result lives until the end of the expression that made it. */
#ifndef MIRAGE_REPORT_FIGURES_H
#define MIRAGE_REPORT_FIGURES_H

#include <stdint.h>

typedef struct Figure {
    char text[64];
} Figure;

/* 1,234,567 */
Figure figure_count(uint64_t count);

/* 1 entry, 2 entries */
Figure figure_of(uint64_t count, const char *one, const char *many);

/* 41.7%, which is neither 0% nor 100% unless it is exactly so. "-" if the whole is 0. */
Figure figure_percent(uint64_t part, uint64_t whole);

/* 0.4s, 12s, 3m05s, 2h07m, 3d04h */
Figure figure_time(double seconds);

#endif
