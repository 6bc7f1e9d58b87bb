#include "runtime/fast_io/skipped_output.h"

#include "runtime/base/loaded_image.h"
#include "runtime/base/system.h"
#include "runtime/fast_io/printf_length.h"
#include "runtime/snapshot/descriptors.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* Stands for the flag of a call that is not fortified. */
#define UNCHECKED (-1)

#pragma weak dlsym

typedef int Print(FILE *stream, const char *format, va_list arguments);
typedef int CheckedPrint(FILE *stream, int flag, const char *format, va_list arguments);

static Print *real_print;
static CheckedPrint *real_checked_print;
static FILE *output, *errors; /* libc's own */

/* libc makes the first call on each stream, which sets its orientation and its buffer up. */
static int print(FILE *stream, int flag, const char *format, va_list arguments) {
    if (stream && (stream == output || stream == errors) && stream->_mode < 0 &&
        stream->_IO_write_ptr && mirage_descriptors_is_null(stream->_fileno)) {
        int length = mirage_printf_length(format, arguments);
        if (length >= 0)
            return length;
    }
    return flag == UNCHECKED ? real_print(stream, format, arguments)
                             : real_checked_print(stream, flag, format, arguments);
}

#define RETURN_PRINT(stream, flag, format)                                                         \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int length = print(stream, flag, format, arguments);                                           \
    va_end(arguments);                                                                             \
    return length

static int skipping_printf(const char *format, ...) {
    RETURN_PRINT(stdout, UNCHECKED, format);
}

static int skipping_fprintf(FILE *stream, const char *format, ...) {
    RETURN_PRINT(stream, UNCHECKED, format);
}

static int skipping_printf_chk(int flag, const char *format, ...) {
    RETURN_PRINT(stdout, flag, format);
}

static int skipping_fprintf_chk(FILE *stream, int flag, const char *format, ...) {
    RETURN_PRINT(stream, flag, format);
}

static int skipping_vprintf(const char *format, va_list arguments) {
    return print(stdout, UNCHECKED, format, arguments);
}

static int skipping_vfprintf(FILE *stream, const char *format, va_list arguments) {
    return print(stream, UNCHECKED, format, arguments);
}

/* A target that calls a function without a replacement can give conversions another meaning. */
static struct {
    const char *name;
    void *replacement, *real;
} functions[] = {
    {"vfprintf", skipping_vfprintf, NULL},    {"__vfprintf_chk", print, NULL},
    {"printf", skipping_printf, NULL},        {"__printf_chk", skipping_printf_chk, NULL},
    {"fprintf", skipping_fprintf, NULL},      {"__fprintf_chk", skipping_fprintf_chk, NULL},
    {"vprintf", skipping_vprintf, NULL},      {"register_printf_specifier", NULL, NULL},
    {"register_printf_function", NULL, NULL},
};

#define FUNCTION_COUNT (sizeof functions / sizeof *functions)

void mirage_skipped_output_start(void) {
    if (!dlsym || !getauxval(AT_BASE))
        return;
    uintptr_t libc =
        mirage_loaded_image_at((uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version")).bias;
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        void *real = dlsym(RTLD_NEXT, functions[i].name);
        if (!real || mirage_loaded_image_at((uintptr_t)real).bias != libc)
            return;
        functions[i].real = real;
    }
    real_print = (Print *)functions[0].real;
    real_checked_print = (CheckedPrint *)functions[1].real;
    output = dlsym(RTLD_NEXT, "_IO_2_1_stdout_");
    errors = dlsym(RTLD_NEXT, "_IO_2_1_stderr_");
}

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
    (void)size, (void)context;
    Linkage linkage = find_linkage(image);
    for (size_t i = 0; linkage.relocations && i < linkage.count; i++) {
        void **slot = address_pointer(image->dlpi_addr + linkage.relocations[i].r_offset);
        for (size_t j = 0; j < FUNCTION_COUNT; j++) {
            if (*slot != functions[j].real)
                continue;
            if (functions[j].replacement)
                write_slot(slot, functions[j].replacement, linkage.sealed);
            else
                output = errors = NULL;
        }
    }
    return 0;
}

void mirage_skipped_output_apply(void) {
    if (real_print)
        dl_iterate_phdr(redirect, NULL);
}
