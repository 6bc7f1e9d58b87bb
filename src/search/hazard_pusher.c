#include "search/hazard_pusher.h"

#include "base/text.h"
#include "mutate/aimed.h"
#include "solve/approach.h"
#include "taintlog/bits.h"
#include "taintlog/compares.h"
#include "taintlog/hazards.h"

#include <string.h>

/* An object of unknown size is taken to end within this many bytes. */
#define UNKNOWN_ROOM (INT64_C(1) << 16)
/* The most that is appended for a count or a length that has been raised. */
#define MAX_PADDING (1U << 17)
#define SOME_PADDING 256U
/* The most that is inserted to fill a buffer. */
#define MAX_FILLING (1U << 18)
/* Changes of a hazard's bytes at random, for what the log has no exact expression of. */
#define RANDOM_CHANGES 4U
/* Compares around an access in which the end of its loop is looked for. */
#define LOOP_BEFORE 2U
#define LOOP_AFTER 6U
#define MAX_LOOPS 2U
#define MAX_UNROLLING 64U
/* Nodes of an allocation's size that are made to wrap. */
#define MAX_WRAPS 8U
/* The compares before a pointer was set that are flipped, and how far back they may lie. */
#define MAX_SKIPS 3U
#define SKIP_REACH 48U
/* The usual stack, and the least that a frame with a local variable takes of it. */
#define STACK_BYTES (8U << 20)
#define FRAME_BYTES 32U
/* Levels that show whether a part nests at all. */
#define TRIAL_LEVELS 24U
/* Most limits on nesting are lower, so the entry that meets one need not be huge. */
#define GUARDED_LEVELS 2100U

struct HazardPusher {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    SolverSet solvers;
    Rng *rng;
    TakePush *take;
    void *context;
    Buffer candidate;
};

HazardPusher *hazard_pusher_new(Runner *runner, SolverSet solvers, Rng *rng, TakePush *take,
                                void *context) {
    HazardPusher pusher = {runner, runner_program(runner), runner_log(runner), solvers, rng,
                           take,   .context = context};
    return memory_copy(&pusher, sizeof pusher);
}

void hazard_pusher_free(HazardPusher *pusher) {
    buffer_free(&pusher->candidate);
    free(pusher);
}

static Bytes input_of(const HazardPusher *pusher) {
    return buffer_bytes(&pusher->log->input);
}

static void offer(HazardPusher *pusher, PushResult result) {
    runner_seal(pusher->runner, &pusher->candidate);
    pusher->take(pusher->context, buffer_bytes(&pusher->candidate), result);
}

static size_t room_to_grow(const HazardPusher *pusher) {
    size_t most = runner_max_input(pusher->runner);
    return most - MIN(pusher->candidate.size, most);
}

/* Adds up to `copies` of a part of the candidate behind that part. */
static void repeat_part(HazardPusher *pusher, MirageInputPart part, uint64_t copies) {
    Buffer *candidate = &pusher->candidate;
    size_t size = part.end - part.start, old = candidate->size;
    if (!size || part.end > old)
        return;
    size_t added = MIN(copies, room_to_grow(pusher) / size) * size;
    buffer_resize(candidate, old + added);
    memmove(candidate->data + part.end + added, candidate->data + part.end, old - part.end);
    for (size_t at = part.end; at < part.end + added; at++)
        candidate->data[at] = candidate->data[at - size];
}

static void offer_repeated(HazardPusher *pusher, const MirageHazard *hazard, uint64_t copies,
                           PushResult result) {
    buffer_assign(&pusher->candidate, input_of(pusher));
    repeat_part(pusher, hazard->consumed, copies);
    offer(pusher, result);
}

static void offer_without(HazardPusher *pusher, size_t start, size_t end) {
    if (start >= end)
        return;
    buffer_assign(&pusher->candidate, input_of(pusher));
    buffer_replace(&pusher->candidate, start, end - start, (Bytes){0});
    offer(pusher, PUSH_OVER);
}

