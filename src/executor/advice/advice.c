#include "executor/advice/advice.h"

#include "base/file.h"
#include "base/text.h"
#include "executor/advice/code_file.h"
#include "executor/program_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REBUILD "CC=mirage-cc and CXX=mirage-c++"
/* Enough to get past the comment at the start of a linker script. */
#define START_SIZE 512U

static const char *const kind_names[] = {[CODE_PROGRAM] = "a program",
                                         [CODE_SHARED_LIBRARY] = "a shared library",
                                         [CODE_ARCHIVE] = "a static library",
                                         [CODE_OBJECT] = "an object file",
                                         [CODE_CORE_DUMP] = "a core dump"};

static const char *compiler_for(const CodeFile *file) {
    return file->is_cxx ? "mirage-c++" : "mirage-cc";
}

/* From the working folder if it lies below that, since a message has little room. */
static const char *short_path(const char *path) {
    char *folder = get_current_dir_name();
    size_t length = folder && path_is_within(path, folder) ? strlen(folder) : 0;
    free(folder);
    if (!length || path[length] != '/')
        return path;
    const char *rest = path + length + 1;
    return *rest == '-' || *rest == '@' || *rest == '/' ? path : rest;
}

static void add_program_advice(Buffer *text, const CodeFile *file) {
    if (file->compiler == COMPILER_RUST || file->compiler == COMPILER_GO) {
        text_add(text, "is not instrumented: it is a %s program, and Mirage fuzzes C and C++",
                 file->compiler == COMPILER_GO ? "Go" : "Rust");
        return;
    }
    if (file->compiler == COMPILER_MIRAGE) {
        text_add(text, "lacks Mirage's runtime, since another command linked it: link it with %s",
                 compiler_for(file));
        return;
    }
    text_add(text, "is not instrumented");
    if (file->compiler != COMPILER_UNKNOWN)
        text_add(text, ", since %s built it",
                 file->compiler == COMPILER_GCC ? "gcc" : "plain clang");
    if (file->has_harness)
        text_add(text,
                 ": build its library with " REBUILD ", and then the harness with "
                 "`%s -g -fsanitize=fuzzer`",
                 compiler_for(file));
    else
        text_add(text,
                 ": build it with " REBUILD " from a clean tree, as in "
                 "`CC=mirage-cc CXX=mirage-c++ ./configure && make clean all`. CMake and Meson "
                 "read those variables only for a new build folder");
}

/* A library for C gets a harness that compiles. One for C++ needs the class's header for that. */
static void add_harness(Buffer *text, const CodeFile *file) {
    const EntryFunction *best = file->entries.count ? &file->entries.items[0] : NULL;
    const char *linkage = file->is_cxx ? "extern \"C\" " : "";
    text_add(text, "    #include <stddef.h>\n    #include <stdint.h>\n");
    if (best && !best->is_cxx)
        text_add(text, "    %sint %s(const void *, size_t); // A guess: use its header.\n", linkage,
                 best->name);
    text_add(text, "    %sint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n",
             linkage);
    if (best && !best->is_cxx)
        text_add(text, "        %s(data, size);\n", best->name);
    else
        text_add(text, "        // Pass data and size to %s.\n", best ? best->name : "the library");
    text_add(text, "        return 0;\n    }\n");
}

static void add_link_command(Buffer *text, const char *path, const CodeFile *file,
                             const char *source) {
    bool is_program = file->has_main && !file->has_harness && file->kind == CODE_OBJECT;
    const char *output = is_program ? "program" : "harness", *name = short_path(path);
    text_add(text, "    %s -g %s%s", compiler_for(file), is_program ? "" : "-fsanitize=fuzzer ",
             source);
    text_add_shell_word(text, name);
    if (file->kind == CODE_SHARED_LIBRARY) {
        char *folder = memory_format("%.*s", (int)(path_name(name) - name), name);
        text_add(text, " -Wl,-rpath,%s", name[0] == '/' ? "" : "\"$PWD\"/");
        if (*folder)
            text_add_shell_word(text, folder);
        free(folder);
    }
    text_add(text, " -o %s\n    mirage fuzz -- ./%s", output, output);
}

static bool needs_harness(const CodeFile *file) {
    return !file->has_harness && !(file->has_main && file->kind == CODE_OBJECT);
}

