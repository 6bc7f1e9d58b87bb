#include "unit.h"

#include "base/memory.h"
#include "campaign/cores.h"

#include <sched.h>

TEST(workers_get_different_cores_or_none) {
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    unsigned count = (unsigned)CPU_COUNT(&allowed);
    assert_in_range(cores_usable(), 1, count);
    Core *cores = memory_new(count + 1, sizeof *cores);

    cores_claim(cores, count + 1);
    for (unsigned i = 0; i <= count; i++)
        assert_int_equal(cores[i].number, NO_CORE);

    cores_claim(cores, count);
    for (unsigned i = 0; i < count; i++) {
        assert_true(CPU_ISSET(cores[i].number, &allowed));
        CPU_CLR(cores[i].number, &allowed);
        core_release(&cores[i]);
    }
    free(cores);
}

/* Other campaigns on the machine may hold seats, so it takes a few claims to even them out. */
TEST(campaigns_spread_over_the_cores) {
    cpu_set_t allowed, used;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&used);
    Core cores[8];
    for (size_t i = 0; i < COUNT_OF(cores); i++) {
        cores_claim(&cores[i], 1);
        CPU_SET(cores[i].number, &used);
    }
    assert_true(CPU_COUNT(&used) >= MIN(CPU_COUNT(&allowed), 2));
    for (size_t i = 0; i < COUNT_OF(cores); i++)
        core_release(&cores[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_get_different_cores_or_none),
        cmocka_unit_test(campaigns_spread_over_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