/* That a labelled value should stand in a relation to a number. */
typedef struct Shove {
    MirageLabel label;
    uint64_t value;
    uint8_t bits;
    uint32_t after; /* the compares that are to keep their outcomes */
    uint8_t predicate;
    uint64_t target;
    uint64_t padding; /* that the input needs if the program reads as much as it is told */
} Shove;

static Shove shove_of(const MirageHazard *hazard, unsigned operand) {
    return (Shove){hazard->label[operand], hazard->value[operand],
                   operand == MIRAGE_HAZARD_AMOUNT ? hazard->amount_bits : 64,
                   .after = hazard->compares};
}

static Shove shove_to(Shove shove, uint8_t predicate, uint64_t target) {
    shove.predicate = predicate;
    shove.target = target & bits_mask(shove.bits);
    return shove;
}

/* By at least so many bytes, each step of the value being `stride` of them. */
static Shove shove_by(Shove shove, int64_t bytes, uint32_t stride) {
    int64_t steps = bytes > 0 ? (bytes + stride - 1) / stride : (bytes - stride + 1) / stride;
    return shove_to(shove,
                    MIRAGE_SIGNED | MIRAGE_EQUAL | (bytes > 0 ? MIRAGE_GREATER : MIRAGE_LESS),
                    shove.value + (uint64_t)steps);
}

static Goal goal_of(const HazardPusher *pusher, Shove shove, MirageCompare *compare) {
    *compare = (MirageCompare){{shove.value, shove.target}, {shove.label}, .site = NO_SITE};
    Goal goal = goal_of_compare(pusher->program, compare, 1);
    goal.kind = MIRAGE_SITE_INTEGER;
    goal.predicate = shove.predicate;
    goal.bits = shove.bits;
    goal.after = shove.after;
    goal.max_length = MIN(runner_max_input(pusher->runner), input_of(pusher).size + MAX_PADDING);
    return goal;
}

static size_t solve(HazardPusher *pusher, Shove shove, Patch *patches) {
    MirageCompare compare;
    Goal goal = goal_of(pusher, shove, &compare);
    return shove.label ? solvers_solve(pusher->solvers, pusher->log, &goal, pusher->rng, patches)
                       : 0;
}

/* Letters, so that the padding ends no string. */
static void pad(HazardPusher *pusher, uint64_t padding) {
    size_t size = pusher->candidate.size, added = MIN(padding, room_to_grow(pusher));
    buffer_resize(&pusher->candidate, size + added);
    size_t kept = MIN(pusher->log->option_bytes, size);
    uint8_t *end = pusher->candidate.data + size - kept;
    memmove(end + added, end, kept);
    memset(end, 'a', added);
}

/* Offers the best few answers. Returns whether there was one, which the candidate then holds. */
static bool push(HazardPusher *pusher, Shove shove, size_t most) {
    Patch patches[GOAL_MAX_PATCHES];
    size_t count = solve(pusher, shove, patches);
    for (size_t i = MIN(count, most); i-- > 0;) {
        patch_apply(&patches[i], input_of(pusher), &pusher->candidate);
        offer(pusher, PUSH_OVER);
    }
    if (count && shove.padding && shove.padding <= MAX_PADDING) {
        pad(pusher, shove.padding);
        offer(pusher, PUSH_OVER);
        patch_apply(&patches[0], input_of(pusher), &pusher->candidate);
    }
    return count;
}

/* Adds a patch that goes as far as the guards allow to `all`. */
static void approach(HazardPusher *pusher, Shove shove, Patch *all) {
    MirageCompare compare;
    Goal goal = goal_of(pusher, shove, &compare);
    Patch patch;
    if (shove.label && approach_solve(pusher->log, &goal, pusher->rng, &patch))
        patch_merge(all, &patch);
}

