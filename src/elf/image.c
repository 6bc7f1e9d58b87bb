#include "elf/image.h"

#include "base/file.h"
#include "base/number.h"
#include "elf/address_search.h"

#include <gelf.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_SIZE (UINT64_C(1) << 32)
/* Linkers make about a dozen, and every look-up walks them. */
#define MAX_SEGMENTS 128U
#define ADDRESS_LIMIT (UINT64_C(1) << 47)

/* Each reader returns what is wrong with the file, or NULL. */
typedef const char *Flaw;

static bool in_file(const Image *image, uint64_t offset, uint64_t size) {
    return offset <= image->file.size && size <= image->file.size - offset;
}

static Flaw read_header(Image *image) {
    const Buffer *file = &image->file;
    if (file->size < SELFMAG || memcmp(file->data, ELFMAG, SELFMAG) != 0)
        return "is not an ELF file: name the program itself, not a script that starts it";
    if (file->size < sizeof image->header)
        return "is truncated: its ELF header is incomplete";
    memcpy(&image->header, file->data, sizeof image->header);
    const Elf64_Ehdr *header = &image->header;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return "is for another architecture: only x86-64 is supported";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "is not a program or shared library: link it first";
    if (header->e_shoff == 0 || header->e_shnum == 0)
        return "has no section headers: strip it with strip, which keeps them";
    if (!in_file(image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)) ||
        !in_file(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return "is truncated or corrupt: its tables of segments and sections lie past its end";
    if (header->e_phnum > MAX_SEGMENTS || header->e_phoff % 8 || header->e_shoff % 8)
        return "is corrupt: its ELF header is malformed";
    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)file->data, file->size);
    return image->elf ? NULL : "is corrupt: its ELF header is malformed";
}

static bool fits(uint64_t address, uint64_t size) {
    return address < ADDRESS_LIMIT && size < ADDRESS_LIMIT;
}

static Flaw read_segments(Image *image) {
    for (int i = 0; i < image->header.e_phnum; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(image->elf, i, &segment) || !fits(segment.p_vaddr, segment.p_memsz))
            return "is corrupt: a segment's header is malformed";
        if (segment.p_filesz && !in_file(image, segment.p_offset, segment.p_filesz))
            return "is truncated or corrupt: a segment lies past its end";
        LIST_ADD(&image->segments, segment);
    }
    return NULL;
}

/* NULL unless the table ends with a NUL, which makes every string in it end. */
static const char *string_at(const Image *image, size_t table, uint64_t offset) {
    if (table >= image->sections.count)
        return NULL;
    const Elf64_Shdr *header = &image->sections.items[table].header;
    if (header->sh_type != SHT_STRTAB || offset >= header->sh_size)
        return NULL;
    const char *strings = (const char *)image->file.data + header->sh_offset;
    return strings[header->sh_size - 1] ? NULL : strings + offset;
}

static Flaw read_sections(Image *image) {
    for (size_t i = 0; i < image->header.e_shnum; i++) {
        Section section = {0};
        const Elf64_Shdr *header = &section.header;
        if (!gelf_getshdr(elf_getscn(image->elf, i), &section.header) ||
            !fits(header->sh_addr, header->sh_size))
            return "is corrupt: a section's header is malformed";
        if (header->sh_type != SHT_NOBITS && !in_file(image, header->sh_offset, header->sh_size))
            return "is truncated or corrupt: a section lies past its end";
        LIST_ADD(&image->sections, section);
    }
    for (size_t i = 0; i < image->sections.count; i++) {
        Section *section = &image->sections.items[i];
        section->name = string_at(image, image->header.e_shstrndx, section->header.sh_name);
        if (!section->name)
            return "is corrupt: a section has no name";
    }
    return NULL;
}

/* Adds the first table of a type, in its own order. */
static Flaw read_symbols(Image *image, uint32_t type) {
    const Elf64_Shdr *table = NULL;
    for (size_t i = 0; i < image->sections.count && !table; i++)
        if (image->sections.items[i].header.sh_type == type)
            table = &image->sections.items[i].header;
    for (size_t i = 0; table && i < table->sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym raw;
        memcpy(&raw, image->file.data + table->sh_offset + i * sizeof raw, sizeof raw);
        Symbol symbol = {string_at(image, table->sh_link, raw.st_name), raw.st_value, raw.st_size,
                         ELF64_ST_TYPE(raw.st_info), type == SHT_DYNSYM};
        if (!symbol.name)
            return "is corrupt: a symbol has no name";
        if (raw.st_shndx == SHN_UNDEF)
            symbol.address = IMAGE_IMPORTS + i * sizeof(uint64_t);
        /* An import counts once, by its dynamic symbol. */
        if (symbol.dynamic || raw.st_shndx != SHN_UNDEF)
            LIST_ADD(&image->symbols, symbol);
    }
    return NULL;
}

/* While `symbols` is still the dynamic table as it stands in the file. */
static Flaw read_relocation_table(Image *image, const Elf64_Shdr *table) {
    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela raw;
        memcpy(&raw, image->file.data + table->sh_offset + i * sizeof raw, sizeof raw);
        Relocation relocation = {raw.r_offset, (uint64_t)raw.r_addend, NULL,
                                 ELF64_R_TYPE(raw.r_info)};
        size_t symbol = ELF64_R_SYM(raw.r_info);
        if (symbol && symbol >= image->symbols.count)
            return "is corrupt: a relocation names no symbol";
        if (symbol) {
            relocation.symbol = image->symbols.items[symbol].name;
            relocation.value += image->symbols.items[symbol].address;
        }
        LIST_ADD(&image->relocations, relocation);
    }
    return image->relocations.count > image->file.size / sizeof(Elf64_Rela)
               ? "is corrupt: its tables of relocations overlap"
               : NULL;
}

