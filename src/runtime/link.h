/* This process's link to the fuzzer, made before the first instrumented code runs. */
#ifndef MIRAGE_RUNTIME_LINK_H
#define MIRAGE_RUNTIME_LINK_H

#include "abi/channel.h"

typedef struct Link {
    MirageChannel *channel; /* NULL in a program that is run by itself */
    MirageLane *lane;
    MirageVariant variant;
} Link;

extern Link mirage_link __attribute__((visibility("hidden")));

/* Fills in `mirage_link` from the environment. */
void mirage_link_open(void);

#endif
