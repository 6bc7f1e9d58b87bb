#include "repair/rewrite/prologue.h"

#include "base/number.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The descriptor on which AFL's fork server answers. */
#define FORK_SERVER_STATUS 199
/* MADV_COLLAPSE: unlike MADV_HUGEPAGE, it fails unless it has made huge pages. */
#define COLLAPSE 25
#define HUGE_PAGE ((int64_t)OUTPUT_HUGE_PAGE)

#define QWORD(number) operand_register(REGISTER_##number, 8)
#define NUMBER(value) operand_immediate((int64_t)(value))
#define SUM(base, index, offset) operand_memory(REGISTER_##base, REGISTER_##index, offset, 8)

/* At a program's entry only rdx and the stack hold anything. The segment lies from rbx to rbp,
 * within the r13 bytes of whole huge pages at r12. The copy is made at r15, in a mapping at r14. */
#define START QWORD(RBX)
#define END QWORD(RBP)
#define RANGE QWORD(R12)
#define RANGE_SIZE QWORD(R13)
#define MAPPING QWORD(R14)
#define COPY QWORD(R15)

/* The arguments end with a zeroed one. Sets the flags by the result. */
static void call_system(Assembly *assembly, int number, const ZydisEncoderOperand *arguments) {
    static const Register registers[] = {REGISTER_RDI, REGISTER_RSI, REGISTER_RDX,
                                         REGISTER_R10, REGISTER_R8,  REGISTER_R9};
    for (size_t i = 0; arguments[i].type != ZYDIS_OPERAND_TYPE_UNUSED; i++)
        ASSEMBLE(assembly, MOV, operand_register(registers[i], 8), arguments[i]);
    ASSEMBLE(assembly, MOV, QWORD(RAX), NUMBER(number));
    ASSEMBLE(assembly, SYSCALL, {0});
    ASSEMBLE(assembly, TEST, QWORD(RAX), QWORD(RAX));
}

