#include "unit.h"

#include "base/rng.h"
#include "runtime/memory/poison.h"

#include <string.h>

#define BYTES 4096U

static uint8_t shadow[BYTES / MIRAGE_GRANULE + sizeof(uint64_t)];
uint8_t *mirage_poison_shadow = shadow;

/* Objects of random sizes between red zones. `usable` gets the truth for each byte. */
static void lay_out(Rng *rng, bool usable[BYTES]) {
    memset(usable, 0, BYTES);
    mirage_poison_set(0, BYTES, MIRAGE_POISON_OTHER);
    for (size_t start = 16, size; start + (size = 1 + rng_below(rng, 700)) < BYTES - 16;) {
        size_t limit = (start + size + 16) / MIRAGE_GRANULE * MIRAGE_GRANULE;
        mirage_poison_set(start, size, 0);
        mirage_poison_after(start + size, limit, MIRAGE_POISON_OTHER);
        memset(usable + start, true, size);
        start = limit;
    }
}

TEST(both_tests_agree_with_the_bytes) {
    Rng rng = {1};
    bool usable[BYTES];
    for (unsigned round = 0; round < 20000; round++) {
        if (round % 500 == 0)
            lay_out(&rng, usable);
        size_t size = 1 + rng_below(&rng, round % 2 ? POISON_FEW_BYTES : 900);
        size_t start = rng_below(&rng, BYTES - size), room = 0;
        while (room < size && usable[start + room])
            room++;
        assert_int_equal(mirage_poison_room(start, size), room);
        if (size <= POISON_FEW_BYTES)
            assert_int_equal(mirage_poison_is_clear(start, size), room == size);
    }
}

TEST(a_fill_writes_its_bytes_and_no_others) {
    for (size_t size = 0; size < 300; size++) {
        uint8_t bytes[302] = {0}, wanted[302] = {0};
        mirage_fill(bytes + 1, 7, size);
        memset(wanted + 1, 7, size);
        assert_memory_equal(bytes, wanted, sizeof bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_tests_agree_with_the_bytes),
        cmocka_unit_test(a_fill_writes_its_bytes_and_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
