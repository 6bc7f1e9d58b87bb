#include "runtime/base/linkage.h"

#include "runtime/base/system.h"

#include <link.h>
#include <sys/mman.h>

typedef struct Linkage {
    const Elf64_Rela *relocations;
    size_t count;
    const Elf64_Sym *symbols;
    const char *names;
    Range sealed; /* the pages that the loader made read-only */
} Linkage;

static void read_entry(Linkage *linkage, const Elf64_Dyn *entry) {
    if (entry->d_tag == DT_JMPREL)
        linkage->relocations = address_pointer(entry->d_un.d_ptr);
    if (entry->d_tag == DT_PLTRELSZ)
        linkage->count = entry->d_un.d_val / sizeof(Elf64_Rela);
    if (entry->d_tag == DT_SYMTAB)
        linkage->symbols = address_pointer(entry->d_un.d_ptr);
    if (entry->d_tag == DT_STRTAB)
        linkage->names = address_pointer(entry->d_un.d_ptr);
}

static Linkage find_linkage(const struct dl_phdr_info *image) {
    Linkage linkage = {0};
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &image->dlpi_phdr[i];
        uintptr_t start = image->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            linkage.sealed = (Range){page_floor(start), page_floor(start + segment->p_memsz)};
        /* The loader has made the addresses absolute if it could write them. */
        if (segment->p_type != PT_DYNAMIC || !(segment->p_flags & PF_W))
            continue;
        for (const Elf64_Dyn *entry = address_pointer(start); entry->d_tag != DT_NULL; entry++)
            read_entry(&linkage, entry);
    }
    return linkage;
}

static void write_slot(void **slot, void *function, Range sealed) {
    uintptr_t page = page_floor((uintptr_t)slot);
    bool is_sealed = sealed.start <= page && page < sealed.end;
    if (is_sealed && SYSCALL(SYS_mprotect, page, MIRAGE_PAGE, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = function;
    if (is_sealed)
        SYSCALL(SYS_mprotect, page, MIRAGE_PAGE, PROT_READ);
}

typedef struct LinkageVisit {
    ImportChooser *choose;
    void *context;
} LinkageVisit;

static const Elf64_Sym *symbol_at(const Linkage *linkage, size_t index) {
    return &linkage->symbols[ELF64_R_SYM(linkage->relocations[index].r_info)];
}

static bool is_instrumented(const Linkage *linkage) {
    for (size_t i = 0; i < linkage->count; i++)
        if (mirage_is_same_text(linkage->names + symbol_at(linkage, i)->st_name,
                                "__mirage_register"))
            return true;
    return false;
}

static int visit_slots(struct dl_phdr_info *image, size_t size, void *context) {
    (void)size;
    const LinkageVisit *visit = context;
    Linkage linkage = find_linkage(image);
    if (!linkage.relocations || !linkage.symbols || !linkage.names)
        return 0;
    bool instrumented = !image->dlpi_name[0] || is_instrumented(&linkage);
    for (size_t i = 0; i < linkage.count; i++) {
        const Elf64_Rela *relocation = &linkage.relocations[i];
        const Elf64_Sym *symbol = symbol_at(&linkage, i);
        if (ELF64_R_TYPE(relocation->r_info) != R_X86_64_JUMP_SLOT)
            continue;
        void **slot = address_pointer(image->dlpi_addr + relocation->r_offset);
        Import import = {linkage.names + symbol->st_name, *slot,
                         image->dlpi_name[0] && symbol->st_shndx == SHN_UNDEF, image->dlpi_name,
                         instrumented};
        void *function = visit->choose(&import, visit->context);
        if (function)
            write_slot(slot, function, linkage.sealed);
    }
    return 0;
}

void mirage_linkage_visit(ImportChooser *choose, void *context) {
    dl_iterate_phdr(visit_slots, &(LinkageVisit){choose, context});
}

typedef struct Redirection {
    const void *function;
    void *replacement;
    bool found;
} Redirection;

static void *replace_if_bound(const Import *import, void *context) {
    Redirection *wanted = context;
    wanted->found |= import->function == wanted->function;
    return import->function == wanted->function ? wanted->replacement : NULL;
}

bool mirage_linkage_redirect(const void *function, void *replacement) {
    Redirection wanted = {function, replacement, false};
    mirage_linkage_visit(replace_if_bound, &wanted);
    return wanted.found;
}
