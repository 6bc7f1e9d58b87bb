#include "runtime/link.h"

#include "runtime/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define TEXT_OF(value) #value
#define EXPANDED_TEXT_OF(macro) TEXT_OF(macro)

/* clang-format off */
__asm__(".pushsection .note.mirage, \"a\", @note\n"
        ".balign 4\n"
        ".long 2f - 1f, 4, 1\n"
        "1: .asciz \"" MIRAGE_NOTE_OWNER "\"\n"
        "2: .balign 4\n"
        ".long " EXPANDED_TEXT_OF(MIRAGE_ABI_VERSION) "\n"
        ".popsection\n");
/* clang-format on */

/* In .data, where an overrun of the target's zeroed arrays does not reach. */
Link mirage_link __attribute__((section(".data")));

static MirageVariant variant_by_name(const char *name) {
    if (name && strcmp(name, "phantom") == 0)
        return MIRAGE_PHANTOM;
    if (name && strcmp(name, "taint") == 0)
        return MIRAGE_TAINT;
    return MIRAGE_SOURCE;
}

static MirageChannel *map_channel(void) {
    long address = SYSCALL(SYS_mmap, NULL, sizeof(MirageChannel), PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_NORESERVE, MIRAGE_CHANNEL_FD, 0);
    if (address < 0)
        mirage_die("cannot map the fuzzer's memory: a wrapper must leave descriptors open");
    SYSCALL(SYS_close, MIRAGE_CHANNEL_FD);

    MirageChannel *channel = address_pointer((uintptr_t)address);
    channel->runtime_version = MIRAGE_ABI_VERSION;
    if (channel->fuzzer_version != MIRAGE_ABI_VERSION)
        mirage_die("built for another version of the fuzzer");
    SYSCALL(SYS_mprotect, channel->known, sizeof *channel - offsetof(MirageChannel, known),
            PROT_READ);
    return channel;
}

void mirage_link_open(void) {
    const char *lane = getenv(MIRAGE_LANE_ENV);
    if (!lane || lane[0] < '0' || lane[0] >= '0' + MIRAGE_LANES) {
        mirage_link.variant = variant_by_name(getenv(MIRAGE_VARIANT_ENV));
        return;
    }
    mirage_link.channel = map_channel();
    mirage_link.lane = &mirage_link.channel->lanes[lane[0] - '0'];
    mirage_link.variant = mirage_link.lane->variant;
    /* Programs that the target starts run by themselves. */
    unsetenv(MIRAGE_LANE_ENV);
}
