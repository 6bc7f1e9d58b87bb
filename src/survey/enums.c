#include "survey/enums.h"

#include "base/hash.h"
#include "base/rng.h"
#include "elf/image.h"
#include "survey/source_code.h"

#include <ctype.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#define MAX_DEPTH 32U
/* Enumerators of one name, in different enums, that are looked at. */
#define MAX_NAMESAKES 64U

typedef struct Enumerator {
    char *name;
    uint64_t value;
    uint32_t first, count; /* of its enum's */
    uint32_t namesake;     /* the index of an earlier one with this name, plus 1 */
} Enumerator;

struct Enums {
    LIST(Enumerator) all;
    Map by_name; /* to the last one's index, plus 1 */
    Map seen;    /* has the hash of each enum, which every unit that uses it repeats */
};

Enums *enums_new(void) {
    return memory_new(1, sizeof(Enums));
}

static void drop_from(Enums *enums, size_t first) {
    while (enums->all.count > first)
        free(enums->all.items[--enums->all.count].name);
}

void enums_free(Enums *enums) {
    if (!enums)
        return;
    drop_from(enums, 0);
    free(enums->all.items);
    map_free(&enums->by_name);
    map_free(&enums->seen);
    free(enums);
}

static uint64_t hash_text(const char *text) {
    return hash_bytes((Bytes){(const uint8_t *)text, strlen(text)});
}

static bool is_word_byte(uint8_t byte) {
    return isalnum(byte) || byte == '_';
}

static void add_enum(Enums *enums, Dwarf_Die *type) {
    size_t first = enums->all.count;
    uint64_t hash = 0;
    Dwarf_Die member;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        const char *name = dwarf_diename(&member), *letter = name;
        Dwarf_Attribute attribute;
        Dwarf_Word value = 0;
        while (letter && is_word_byte((uint8_t)*letter))
            letter++;
        if (letter == name || *letter || dwarf_tag(&member) != DW_TAG_enumerator ||
            dwarf_formudata(dwarf_attr(&member, DW_AT_const_value, &attribute), &value) != 0)
            continue;
        LIST_ADD(&enums->all, (Enumerator){memory_format("%s", name), .value = value});
        hash = rng_mix(hash + hash_text(name)) + value;
    }
    if ((*map_at(&enums->seen, hash))++)
        drop_from(enums, first);
    for (size_t i = first; i < enums->all.count; i++) {
        Enumerator *one = &enums->all.items[i];
        uint32_t *last = map_at(&enums->by_name, hash_text(one->name));
        one->first = (uint32_t)first;
        one->count = (uint32_t)(enums->all.count - first);
        one->namesake = *last;
        *last = (uint32_t)i + 1;
    }
}

static void add_below(Enums *enums, Dwarf_Die *parent, unsigned depth) {
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_enumeration_type)
            add_enum(enums, &die);
        else if (depth < MAX_DEPTH && dwarf_tag(&die) != DW_TAG_inlined_subroutine)
            add_below(enums, &die, depth + 1);
}

void enums_read(Enums *enums, const char *path) {
    Image *image = image_open(path, &(Error){0});
    if (!image)
        return;
    /* libdw would open whatever path that section names. */
    Dwarf *dwarf = image_section(image, ".gnu_debugaltlink")
                       ? NULL
                       : dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
        add_below(enums, &die, 0);
    dwarf_end(dwarf);
    image_close(image);
}

static bool is_word(Bytes token, const char *word) {
    return bytes_equal(token, (Bytes){(const uint8_t *)word, strlen(word)});
}

/* The size of the comment or the quoted text that `rest` starts with, or 0. */
static size_t skipped_size(Bytes rest) {
    const uint8_t *text = rest.data;
    if (rest.size > 1 && text[0] == '/' && (text[1] == '*' || text[1] == '/')) {
        const char *closer = text[1] == '*' ? "*/" : "\n";
        const uint8_t *end = memmem(text + 2, rest.size - 2, closer, strlen(closer));
        return end ? (size_t)(end - text) + strlen(closer) : rest.size;
    }
    if (text[0] != '"' && text[0] != '\'')
        return 0;
    size_t size = 1;
    while (size < rest.size && text[size] != text[0] && text[size] != '\n')
        size += text[size] == '\\' ? 2 : 1;
    return MIN(size + 1, rest.size);
}

/* Takes a word, a number or one other byte. Empty at the end. */
static Bytes take_token(Bytes *rest) {
    for (size_t size; rest->size && (size = isspace(*rest->data) ? 1 : skipped_size(*rest));)
        *rest = (Bytes){rest->data + size, rest->size - size};
    if (!rest->size)
        return *rest;
    Bytes token = {rest->data, 1};
    while (is_word_byte(*token.data) && token.size < rest->size &&
           is_word_byte(token.data[token.size]))
        token.size++;
    *rest = (Bytes){rest->data + token.size, rest->size - token.size};
    return token;
}

