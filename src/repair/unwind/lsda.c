#include "repair/unwind/lsda.h"

#include <dwarf.h>

/* An LSDA does not record the sizes of the tables behind its call sites. They are as large as what
 * the call sites lead to. */
typedef struct Tables {
    const Image *image;
    uint8_t type_encoding;
    uint64_t actions, actions_end;
    uint64_t base;       /* types lie below it, and lists of allowed types above */
    uint64_t type_count; /* the highest index in use */
    uint64_t lists_end;
    size_t budget; /* of records to read: a malformed chain may form a loop */
    bool failed;
} Tables;

/* A chain has an action for each catch clause around a call. */
#define RECORDS_PER_CALL_SITE 1024

static bool spend(Tables *tables) {
    tables->failed |= tables->budget-- == 0;
    return !tables->failed;
}

static void measure_list(Tables *tables, uint64_t address) {
    Reader list = reader_at(tables->image, address);
    for (uint64_t type = 0; spend(tables) && (type = reader_uleb(&list));)
        tables->type_count = MAX(tables->type_count, type);
    tables->lists_end = MAX(tables->lists_end, list.address);
    tables->failed |= list.failed || tables->type_encoding == DW_EH_PE_omit;
}

static void measure_chain(Tables *tables, uint64_t address) {
    tables->budget = RECORDS_PER_CALL_SITE;
    for (int64_t step = 1; step != 0 && spend(tables);) {
        Reader action = reader_at(tables->image, address);
        tables->failed |= address < tables->actions;
        int64_t filter = reader_sleb(&action);
        address = action.address;
        step = reader_sleb(&action);
        address += (uint64_t)step;
        tables->failed |= action.failed;
        tables->actions_end = MAX(tables->actions_end, action.address);
        if (filter < 0)
            measure_list(tables, tables->base + ~(uint64_t)filter);
        else
            tables->type_count = MAX(tables->type_count, (uint64_t)filter);
    }
}

static void translate_call_site(Tables *tables, MovedPart part, const CallSite *site,
                                Writer *sites) {
    uint64_t origin = part.placement->parts[part.index].start;
    uint64_t start = placement_in_part(part, site->code.start);
    uint64_t end = placement_in_part(part, site->code.end);
    uint64_t pad = site->pad ? placement_in_part(part, site->pad) : origin;
    /* A pad at the very start would read as none. */
    tables->failed |= start == 0 || end < start || pad == 0 || (site->pad && pad == origin);
    writer_uleb(sites, start - origin);
    writer_uleb(sites, end - start);
    writer_uleb(sites, pad - origin);
    writer_uleb(sites, site->action);
    if (site->action)
        measure_chain(tables, tables->actions + site->action - 1);
}

static Tables read_header(const Image *image, uint64_t lsda) {
    Reader reader = reader_at(image, lsda);
    bool own_origin = reader_number(&reader, 1) != DW_EH_PE_omit;
    Tables tables = {.image = image, .type_encoding = reader_number(&reader, 1)};
    if (tables.type_encoding != DW_EH_PE_omit) {
        uint64_t offset = reader_uleb(&reader);
        tables.base = tables.lists_end = reader.address + offset;
    }
    reader_number(&reader, 1); /* the encoding of call sites */
    reader_take(&reader, reader_uleb(&reader));
    tables.actions = tables.actions_end = reader.address;
    tables.failed = own_origin || reader.failed;
    return tables;
}

static void copy_span(const Image *image, AddressSpan span, Writer *writer) {
    Reader reader = reader_at(image, span.start);
    buffer_append(&writer->bytes, reader_take(&reader, span.end - span.start).rest);
    writer->failed |= reader.failed;
}

/* `middle` is all from the encoding of call sites to the end of the actions. */
static void write_tables(const Tables *tables, Bytes middle, Writer *writer) {
    bool typed = tables->type_encoding != DW_EH_PE_omit;
    uint64_t count = typed ? MIN(tables->type_count, UINT32_MAX) : 0;
    uint64_t size = count * encoding_width(tables->type_encoding);
    writer_number(writer, 1, DW_EH_PE_omit);
    writer_number(writer, 1, tables->type_encoding);
    if (typed)
        writer_uleb(writer, middle.size + size);
    buffer_append(&writer->bytes, middle);
    Reader types = reader_at(tables->image, tables->base - size);
    for (uint64_t i = 0; i < count && !writer->failed; i++) {
        /* An absolute pointer that the loader relocates would stay behind. */
        writer->failed |= image_relocation(tables->image, types.address) != NULL;
        writer_pointer(writer, tables->type_encoding,
                       reader_pointer(&types, tables->type_encoding));
        writer->failed |= types.failed;
    }
    copy_span(tables->image, (AddressSpan){tables->base, tables->lists_end}, writer);
}

void lsda_translate(const Image *image, MovedPart part, Writer *writer) {
    const Frame *frame = &part.function->parts.items[part.index].frame;
    Tables tables = read_header(image, frame->lsda);
    CallSiteList old_sites = {0};
    tables.failed |= !unwind_call_sites(image, frame, &old_sites);
    Writer sites = {0};
    for (size_t i = 0; i < old_sites.count && !tables.failed; i++)
        translate_call_site(&tables, part, &old_sites.items[i], &sites);
    Writer middle = {0};
    writer_number(&middle, 1, DW_EH_PE_uleb128);
    writer_uleb(&middle, sites.bytes.size);
    buffer_append(&middle.bytes, buffer_bytes(&sites.bytes));
    copy_span(image, (AddressSpan){tables.actions, tables.actions_end}, &middle);
    if (tables.failed || middle.failed)
        writer->failed = true;
    else
        write_tables(&tables, buffer_bytes(&middle.bytes), writer);
    buffer_free(&middle.bytes);
    buffer_free(&sites.bytes);
    free(old_sites.items);
}