static void add_library_advice(Buffer *text, const char *path, const CodeFile *file) {
    const char *source = !needs_harness(file) ? "" : file->is_cxx ? "harness.cc " : "harness.c ";
    text_add(text, "is %s, not a program.", kind_names[file->kind]);
    if (*source) {
        text_add(text, " It needs a harness. Start from this %.*s:\n\n", (int)strlen(source) - 1,
                 source);
        add_harness(text, file);
    }
    text_add(text, file->compiler == COMPILER_MIRAGE
                       ? "\nLink and fuzz it:\n\n"
                       : "\nIt is not instrumented, so build it with " REBUILD ". Then:\n\n");
    add_link_command(text, path, file, source);
}

/* As many as the error has room for. */
static void add_entries(Buffer *text, const EntryFunctions *entries, size_t room) {
    for (size_t i = 0; i < entries->count; i++) {
        const char *before = i ? ", " : "\n\nLikely entry functions: ";
        if (text->size + strlen(before) + strlen(entries->items[i].name) >= room)
            return;
        text_add(text, "%s%s", before, entries->items[i].name);
    }
}

static void add_code_advice(Buffer *text, const char *path, const CodeFile *file, size_t room) {
    if (file->kind == CODE_CORE_DUMP) {
        text_add(text, "is a core dump: name the program that left it");
    } else if (file->other_processor) {
        text_add(text,
                 "is %s for %s, and Mirage fuzzes only x86-64: build it with " REBUILD
                 ", and without -m32, --target or --host",
                 kind_names[file->kind], file->other_processor);
    } else if (file->kind == CODE_PROGRAM) {
        add_program_advice(text, file);
    } else {
        add_library_advice(text, path, file);
        if (needs_harness(file))
            add_entries(text, &file->entries, room);
    }
}

static bool has_ending(const char *path, const char *endings) {
    const char *dot = strrchr(path_name(path), '.');
    char *word = memory_format(" %s ", dot ? dot : "-");
    bool has = strcasestr(endings, word);
    free(word);
    return has;
}

/* For what is not ELF. NULL if there is nothing to add to the refusal. */
static const char *advice_by_start(const char *path, Bytes start) {
#define FOR_LINUX ": build it for x86-64 Linux, with " REBUILD
    static const struct {
        const char *magic, *advice;
    } formats[] = {
        {"MZ", "is a program for Windows" FOR_LINUX},
        {"\xcf\xfa\xed\xfe", "is a program for macOS" FOR_LINUX},
        {"\xca\xfe\xba\xbe", "is a program for macOS or Java" FOR_LINUX},
        {"BC\xc0\xde", "is LLVM bitcode, not a program: link it with mirage-cc"},
        {"!<thin>\n", "is a static library, not a program: link it with a harness, by "
                      "`mirage-cc -g -fsanitize=fuzzer`"},
        {"\177ELF", "is a damaged or truncated ELF file: build it again, with " REBUILD},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t size = strlen(formats[i].magic);
        if (start.size >= size && memcmp(start.data, formats[i].magic, size) == 0)
            return formats[i].advice;
    }
    if (has_ending(path, " .c .cc .cpp .cxx .c++ "))
        return "is source code: compile it with `mirage-cc -g`, or for C++ `mirage-c++ -g`, and "
               "add "
               "-fsanitize=fuzzer if it is a harness";
    if (has_ending(path, " .la ") ||
        (has_ending(path, " .so .a ") && (memmem(start.data, start.size, "GROUP", 5) ||
                                          memmem(start.data, start.size, "INPUT", 5))))
        return "is a text that describes a library: name the .so or .a file that it refers to";
    return NULL;
}

static void add_advice(Buffer *text, const char *path, int descriptor, size_t room) {
    CodeFile file = code_file_read(descriptor);
    uint8_t start[START_SIZE];
    ssize_t size = pread(descriptor, start, sizeof start, 0);
    const char *advice = advice_by_start(path, (Bytes){start, size < 0 ? 0 : (size_t)size});
    bool is_script = size >= 2 && memcmp(start, "#!", 2) == 0;
    if (is_script || (file.kind == CODE_PROGRAM && program_file_version(descriptor))) {
        if (access(path, X_OK) != 0)
            text_add(text, "may not be executed: allow that with chmod +x");
    } else if (file.kind != CODE_NONE) {
        add_code_advice(text, path, &file, room);
    } else if (advice) {
        text_add(text, "%s", advice);
    }
}

void advice_explain(const char *path, Error *error) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    Buffer text = {0};
    size_t room = sizeof error->message - MIN(strlen(path) + 1, sizeof error->message);
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        add_advice(&text, path, descriptor, room);
    if (descriptor >= 0)
        close(descriptor);
    if (text.size)
        error_set(error, "%s %.*s", path, (int)text.size, (const char *)text.data);
    buffer_free(&text);
}
