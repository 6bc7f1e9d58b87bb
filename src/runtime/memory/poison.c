#include "runtime/memory/poison.h"

#include "runtime/base/reserve.h"

#include <sys/mman.h>

#define SHADOW_SIZE (((uintptr_t)1 << CPU_ADDRESS_BITS) / MIRAGE_GRANULE)
/* A wild pointer is most often small or made of text, and then lies outside the shadow. */
#define SHADOW_PLACE ((uintptr_t)1 << 43)

uint8_t *mirage_poison_shadow __attribute__((section(".data")));

void mirage_poison_start(void) {
    /* The first page is for the checks' own words. Their widest test reads into the last. */
    uint8_t *pages = mirage_reserve_at(SHADOW_PLACE, SHADOW_SIZE + (size_t)2 * MIRAGE_PAGE, true);
    mirage_poison_shadow = pages + MIRAGE_PAGE;
    Range own = mirage_poison_pages((Range){(uintptr_t)pages, (uintptr_t)pages + SHADOW_SIZE});
    SYSCALL(SYS_mprotect, own.start + MIRAGE_PAGE, own.end - own.start - (size_t)2 * MIRAGE_PAGE,
            PROT_NONE);
}

bool mirage_poison_is_shadow(uintptr_t address) {
    return address - (uintptr_t)mirage_poison_shadow < SHADOW_SIZE;
}