static void change_at_random(HazardPusher *pusher, const MirageHazard *hazard, unsigned operand) {
    Origins origins;
    if (!hazard->label[operand])
        return;
    hazard_origins(pusher->log, hazard, operand, &origins);
    for (unsigned i = 0; origins.count && i < RANDOM_CHANGES; i++) {
        Buffer *candidate = &pusher->candidate;
        buffer_assign(candidate, input_of(pusher));
        aimed_change_bytes(&(Mutant){candidate->data, candidate->size, candidate->size, 0},
                           origins.offsets, origins.count, pusher->rng);
        offer(pusher, PUSH_OVER);
    }
}

/* The greatest values pass a guard whose own sum wraps, or that forgets the sign. */
static void push_to_extremes(HazardPusher *pusher, Shove shove) {
    const MirageNode *node;
    while ((node = log_node(pusher->log, shove.label)) && node->op == MIRAGE_OP_ADD &&
           !node->right && node->bits == 64) {
        shove.label = node->left;
        shove.value -= node->constant;
    }
    push(pusher, shove_to(shove, MIRAGE_EQUAL, INT32_MAX), 1);
    if (!push(pusher, shove_to(shove, MIRAGE_EQUAL, UINT64_MAX), 1))
        push(pusher, shove_to(shove, MIRAGE_EQUAL, UINT32_MAX), 1);
}

static bool share_bytes(const TaintLog *log, MirageLabel a, MirageLabel b) {
    Span first, second;
    return compare_label_span(log, a, &first) && compare_label_span(log, b, &second) &&
           first.first <= second.last && second.first <= first.last;
}

/* `excess` is how much farther the access has to reach. */
static void push_operands(HazardPusher *pusher, const MirageHazard *hazard, int64_t excess,
                          Patch *nearer) {
    for (unsigned operand = MIRAGE_HAZARD_POINTER; operand <= MIRAGE_HAZARD_AMOUNT; operand++) {
        Shove shove = shove_of(hazard, operand);
        if (!shove.label)
            continue;
        bool is_length = operand == MIRAGE_HAZARD_AMOUNT && hazard->kind == MIRAGE_HAZARD_LENGTH;
        uint32_t stride = operand == MIRAGE_HAZARD_AMOUNT ? hazard->stride : 1;
        Shove over = shove_by(shove, excess, stride);
        over.padding = is_length && hazard->writes ? (uint64_t)MAX(hazard->end + excess, 0) : 0;
        push(pusher, over, GOAL_MAX_PATCHES);
        approach(pusher, over, nearer);
        if (!is_length && hazard->start >= 0)
            push(pusher, shove_by(shove, -hazard->start - 1, stride), 2);
        if (!share_bytes(pusher->log, shove.label, hazard->label[MIRAGE_HAZARD_SIZE]))
            push_to_extremes(pusher, shove);
        change_at_random(pusher, hazard, operand);
    }
}

/* The candidate has a smaller size for an object that holds a part of the input. That part must
 * shrink too, or what follows it is misread before the access is reached. The new size is taken to
 * be the greatest that fails, or the next that halving leads to. */
static void shrink_contents(HazardPusher *pusher, const MirageHazard *hazard) {
    uint64_t size = hazard->value[MIRAGE_HAZARD_SIZE], halved = size;
    while (halved >= (uint64_t)hazard->end)
        halved /= 2;
    const uint64_t losses[] = {size - (uint64_t)hazard->end + 1, size - halved};
    size_t end = hazard->rest.end;
    for (size_t i = 0, removed = 0; i < COUNT_OF(losses) && losses[i] <= end; i++) {
        buffer_replace(&pusher->candidate, end - losses[i], losses[i] - removed, (Bytes){0});
        removed = losses[i];
        offer(pusher, PUSH_OVER);
    }
}

