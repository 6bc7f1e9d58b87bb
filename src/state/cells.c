#include "state/cells.h"

#include "base/map.h"

#include <string.h>

/* The runtime's table must keep some room. */
#define MAX_CELLS (MIRAGE_KNOWN_STATES / 8 * 5)
#define MAX_INPUT_BYTES (1U << 24)
/* The first queue has the cells in which some member has a new value, the next the other new ones,
 * and each further one those with one more try. */
#define QUEUES 5U
#define MARK_BITS 8192U
/* What a try adds to a cell's gap, so that a search gets out of a hollow. */
#define GAP_PER_TRY 2U
#define HANDED_OVER 16U
#define MAXIMA_HANDED_OVER 64U

typedef LIST(uint32_t) CellQueue;

struct Cells {
    LIST(Cell) items;
    Map index_of; /* by key: 1 more than the index */
    BufferList inputs;
    size_t input_bytes;
    bool last_input_has_new;
    CellQueue queues[QUEUES], maxima;
    uint32_t nearest;
    uint64_t marks[MIRAGE_MAX_MEMBERS][MARK_BITS / 64];
    unsigned variety[MIRAGE_MAX_MEMBERS];
};

Cells *cells_new(void) {
    return memory_new(1, sizeof(Cells));
}

void cells_free(Cells *cells) {
    free(cells->items.items);
    map_free(&cells->index_of);
    buffer_list_free(&cells->inputs);
    for (size_t i = 0; i < QUEUES; i++)
        free(cells->queues[i].items);
    free(cells->maxima.items);
    free(cells);
}

/* Returns whether any member's value is new. */
static bool add_marks(Cells *cells, const MirageStateNote *note) {
    bool is_new = false;
    for (unsigned i = 0; i < MIRAGE_MAX_MEMBERS; i++) {
        uint64_t *word = &cells->marks[i][note->marks[i] % MARK_BITS / 64];
        uint64_t bit = UINT64_C(1) << note->marks[i] % 64;
        cells->variety[i] += !(*word & bit);
        is_new |= !(*word & bit);
        *word |= bit;
    }
    return is_new;
}

static uint32_t keep_input(Cells *cells, Bytes input) {
    size_t count = cells->inputs.count;
    if (!count || !bytes_equal(cells_input(cells, count - 1), input)) {
        buffer_list_add(&cells->inputs, input);
        cells->input_bytes += input.size + sizeof(Cell);
        cells->last_input_has_new = false;
    }
    return (uint32_t)cells->inputs.count - 1;
}

static void enqueue(Cells *cells, Cell *cell, unsigned queue) {
    if (!cell->is_waiting)
        LIST_ADD(&cells->queues[queue], (uint32_t)(cell - cells->items.items));
    cell->is_waiting = true;
}

static Cell *add_cell(Cells *cells, const MirageStateNote *note) {
    uint32_t index = (uint32_t)cells->items.count;
    *map_at(&cells->index_of, note->state.key) = index + 1;
    LIST_ADD(&cells->items, (Cell){.gap = note->gap, .is_maximum = note->is_maximum});
    if (note->is_maximum)
        LIST_ADD(&cells->maxima, index);
    if (note->gap < cells->items.items[cells->nearest].gap)
        cells->nearest = index;
    return &cells->items.items[index];
}

bool cells_note(Cells *cells, const MirageStateNote *note, Bytes input, size_t parent_end) {
    uint32_t known = map_get(&cells->index_of, note->state.key);
    if (cells_are_full(cells))
        return false;
    Cell *cell = known ? &cells->items.items[known - 1] : add_cell(cells, note);
    unsigned shift = cell->is_maximum ? 0 : MIRAGE_COST_SIZE_BITS;
    bool is_sooner = !known || note->state.cost >> shift < cell->state.cost >> shift;
    size_t size = cell->is_located ? cell->needed
                  : known          ? cells_input(cells, cell->input).size
                                   : 0;
    if (!is_sooner && input.size >= size)
        return false;
    cell->state = note->state;
    cell->input = keep_input(cells, input);
    cell->is_located = false;
    cell->end = (uint32_t)MIN(parent_end, input.size);
    bool is_progress = !known || (is_sooner && cell->is_maximum);
    cell->is_first = is_progress && !cells->last_input_has_new;
    cells->last_input_has_new |= is_progress;
    if (is_sooner) {
        cell->tries = 0;
        enqueue(cells, cell, !add_marks(cells, note) && !cell->is_maximum);
    }
    return is_progress;
}

