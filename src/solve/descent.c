#include "solve/descent.h"

#include "base/number.h"
#include "taintlog/bits.h"

#include <string.h>

#define NEWTON_STEPS 6

typedef struct DescentState {
    const Descent *descent;
    Buffer *input;
    OperandValues values; /* of the last run that got there */
    bool solved, spent;
} DescentState;

/* Returns false if there is no new set of values, or no need for one. */
static bool look(DescentState *state) {
    if (state->solved || state->spent)
        return false;
    const Descent *descent = state->descent;
    DescentRun run = descent->observe(descent->context, buffer_bytes(state->input), &state->values);
    state->spent = run == DESCENT_OUT_OF_RUNS;
    if (run != DESCENT_REACHED)
        return false;
    state->solved = state->values.outcome == descent->outcome;
    return !state->solved;
}

/* The left operand less the right, as integers of the site's width and sign. */
static __int128 gap(const DescentState *state) {
    const Site *site = state->descent->site;
    uint64_t sign = site->predicate & MIRAGE_SIGNED ? UINT64_C(1) << (site->bits - 1) : 0;
    return (__int128)(number_read(state->values.bytes[0], 8, false) ^ sign) -
           (number_read(state->values.bytes[1], 8, false) ^ sign);
}

/* The deciding bytes, read as one number. */
typedef struct DescentField {
    size_t width;
    bool big_endian;
} DescentField;

static uint64_t field_read(const DescentState *state, DescentField field) {
    uint8_t bytes[8];
    for (size_t i = 0; i < field.width; i++)
        bytes[i] = state->input->data[state->descent->offsets[i]];
    return number_read(bytes, field.width, field.big_endian);
}

static void field_write(DescentState *state, DescentField field, uint64_t value) {
    uint8_t bytes[8];
    number_write(bytes, field.width, field.big_endian, value);
    for (size_t i = 0; i < field.width && !state->solved; i++)
        state->input->data[state->descent->offsets[i]] = bytes[i];
}

static bool look_at(DescentState *state, DescentField field, uint64_t value) {
    field_write(state, field, value);
    return look(state);
}

/* Exact for linear functions, also where they wrap around. */
static void newton(DescentState *state, DescentField field, uint64_t value) {
    for (int step = 0; step < NEWTON_STEPS && look_at(state, field, value + 1); step++) {
        __int128 next = gap(state);
        if (!look_at(state, field, value) || next == gap(state))
            return;
        __int128 here = gap(state);
        uint64_t slope = (uint64_t)(next - here);
        if (step == 0 && slope & 1)
            look_at(state, field, value - (uint64_t)here * bits_inverse(slope));
        value -= (uint64_t)(here / (next - here));
        look_at(state, field, value - 1);
    }
}

/* For a function that only rises or only falls: settles the field's bits from the highest down. */
static void bisect(DescentState *state, DescentField field) {
    if (!look_at(state, field, 0))
        return;
    bool below = gap(state) < 0;
    uint64_t value = 0;
    for (size_t bit = field.width * 8; bit--;)
        if (look_at(state, field, value | UINT64_C(1) << bit) && (gap(state) < 0) == below)
            value |= UINT64_C(1) << bit;
    look_at(state, field, value + 1);
}

/* Counts the bytes of the operands that differ. A longer common start counts for more than any of
 * them: a string, or a sum with carries, is settled from its first byte on. */
static unsigned mismatches(const OperandValues *values) {
    unsigned count = 0;
    bool leading = true;
    for (size_t i = 0; i < MIRAGE_MAX_OPERAND; i++) {
        bool differs = values->bytes[0][i] != values->bytes[1][i];
        leading &= !differs;
        count += differs + (leading ? 0 : MIRAGE_MAX_OPERAND);
    }
    return count;
}

/* Tries first what would undo a copy, an exclusive or, or an addition, and then every value. */
static void settle_byte(DescentState *state, uint8_t *byte) {
    if (!look(state))
        return;
    OperandValues before = state->values;
    uint8_t original = *byte;
    uint8_t best = original;
    unsigned least = mismatches(&before);
    *byte ^= 1;
    bool moved = look(state);
    size_t at = 0;
    while (moved && at < MIRAGE_MAX_OPERAND && before.bytes[0][at] == state->values.bytes[0][at] &&
           before.bytes[1][at] == state->values.bytes[1][at])
        at++;
    at %= MIRAGE_MAX_OPERAND;
    uint8_t left = before.bytes[0][at];
    uint8_t right = before.bytes[1][at];
    const uint8_t guesses[] = {original ^ left ^ right, original + right - left,
                               original + left - right, right, left};
    for (unsigned i = 0;
         left != right && i < COUNT_OF(guesses) + 256 && !state->solved && !state->spent; i++) {
        *byte = i < COUNT_OF(guesses) ? guesses[i] : (uint8_t)(i - COUNT_OF(guesses));
        if (!look(state) || mismatches(&state->values) >= least)
            continue;
        least = mismatches(&state->values);
        best = *byte;
        if (state->values.bytes[0][at] == state->values.bytes[1][at])
            break;
    }
    if (!state->solved)
        *byte = best;
}

bool descent_solve(const Descent *descent, Buffer *input) {
    DescentState state = {.descent = descent, .input = input};
    bool number =
        descent->site->kind != MIRAGE_SITE_MEMORY && descent->offset_count <= sizeof(uint64_t);
    for (unsigned order = 0; number && order < 1U + (descent->offset_count > 1); order++) {
        DescentField field = {descent->offset_count, order};
        uint64_t original = field_read(&state, field);
        newton(&state, field, original);
        bisect(&state, field);
        field_write(&state, field, original);
    }
    for (size_t i = 0; i < descent->offset_count; i++)
        settle_byte(&state, &input->data[descent->offsets[i]]);
    return state.solved;
}