#define CALL_SYSTEM(assembly, name, ...)                                                           \
    call_system(assembly, SYS_##name, (ZydisEncoderOperand[7]){__VA_ARGS__})

/* Maps as many bytes as rsi says. */
static void map(Assembly *assembly, ZydisEncoderOperand address, int protection, int flags,
                uint64_t failure) {
    CALL_SYSTEM(assembly, mmap, address, QWORD(RSI), NUMBER(protection),
                NUMBER(MAP_PRIVATE | MAP_ANONYMOUS | flags), NUMBER(-1), NUMBER(0));
    ASSEMBLE(assembly, JS, NUMBER(failure));
}

/* The range exceeds the segment at both ends. Returns the offset of the segment's size. */
static size_t measure(Assembly *assembly) {
    ASSEMBLE(assembly, LEA, START, operand_at(assembly->address, 8));
    ASSEMBLE(assembly, LEA, END, SUM(RBX, NONE, INT32_MAX));
    size_t field = assembly->bytes.size - sizeof(uint32_t);
    ASSEMBLE(assembly, LEA, RANGE, SUM(RBX, NONE, -1));
    ASSEMBLE(assembly, AND, RANGE, NUMBER(-HUGE_PAGE));
    ASSEMBLE(assembly, LEA, RANGE_SIZE, SUM(RBP, NONE, HUGE_PAGE));
    ASSEMBLE(assembly, AND, RANGE_SIZE, NUMBER(-HUGE_PAGE));
    ASSEMBLE(assembly, SUB, RANGE_SIZE, RANGE);
    return field;
}

/* The heap starts at a random distance behind the segment, and must stay free to grow. */
static void avoid_heap(Assembly *assembly, uint64_t failure) {
    CALL_SYSTEM(assembly, brk, NUMBER(0));
    ASSEMBLE(assembly, SUB, QWORD(RAX), RANGE);
    ASSEMBLE(assembly, CMP, QWORD(RAX), RANGE_SIZE);
    ASSEMBLE(assembly, JB, NUMBER(failure));
}

static void make_copy(Assembly *assembly, uint64_t failure) {
    ASSEMBLE(assembly, LEA, COPY, SUM(R14, NONE, HUGE_PAGE - 1));
    ASSEMBLE(assembly, AND, COPY, NUMBER(-HUGE_PAGE));
    ASSEMBLE(assembly, LEA, QWORD(RDI), SUM(R15, RBX, 0));
    ASSEMBLE(assembly, SUB, QWORD(RDI), RANGE);
    ASSEMBLE(assembly, MOV, QWORD(RSI), START);
    ASSEMBLE(assembly, MOV, QWORD(RCX), END);
    ASSEMBLE(assembly, SUB, QWORD(RCX), START);
    static const uint8_t rep_movsb[] = {0xf3, 0xa4};
    buffer_append(&assembly->bytes, (Bytes){rep_movsb, sizeof rep_movsb});
    /* A huge page that was never touched does not collapse. */
    ASSEMBLE(assembly, OR, SUM(R15, NONE, 0), NUMBER(0));
    ASSEMBLE(assembly, OR, SUM(R15, R13, -8), NUMBER(0));
    CALL_SYSTEM(assembly, madvise, COPY, RANGE_SIZE, NUMBER(COLLAPSE));
    ASSEMBLE(assembly, JS, NUMBER(failure));
    CALL_SYSTEM(assembly, mprotect, COPY, RANGE_SIZE, NUMBER(PROT_READ | PROT_EXEC));
    ASSEMBLE(assembly, JS, NUMBER(failure));
}

/* Claims both ends of the range first, so that nothing but the segment is replaced. This very code
 * goes on in the copy. */
static void replace_segment(Assembly *assembly, uint64_t failure) {
    ASSEMBLE(assembly, MOV, QWORD(RSI), START);
    ASSEMBLE(assembly, SUB, QWORD(RSI), RANGE);
    map(assembly, RANGE, PROT_NONE, MAP_FIXED_NOREPLACE, failure);
    ASSEMBLE(assembly, LEA, QWORD(RSI), SUM(R12, R13, 0));
    ASSEMBLE(assembly, SUB, QWORD(RSI), END);
    map(assembly, END, PROT_NONE, MAP_FIXED_NOREPLACE, failure);
    CALL_SYSTEM(assembly, mremap, COPY, RANGE_SIZE, RANGE_SIZE,
                NUMBER(MREMAP_MAYMOVE | MREMAP_FIXED), RANGE);
}

size_t prologue_write(Assembly *assembly, Output *output) {
    assembly_align(assembly, 16);
    uint64_t unmap = assembly_here(assembly);
    ASSEMBLE(assembly, LEA, QWORD(RSI), SUM(R13, NONE, HUGE_PAGE));
    CALL_SYSTEM(assembly, munmap, MAPPING, QWORD(RSI));
    uint64_t leave = assembly_here(assembly);
    ASSEMBLE(assembly, POP, QWORD(RDX));
    ASSEMBLE(assembly, JMP, NUMBER(output->entry));

    output->entry = assembly_here(assembly);
    ASSEMBLE(assembly, ENDBR64, {0});
    ASSEMBLE(assembly, PUSH, QWORD(RDX));
    CALL_SYSTEM(assembly, fcntl, NUMBER(FORK_SERVER_STATUS), NUMBER(F_GETFD));
    ASSEMBLE(assembly, JS, NUMBER(leave));
    size_t field = measure(assembly);
    avoid_heap(assembly, leave);
    ASSEMBLE(assembly, LEA, QWORD(RSI), SUM(R13, NONE, HUGE_PAGE));
    map(assembly, NUMBER(0), PROT_READ | PROT_WRITE, 0, leave);
    ASSEMBLE(assembly, MOV, MAPPING, QWORD(RAX));
    make_copy(assembly, unmap);
    replace_segment(assembly, unmap);
    ASSEMBLE(assembly, JMP, NUMBER(unmap));
    return field;
}

void prologue_finish(Output *output, size_t field) {
    number_write(output->file.data + output->offset + field, sizeof(uint32_t), false, output->size);
}
