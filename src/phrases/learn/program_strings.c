#include "phrases/learn/program_strings.h"

#include "base/map.h"
#include "base/number.h"
#include "elf/image.h"

#include <ctype.h>
#include <string.h>

#define MAX_STRINGS 32768U
#define MAX_STRING_SIZE 65536U
#define LEAST_WORD 3U
#define MAX_WORD 24U

typedef struct StringSearch {
    const Image *image;
    AddressSpan constants, tables;
    AddressSpan own_code,
        own_tables; /* of Mirage's runtime, whose strings are mostly names from libc */
    Dictionary *strings;
    Map seen; /* by address */
} StringSearch;

static Bytes section_bytes(const Image *image, AddressSpan span) {
    Bytes bytes = image_bytes(image, span.start);
    return (Bytes){bytes.data, MIN(bytes.size, span.end - span.start)};
}

/* A line that is indented belongs to the one before it. */
static void add_lines(Dictionary *strings, Bytes text) {
    for (size_t start = 0, end = 0; end < text.size; end++)
        if (end + 1 == text.size || (text.data[end] == '\n' && !isblank(text.data[end + 1]))) {
            if (end - start < DICTIONARY_MAX_TOKEN && dictionary_count(strings) < MAX_STRINGS)
                dictionary_add(strings, (Bytes){text.data + start, end + 1 - start});
            start = end + 1;
        }
}

static void add_string_at(StringSearch *search, uint64_t address) {
    if (!span_holds(search->constants, address) || (*map_at(&search->seen, address))++)
        return;
    Bytes bytes = image_bytes(search->image, address);
    size_t size = 0, most = MIN(bytes.size, MAX_STRING_SIZE);
    while (size < most && (isprint(bytes.data[size]) || isspace(bytes.data[size])))
        size++;
    if (size < bytes.size && !bytes.data[size])
        add_lines(search->strings, (Bytes){bytes.data, size});
}

/* Its stubs for libc come first. Empty if the file has no symbols. */
static AddressSpan runtime_code(const Image *image) {
    static const char stub[] = "mirage_import_", hook[] = "__mirage_";
    AddressSpan span = {0};
    for (size_t i = 0; i < image->symbols.count; i++) {
        const Symbol *symbol = &image->symbols.items[i];
        if (!span.start && strncmp(symbol->name, stub, strlen(stub)) == 0)
            span.start = symbol->address;
        if (span.start && symbol->type == STT_FUNC && symbol->address < IMAGE_IMPORTS &&
            strncmp(symbol->name, hook, strlen(hook)) == 0)
            span.end = symbol->address + symbol->size;
    }
    return span;
}

static void follow(StringSearch *search, uint64_t from, uint64_t to) {
    AddressSpan *own = &search->own_tables;
    if (!span_holds(search->own_code, from) && !span_holds(*own, from))
        add_string_at(search, to);
    else if (span_holds(search->own_code, from) && span_holds(search->tables, to))
        *own = (AddressSpan){own->end ? MIN(own->start, to) : to, MAX(own->end, to + 1)};
}

/* Looks for the bytes of `lea` from the instruction pointer, and of `mov` with a constant. What
 * only looks like those seldom points to a string, and does no harm. */
static void search_code(StringSearch *search) {
    AddressSpan span = image_section_span(search->image, ".text");
    Bytes code = section_bytes(search->image, span);
    bool is_fixed = search->image->header.e_type == ET_EXEC;
    for (size_t at = 2; at + 4 <= code.size; at++) {
        if (code.data[at - 2] == 0x8d && (code.data[at - 1] & 0xc7) == 0x05)
            follow(search, span.start + at,
                   span.start + at + 4 + (uint64_t)(int32_t)number_read(code.data + at, 4, false));
        else if (is_fixed && (code.data[at - 1] & 0xf8) == 0xb8)
            follow(search, span.start + at, number_read(code.data + at, 4, false));
    }
}

static void search_data(StringSearch *search) {
    static const char *const sections[] = {".data.rel.ro", ".data", ".rodata"};
    const Image *image = search->image;
    for (size_t i = 0; i < image->relocations.count; i++)
        follow(search, image->relocations.items[i].address, image->relocations.items[i].value);
    for (size_t i = 0; image->header.e_type == ET_EXEC && i < COUNT_OF(sections); i++) {
        AddressSpan span = image_section_span(image, sections[i]);
        Bytes data = section_bytes(image, span);
        for (size_t at = 0; at + 8 <= data.size; at += 8)
            follow(search, span.start + at, number_read(data.data + at, 8, false));
    }
}

/* Such as those in arrays of characters, and in tables of offsets. */
static void add_other_words(Dictionary *others, Bytes constants) {
    for (size_t start = 0, end = 0; end < constants.size; end++) {
        if (isalpha(constants.data[end]))
            continue;
        if (!constants.data[end] && (!start || !constants.data[start - 1]) &&
            end - start >= LEAST_WORD && end - start <= MAX_WORD &&
            dictionary_count(others) < MAX_STRINGS)
            dictionary_add(others, (Bytes){constants.data + start, end - start});
        start = end + 1;
    }
}

void program_strings_load(Dictionary *strings, Dictionary *others, const char *path) {
    Image *image = image_open(path, &(Error){0});
    if (!image)
        return;
    StringSearch search = {.image = image,
                           .constants = image_section_span(image, ".rodata"),
                           .tables = image_section_span(image, ".data.rel.ro"),
                           .own_code = runtime_code(image),
                           .strings = strings};
    search_code(&search);
    search_data(&search);
    add_other_words(others, section_bytes(image, search.constants));
    map_free(&search.seen);
    image_close(image);
}
