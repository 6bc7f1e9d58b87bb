#include "unit.h"

#include "campaign/totals.h"

TEST(counts_go_on_across_a_resume_and_sizes_do_not) {
    WorkerStats worker = {.edges = 2,
                          .transplants = {3, 4},
                          .runner = {.runs = 1,
                                     .phantom_runs = 5,
                                     .phantom_faulted_runs = 6,
                                     .taint_runs = 7,
                                     .stages = {{"trim", .finds = 8}},
                                     .stage_count = 1}};
    Status status = {0};
    status_stage(&status, "retired")->runs = 9;
    for (int start = 0; start < 2; start++) {
        status = totals_begin(&status);
        totals_add(&status, &worker);
        totals_add(&status, &worker);
    }
    assert_int_equal(status.edges, 2);
    assert_int_equal(status.runs, 4 * 1);
    assert_int_equal(status.transplants_tried, 4 * 3);
    assert_int_equal(status.transplants_won, 4 * 4);
    assert_int_equal(status.phantom_runs, 4 * 5);
    assert_int_equal(status.phantom_faulted_runs, 4 * 6);
    assert_int_equal(status.taint_runs, 4 * 7);
    assert_int_equal(status_stage(&status, "trim")->finds, 4 * 8);
    assert_int_equal(status_stage(&status, "retired")->runs, 9);
}

TEST(one_workers_fallback_speaks_for_all) {
    Status status = totals_begin(&(Status){0});
    totals_add(&status, &(WorkerStats){.executor = "fork", .fallback_reason = "a thread"});
    totals_add(&status, &(WorkerStats){.executor = "snapshot"});
    assert_string_equal(status.executor, "fork");
    assert_string_equal(status.fallback_reason, "a thread");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_go_on_across_a_resume_and_sizes_do_not),
        cmocka_unit_test(one_workers_fallback_speaks_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
