#include "elf/lines.h"

#include "elf/address_search.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct LineRow {
    uint64_t address;
    size_t order; /* among rows of one address, the last counts */
    CodeLine line;
} LineRow;

struct Lines {
    Dwarf *dwarf;
    LIST(LineRow) rows;
};

static void add_unit(Lines *lines, Dwarf_Die *unit) {
    Dwarf_Lines *table = NULL;
    size_t count = 0;
    if (dwarf_getsrclines(unit, &table, &count) != 0)
        return;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *entry = dwarf_onesrcline(table, i);
        LineRow row = {0};
        int number = 0;
        bool ends = false;
        dwarf_lineaddr(entry, &row.address);
        dwarf_lineno(entry, &number);
        dwarf_lineendsequence(entry, &ends);
        row.order = ends ? 0 : lines->rows.count + 1;
        if (!ends && number > 0)
            row.line = (CodeLine){dwarf_linesrc(entry, NULL, NULL), folder, (unsigned)number};
        LIST_ADD(&lines->rows, row);
    }
}

static int by_address_and_order(const void *left, const void *right) {
    const LineRow *a = left, *b = right;
    return a->address != b->address ? address_search_order(a, b)
                                    : (a->order > b->order) - (a->order < b->order);
}

Lines *lines_read(const Image *image) {
    Lines *lines = memory_new(1, sizeof *lines);
    /* libdw would open whatever path that section names. */
    if (!image_section(image, ".gnu_debugaltlink"))
        lines->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    /* A row takes a byte of the file at least, unless crafted units share their table. */
    while (lines->dwarf && lines->rows.count < image->file.size &&
           dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
        add_unit(lines, &die);
    if (lines->rows.count)
        qsort(lines->rows.items, lines->rows.count, sizeof(LineRow), by_address_and_order);
    return lines;
}

void lines_free(Lines *lines) {
    dwarf_end(lines->dwarf);
    free(lines->rows.items);
    free(lines);
}

CodeLine lines_find(const Lines *lines, uint64_t address) {
    size_t after = SEARCH(&lines->rows, address, address + 1);
    return after ? lines->rows.items[after - 1].line : (CodeLine){0};
}
