#include "triage/stack.h"

#include "base/text.h"
#include "triage/symbols.h"

#include <ctype.h>
#include <string.h>

#define VARIANT_MARK ".mirage."

/* From the C++ runtime, whose header C cannot include. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

/* Without what compilers add after a dot: the variant, `.cold`, `.llvm.1234`. */
static char *function_name(const char *symbol) {
    if (!symbol)
        return NULL;
    char *bare = memory_format("%.*s", (int)strcspn(symbol, ".@"), symbol);
    char *readable = strncmp(bare, "_Z", 2) == 0 ? demangle(bare, NULL, NULL, NULL) : NULL;
    char *name = text_printable_line(text_bytes(readable ? readable : bare));
    free(readable);
    free(bare);
    return name;
}

static char *file_name(const SourcePlace *place) {
    if (!place->file)
        return NULL;
    bool relative = place->file[0] != '/' && place->folder && place->folder[0] == '/';
    char *path = relative ? memory_format("%s/%s", place->folder, place->file)
                          : memory_format("%s", place->file);
    char *tidy = realpath(path, NULL);
    char *name = text_printable_line(text_bytes(tidy ? tidy : path));
    free(tidy);
    free(path);
    return name;
}

static bool in_system_header(const Call *call) {
    return call->file && (strncmp(call->file, "/usr/include/", strlen("/usr/include/")) == 0 ||
                          strncmp(call->file, "/usr/lib/", strlen("/usr/lib/")) == 0);
}

/* A tool's helpers have ordinary names, and are known by their caller and their lack of lines. */
static void disown_helpers(Stack *stack) {
    for (size_t i = stack->count; i > 0 && !stack->items[i - 1].file; i--)
        stack->items[i - 1].own = false;
}

static void add_frame(Stack *stack, Symbols *symbols, const Frame *frame, StackDetail detail) {
    bool tool = symbols_in_tool(symbols, frame->address);
    if (tool)
        disown_helpers(stack);
    SourcePlace places[SYMBOLS_MAX_PLACES] = {0};
    bool wanted = detail == STACK_ALL_MODULES || symbols_instrumented(symbols);
    size_t count = wanted ? symbols_find(symbols, frame->address, places) : 1;
    for (size_t i = 0; i < count; i++) {
        Call call = {.function = function_name(places[i].function),
                     .file = file_name(&places[i]),
                     .line = places[i].line,
                     .module = text_printable_line(text_bytes(frame->module)),
                     .address = frame->address,
                     .inlined = i + 1 < count};
        call.own = symbols_instrumented(symbols) && !tool && !in_system_header(&call);
        LIST_ADD(stack, call);
    }
}

static bool is_entry_point(const Call *call) {
    return call->function && (strcmp(call->function, "main") == 0 ||
                              strcmp(call->function, "LLVMFuzzerTestOneInput") == 0);
}

void stack_symbolise(Stack *stack, const Frame *frames, size_t count, StackDetail detail) {
    /* Each module is opened once, at the index of its first frame. */
    Symbols **opened = (Symbols **)memory_new(count, sizeof(Symbols *));
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (strcmp(frames[first].module, frames[i].module) != 0)
            first++;
        if (!opened[first])
            opened[first] = symbols_open(frames[i].module);
        add_frame(stack, opened[first], &frames[i], detail);
        if (stack->count && is_entry_point(&stack->items[stack->count - 1]))
            break;
    }
    for (size_t i = 0; i < count; i++)
        if (opened[i])
            symbols_close(opened[i]);
    free((void *)opened);
}

void stack_hide_variants(Buffer *out, Bytes text) {
    size_t done = 0;
    while (done < text.size) {
        const uint8_t *mark =
            memmem(text.data + done, text.size - done, VARIANT_MARK, strlen(VARIANT_MARK));
        size_t start = mark ? (size_t)(mark - text.data) : text.size;
        size_t end = mark ? start + strlen(VARIANT_MARK) : text.size;
        while (end < text.size && islower(text.data[end]))
            end++;
        /* A demangler sets the suffix apart: `parse(int) (.mirage.taint)`. */
        if (start >= done + 2 && end < text.size && text.data[end] == ')' &&
            memcmp(text.data + start - 2, " (", 2) == 0) {
            start -= 2;
            end++;
        }
        buffer_append(out, (Bytes){text.data + done, start - done});
        done = end;
    }
}
