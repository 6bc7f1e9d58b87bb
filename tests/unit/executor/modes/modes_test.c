#include "unit.h"

#include "executor/modes/modes.h"

TEST(a_target_may_choose_its_own_mode) {
    const ExecutorMode *asked = modes_preferred(&(ExecutorOptions){0});
    assert_string_equal(asked->name, "snapshot");
    const ExecutorMode *harness = modes_recognise(asked, MIRAGE_IN_PROCESS);
    assert_true(harness->keeps_state && harness->has_variants);
    assert_false(modes_recognise(asked, MIRAGE_AFL)->has_variants);
}

TEST(a_kind_that_makes_no_sense_changes_nothing) {
    const ExecutorMode *asked = modes_preferred(&(ExecutorOptions){.without_snapshot = true});
    assert_string_equal(asked->name, "fork");
    assert_ptr_equal(modes_recognise(asked, MIRAGE_FRESH), asked);
    assert_ptr_equal(modes_recognise(asked, UINT32_MAX), asked);
}

TEST(a_snapshot_that_the_runtime_gave_up_tells_why) {
    const ExecutorMode *mode = modes_recognise(modes_preferred(&(ExecutorOptions){0}), MIRAGE_FORK);
    Servers *servers = memory_new(1, sizeof *servers);
    servers->channel = memory_map(sizeof(MirageChannel));
    void *own = mode->start(servers);
    servers->channel->lanes[MIRAGE_SOURCE].kind = MIRAGE_SNAPSHOT;
    assert_null(mode->find_failure(own));
    servers->channel->lanes[MIRAGE_SOURCE] =
        (MirageLane){.kind = MIRAGE_FORK, .reason = "a thread"};
    char *reason = mode->find_failure(own);
    assert_string_equal(reason, "a thread");
    free(reason);
    mode->stop(own);
    memory_unmap(servers->channel, sizeof(MirageChannel));
    free(servers);
}

TEST(a_program_that_no_mode_knows_is_refused) {
    char *launcher = NULL;
    Error error = {0};
    assert_false(modes_check_program("/bin/sh", &launcher, &error));
    assert_null(launcher);
    assert_contains(error.message, "is not instrumented");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_may_choose_its_own_mode),
        cmocka_unit_test(a_kind_that_makes_no_sense_changes_nothing),
        cmocka_unit_test(a_snapshot_that_the_runtime_gave_up_tells_why),
        cmocka_unit_test(a_program_that_no_mode_knows_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
