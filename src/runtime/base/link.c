#include "runtime/base/link.h"

#include "runtime/base/die.h"
#include "runtime/base/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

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
    for (MirageVariant variant = 0; name && variant < MIRAGE_VARIANT_COUNT; variant++)
        if (strcmp(name, mirage_variant_name(variant)) == 0)
            return variant;
    return MIRAGE_SOURCE;
}

static MirageChannel *map_channel(void) {
    long address = SYSCALL(SYS_mmap, NULL, sizeof(MirageChannel), PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_NORESERVE, MIRAGE_CHANNEL_FD, 0);
    if (address < 0)
        mirage_die("cannot map the fuzzer's memory: a wrapper must leave descriptors open");
    SYSCALL(SYS_dup2, MIRAGE_CHANNEL_FD, MIRAGE_CHILD_CHANNEL_FD);
    SYSCALL(SYS_close, MIRAGE_CHANNEL_FD);

    MirageChannel *channel = address_pointer((uintptr_t)address);
    channel->runtime_version = MIRAGE_ABI_VERSION;
    if (channel->fuzzer_version != MIRAGE_ABI_VERSION)
        mirage_die("built for another version of the fuzzer");
    SYSCALL(SYS_mprotect, channel->known, sizeof *channel - offsetof(MirageChannel, known),
            PROT_READ);
    return channel;
}

/* The target may have closed the descriptor, or put another file in its place. */
static void join_parent(unsigned lane) {
    struct stat file = {0};
    SYSCALL(SYS_fstat, MIRAGE_CHILD_CHANNEL_FD, &file);
    long address = file.st_size != sizeof(MirageChannel)
                       ? -1
                       : SYSCALL(SYS_mmap, NULL, sizeof(MirageChannel), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_NORESERVE, MIRAGE_CHILD_CHANNEL_FD, 0);
    MirageChannel *channel = address < 0 ? NULL : address_pointer((uintptr_t)address);
    if (channel && channel->fuzzer_version == MIRAGE_ABI_VERSION) {
        mirage_link.crash_channel = channel;
        mirage_link.crash_lane = &channel->lanes[lane];
    }
}

void mirage_link_open(void) {
    char *name = getenv(MIRAGE_LANE_ENV);
    int mark = name ? name[0] : 0;
    if (mark >= MIRAGE_CHILD_LANE && mark < MIRAGE_CHILD_LANE + MIRAGE_LANES)
        join_parent((unsigned)(mark - MIRAGE_CHILD_LANE));
    if (mark < '0' || mark >= '0' + MIRAGE_LANES) {
        mirage_link.variant = variant_by_name(getenv(MIRAGE_VARIANT_ENV));
        return;
    }
    mirage_link.crash_channel = mirage_link.channel = map_channel();
    mirage_link.crash_lane = mirage_link.lane = &mirage_link.channel->lanes[mark - '0'];
    mirage_link.variant = mirage_link.lane->variant;
    mirage_die_tell(mirage_link.lane);
    /* In place, since `setenv` would use the target's heap. */
    name[0] = (char)(mark - '0' + MIRAGE_CHILD_LANE);
}