/* A smaller object leaves the access where it is. So does an input that ends too early. */
static void shrink_object(HazardPusher *pusher, const MirageHazard *hazard, Patch *nearer) {
    Shove shove = shove_of(hazard, MIRAGE_HAZARD_SIZE);
    if (shove.label && hazard->end > 0) {
        shove = shove_to(shove, MIRAGE_LESS, (uint64_t)hazard->end);
        if (push(pusher, shove, GOAL_MAX_PATCHES) &&
            pusher->candidate.size == input_of(pusher).size)
            shrink_contents(pusher, hazard);
        approach(pusher, shove, nearer);
    }
    offer_without(pusher, hazard->rest.start, hazard->rest.end);
    offer_without(pusher, hazard->rest.start + 1, hazard->rest.end);
}

/* That of an operand of `parent`. */
static uint64_t value_of(const TaintLog *log, const MirageNode *parent, MirageLabel label) {
    const MirageNode *node = log_node(log, label);
    if (node || !label)
        return node ? node->value : parent->constant;
    return label <= log->input.size ? log->input.data[label - 1] : log->input.size;
}

/* The passes of a loop have no label, but the count that ended it has. That compare follows the
 * last access, and its sides have met. */
static bool find_count(const HazardPusher *pusher, size_t index, uint32_t pace, Shove *count) {
    const MirageCompare *compare = &pusher->log->compares.items[index];
    const Site *site = &pusher->program->sites.items[compare->site];
    if (site->kind != MIRAGE_SITE_INTEGER || !(site->flags & MIRAGE_SITE_IN_LOOP) ||
        compare->hoisted || !compare->label[0] == !compare->label[1] ||
        bits_magnitude((compare->value[0] - compare->value[1]) & bits_mask(site->bits),
                       site->bits) > pace)
        return false;
    unsigned side = !compare->label[0];
    *count =
        (Shove){compare->label[side], compare->value[side], site->bits, .after = (uint32_t)index};
    /* An unrolled loop divides its count between whole rounds and the rest. */
    const MirageNode *node = log_node(pusher->log, count->label);
    if (node && node->op == MIRAGE_OP_AND && !node->right && node->constant < MAX_UNROLLING)
        *count = (Shove){node->left, value_of(pusher->log, node, node->left), node->bits,
                         .after = (uint32_t)index};
    /* A single byte that is compared with a constant is a terminator. */
    return count->label > MIRAGE_MAX_INPUT || !(site->flags & MIRAGE_SITE_CONSTANT);
}

static void raise_counts(HazardPusher *pusher, const MirageHazard *hazard, int64_t excess,
                         Patch *nearer) {
    size_t end = MIN((size_t)hazard->compares + LOOP_AFTER, pusher->log->compares.count);
    unsigned loops = 0;
    for (size_t i = hazard->compares - MIN(hazard->compares, LOOP_BEFORE); i < end; i++) {
        Shove count;
        if (!find_count(pusher, i, hazard->pace, &count) || loops++ >= MAX_LOOPS)
            continue;
        count.padding = (uint64_t)(hazard->end + excess);
        Shove over = shove_by(count, excess, hazard->pace);
        if (push(pusher, over, 2) && hazard->gain && excess <= MAX_FILLING) {
            repeat_part(pusher, hazard->consumed, (uint64_t)excess / hazard->gain + 1);
            offer(pusher, PUSH_OVER);
        }
        /* The count may be of bytes, or the loop unrolled. */
        if (hazard->pace > 1)
            push(pusher, shove_by(count, excess + hazard->pace, 1), 1);
        approach(pusher, over, nearer);
    }
}

/* A full buffer may leave no room for a terminator, one more may pass a guard that is off by one,
 * and twice as many make up for passes that write less. */
static void fill_object(HazardPusher *pusher, const MirageHazard *hazard, int64_t excess) {
    uint64_t copies = ((uint64_t)excess + hazard->gain - 1) / hazard->gain;
    const uint64_t tries[] = {copies - 1, copies, 2 * copies + 2};
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        if (tries[i] <= MAX_FILLING / (hazard->consumed.end - hazard->consumed.start))
            offer_repeated(pusher, hazard, tries[i], i == 0 ? PUSH_NEARER : PUSH_OVER);
    }
}

