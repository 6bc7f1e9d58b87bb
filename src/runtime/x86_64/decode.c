#include "runtime/x86_64/decode.h"

#define LONGEST 15U

/* What follows each opcode, sixteen to a row:
 *
 *   .  nothing         m  a ModRM byte and its address     p  it is a prefix
 *   b  8 bits          B  `m` and `b`                      r  it is a REX prefix
 *   w  16 bits         Z  `m` and `z`                      +  it leads to another table
 *   e  24 bits         t  `m`, and for a test `b` or `z`   x  it is unknown
 *   z  16 or 32 bits   j  a distance of 8 bits
 *   v  up to 64 bits   J  a distance of 32 bits
 *   a  an address */
static const char first_table[] = "mmmmbzxxmmmmbzx+"
                                  "mmmmbzxxmmmmbzxx"
                                  "mmmmbzpxmmmmbzpx"
                                  "mmmmbzpxmmmmbzpx"
                                  "rrrrrrrrrrrrrrrr"
                                  "................"
                                  "xx+mppppzZbB...."
                                  "jjjjjjjjjjjjjjjj"
                                  "BZxBmmmmmmmmmmmm"
                                  "..........x....."
                                  "aaaa....bz......"
                                  "bbbbbbbbvvvvvvvv"
                                  "BBw.++BZe.w..bx."
                                  "mmmmxxx.mmmmmmmm"
                                  "jjjjbbbbJJxj...."
                                  "p.pp..tt......mm";

/* After 0x0f. */
static const char second_table[] = "mmmmx.....x.xm.x"
                                   "mmmmmmmmmmmmmmmm"
                                   "xxxxxxxxmmmmmmmm"
                                   "......x.+x+xxxxx"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "BBBBmmm.xxxxmmmm"
                                   "JJJJJJJJJJJJJJJJ"
                                   "mmmmmmmmmmmmmmmm"
                                   "...mBmxx...mBmmm"
                                   "mmmmmmmmmmBmmmmm"
                                   "mmBmBBBm........"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm";

typedef struct Decoder {
    const uint8_t *code;
    size_t used, room;
    bool short_operand, short_address, wide;
    unsigned opcode;    /* with 0x0f00 for the second table, and 0 for all later ones */
    unsigned extension; /* the middle of the ModRM byte */
} Decoder;

static uint8_t take(Decoder *decoder) {
    return decoder->used++ < decoder->room ? decoder->code[decoder->used - 1] : 0;
}

/* After the first byte of a VEX or an EVEX prefix. */
static char read_vector_opcode(Decoder *decoder, uint8_t first) {
    uint8_t second = take(decoder);
    unsigned table = first == 0xc5 ? 1 : second & (first == 0xc4 ? 0x1f : 0x07);
    decoder->used += first == 0xc5 ? 0 : first == 0xc4 ? 1 : 2;
    uint8_t opcode = take(decoder);
    decoder->opcode = 0;
    if (table == 1)
        return (char)(opcode == 0x77 ? '.' : second_table[opcode] == 'B' ? 'B' : 'm');
    return (char)(table == 3 ? 'B' : table == 2 || table == 5 || table == 6 ? 'm' : 'x');
}

/* Returns the opcode's letter. */
static char read_opcode(Decoder *decoder) {
    uint8_t byte = take(decoder);
    for (; first_table[byte] == 'p' || first_table[byte] == 'r'; byte = take(decoder)) {
        decoder->short_operand |= byte == 0x66;
        decoder->short_address |= byte == 0x67;
        decoder->wide = (byte & 0xf8) == 0x48;
    }
    decoder->opcode = byte;
    if (first_table[byte] != '+')
        return first_table[byte];
    if (byte != 0x0f)
        return read_vector_opcode(decoder, byte);
    byte = take(decoder);
    decoder->opcode = second_table[byte] == '+' ? 0 : 0x0f00U | byte;
    if (decoder->opcode)
        return second_table[byte];
    take(decoder);
    return byte == 0x3a ? 'B' : 'm';
}

static void read_address(Decoder *decoder, Decoded *decoded) {
    unsigned byte = take(decoder), mode = byte >> 6, base = byte & 7;
    decoder->extension = byte >> 3 & 7;
    if (mode == 3)
        return;
    if (mode == 0 && base == 5)
        decoded->relative_at = (uint8_t)decoder->used;
    if (base == 4)
        base = take(decoder) & 7;
    decoder->used += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
}

static size_t size_of_constant(const Decoder *decoder, char letter) {
    size_t usual = decoder->short_operand && !decoder->wide ? 2 : 4;
    switch (letter) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'J':
        return 4;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return decoder->wide ? 8 : usual;
    case 'a':
        return decoder->short_address ? 4 : 8;
    case 't':
        return decoder->extension > 1 ? 0 : decoder->opcode & 1 ? usual : 1;
    default:
        return 0;
    }
}

static DecodedKind kind_of(const Decoder *decoder, const Decoded *decoded) {
    unsigned opcode = decoder->opcode, row = opcode >> 4;
    if (row == 0x7 || row == 0xf8)
        return DECODED_BRANCH;
    if (opcode == 0xc3)
        return DECODED_RETURN;
    if (opcode == 0xff && decoder->extension >= 2 && decoder->extension <= 5)
        return decoder->extension >= 4 ? DECODED_INDIRECT_JUMP : DECODED_OTHER;
    bool leaves = decoded->goal || opcode == 0xc2 || (opcode >= 0xca && opcode <= 0xcf);
    bool traps = opcode == 0xf1 || opcode == 0xf4 || opcode == 0x0fb9 || opcode == 0x0fff ||
                 (opcode >= 0x0f05 && opcode <= 0x0f0b) || opcode == 0x0f34 || opcode == 0x0f35;
    return leaves || traps || (decoded->relative_at && decoder->short_address) ? DECODED_OTHER
                                                                               : DECODED_PLAIN;
}

bool mirage_decode(uintptr_t address, uintptr_t end, Decoded *decoded) {
    Decoder decoder = {.code = (const uint8_t *)address,
                       .room = end - address < LONGEST ? end - address : LONGEST};
    *decoded = (Decoded){.address = address};
    char letter = read_opcode(&decoder);
    if (letter == 'm' || letter == 'B' || letter == 'Z' || letter == 't')
        read_address(&decoder, decoded);
    size_t constant = size_of_constant(&decoder, letter);
    decoder.used += constant;
    /* The second is AMD's prefix for vectors. */
    if (letter == 'x' || (decoder.opcode == 0x8f && decoder.extension) ||
        decoder.used > decoder.room)
        return false;
    decoded->size = (uint8_t)decoder.used;
    bool begins_transaction = decoder.opcode == 0xc7 && decoder.extension == 7;
    if (letter == 'j' || letter == 'J' || begins_transaction) {
        uint64_t distance = 0;
        for (size_t i = 1; i <= constant; i++)
            distance |= (uint64_t)decoder.code[decoder.used - i] << (64 - 8 * i);
        decoded->goal =
            address + decoder.used + (uintptr_t)((int64_t)distance >> (64 - 8 * constant));
    }
    decoded->kind = kind_of(&decoder, decoded);
    decoded->condition = decoder.opcode & 0xf;
    return true;
}
