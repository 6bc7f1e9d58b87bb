/* Finds the program or library that an address belongs to. */
#ifndef MIRAGE_RUNTIME_BASE_LOADED_IMAGE_H
#define MIRAGE_RUNTIME_BASE_LOADED_IMAGE_H

#include "runtime/base/runtime.h"

typedef struct LoadedImage {
    const char *name; /* as the loader has it; NULL if the address is in no image */
    uintptr_t bias;   /* an address in memory minus the same one in the file */
    bool is_program;
} LoadedImage;

LoadedImage mirage_loaded_image_at(uintptr_t address);

void mirage_loaded_image_path(const LoadedImage *image, char *path, size_t capacity);

#endif
