/* The fuzzer's end of the memory that it shares with a target. */
#ifndef MIRAGE_EXECUTOR_SERVER_CHANNEL_H
#define MIRAGE_EXECUTOR_SERVER_CHANNEL_H

#include "abi/channel.h"
#include "base/buffer.h"
#include "base/error.h"

/* Sets `file` to its descriptor, or to -1. The caller closes it either way. */
MirageChannel *channel_open(int *file, Error *error);
void channel_close(MirageChannel *channel, int file);

/* Copies input `index` of the batch to `offset`. Returns the offset after it. */
uint32_t channel_place_input(MirageChannel *channel, uint32_t index, uint32_t offset, Bytes input);

void channel_give_turn(MirageLane *lane);
/* Returns whether the fuzzer has the turn, after waiting for at most `nanos`, under a second. */
bool channel_await_turn(MirageLane *lane, uint64_t nanos);

#endif