static void push_access(HazardPusher *pusher, const MirageHazard *hazard) {
    bool sized = hazard->value[MIRAGE_HAZARD_SIZE];
    /* An access that has jumped over the object's end unnoticed is brought back to it. */
    int64_t excess = sized ? hazard_room(hazard) + 1 : UNKNOWN_ROOM;
    Patch nearer;
    patch_clear(&nearer);
    if (excess)
        push_operands(pusher, hazard, excess, &nearer);
    if (sized && excess > 0) {
        shrink_object(pusher, hazard, &nearer);
        if (hazard->pace)
            raise_counts(pusher, hazard, excess, &nearer);
        /* More of the input only moves the end of an object that holds it. */
        if (hazard->gain && !(hazard->rest.end && hazard->label[MIRAGE_HAZARD_SIZE]))
            fill_object(pusher, hazard, excess);
    }
    if (nearer.edit_count || nearer.resizes) {
        patch_apply(&nearer, input_of(pusher), &pusher->candidate);
        offer(pusher, PUSH_NEARER);
    }
}

/* The least value of one operand at which a node wraps, or 0 if there is none. */
static uint64_t wrapping_value(const MirageNode *node, uint64_t other, bool is_left) {
    uint64_t most = bits_mask(node->bits);
    switch (node->op) {
    case MIRAGE_OP_ADD:
        return other < bits_sign(node->bits) ? (most - other + 1) & most : 0;
    case MIRAGE_OP_MUL:
        return other > 1 ? most / other + 1 : 0;
    case MIRAGE_OP_SHL:
        return is_left && other ? bits_right(most, other) + 1 : 0;
    case MIRAGE_OP_AND:
        return is_left && !node->right && !(other & (other + 1)) ? other + 1 : 0;
    default:
        return 0;
    }
}

static void wrap_size(HazardPusher *pusher, const MirageHazard *hazard) {
    const TaintLog *log = pusher->log;
    MirageLabel pending[2 * MAX_WRAPS + 1] = {hazard->label[MIRAGE_HAZARD_SIZE]};
    for (size_t next = 0, count = 1; next < MIN(count, MAX_WRAPS); next++) {
        const MirageNode *node = log_node(log, pending[next]);
        if (!node || node->op >= MIRAGE_OP_INPUT || node->op == MIRAGE_OP_OR)
            continue;
        const MirageLabel sides[] = {node->left, node->op <= MIRAGE_OP_OPAQUE ? node->right : 0};
        for (unsigned side = 0; side < 2; side++) {
            if (!sides[side])
                continue;
            pending[count++] = sides[side];
            Shove shove = {sides[side], value_of(log, node, sides[side]), node->bits,
                           hazard->compares, .padding = SOME_PADDING};
            uint64_t least = wrapping_value(node, value_of(log, node, sides[!side]), side == 0);
            /* One more leaves a size that is small, and not zero. */
            for (uint64_t more = 0; least && more < 2 && (least + more) & bits_mask(node->bits);
                 more++)
                push(pusher, shove_to(shove, MIRAGE_GREATER | MIRAGE_EQUAL, least + more), 1);
        }
    }
}

/* A step is taken because something matched, so the latest matches are undone. */
static void undo_matches(HazardPusher *pusher, uint32_t before) {
    TaintLog *log = pusher->log;
    size_t end = MIN(before, log->compares.count), undone = 0;
    for (size_t i = end; i-- > end - MIN(end, SKIP_REACH) && undone < MAX_SKIPS;) {
        const MirageCompare *compare = &log->compares.items[i];
        const Site *site = &pusher->program->sites.items[compare->site];
        bool chose = site->kind == MIRAGE_SITE_SWITCH && compare->outcome;
        bool matched = site_is_equality(site) && compare->outcome == site_equal_outcome(site);
        if (compare->hoisted || !(chose || matched || i + 1 == end))
            continue;
        Goal goal = goal_of_compare(pusher->program, compare, !compare->outcome);
        Patch patches[GOAL_MAX_PATCHES];
        if (!solvers_solve(pusher->solvers, log, &goal, pusher->rng, patches))
            continue;
        patch_apply(&patches[0], input_of(pusher), &pusher->candidate);
        offer(pusher, PUSH_OVER);
        undone++;
    }
}

