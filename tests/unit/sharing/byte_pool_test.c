#include "unit.h"

#include "base/memory.h"
#include "base/rng.h"
#include "sharing/byte_pool.h"

TEST(equal_bytes_have_one_copy_until_the_last_holder_releases_it) {
    BytePool *pool = byte_pool_new();
    Rng rng = {1};
    Bytes held[512] = {0};
    uint16_t values[COUNT_OF(held)] = {0};
    for (int round = 0; round < 5000; round++) {
        size_t slot = rng_below(&rng, COUNT_OF(held));
        byte_pool_release(pool, held[slot]);
        values[slot] = (uint16_t)rng_below(&rng, 300);
        held[slot] = byte_pool_hold(pool, (Bytes){(const uint8_t *)&values[slot], sizeof *values});
        for (size_t i = 0; i < COUNT_OF(held); i++)
            if (held[i].data && (held[i].data == held[slot].data) != (values[i] == values[slot]))
                fail_msg("round %d", round);
    }
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        if (held[i].data)
            assert_memory_equal(held[i].data, &values[i], sizeof *values);
        byte_pool_release(pool, held[i]);
    }
    byte_pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_bytes_have_one_copy_until_the_last_holder_releases_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
