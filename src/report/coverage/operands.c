#include "report/coverage/operands.h"

#include "base/text.h"

#include <inttypes.h>

/* Smaller numbers are mostly sizes and counts, and larger ones tags and masks. */
#define DECIMAL_LIMIT 4096
#define MAX_LISTED_SPANS 8U

static bool is_visible(uint64_t byte) {
    return byte >= ' ' && byte < 0x7f;
}

static void add_character(uint8_t byte, char quote, Buffer *text) {
    if (byte == '\\' || byte == (uint8_t)quote)
        text_add(text, "\\%c", byte);
    else
        text_add(text, is_visible(byte) ? "%c" : "\\x%02x", byte);
}

void operand_add_number(const Site *site, uint64_t bits, Buffer *text) {
    long double number = operand_gap_number(site, bits);
    int64_t as_signed = (int64_t)(bits << (64 - site->bits)) >> (64 - site->bits);
    /* An equality does not say whether its operands have a sign. */
    bool signless = site->kind == MIRAGE_SITE_SWITCH || site_is_equality(site);
    if (site->kind == MIRAGE_SITE_FLOAT)
        text_add(text, "%.*Lg", site->bits == 32 ? 9 : 17, number);
    else if (site->bits == 1)
        text_add(text, "%s", bits ? "true" : "false");
    else if (number < 0 ||
             (signless && site->bits >= 32 && as_signed < 0 && as_signed > -DECIMAL_LIMIT))
        text_add(text, "%" PRId64, as_signed);
    else
        text_add(text, bits <= DECIMAL_LIMIT ? "%" PRIu64 : "0x%" PRIx64, bits);
    if (site->bits == 8 && is_visible(bits)) {
        text_add(text, " ('");
        add_character((uint8_t)bits, '\'', text);
        text_add(text, "')");
    }
}

void operand_add(const Site *site, const OperandValues *values, unsigned side, Buffer *text) {
    if (site->kind != MIRAGE_SITE_MEMORY) {
        operand_add_number(site, operand_gap_bits(values, side), text);
        return;
    }
    size_t size = values->size[side];
    size -= site->predicate & MIRAGE_STRINGS && size && !values->bytes[side][size - 1];
    text_add(text, "\"");
    for (size_t i = 0; i < size; i++)
        add_character(values->bytes[side][i], '"', text);
    text_add(text, size == MIRAGE_MAX_OPERAND ? "\"..." : "\"");
}

const char *operand_relation(const Site *site, uint32_t outcome) {
    static const char *const relations[] = {[0] = "unordered with",
                                            [MIRAGE_EQUAL] = "==",
                                            [MIRAGE_GREATER] = ">",
                                            [MIRAGE_GREATER | MIRAGE_EQUAL] = ">=",
                                            [MIRAGE_LESS] = "<",
                                            [MIRAGE_LESS | MIRAGE_EQUAL] = "<=",
                                            [MIRAGE_LESS | MIRAGE_GREATER] = "!=",
                                            [MIRAGE_UNORDERED - 1] = "ordered with"};
    if (site->kind == MIRAGE_SITE_MEMORY && site->predicate & MIRAGE_SEARCH)
        return outcome ? "containing" : "without";
    if (site->kind == MIRAGE_SITE_MEMORY || site->kind == MIRAGE_SITE_SWITCH)
        return outcome ? "==" : "!=";
    return relations[operand_gap_relations(site, outcome) % MIRAGE_UNORDERED];
}

static void add_offsets(const Origins *origins, Buffer *text) {
    size_t start = text->size, spans = 0;
    text_add(text, origins->count == 1 ? "byte " : "bytes ");
    for (uint32_t i = 0; i < origins->count; spans++) {
        uint32_t first = origins->offsets[i++], last = first;
        while (i < origins->count && origins->offsets[i] == last + 1)
            last = origins->offsets[i++];
        text_add(text, "%s%u", spans ? ", " : "", first);
        if (last != first)
            text_add(text, "-%u", last);
    }
    if (spans > MAX_LISTED_SPANS || (spans > 1 && origins->count == MAX_ORIGINS)) {
        text->size = start;
        text_add(text, "many of the bytes %u-%u", origins->first, origins->last);
    }
}

void operand_add_origins(const Origins *origins, Buffer *text) {
    if (origins->count)
        add_offsets(origins, text);
    if (origins->length)
        text_add(text, "%sthe length", origins->count ? " and " : "");
}
