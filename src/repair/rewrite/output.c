#include "repair/rewrite/output.h"

#include "base/number.h"
#include "repair/rewrite/dynamic.h"

#include <string.h>

#define PAGE 4096U
/* Leaves half of what 32 bits reach for the new segment. */
#define MAX_ADDRESS (UINT64_C(1) << 30)
#define NEW_SECTIONS 5

typedef LIST(Elf64_Phdr) ProgramHeaders;

typedef struct SectionTable {
    LIST(Elf64_Shdr) headers;
    Buffer names;
} SectionTable;

static uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

static void append(Buffer *file, size_t alignment, const void *data, size_t size) {
    buffer_resize(file, align_up(file->size, alignment));
    buffer_append(file, (Bytes){data, size});
}

static const Elf64_Phdr *last_load(const Image *image) {
    const Elf64_Phdr *last = NULL;
    for (size_t i = 0; i < image->segments.count; i++) {
        const Elf64_Phdr *segment = &image->segments.items[i];
        if (segment->p_type == PT_LOAD && (!last || segment->p_vaddr >= last->p_vaddr))
            last = segment;
    }
    return last;
}

static void index_relocations(Output *output) {
    AddressSpan table = dynamic_table(output->image, DT_RELA, DT_RELASZ);
    const uint8_t *entry = output_at(output, table.start, table.end - table.start);
    size_t count = entry ? (table.end - table.start) / sizeof(Elf64_Rela) : 0;
    for (; count > 0; count--, entry += sizeof(Elf64_Rela))
        *map_at(&output->relocations, number_read(entry, 8, false)) = entry - output->file.data;
}

bool output_open(Output *output, const Image *image, size_t zeros, Error *error) {
    *output = (Output){.image = image};
    const Elf64_Phdr *last = last_load(image);
    if (!last || last->p_vaddr > MAX_ADDRESS || last->p_memsz > MAX_ADDRESS - last->p_vaddr ||
        image->file.size > UINT32_MAX)
        return error_set(error, "it spans over 1 GB, so that new code could not reach the old");
    if (zeros && !(last->p_flags & PF_W))
        return error_set(error, "its last segment is not writable, and cannot hold new guards");
    if (image->sections.count + NEW_SECTIONS >= SHN_LORESERVE ||
        image->segments.count + 2 >= PN_XNUM)
        return error_set(error, "it has too many sections or segments to add any");
    uint64_t end = align_up(last->p_vaddr + last->p_memsz, sizeof(uint64_t));
    output->zeros = (AddressSpan){end, end + zeros};
    if (image->header.e_type == ET_EXEC || image_segment(image, PT_INTERP))
        output->entry = image->header.e_entry;
    output->address = align_up(output->zeros.end, PAGE) + (output->entry ? OUTPUT_HUGE_PAGE : 0);
    buffer_assign(&output->file, buffer_bytes(&image->file));
    index_relocations(output);
    return true;
}

void output_free(Output *output) {
    buffer_free(&output->file);
    map_free(&output->relocations);
}

uint8_t *output_at(Output *output, uint64_t address, size_t size) {
    Bytes bytes = image_bytes(output->image, address);
    if (bytes.size == 0 || bytes.size < size)
        return NULL;
    return output->file.data + (bytes.data - output->image->file.data);
}

void output_set_pointer(Output *output, uint64_t address, uint64_t value) {
    uint8_t *pointer = output_at(output, address, sizeof value);
    if (!pointer)
        return;
    memcpy(pointer, &value, sizeof value);
    uint32_t offset = map_get(&output->relocations, address);
    Elf64_Rela relocation = {address, ELF64_R_INFO(0, R_X86_64_RELATIVE), (int64_t)value};
    if (offset)
        memcpy(output->file.data + offset, &relocation, sizeof relocation);
}

uint16_t output_text_section(const Output *output) {
    return (uint16_t)output->image->sections.count;
}

static Elf64_Phdr program_header(uint32_t type, uint32_t flags, AddressSpan span, uint64_t bias,
                                 uint64_t alignment) {
    uint64_t size = span.end - span.start;
    return (Elf64_Phdr){type, flags, span.start - bias, span.start, span.start,
                        size, size,  alignment};
}

/* Notes are the only headers that no loader needs: it finds properties by PT_GNU_PROPERTY. Their
 * sections stay. Drops `count` of them, or none if there are fewer. */
static void drop_notes(ProgramHeaders *headers, size_t count) {
    size_t notes = 0;
    for (size_t i = 0; i < headers->count; i++)
        notes += headers->items[i].p_type == PT_NOTE;
    size_t kept = 0;
    size_t unwanted = notes < count ? 0 : count;
    for (size_t i = 0; i < headers->count; i++)
        if (unwanted && headers->items[i].p_type == PT_NOTE)
            unwanted--;
        else
            headers->items[kept++] = headers->items[i];
    headers->count = kept;
}

/* The old headers, and then a place for the new PT_LOAD, which must follow the others. `bias`
 * leads from offsets to addresses in the new segment. */
