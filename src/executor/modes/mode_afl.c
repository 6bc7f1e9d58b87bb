#include "executor/modes/mode_afl.h"

#include "abi/afl.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Even a stripped binary has the name of the variable from which it learns of its map. */
static bool names_map(const Elf64_Ehdr *header, size_t size) {
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_X86_64 &&
           memmem(header, size, AFL_MAP_ENV, sizeof AFL_MAP_ENV);
}

bool mode_afl_recognises(const char *path) {
    int file = access(path, X_OK) == 0 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *content =
        size < sizeof(Elf64_Ehdr) ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (content == MAP_FAILED)
        return false;
    bool found = names_map(content, size);
    munmap(content, size);
    return found;
}
