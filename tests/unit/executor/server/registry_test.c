#include "unit.h"

#include "base/memory.h"
#include "executor/server/registry.h"

#include <string.h>
#include <sys/mman.h>

static const MirageModuleEntry first = {.table_size = 5, .counter_count = 10, .site_count = 3};

static MirageChannel *channel_with(MirageModuleEntry second) {
    MirageChannel *channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(channel, MAP_FAILED);
    channel->modules[0] = first;
    channel->modules[1] = second;
    channel->module_count = 2;
    memset(channel->modules[0].path, 'x', MIRAGE_MAX_PATH);
    memcpy(channel->tables, "table", sizeof "table");
    return channel;
}

TEST(copies_outlast_a_scribble_and_mend_it) {
    MirageChannel *channel = channel_with(
        (MirageModuleEntry){.first_counter = 4096, .counter_count = 1, .first_site = 4096});
    Registry *registry = memory_new(1, sizeof *registry);
    registry_update(registry, channel);
    channel->tables[0] = 0;
    channel->modules[1].first_counter = channel->module_count = UINT32_MAX;
    registry_update(registry, channel);

    assert_int_equal(registry->count, 2);
    assert_int_equal(registry->counter_end, 4097);
    assert_true(bytes_equal(registry->modules[0].table, TEXT("table")));
    assert_int_equal(strlen(registry->modules[0].path), MIRAGE_MAX_PATH);
    registry_publish(registry, channel);
    assert_int_equal(channel->module_count, 2);
    assert_int_equal(channel->modules[1].first_counter, 4096);
    registry_free(registry);
    free(registry);
    munmap(channel, sizeof *channel);
}

TEST(numbers_that_overlap_or_overflow_are_refused) {
    static const MirageModuleEntry bad[] = {
        {.first_counter = 9, .first_site = 4096},
        {.first_counter = 4096, .first_site = 2},
        {.first_counter = 4096, .first_site = 4096, .counter_count = UINT32_MAX},
        {.first_counter = 4096, .first_site = UINT32_MAX, .site_count = 2},
        {.first_counter = 4096, .first_site = 4096, .table_offset = 1, .table_size = UINT32_MAX},
    };
    Registry *registry = memory_new(1, sizeof *registry);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        MirageChannel *channel = channel_with(bad[i]);
        registry_update(registry, channel);
        assert_int_equal(registry->count, 1);
        registry_free(registry);
        munmap(channel, sizeof *channel);
    }
    free(registry);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_outlast_a_scribble_and_mend_it),
        cmocka_unit_test(numbers_that_overlap_or_overflow_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
