/* Lays out the block of figures that a terminal shows while a campaign runs. */
#ifndef MIRAGE_REPORT_PANEL_H
#define MIRAGE_REPORT_PANEL_H

#include "store/status.h"

typedef struct Screen {
    unsigned columns, rows;
    bool colour;
} Screen;

/* Adds lines that fit the screen without wrapping or scrolling. Returns how many. `speed` is the
 * runs per second of late. */
unsigned panel_draw(Buffer *text, Screen screen, const Status *status, double speed);

#endif