static void leave_null(HazardPusher *pusher, const MirageHazard *hazard) {
    push(pusher, shove_to(shove_of(hazard, MIRAGE_HAZARD_POINTER), MIRAGE_EQUAL, 0), 2);
    MirageInputPart part = hazard->consumed;
    if (!part.end)
        return;
    undo_matches(pusher, hazard->compares);
    Bytes input = input_of(pusher);
    size_t first = part.start, end = part.start;
    while (first && input.data[first - 1] != '\n')
        first--;
    while (end < input.size && input.data[end] != '\n')
        end++;
    offer_without(pusher, part.start, part.start + 1);
    offer_without(pusher, part.start, end);
    offer_without(pusher, first, MIN(end + 1, input.size));
}

/* A run that fills the stack is dear, so it waits until a few more levels have been seen. */
static void deepen(HazardPusher *pusher, const MirageHazard *hazard) {
    if (!hazard->gain)
        return;
    bool nests = (uint64_t)hazard->end / hazard->gain >= TRIAL_LEVELS;
    if (!nests) {
        offer_repeated(pusher, hazard, TRIAL_LEVELS, PUSH_NEARER);
        return;
    }
    offer_repeated(pusher, hazard, GUARDED_LEVELS, PUSH_OVER);
    offer_repeated(pusher, hazard, STACK_BYTES / FRAME_BYTES / hazard->gain, PUSH_OVER);
}

void hazard_pusher_push(HazardPusher *pusher, const MirageHazard *hazard) {
    switch (hazard->kind) {
    case MIRAGE_HAZARD_ALLOCATION:
        wrap_size(pusher, hazard);
        /* This also fails the accesses that have no hazard, such as those to a header's fields. */
        push(pusher, shove_to(shove_of(hazard, MIRAGE_HAZARD_SIZE), MIRAGE_LESS, 2), 2);
        break;
    case MIRAGE_HAZARD_DIVISOR:
        push(pusher, shove_to(shove_of(hazard, MIRAGE_HAZARD_AMOUNT), MIRAGE_EQUAL, 0),
             GOAL_MAX_PATCHES);
        change_at_random(pusher, hazard, MIRAGE_HAZARD_AMOUNT);
        break;
    case MIRAGE_HAZARD_NULL:
        leave_null(pusher, hazard);
        break;
    case MIRAGE_HAZARD_RECURSION:
        deepen(pusher, hazard);
        break;
    default:
        push_access(pusher, hazard);
    }
}

/* A text that keeps the input's size keeps its length fields true, so some are short. */
void hazard_pusher_push_real(HazardPusher *pusher, const MirageNode *number) {
    static const char *const extremes[] = {"9e9",  "-9e9", "9e99", "9e307", "-9e307",
                                           "1e-9", "nan",  "-inf", "inf",   "1e-320"};
    Bytes input = input_of(pusher);
    size_t start = number->first, size = number->last + 1 - start;
    for (size_t i = 0; i < COUNT_OF(extremes); i++) {
        Bytes text = text_bytes(extremes[i]);
        Buffer *candidate = &pusher->candidate;
        buffer_assign(candidate, input);
        memset(candidate->data + start, ' ', size);
        if (text.size <= size) {
            memcpy(candidate->data + start + size - text.size, text.data, text.size);
        } else if (text.size - size <= room_to_grow(pusher)) {
            buffer_replace(candidate, start, size, text);
            offer(pusher, PUSH_OVER);
            size_t end = start + text.size;
            buffer_replace(candidate, end, MIN(text.size - size, candidate->size - end),
                           (Bytes){0});
        }
        offer(pusher, PUSH_OVER);
    }
}
