#include "repair/unwind/cfi.h"

#include "elf/address_search.h"

#include <dwarf.h>

#define DWARF_RAX 0
#define DWARF_RSP 7
#define PRIMARY_BITS 0xc0
/* Compilers remember one state at a time. */
#define MAX_REMEMBERED 16

/* The canonical frame address, where it is a register plus an offset. */
typedef struct Rule {
    uint64_t base, offset;
    bool computed; /* by an expression instead */
} Rule;

typedef struct Translation {
    const Cie *cie;
    MovedPart part;
    Writer *writer;
    const StackNote *note, *notes_end; /* still to come */
    uint64_t old_address, new_address;
    Rule rule, remembered[MAX_REMEMBERED];
    size_t remembered_count;
} Translation;

/* The operands of all but the advances: u and s are LEB128 numbers, and b is a counted block. */
static const char *const operand_formats[] = {
    [DW_CFA_nop] = "",
    [DW_CFA_offset_extended] = "uu",
    [DW_CFA_restore_extended] = "u",
    [DW_CFA_undefined] = "u",
    [DW_CFA_same_value] = "u",
    [DW_CFA_register] = "uu",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "uu",
    [DW_CFA_def_cfa_register] = "u",
    [DW_CFA_def_cfa_offset] = "u",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "ub",
    [DW_CFA_offset_extended_sf] = "us",
    [DW_CFA_def_cfa_sf] = "us",
    [DW_CFA_def_cfa_offset_sf] = "s",
    [DW_CFA_val_offset] = "uu",
    [DW_CFA_val_offset_sf] = "us",
    [DW_CFA_val_expression] = "ub",
    [DW_CFA_GNU_args_size] = "u",
};

static const char *operand_format(uint8_t opcode) {
    if (opcode & PRIMARY_BITS)
        return (opcode & PRIMARY_BITS) == DW_CFA_offset ? "u" : "";
    return opcode < COUNT_OF(operand_formats) ? operand_formats[opcode] : NULL;
}

/* Signed operands come back multiplied by the data factor. */
static void read_operands(const Cie *cie, uint8_t opcode, Reader *reader, uint64_t operands[2]) {
    const char *format = operand_format(opcode);
    reader->failed |= !format;
    for (; format && *format; format++, operands++) {
        *operands = *format == 's' ? (uint64_t)reader_sleb(reader) * (uint64_t)cie->data_factor
                                   : reader_uleb(reader);
        if (*format == 'b')
            reader_take(reader, *operands);
    }
}

static bool follow_rule(Translation *translation, uint8_t opcode, const uint64_t operands[2]) {
    Rule *rule = &translation->rule;
    switch (opcode) {
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        *rule = (Rule){operands[0], operands[1], false};
        break;
    case DW_CFA_def_cfa_register:
        *rule = (Rule){operands[0], rule->offset, false};
        break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        rule->offset = operands[0];
        break;
    case DW_CFA_def_cfa_expression:
        rule->computed = true;
        break;
    case DW_CFA_remember_state:
        if (translation->remembered_count == MAX_REMEMBERED)
            return false;
        translation->remembered[translation->remembered_count++] = *rule;
        break;
    case DW_CFA_restore_state:
        if (translation->remembered_count == 0)
            return false;
        *rule = translation->remembered[--translation->remembered_count];
        break;
    }
    return true;
}

static void write_advance(Translation *translation, uint64_t address) {
    Writer *writer = translation->writer;
    uint64_t delta = address - translation->new_address;
    translation->new_address = address;
    if (delta >= 0x40) {
        bool narrow = delta <= UINT8_MAX;
        writer_number(writer, 1, narrow ? DW_CFA_advance_loc1 : DW_CFA_advance_loc4);
        writer_number(writer, narrow ? 1 : 4, delta);
    } else if (delta > 0) {
        writer_number(writer, 1, DW_CFA_advance_loc | delta);
    }
}

static void write_note(Translation *translation, const StackNote *note) {
    Writer *writer = translation->writer;
    uint64_t offset = translation->rule.offset + note->depth;
    write_advance(translation, note->address);
    if (note->holder != HELD_ON_STACK) {
        writer_number(writer, 1, DW_CFA_def_cfa);
        writer_uleb(writer, note->holder == HELD_IN_RSP ? DWARF_RSP : DWARF_RAX);
        writer_uleb(writer, offset);
        return;
    }
    const uint8_t expression[] = {DW_OP_breg7, 0, DW_OP_deref, DW_OP_const4u};
    writer_number(writer, 1, DW_CFA_def_cfa_expression);
    writer_uleb(writer, sizeof expression + 4 + 1);
    buffer_append(&writer->bytes, (Bytes){expression, sizeof expression});
    writer_number(writer, 4, offset);
    writer_number(writer, 1, DW_OP_plus);
}

/* LengthFields that hang on another register do not care what a probe does to rsp. */
static void write_notes(Translation *translation, uint64_t last_address) {
    for (; translation->note < translation->notes_end && translation->note->address <= last_address;
         translation->note++)
        if (!translation->rule.computed && translation->rule.base == DWARF_RSP)
            write_note(translation, translation->note);
}

static bool advance(Translation *translation, uint64_t delta) {
    translation->old_address += delta;
    uint64_t address = placement_in_part(translation->part, translation->old_address);
    if (address < translation->new_address)
        return false;
    write_notes(translation, address);
    write_advance(translation, address);
    return true;
}

static bool translate_one(Translation *translation, Reader *reader, bool copy) {
    Bytes start = reader->rest;
    uint8_t opcode = reader_number(reader, 1);
    if ((opcode & PRIMARY_BITS) == DW_CFA_advance_loc)
        return copy && advance(translation, opcode & ~PRIMARY_BITS);
    if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
        return copy &&
               advance(translation, reader_number(reader, 1U << (opcode - DW_CFA_advance_loc1)));
    uint64_t operands[2] = {0};
    read_operands(translation->cie, opcode, reader, operands);
    if (copy && opcode != DW_CFA_nop)
        buffer_append(&translation->writer->bytes,
                      (Bytes){start.data, start.size - reader->rest.size});
    return follow_rule(translation, opcode, operands);
}

static bool translate_all(Translation *translation, Reader reader, bool copy) {
    while (!reader.failed && reader.rest.size > 0)
        reader.failed = !translate_one(translation, &reader, copy) || reader.failed;
    return !reader.failed;
}

static const StackNote *first_note_after(const StackNotes *notes, uint64_t address) {
    return notes->count ? notes->items + SEARCH(notes, address, address + 1) : NULL;
}

void cfi_translate(const Image *image, const Cie *cie, MovedPart part, const StackNotes *notes,
                   Writer *writer) {
    const Frame *frame = &part.function->parts.items[part.index].frame;
    AddressSpan moved = part.placement->parts[part.index];
    Translation translation = {.cie = cie,
                               .part = part,
                               .writer = writer,
                               .note = first_note_after(notes, moved.start),
                               .notes_end = first_note_after(notes, moved.end),
                               .old_address = frame->code.start,
                               .new_address = moved.start};
    Reader rest = reader_at(image, frame->program.start);
    Reader program = reader_take(&rest, frame->program.end - frame->program.start);
    if (cie->code_factor == 1 && translate_all(&translation, cie->program, false) &&
        translate_all(&translation, program, true))
        write_notes(&translation, moved.end);
    else
        writer->failed = true;
}
