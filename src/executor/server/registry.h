/* The fuzzer's own copy of the modules that a target has registered in its channel. */
#ifndef MIRAGE_EXECUTOR_SERVER_REGISTRY_H
#define MIRAGE_EXECUTOR_SERVER_REGISTRY_H

#include "abi/channel.h"
#include "executor/target_module.h"
#include "sharing/byte_pool.h"

/* Starts as `{0}`, but for the pool. */
typedef struct Registry {
    BytePool *pool; /* of the tables; may be NULL */
    TargetModule modules[MIRAGE_MAX_MODULES];
    MirageModuleEntry entries[MIRAGE_MAX_MODULES];
    size_t count;
    uint32_t counter_end, site_end; /* past those of all modules */
} Registry;

/* Copies the modules that are new, up to the first whose numbers make no sense. */
void registry_update(Registry *registry, const MirageChannel *channel);

/* Writes the copy back, over whatever a stray write may have left in the channel. */
void registry_publish(const Registry *registry, MirageChannel *channel);

void registry_free(Registry *registry);

#endif
