#include "runtime/base/loaded_image.h"

#include "runtime/base/system.h"

#include <link.h>

typedef struct ImageSearch {
    uintptr_t address;
    LoadedImage image;
} ImageSearch;

static int visit_image(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    ImageSearch *search = context;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->image = (LoadedImage){info->dlpi_name, info->dlpi_addr, !info->dlpi_name[0]};
            return 1;
        }
    }
    return 0;
}

LoadedImage mirage_loaded_image_at(uintptr_t address) {
    ImageSearch search = {.address = address};
    dl_iterate_phdr(visit_image, &search);
    return search.image;
}

void mirage_loaded_image_path(const LoadedImage *image, char *path, size_t capacity) {
    if (image->is_program) {
        long size = SYSCALL(SYS_readlink, "/proc/self/exe", path, capacity - 1);
        path[size < 0 ? 0 : size] = 0;
    } else {
        mirage_copy_text(path, capacity, image->name ? image->name : "");
    }
}
