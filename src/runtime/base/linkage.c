#include "runtime/base/linkage.h"

#include "runtime/base/system.h"

#include <link.h>
#include <sys/mman.h>

typedef struct Redirection {
    const void *function;
    void *replacement;
    bool found;
} Redirection;

typedef struct Linkage {
    const Elf64_Rela *relocations;
    size_t count;
    Range sealed; /* the pages that the loader made read-only */
} Linkage;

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
        for (const Elf64_Dyn *entry = address_pointer(start); entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_JMPREL)
                linkage.relocations = address_pointer(entry->d_un.d_ptr);
            if (entry->d_tag == DT_PLTRELSZ)
                linkage.count = entry->d_un.d_val / sizeof(Elf64_Rela);
        }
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

static int redirect(struct dl_phdr_info *image, size_t size, void *context) {
    (void)size;
    Redirection *wanted = context;
    Linkage linkage = find_linkage(image);
    for (size_t i = 0; linkage.relocations && i < linkage.count; i++) {
        void **slot = address_pointer(image->dlpi_addr + linkage.relocations[i].r_offset);
        wanted->found |= *slot == wanted->function;
        if (*slot == wanted->function && wanted->replacement)
            write_slot(slot, wanted->replacement, linkage.sealed);
    }
    return 0;
}

bool mirage_linkage_redirect(const void *function, void *replacement) {
    Redirection wanted = {function, replacement, false};
    dl_iterate_phdr(redirect, &wanted);
    return wanted.found;
}
