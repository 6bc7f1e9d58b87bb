#include "executor/server/channel.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

MirageChannel *channel_open(int *file, Error *error) {
    /* Sealed, so that no target can take pages from under the fuzzer. */
    *file = memfd_create("mirage", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*file < 0 || ftruncate(*file, sizeof(MirageChannel)) != 0 ||
        fcntl(*file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        error_system(error, "cannot make the memory to share with the target");
        return NULL;
    }
    void *memory = mmap(NULL, sizeof(MirageChannel), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_NORESERVE, *file, 0);
    if (memory != MAP_FAILED)
        return memory;
    error_system(error, "cannot map the memory to share with the target");
    return NULL;
}

void channel_close(MirageChannel *channel, int file) {
    if (channel)
        munmap(channel, sizeof *channel);
    if (file >= 0)
        close(file);
}

uint32_t channel_place_input(MirageChannel *channel, uint32_t index, uint32_t offset, Bytes input) {
    channel->inputs[index] = (MirageInput){offset, (uint32_t)input.size};
    if (input.size)
        memcpy(channel->input_bytes + offset, input.data, input.size);
    return offset + (uint32_t)input.size;
}

void channel_give_turn(MirageLane *lane) {
    lane->turn = MIRAGE_TURN_TARGET;
    syscall(SYS_futex, &lane->turn, FUTEX_WAKE, INT_MAX);
}

bool channel_await_turn(MirageLane *lane, uint64_t nanos) {
    uint32_t turn = lane->turn;
    if (turn != MIRAGE_TURN_FUZZER)
        syscall(SYS_futex, &lane->turn, FUTEX_WAIT, turn, &(struct timespec){0, (long)nanos});
    return lane->turn == MIRAGE_TURN_FUZZER;
}
