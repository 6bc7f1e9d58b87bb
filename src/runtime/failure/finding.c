#include "runtime/failure/finding.h"

#include "runtime/base/link.h"
#include "runtime/base/loaded_image.h"
#include "runtime/base/print.h"
#include "runtime/base/system.h"

#include <unistd.h>

static void print_frames(const char *heading, const uintptr_t *addresses, size_t count) {
    if (count)
        mirage_print(STDERR_FILENO, "%s:\n", heading);
    for (size_t i = 0; i < count; i++) {
        char path[MIRAGE_MAX_PATH];
        LoadedImage image = mirage_loaded_image_at(addresses[i]);
        mirage_loaded_image_path(&image, path, sizeof path);
        mirage_print(STDERR_FILENO, "    #%zu (%s+0x%" PRIxPTR ")\n", i, path,
                     addresses[i] - image.bias);
    }
}

void mirage_finding_print(const MemoryFinding *finding, Interruption at) {
    const MirageMemoryError *error = &finding->error;
    char text[256];
    mirage_memory_error_describe(error, error->name, text, sizeof text);
    mirage_print(STDERR_FILENO, "mirage: %s: %s\n", mirage_memory_kind_name(error), text);
    StackWalk walk;
    mirage_unwind(at, MIRAGE_MAX_FRAMES, &walk);
    print_frames("Stack", walk.addresses, walk.count);
    const Origin *origins = finding->origins;
    print_frames("Freed", origins[MIRAGE_FREED].addresses, origins[MIRAGE_FREED].count);
    print_frames(error->object < MIRAGE_STACK_VARIABLE ? "Allocated" : "Declared",
                 origins[MIRAGE_ALLOCATED].addresses, origins[MIRAGE_ALLOCATED].count);
    mirage_print(STDERR_FILENO, "%s\n",
                 mirage_link.crash_channel
                     ? "To fuzz it all the same, add --without checks."
                     : "For functions and lines, run this input with `mirage repro`.");
}
