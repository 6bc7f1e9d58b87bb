/* Lays out the block of figures that a terminal shows while a campaign runs. */
#ifndef MIRAGE_REPORT_PANEL_H
#define MIRAGE_REPORT_PANEL_H

#include "store/suite.h"

typedef struct Screen {
    unsigned columns, rows;
    bool colour;
} Screen;

/* Adds lines that fit the screen without wrapping or scrolling. Returns how many. `speed` is the
 * runs per second of late. */
unsigned panel_draw(Buffer *text, Screen screen, const Status *status, double speed);

/* The same for a suite and its totals, with a row for each harness in place of the stages. */
unsigned panel_draw_suite(Buffer *text, Screen screen, const Status *total, double speed,
                          const Suite *suite);

/* Only those rows, for text that is no screen. */
void panel_add_harnesses(Buffer *text, const Suite *suite);

#endif
