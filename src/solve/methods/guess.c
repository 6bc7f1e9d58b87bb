#include "solve/methods/guess.h"

#include "solve/problem/numeral.h"

#define NO_DIGIT 0xffU

static const char *const alphabets[] = {
    [GUESS_HEX_DIGITS] = "0123456789abcdef",
    [GUESS_BASE64_DIGITS] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
};

static bool is_computed(const Term *term) {
    return !term_is_leaf(term) && term->first <= term->last && !(term->support & SUPPORT_LENGTH);
}

/* The parser's last step, taking off a '0', may have merged with a later addition. Octal is
 * believed only where it differs from decimal. */
static bool is_numeral(const Formula *formula, const Term *term, unsigned base) {
    uint64_t value = 0, mask = bits_mask(term->bits);
    if (!is_computed(term) ||
        !numeral_read(buffer_bytes(&formula->log->input), term, base, &value) ||
        (base == 8 && value < 8))
        return false;
    if (base == NUMERAL_VARINT)
        return value == term->logged &&
               term->possible == (bits_mask(7 * (term->last - term->first + 1)) & mask);
    bool merged = term->op == MIRAGE_OP_ADD && term->bits >= 32 &&
                  !formula->terms[term->right].support &&
                  formula->terms[term->left].logged == ((value + '0') & mask);
    return merged || (value & mask) == term->logged;
}

static bool encloses(const Term *outer, const Term *inner) {
    return outer->first <= inner->first && inner->last <= outer->last;
}

/* A longer numeral supersedes its parts. Of equal ones the first is the parser's own result. */
static bool guess_numerals(Formula *formula, unsigned base, uint32_t limit) {
    TermId found[TRIAL_MAX_NUMBERS];
    size_t count = 0;
    for (uint32_t id = 1; id < limit; id++) {
        const Term *term = &formula->terms[id];
        bool is_new = is_numeral(formula, term, base);
        for (size_t i = count; is_new && i-- > 0;) {
            if (encloses(&formula->terms[found[i]], term))
                is_new = false;
            else if (encloses(term, &formula->terms[found[i]]))
                found[i] = found[--count];
        }
        if (is_new && count < COUNT_OF(found))
            found[count++] = (TermId)id;
    }
    for (size_t i = 0; i < count; i++) {
        Term *term = &formula->terms[found[i]];
        term->op = MIRAGE_OP_NUMBER;
        term->detail = (uint8_t)base;
        term->bits = base == NUMERAL_VARINT ? 64 : MAX(term->bits, 32);
        term->possible = term->most = bits_mask(term->bits);
        term->left = term->right = 0;
        term->plain = term->guessed = true;
    }
    return count > 0;
}

static unsigned digit_in(Guess guess, uint8_t character) {
    if (guess == GUESS_HEX_DIGITS)
        return numeral_digit(character) < 16 ? numeral_digit(character) : NO_DIGIT;
    const char *place = character ? strchr(alphabets[guess], character) : NULL;
    return place ? (unsigned)(place - alphabets[guess]) : NO_DIGIT;
}

/* The byte below a chain of operations with constants, or 0 if one of them is a table. A table of
 * hex digits is passed too: it is often short, and the log then has other data as its rest. */
static TermId byte_under(const Formula *formula, Guess guess, TermId id) {
    const Term *term = &formula->terms[id];
    while (!term_is_leaf(term) && (term->op != MIRAGE_OP_TABLE || guess == GUESS_HEX_DIGITS)) {
        id = formula->terms[term->left].support ? term->left : term->right;
        term = &formula->terms[id];
    }
    return term->op == MIRAGE_OP_INPUT ? id : 0;
}

static void fill_table(uint8_t *table, Guess guess, bool capitals) {
    memset(table, NO_DIGIT, MIRAGE_TABLE_ENTRIES);
    for (size_t digit = 0; alphabets[guess][digit]; digit++) {
        uint8_t character = (uint8_t)alphabets[guess][digit];
        bool raise = capitals && guess == GUESS_HEX_DIGITS && digit >= 10;
        table[raise ? character - ('a' - 'A') : character] = (uint8_t)digit;
    }
}

static bool guess_digits(Formula *formula, Guess guess, uint32_t limit) {
    bool any = false, capitals = false;
    for (uint32_t id = 1; id < limit; id++) {
        Term *term = &formula->terms[id];
        if (!is_computed(term) || term->first != term->last)
            continue;
        uint8_t character = formula->log->input.data[term->first];
        TermId byte = digit_in(guess, character) == term->logged && term->logged != NO_DIGIT
                          ? byte_under(formula, guess, (TermId)id)
                          : 0;
        if (!byte)
            continue;
        term->op = MIRAGE_OP_TABLE;
        term->table = formula->digits;
        term->bits = 8;
        term->left = byte;
        term->right = 0;
        term->possible = term->most = strlen(alphabets[guess]) - 1;
        term->plain = false;
        term->guessed = any = true;
        capitals |= character >= 'A' && character <= 'Z';
    }
    if (any)
        fill_table(formula->digits, guess, capitals);
    /* What is there stays a digit, in whichever case it is. */
    for (uint32_t id = 1; any && id < limit; id++) {
        const Term *term = &formula->terms[id];
        if (term->guessed)
            formula->digits[formula->log->input.data[term->first]] = (uint8_t)term->logged;
    }
    return formula->other_paths = any;
}

bool guess_apply(Trial *trial, Guess guess, uint32_t count) {
    static const uint8_t bases[] = {[GUESS_DECIMAL] = 10,
                                    [GUESS_HEXADECIMAL] = 16,
                                    [GUESS_OCTAL] = 8,
                                    [GUESS_VARINT] = NUMERAL_VARINT};
    Formula *formula = &trial->formula;
    trial->fuel -= count;
    if (!(guess < COUNT_OF(bases) ? guess_numerals(formula, bases[guess], count)
                                  : guess_digits(formula, guess, count)))
        return false;
    for (uint32_t id = 1; id < formula->count; id++) {
        Term *term = &formula->terms[id];
        if (!term_is_leaf(term) && !term->guessed)
            term_derive(term, &formula->terms[term->left], &formula->terms[term->right]);
    }
    return true;
}