typedef struct EnumVote {
    const Site *site;
    SiteEnum result;
    Map votes; /* by an enum's first index */
    uint32_t most;
    bool refuses_zero;
} EnumVote;

static bool is_same(uint64_t a, uint64_t b, unsigned bits) {
    return (a ^ b) << (64 - bits) == 0;
}

static bool is_constant_of(const Site *site, uint64_t value) {
    for (uint32_t i = 0; i < site->outcomes - 1; i++)
        if (is_same(site->constants[i], value, site->bits))
            return true;
    return false;
}

static void vote_for(EnumVote *vote, Bytes word) {
    const Enums *enums = vote->result.enums;
    uint32_t next = map_get(&enums->by_name, hash_bytes(word));
    for (unsigned looked = 0; next && looked < MAX_NAMESAKES; looked++) {
        const Enumerator *one = &enums->all.items[next - 1];
        if (is_constant_of(vote->site, one->value) && (one->value || !vote->refuses_zero) &&
            !(*map_at(&vote->result.mentioned, next - 1))++ &&
            ++*map_at(&vote->votes, one->first) > vote->most) {
            vote->most++;
            vote->result.first = one->first;
            vote->result.count = one->count;
        }
        next = one->namesake;
    }
}

/* `rest` follows the word `switch`. The cases of an inner switch are not its own. */
static void vote_by_cases(EnumVote *vote, Bytes rest) {
    size_t depth = 0, inner = SIZE_MAX; /* the depth at which an inner one began */
    bool is_in_label = false;
    for (Bytes token; (token = take_token(&rest)).size;) {
        depth += is_word(token, "{");
        if (is_word(token, "}") && depth-- <= 1)
            return;
        if (is_word(token, "}") && depth <= inner)
            inner = SIZE_MAX;
        if (is_word(token, "switch"))
            inner = MIN(inner, depth);
        if (is_word(token, ":") && rest.size && *rest.data == ':')
            take_token(&rest);
        else if (is_word(token, ":") || is_word(token, "case"))
            is_in_label = is_word(token, "case") && inner == SIZE_MAX;
        else if (is_in_label)
            vote_for(vote, token);
    }
}

/* The optimiser makes a switch of a row of conditions, and gives it the first one's line. The rest
 * of the block has other names too, so most cases must be among them. */
static void vote_by_block(EnumVote *vote, Bytes rest) {
    size_t depth = 0;
    for (Bytes token; (token = take_token(&rest)).size;) {
        depth += is_word(token, "{");
        if (is_word(token, "}") && !depth--)
            break;
        vote_for(vote, token);
    }
    if (vote->most < 2 || 2 * vote->most < vote->site->outcomes)
        vote->result.count = 0;
}

static Bytes to_end(Bytes source, const uint8_t *start) {
    return (Bytes){start, (size_t)(source.data + source.size - start)};
}

SiteEnum enums_of_site(const Enums *enums, const Site *site, Bytes source) {
    EnumVote vote = {site, .result = {enums, .bits = site->bits}};
    Bytes line = source_code_line(source, site->line), rest = line;
    if (!site->constants || !line.size || site->bits == 1 || site->flags & MIRAGE_SITE_ADDRESS ||
        (site->kind != MIRAGE_SITE_SWITCH && !site_is_equality(site)))
        return vote.result;
    /* Beside `kind == FIRST`, a bare `count` is a compare with 0 as well. */
    vote.refuses_zero =
        site->kind != MIRAGE_SITE_SWITCH &&
        (memmem(line.data, line.size, "&&", 2) || memmem(line.data, line.size, "||", 2));
    Bytes token;
    while ((token = take_token(&rest)).size && !is_word(token, "switch"))
        vote_for(&vote, token);
    if (token.size)
        vote_by_cases(&vote, to_end(source, rest.data));
    else if (site->kind == MIRAGE_SITE_SWITCH && !vote.most)
        vote_by_block(&vote, to_end(source, line.data + (*line.data == '}')));
    map_free(&vote.votes);
    return vote.result;
}

void site_enum_free(SiteEnum *own) {
    map_free(&own->mentioned);
}

/* Of two names for one value, the one in the source is taken. */
const char *site_enum_name(const SiteEnum *own, uint64_t value) {
    const char *name = NULL;
    for (uint32_t i = own->first; i < own->first + own->count; i++) {
        const Enumerator *one = &own->enums->all.items[i];
        if (is_same(one->value, value, own->bits) && (!name || map_get(&own->mentioned, i)))
            name = one->name;
    }
    return name;
}
