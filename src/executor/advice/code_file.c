#include "executor/advice/code_file.h"

#include "abi/module.h"
#include "base/memory.h"

#include <gelf.h>
#include <string.h>

static const char *name_other_processor(const GElf_Ehdr *header) {
    static const struct {
        unsigned machine;
        const char *name;
    } processors[] = {{EM_386, "32-bit x86"}, {EM_X86_64, "x32"},    {EM_AARCH64, "AArch64"},
                      {EM_ARM, "32-bit Arm"}, {EM_RISCV, "RISC-V"},  {EM_MIPS, "MIPS"},
                      {EM_PPC, "PowerPC"},    {EM_PPC64, "PowerPC"}, {EM_S390, "IBM Z"}};
    if (header->e_machine == EM_X86_64 && header->e_ident[EI_CLASS] == ELFCLASS64)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i].machine == header->e_machine)
            return processors[i].name;
    return "another processor";
}

static void note_compiler(CodeFile *file, const char *section, const Elf_Data *data) {
    static const struct {
        const char *section, *text;
        CodeCompiler compiler;
    } marks[] = {{".comment", "GCC:", COMPILER_GCC},
                 {".comment", "clang version", COMPILER_CLANG},
                 {".comment", "rustc version", COMPILER_RUST},
                 {".go.buildinfo", "Go", COMPILER_GO},
                 {MIRAGE_TABLE_SECTION, NULL, COMPILER_MIRAGE}};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcmp(section, marks[i].section) == 0 &&
            (!marks[i].text ||
             memmem(data->d_buf, data->d_size, marks[i].text, strlen(marks[i].text))))
            file->compiler = MAX(file->compiler, marks[i].compiler);
}

static void read_symbols(CodeFile *file, Elf *elf, const GElf_Shdr *table, Elf_Data *data) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, table->sh_link, symbol.st_name);
        if (!name)
            continue;
        file->is_cxx |= strncmp(name, "_Z", 2) == 0;
        if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
            GELF_ST_BIND(symbol.st_info) != STB_GLOBAL)
            continue;
        file->has_main |= strcmp(name, "main") == 0;
        file->has_harness |= strcmp(name, "LLVMFuzzerTestOneInput") == 0;
        bool can_be_linked =
            table->sh_type == SHT_DYNSYM || file->kind == CODE_OBJECT || file->kind == CODE_ARCHIVE;
        if (can_be_linked)
            entry_functions_consider(&file->entries, name);
    }
}

/* A library may have an interpreter, as libc has, and a static program has none. */
static void read_dynamic(CodeFile *file, Elf_Data *data) {
    bool is_named = false, is_program = false;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        is_named |= entry.d_tag == DT_SONAME;
        is_program |= entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE;
    }
    if (is_program || is_named)
        file->kind = is_program ? CODE_PROGRAM : CODE_SHARED_LIBRARY;
}

static void read_sections(CodeFile *file, Elf *elf, const GElf_Ehdr *header) {
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr about;
        const char *name =
            gelf_getshdr(section, &about) ? elf_strptr(elf, names, about.sh_name) : NULL;
        Elf_Data *data = name ? elf_getdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        note_compiler(file, name, data);
        if (about.sh_type == SHT_SYMTAB || about.sh_type == SHT_DYNSYM)
            read_symbols(file, elf, &about, data);
        else if (about.sh_type == SHT_DYNAMIC && header->e_type == ET_DYN)
            read_dynamic(file, data);
    }
}

static bool has_interpreter(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static CodeKind kind_by_header(Elf *elf, const GElf_Ehdr *header) {
    switch (header->e_type) {
    case ET_EXEC:
        return CODE_PROGRAM;
    case ET_DYN:
        /* Without sections, a static program could not be told from a library. */
        return has_interpreter(elf) || !elf_nextscn(elf, NULL) ? CODE_PROGRAM : CODE_SHARED_LIBRARY;
    case ET_REL:
        return CODE_OBJECT;
    default:
        return header->e_type == ET_CORE ? CODE_CORE_DUMP : CODE_NONE;
    }
}

static void read_elf(CodeFile *file, Elf *elf) {
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return;
    if (file->kind != CODE_ARCHIVE)
        file->kind = kind_by_header(elf, &header);
    file->other_processor = name_other_processor(&header);
    read_sections(file, elf, &header);
}

static void read_archive(CodeFile *file, int descriptor, Elf *archive) {
    file->kind = CODE_ARCHIVE;
    Elf *member;
    for (Elf_Cmd next = ELF_C_READ_MMAP; (member = elf_begin(descriptor, next, archive));
         elf_end(member)) {
        if (elf_kind(member) == ELF_K_ELF)
            read_elf(file, member);
        next = elf_next(member);
    }
}

CodeFile code_file_read(int descriptor) {
    CodeFile file = {0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) == ELF_K_AR)
        read_archive(&file, descriptor, elf);
    else if (elf_kind(elf) == ELF_K_ELF)
        read_elf(&file, elf);
    elf_end(elf);
    return file;
}
