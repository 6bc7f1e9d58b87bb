#include "repair/unwind/frames.h"

#include "base/number.h"
#include "repair/unwind/cfi.h"
#include "repair/unwind/lsda.h"

#include <dwarf.h>

/* An FDE to write. */
typedef struct UnwindEntry {
    Frame frame;    /* with its new code and LSDA */
    MovedPart part; /* has no function if the code is the old */
} UnwindEntry;

typedef LIST(UnwindEntry) EntryList;

static void write_cie(const Cie *cie, Writer *writer) {
    size_t copied = 0;
    if (cie->personality_encoding != DW_EH_PE_omit) {
        buffer_append(&writer->bytes, (Bytes){cie->bytes.data, cie->personality_offset});
        writer_pointer(writer, cie->personality_encoding, cie->personality);
        copied = cie->personality_offset + encoding_width(cie->personality_encoding);
    }
    buffer_append(&writer->bytes, (Bytes){cie->bytes.data + copied, cie->bytes.size - copied});
}

static void write_program(const Image *image, const Cie *cie, const UnwindEntry *entry,
                          const StackNotes *notes, Writer *writer) {
    if (entry->part.function) {
        cfi_translate(image, cie, entry->part, notes, writer);
        return;
    }
    AddressSpan program = entry->frame.program;
    Reader reader = reader_at(image, program.start);
    buffer_append(&writer->bytes, reader_take(&reader, program.end - program.start).rest);
    writer->failed |= reader.failed;
}

/* `cie_address` is where the CIE has been written. */
static void write_fde(const Image *image, const Cie *cie, uint64_t cie_address,
                      const UnwindEntry *entry, const StackNotes *notes, Writer *writer) {
    size_t start = writer->bytes.size;
    AddressSpan code = entry->frame.code;
    writer_number(writer, 4, 0);
    writer_number(writer, 4, writer_here(writer) - cie_address);
    writer_pointer(writer, cie->code_encoding, code.start);
    writer_pointer(writer, cie->code_encoding & ENCODING_FORMAT, code.end - code.start);
    bool has_lsda = cie->lsda_encoding != DW_EH_PE_omit;
    if (cie->augmented)
        writer_uleb(writer, has_lsda ? encoding_width(cie->lsda_encoding) : 0);
    if (has_lsda)
        writer_pointer(writer, cie->lsda_encoding, entry->frame.lsda);
    write_program(image, cie, entry, notes, writer);
    writer_align(writer, 4);
    number_write(writer->bytes.data + start, 4, false, writer->bytes.size - start - 4);
}

/* Also writes its LSDA, if it has one. */
static UnwindEntry moved_entry(const Image *image, MovedPart part, Writer *writer) {
    UnwindEntry entry = {part.function->parts.items[part.index].frame, part};
    entry.frame.code = part.placement->parts[part.index];
    if (entry.frame.lsda) {
        entry.frame.lsda = writer_here(writer);
        lsda_translate(image, part, writer);
        writer_align(writer, 4);
    }
    return entry;
}

bool frames_can_follow(const Image *image, const Function *function, const Placement *placement,
                       const StackNotes *notes) {
    Writer trial = {.address = placement->parts[0].start};
    for (uint32_t i = 0; i < function->parts.count && !trial.failed; i++) {
        const Part *part = &function->parts.items[i];
        if (part->frame.fde == 0)
            continue;
        Cie cie;
        UnwindEntry entry = moved_entry(image, (MovedPart){function, placement, i}, &trial);
        if (part->frame.code.start == part->code.start && part->frame.code.end == part->code.end &&
            cie_read(image, part->frame.cie, &cie))
            write_fde(image, &cie, trial.address, &entry, notes, &trial);
        else
            trial.failed = true;
    }
    buffer_free(&trial.bytes);
    return !trial.failed;
}

/* The start of a moved function still runs, to jump to the new code. Its cold parts do not, and
 * would pass for functions. */
static bool is_abandoned(const Code *code, const Placement *placements, const Frame *frame) {
    uint32_t index = code_function_at(code, frame->code.start);
    return index != NO_INDEX && placements[index].parts &&
           code->functions.items[index].address != frame->code.start;
}

static void list_entries(const Code *code, const Placement *placements, EntryList *entries,
                         Writer *writer) {
    FrameList frames = {0};
    writer->failed |= !unwind_frames(code->image, &frames);
    for (size_t i = 0; i < frames.count; i++)
        if (!is_abandoned(code, placements, &frames.items[i]))
            LIST_ADD(entries, (UnwindEntry){.frame = frames.items[i]});
    free(frames.items);
    for (size_t i = 0; i < code->functions.count; i++) {
        const Function *function = &code->functions.items[i];
        for (uint32_t part = 0; placements[i].parts && part < function->parts.count; part++)
            if (function->parts.items[part].frame.fde)
                LIST_ADD(entries, moved_entry(code->image,
                                              (MovedPart){function, &placements[i], part}, writer));
    }
}

/* Leaves each entry's new address in its `fde`. */
static void write_entries(const Image *image, EntryList *entries, const StackNotes *notes,
                          Writer *writer) {
    Map copies = {0}; /* of CIEs */
    for (size_t i = 0; i < entries->count && !writer->failed; i++) {
        Frame *frame = &entries->items[i].frame;
        Cie cie;
        if (!cie_read(image, frame->cie, &cie)) {
            writer->failed = true;
            break;
        }
        uint32_t *copy = map_at(&copies, frame->cie);
        if (*copy == 0) {
            *copy = (uint32_t)writer_here(writer);
            write_cie(&cie, writer);
        }
        frame->fde = writer_here(writer);
        write_fde(image, &cie, *copy, &entries->items[i], notes, writer);
    }
    writer_number(writer, 4, 0);
    map_free(&copies);
}

static int compare_entries(const void *a, const void *b) {
    uint64_t first = ((const UnwindEntry *)a)->frame.code.start;
    uint64_t second = ((const UnwindEntry *)b)->frame.code.start;
    return (first > second) - (first < second);
}

static void write_search_table(const EntryList *entries, uint64_t frames, Writer *writer) {
    const uint8_t header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                              DW_EH_PE_datarel | DW_EH_PE_sdata4};
    uint64_t start = writer_here(writer);
    buffer_append(&writer->bytes, (Bytes){header, sizeof header});
    writer_pointer(writer, header[1], frames);
    writer_number(writer, 4, entries->count);
    for (size_t i = 0; i < entries->count; i++) {
        writer_number(writer, 4, entries->items[i].frame.code.start - start);
        writer_number(writer, 4, entries->items[i].frame.fde - start);
    }
}

bool frames_write(const Code *code, const Placement *placements, Assembly *assembly,
                  Segment *segment, Error *error) {
    assembly_align(assembly, 8);
    Writer writer = {.address = assembly_here(assembly)};
    EntryList entries = {0};
    list_entries(code, placements, &entries, &writer);
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(UnwindEntry), compare_entries);
    writer_align(&writer, 8);
    segment->exceptions = (AddressSpan){writer.address, writer_here(&writer)};
    write_entries(code->image, &entries, &assembly->notes, &writer);
    writer_align(&writer, 4);
    segment->frames = (AddressSpan){segment->exceptions.end, writer_here(&writer)};
    write_search_table(&entries, segment->frames.start, &writer);
    segment->search_table = (AddressSpan){segment->frames.end, writer_here(&writer)};
    buffer_append(&assembly->bytes, buffer_bytes(&writer.bytes));
    buffer_free(&writer.bytes);
    free(entries.items);
    return !writer.failed ||
           error_set(error, "its unwind tables are corrupt, or of an unknown kind");
}