static Flaw read_relocations(Image *image) {
    Flaw flaw = NULL;
    for (size_t i = 0; i < image->sections.count && !flaw; i++) {
        const Elf64_Shdr *header = &image->sections.items[i].header;
        if (header->sh_type == SHT_RELA && (header->sh_flags & SHF_ALLOC))
            flaw = read_relocation_table(image, header);
    }
    return flaw;
}

static Flaw read_all(Image *image) {
    Flaw flaw = read_header(image);
    flaw = flaw ? flaw : read_segments(image);
    flaw = flaw ? flaw : read_sections(image);
    flaw = flaw ? flaw : read_symbols(image, SHT_DYNSYM);
    flaw = flaw ? flaw : read_relocations(image);
    return flaw ? flaw : read_symbols(image, SHT_SYMTAB);
}

static int by_symbol_address(const void *left, const void *right) {
    const Symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->name > b->name) - (a->name < b->name);
}

/* Takes over `file`. */
static Image *image_new(const char *path, Buffer file, Error *error) {
    Image *image = memory_new(1, sizeof *image);
    image->file = file;
    Flaw flaw = read_all(image);
    if (flaw) {
        error_set(error, "%s %s", path, flaw);
        image_close(image);
        return NULL;
    }
    if (image->symbols.count)
        qsort(image->symbols.items, image->symbols.count, sizeof(Symbol), by_symbol_address);
    SORT_BY_ADDRESS(&image->relocations);
    image->got = image_section_span(image, ".got");
    return image;
}

Image *image_open(const char *path, Error *error) {
    struct stat status = {0};
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > MAX_FILE_SIZE)) {
        error_set(error, "%s %s", path,
                  S_ISREG(status.st_mode) ? "has over 4 GB: strip it" : "is not a regular file");
        return NULL;
    }
    Buffer file = {0};
    buffer_resize(&file, (size_t)status.st_size); /* growing in steps would take up to twice that */
    if (file_read(path, MAX_FILE_SIZE, &file, error))
        return image_new(path, file, error);
    buffer_free(&file);
    return NULL;
}

Image *image_parse(const char *path, Bytes content, Error *error) {
    Buffer file = {0};
    buffer_assign(&file, content);
    return image_new(path, file, error);
}

void image_close(Image *image) {
    if (!image)
        return;
    elf_end(image->elf);
    free(image->segments.items);
    free(image->sections.items);
    free(image->symbols.items);
    free(image->relocations.items);
    buffer_free(&image->file);
    free(image);
}

Bytes image_bytes(const Image *image, uint64_t address) {
    for (size_t i = 0; i < image->segments.count; i++) {
        const Elf64_Phdr *segment = &image->segments.items[i];
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz)
            return (Bytes){image->file.data + segment->p_offset + offset,
                           segment->p_filesz - offset};
    }
    return (Bytes){0};
}

bool image_maps(const Image *image, uint64_t address, uint32_t flags) {
    for (size_t i = 0; i < image->segments.count; i++) {
        const Elf64_Phdr *segment = &image->segments.items[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return (segment->p_flags & flags) == flags;
    }
    return false;
}

bool image_pointer(const Image *image, uint64_t address, uint64_t *value) {
    const Relocation *relocation = image_relocation(image, address);
    if (relocation) {
        *value = relocation->value;
        return relocation->type == R_X86_64_RELATIVE || relocation->type == R_X86_64_64 ||
               relocation->type == R_X86_64_GLOB_DAT || relocation->type == R_X86_64_JUMP_SLOT;
    }
    Bytes bytes = image_bytes(image, address);
    if (bytes.size < sizeof *value)
        return false;
    *value = number_read(bytes.data, sizeof *value, false);
    return true;
}

const Elf64_Phdr *image_segment(const Image *image, uint32_t type) {
    for (size_t i = 0; i < image->segments.count; i++)
        if (image->segments.items[i].p_type == type)
            return &image->segments.items[i];
    return NULL;
}

const Section *image_section(const Image *image, const char *name) {
    for (size_t i = 0; i < image->sections.count; i++)
        if (strcmp(image->sections.items[i].name, name) == 0)
            return &image->sections.items[i];
    return NULL;
}

AddressSpan image_section_span(const Image *image, const char *name) {
    const Section *section = image_section(image, name);
    if (!section)
        return (AddressSpan){0};
    return (AddressSpan){section->header.sh_addr,
                         section->header.sh_addr + section->header.sh_size};
}

const Relocation *image_relocation(const Image *image, uint64_t address) {
    size_t at = SEARCH(&image->relocations, address, address);
    const Relocation *items = image->relocations.items;
    return at < image->relocations.count && items[at].address == address ? &items[at] : NULL;
}

const Symbol *image_symbol(const Image *image, const char *name) {
    for (size_t i = 0; i < image->symbols.count; i++)
        if (strcmp(image->symbols.items[i].name, name) == 0)
            return &image->symbols.items[i];
    return NULL;
}

size_t image_symbols_at(const Image *image, uint64_t address, const Symbol **first) {
    size_t start = SEARCH(&image->symbols, address, address);
    size_t end = SEARCH(&image->symbols, address, address + 1);
    *first = end > start ? &image->symbols.items[start] : NULL;
    return end > start ? end - start : 0;
}