size_t cells_count(const Cells *cells) {
    return cells->items.count;
}

bool cells_are_full(const Cells *cells) {
    return cells->items.count >= MAX_CELLS || cells->input_bytes >= MAX_INPUT_BYTES;
}

bool cells_are_tried(const Cells *cells) {
    for (size_t i = 0; i < QUEUES; i++)
        if (cells->queues[i].count)
            return false;
    return true;
}

uint32_t cells_least_gap(const Cells *cells) {
    return cells->items.count ? cells->items.items[cells->nearest].gap : UINT32_MAX;
}

unsigned cells_variety(const Cells *cells, unsigned member) {
    return cells->variety[member];
}

size_t cells_input_count(const Cells *cells) {
    return cells->inputs.count;
}

Bytes cells_input(const Cells *cells, size_t index) {
    return buffer_bytes(&cells->inputs.items[index]);
}

/* Late ones are the likeliest. */
static size_t draw_late(size_t count, Rng *rng) {
    return count - 1 - rng_below(rng, MAX(count >> rng_below(rng, 12), MIN(count, 2)));
}

/* Now and then a later queue has its turn, since the first may never run dry. */
static CellQueue *draw_queue(Cells *cells, Rng *rng) {
    CellQueue *chosen = NULL;
    for (CellQueue *queue = cells->queues; queue < cells->queues + QUEUES; queue++) {
        if (!queue->count)
            continue;
        chosen = queue;
        if (!rng_one_in(rng, 4))
            break;
    }
    return chosen;
}

static Cell *take_from(Cells *cells, CellQueue *queue, Rng *rng) {
    size_t at = rng_one_in(rng, 4) ? rng_below(rng, queue->count) : queue->count - 1;
    Cell *cell = &cells->items.items[queue->items[at]];
    memmove(queue->items + at, queue->items + at + 1, (--queue->count - at) * sizeof(uint32_t));
    cell->is_waiting = false;
    return cell;
}

Cell *cells_pick_untried(Cells *cells, Rng *rng) {
    CellQueue *queue = draw_queue(cells, rng);
    Cell *cell;
    if (cells->maxima.count && rng_one_in(rng, 3))
        cell = &cells->items.items[cells->maxima.items[draw_late(cells->maxima.count, rng)]];
    else if (queue)
        cell = take_from(cells, queue, rng);
    else
        cell = &cells->items.items[draw_late(cells->items.count, rng)];
    if (++cell->tries + 1 < QUEUES)
        enqueue(cells, cell, cell->tries + 1);
    return cell;
}

Cell *cells_pick_nearest(Cells *cells) {
    Cell *best = cells->items.items;
    uint64_t least = UINT64_MAX;
    for (Cell *cell = best; cell < cells->items.items + cells->items.count; cell++) {
        uint64_t score = cell->gap + (uint64_t)cell->tries * GAP_PER_TRY;
        if (score <= least) {
            least = score;
            best = cell;
        }
    }
    best->tries++;
    return best;
}

static void hand_over(const Cells *cells, size_t index, BufferList *inputs) {
    buffer_list_add(inputs, cells_input(cells, cells->items.items[index].input));
}

void cells_hand_over(const Cells *cells, BufferList *inputs, Rng *rng) {
    size_t count = cells->items.count, maxima = cells->maxima.count;
    if (!count)
        return;
    hand_over(cells, cells->nearest, inputs);
    for (size_t i = 0; i < MIN(count, HANDED_OVER); i++)
        hand_over(cells, draw_late(count, rng), inputs);
    for (size_t i = maxima - MIN(maxima, MAXIMA_HANDED_OVER); i < maxima; i++)
        hand_over(cells, cells->maxima.items[i], inputs);
}
