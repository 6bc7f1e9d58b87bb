#include "triage/symbols.h"

#include "abi/afl.h"
#include "abi/module.h"
#include "base/memory.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

typedef struct Range {
    uint64_t start, size;
} Range;

struct Symbols {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be read */
    bool instrumented;
    LIST(Range) tools;
};

static bool has_section(Elf *elf, const char *wanted) {
    size_t names = 0;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

static bool is_tool_name(const char *name) {
    static const char *const marks[] = {
        "__asan",        "__lsan",  "__msan",  "__tsan", "__sanitizer",
        "__interceptor", "__ubsan", "mirage_", "__afl_", "LLVMFuzzerRunDriver"};
    /* The global operators new and delete, which sanitizers replace. */
    if (strncmp(name, "_Zn", 3) == 0 || strncmp(name, "_Zd", 3) == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

/* AFL++'s runtime names its variable, and a library that it built refers to its map. */
static bool is_built_by_afl(Elf *elf) {
    static const char *const marks[] = {AFL_MAP_ENV, "__afl_area_ptr", "__afl_global_area_ptr"};
    size_t size = 0;
    const char *file = elf ? elf_rawfile(elf, &size) : NULL;
    for (size_t i = 0; file && i < COUNT_OF(marks); i++)
        if (memmem(file, size, marks[i], strlen(marks[i]) + 1))
            return true;
    return false;
}

static void find_tools(Symbols *symbols) {
    int count = dwfl_module_getsymtab(symbols->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && is_tool_name(name))
            LIST_ADD(&symbols->tools, (Range){address, symbol.st_size});
    }
}

Symbols *symbols_open(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    Symbols *symbols = memory_new(1, sizeof *symbols);
    symbols->session = dwfl_begin(&callbacks);
    if (!symbols->session)
        return symbols;
    symbols->module = dwfl_report_elf(symbols->session, path, path, -1, 0, true);
    dwfl_report_end(symbols->session, NULL, NULL);
    Dwarf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(symbols->module, &bias);
    symbols->instrumented = has_section(elf, MIRAGE_TABLE_SECTION) || is_built_by_afl(elf);
    if (symbols->instrumented)
        find_tools(symbols);
    return symbols;
}

void symbols_close(Symbols *symbols) {
    dwfl_end(symbols->session);
    free(symbols->tools.items);
    free(symbols);
}

bool symbols_instrumented(const Symbols *symbols) {
    return symbols->instrumented;
}

bool symbols_in_tool(const Symbols *symbols, uint64_t address) {
    for (size_t i = 0; i < symbols->tools.count; i++)
        if (address - symbols->tools.items[i].start < symbols->tools.items[i].size)
            return true;
    return false;
}

/* clang writes no .debug_aranges, on which libdw's own search depends. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = dwfl_module_nextcu(module, NULL, bias);
    while (unit && dwarf_haspc(unit, address - *bias) != 1)
        unit = dwfl_module_nextcu(module, unit, bias);
    return unit;
}

/* The functions around an address, outermost first. */
typedef struct Nest {
    Dwarf_Die functions[SYMBOLS_MAX_PLACES];
    size_t count;
} Nest;

static bool find_nest(Dwarf_Die *parent, Dwarf_Addr address, Nest *nest) {
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && find_nest(&child, address, nest))
            return true;
        if (dwarf_haspc(&child, address) != 1)
            continue;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            nest->functions[nest->count++] = child;
        if (nest->count < SYMBOLS_MAX_PLACES)
            find_nest(&child, address, nest);
        return true;
    }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static void find_line(Dwarf_Die *unit, Dwarf_Addr address, SourcePlace *place) {
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number = 0;
    dwarf_lineno(line, &number);
    place->file = dwarf_linesrc(line, NULL, NULL);
    place->line = (unsigned)number;
}

static void find_call_line(Dwarf_Die *unit, Dwarf_Die *inlined, SourcePlace *place) {
    Dwarf_Attribute attribute;
    Dwarf_Files *files = NULL;
    Dwarf_Word value = 0;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0 &&
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &value) == 0)
        place->file = dwarf_filesrc(files, value, NULL, NULL);
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &value) == 0)
        place->line = (unsigned)value;
}

static const char *symbol_at(Dwfl_Module *module, uint64_t address) {
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}

size_t symbols_find(Symbols *symbols, uint64_t address, SourcePlace places[SYMBOLS_MAX_PLACES]) {
    memset(places, 0, SYMBOLS_MAX_PLACES * sizeof *places);
    if (!symbols->module)
        return 1;
    Nest nest = {0};
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(symbols->module, address, &bias);
    if (unit) {
        find_line(unit, address - bias, &places[0]);
        find_nest(unit, address - bias, &nest);
    }
    for (size_t i = 0; i < nest.count; i++) {
        Dwarf_Die *function = &nest.functions[nest.count - 1 - i];
        const char *mangled = text_of(function, DW_AT_linkage_name);
        places[i].function = mangled ? mangled : text_of(function, DW_AT_name);
        places[i].folder = text_of(unit, DW_AT_comp_dir);
        if (i + 1 < nest.count)
            find_call_line(unit, function, &places[i + 1]);
    }
    size_t count = MAX(nest.count, 1);
    if (!places[count - 1].function)
        places[count - 1].function = symbol_at(symbols->module, address);
    return count;
}
