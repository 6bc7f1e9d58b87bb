/* The states of one view that runs have reached, each with the cheapest input that leads there.
 * They are kept apart from the corpus, and forgotten with their view. */
#ifndef MIRAGE_STATE_CELLS_H
#define MIRAGE_STATE_CELLS_H

#include "abi/state/states.h"
#include "base/buffer_list.h"
#include "base/rng.h"

typedef struct Cells Cells;

typedef struct Cell {
    MirageState state;
    uint32_t input; /* an index for `cells_input` */
    uint32_t gap;
    uint32_t tries; /* since it was last reached in fewer steps */
    bool is_maximum;
    bool is_first; /* of the new ones of its run */
    bool is_waiting;

    /* For the explorer to set. Until the cell is located, `end` is that of the cell that it came
     * from. Then it is the offset after the bytes that lead here, and `needed` is the size to which
     * the input can be cut. */
    bool is_located;
    uint32_t end, needed;
} Cell;

Cells *cells_new(void);
void cells_free(Cells *cells);

/* Returns whether the state is new, or a maximum is higher. Notes of one run follow one another.
 * Any Cell pointer is stale afterwards. */
bool cells_note(Cells *cells, const MirageStateNote *note, Bytes input, size_t parent_end);

size_t cells_count(const Cells *cells);
/* Whether it holds as much as it ever should. */
bool cells_are_full(const Cells *cells);
/* Whether every cell has had a few tries. */
bool cells_are_tried(const Cells *cells);
uint32_t cells_least_gap(const Cells *cells);
/* About how many values a member has had. */
unsigned cells_variety(const Cells *cells, unsigned member);

/* Inputs are only ever added, and stay where they are. */
size_t cells_input_count(const Cells *cells);
Bytes cells_input(const Cells *cells, size_t index);

/* These count a try, and need at least one cell. The first prefers the cells with the fewest
 * tries, and of those the newest. The second prefers the least gap. */
Cell *cells_pick_untried(Cells *cells, Rng *rng);
Cell *cells_pick_nearest(Cells *cells);

/* Adds a few inputs from which another view can go on. */
void cells_hand_over(const Cells *cells, BufferList *inputs, Rng *rng);

#endif
