#include "executor/server/registry.h"

#include "base/memory.h"

static bool fits(uint32_t first, uint32_t count, uint32_t floor, uint32_t limit) {
    return first >= floor && first <= limit && count <= limit - first;
}

static bool add(Registry *registry, const MirageChannel *channel) {
    MirageModuleEntry entry = channel->modules[registry->count];
    if (!fits(entry.first_counter, entry.counter_count, registry->counter_end,
              MIRAGE_MAX_COUNTERS) ||
        !fits(entry.first_site, entry.site_count, registry->site_end, MIRAGE_MAX_SITES) ||
        !fits(entry.table_offset, entry.table_size, 0, MIRAGE_TABLE_BYTES))
        return false;
    registry->entries[registry->count] = entry;
    registry->modules[registry->count++] = (TargetModule){
        .path = memory_format("%.*s", (int)sizeof entry.path, entry.path),
        .table = byte_pool_hold(registry->pool,
                                (Bytes){channel->tables + entry.table_offset, entry.table_size}),
        .placement = {entry.counters_distance, entry.controls_distance, entry.first_counter,
                      entry.counter_count, entry.first_site, entry.site_count},
    };
    registry->counter_end = entry.first_counter + entry.counter_count;
    registry->site_end = entry.first_site + entry.site_count;
    return true;
}

void registry_update(Registry *registry, const MirageChannel *channel) {
    uint32_t count = channel->module_count;
    while (count <= MIRAGE_MAX_MODULES && registry->count < count && add(registry, channel))
        continue;
}

void registry_publish(const Registry *registry, MirageChannel *channel) {
    for (size_t i = 0; i < registry->count; i++)
        channel->modules[i] = registry->entries[i];
    channel->module_count = (uint32_t)registry->count;
}

void registry_free(Registry *registry) {
    for (size_t i = 0; i < registry->count; i++) {
        free((void *)registry->modules[i].path);
        byte_pool_release(registry->pool, registry->modules[i].table);
    }
    *registry = (Registry){0};
}