static ProgramHeaders list_segments(const Output *output, const Segment *segment, uint64_t bias) {
    const Image *image = output->image;
    const Elf64_Phdr *last = last_load(image);
    ProgramHeaders headers = {0};
    for (size_t i = 0; i < image->segments.count; i++) {
        Elf64_Phdr header = image->segments.items[i];
        if (&image->segments.items[i] == last && output->zeros.end > output->zeros.start)
            header.p_memsz = output->zeros.end - header.p_vaddr;
        if (header.p_type != PT_GNU_EH_FRAME)
            LIST_ADD(&headers, header);
    }
    LIST_ADD(&headers, program_header(PT_GNU_EH_FRAME, PF_R, segment->search_table, bias, 4));
    LIST_ADD(&headers, (Elf64_Phdr){0});
    if (headers.count > image->segments.count)
        drop_notes(&headers, headers.count - image->segments.count);
    return headers;
}

/* The table stays where it is if it fits. Else it ends the new segment. */
static void write_segments(Output *output, const Segment *segment, uint64_t bias,
                           Elf64_Ehdr *header) {
    ProgramHeaders headers = list_segments(output, segment, bias);
    size_t size = headers.count * sizeof(Elf64_Phdr);
    if (headers.count > output->image->segments.count ||
        header->e_phoff > output->image->file.size - MIN(size, output->image->file.size)) {
        header->e_phoff = align_up(output->file.size, sizeof(uint64_t));
        buffer_resize(&output->file, header->e_phoff + size);
        AddressSpan table = {header->e_phoff + bias, output->file.size + bias};
        for (size_t i = 0; i < headers.count; i++)
            if (headers.items[i].p_type == PT_PHDR)
                headers.items[i] = program_header(PT_PHDR, PF_R, table, bias, sizeof(uint64_t));
    }
    AddressSpan loaded = {output->address, output->file.size + bias};
    headers.items[headers.count - 1] = program_header(PT_LOAD, PF_R | PF_X, loaded, bias, PAGE);
    header->e_phnum = (uint16_t)headers.count;
    memcpy(output->file.data + header->e_phoff, headers.items, size);
    free(headers.items);
}

static void add_section(SectionTable *table, const char *name, const char *suffix,
                        Elf64_Shdr header) {
    header.sh_name = (uint32_t)table->names.size;
    append(&table->names, 1, name, strlen(name));
    append(&table->names, 1, suffix, strlen(suffix) + 1);
    LIST_ADD(&table->headers, header);
}

static Elf64_Shdr section_header(AddressSpan span, uint64_t flags, uint64_t bias,
                                 uint64_t alignment) {
    return (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                        .sh_flags = SHF_ALLOC | flags,
                        .sh_addr = span.start,
                        .sh_offset = span.start - bias,
                        .sh_size = span.end - span.start,
                        .sh_addralign = alignment};
}

static SectionTable list_sections(const Output *output, const Segment *segment, uint64_t bias) {
    SectionTable table = {0};
    for (size_t i = 0; i < output->image->sections.count; i++) {
        const Section *section = &output->image->sections.items[i];
        /* Debuggers find the unwind tables by these names. */
        bool replaced =
            strcmp(section->name, ".eh_frame") == 0 || strcmp(section->name, ".eh_frame_hdr") == 0;
        add_section(&table, section->name, replaced ? ".original" : "", section->header);
    }
    add_section(&table, OUTPUT_TEXT_SECTION, "",
                section_header(segment->text, SHF_EXECINSTR, bias, 16));
    if (segment->exceptions.end > segment->exceptions.start)
        add_section(&table, ".gcc_except_table", ".repaired",
                    section_header(segment->exceptions, 0, bias, 4));
    add_section(&table, ".eh_frame", "", section_header(segment->frames, 0, bias, 8));
    add_section(&table, ".eh_frame_hdr", "", section_header(segment->search_table, 0, bias, 4));
    if (output->zeros.end > output->zeros.start) {
        const Elf64_Phdr *last = last_load(output->image);
        Elf64_Shdr zeros = section_header(output->zeros, SHF_WRITE, 0, 4);
        zeros.sh_type = SHT_NOBITS;
        zeros.sh_offset = last->p_offset + last->p_filesz;
        add_section(&table, ".bss", ".repaired", zeros);
    }
    return table;
}

static void write_sections(Output *output, const Segment *segment, uint64_t bias,
                           Elf64_Ehdr *header) {
    SectionTable table = list_sections(output, segment, bias);
    table.headers.items[header->e_shstrndx].sh_offset = output->file.size;
    table.headers.items[header->e_shstrndx].sh_size = table.names.size;
    append(&output->file, 1, table.names.data, table.names.size);
    header->e_shoff = align_up(output->file.size, sizeof(uint64_t));
    header->e_shnum = (uint16_t)table.headers.count;
    append(&output->file, sizeof(uint64_t), table.headers.items,
           table.headers.count * sizeof(Elf64_Shdr));
    free(table.headers.items);
    buffer_free(&table.names);
}

bool output_finish(Output *output, const Segment *segment, Error *error) {
    if (output->address + segment->bytes.size > INT32_MAX)
        return error_set(error, "it would span over 2 GB, which its jumps cannot reach");
    Elf64_Ehdr header = output->image->header;
    if (output->entry)
        header.e_entry = output->entry;
    output->offset = align_up(output->file.size, PAGE);
    uint64_t bias = output->address - output->offset;
    append(&output->file, PAGE, segment->bytes.data, segment->bytes.size);
    write_segments(output, segment, bias, &header);
    output->size = align_up(output->file.size - output->offset, PAGE);
    if (header.e_shstrndx != SHN_UNDEF && header.e_shstrndx < output->image->sections.count)
        write_sections(output, segment, bias, &header);
    memcpy(output->file.data, &header, sizeof header);
    return true;
}
