#include "fake_worker.h"

#include "base/clock.h"
#include "runner/shared_program.h"
#include "schedule/plateau.h"
#include "worker/restarts.h"

#define CONSTANT MIRAGE_SITE_CONSTANT

/* Each of three bytes is tested by itself, and only all together lead further. */
static void three_flags(void) {
    bool all = true;
    for (uint32_t site = 0; site < 3; site++)
        all &= fake_is(site, fake_read(site, 1));
    if (all)
        fake_is(3, fake_read(3, 1));
}

static const FakeTarget flags = {
    three_flags,
    .sites = {{8, CONSTANT, 'a'}, {8, CONSTANT, 'b'}, {8, CONSTANT, 'c'}, {8, CONSTANT, 'd'}}};

static Runner *start_on_plateau(void) {
    Runner *runner = fake_worker_start(flags);
    const Bytes seeds[] = {TEXT("a..."), TEXT(".b.."), TEXT("..c.")};
    for (size_t i = 0; i < COUNT_OF(seeds); i++)
        runner_add(runner, seeds[i]);
    runner_run(runner, 0);
    runner_end_seeding(runner);
    return runner;
}

static void run_one(Runner *runner, Bytes input) {
    runner_add(runner, input);
    runner_run(runner, 0);
}

TEST(a_restart_keeps_old_coverage_to_itself_and_passes_on_new) {
    Runner *runner = start_on_plateau();
    runner_enter_restart(runner);
    run_one(runner, TEXT("ab.."));
    assert_int_equal(corpus_size(runner_corpus(runner)), 1);
    assert_int_equal(worker.found.count, 3);
    run_one(runner, TEXT("abc."));
    assert_int_equal(corpus_size(runner_corpus(runner)), 2);
    runner_leave_restart(runner);
    assert_int_equal(worker.found.count, 4);
    assert_int_equal(corpus_size(runner_corpus(runner)), 4);
    assert_int_equal(fake_account(RESTART_ACCOUNT).finds, 1);
    assert_int_equal(fake_account(RESTART_ACCOUNT).runs, 2);

    /* The target is told each search's own coverage. */
    run_one(runner, TEXT("...."));
    assert_int_not_equal(fake->known[FAKE_EQUAL(0)], 0);
    runner_end_restart(runner);
    runner_enter_restart(runner);
    run_one(runner, TEXT("...."));
    assert_int_equal(fake->known[FAKE_EQUAL(0)], 0);
    assert_int_equal(corpus_size(runner_corpus(runner)), 1);
    runner_leave_restart(runner);
}

static void fuzz(uint64_t patience) {
    Runner *runner = start_on_plateau();
    runner_limit_runs(runner, 400000);
    StageSetOptions options = {.without = ~technique_set("havoc"),
                               .phantom_share = -1,
                               .seed = 1,
                               .custom = worker.custom};
    StageSet *stages = stage_set_new(runner, &options);
    Restarts *restarts = restarts_new(runner, stages, &options, patience);
    const Corpus *main_corpus = runner_corpus(runner);
    while (runner_can_run(runner)) {
        assert_true(restarts_take_turn(restarts));
        assert_ptr_equal(runner_corpus(runner), main_corpus);
    }
    restarts_free(restarts);
    stage_set_free(stages);
}

TEST(restarts_get_time_only_on_a_plateau_and_never_all_of_it) {
    fuzz(NANOS_PER_SECOND);
    assert_int_equal(fake_account(RESTART_ACCOUNT).runs, 0);
    fuzz(NANOS_PER_MILLI);
    assert_in_range(fake_account(RESTART_ACCOUNT).runs, 10000, 350000);
}

TEST(a_plateau_is_half_of_the_time_without_progress) {
    Plateau plateau = {0};
    plateau_note(&plateau, 100, 1000);
    plateau_note(&plateau, 99, 1005);
    assert_false(plateau_is_reached(&plateau, 10));
    plateau_note(&plateau, 1, 1010);
    assert_true(plateau_is_reached(&plateau, 10));
    assert_false(plateau_is_reached(&plateau, 101));
    plateau_note(&plateau, 1, 1011);
    assert_false(plateau_is_reached(&plateau, 10));
}

TEST(workers_borrow_one_program_and_one_that_loads_more_leaves_it_alone) {
    start_on_plateau();
    SharedProgram *shared = shared_program_new(NULL);
    Program first = {0}, second = {0};
    assert_int_equal(shared_program_lend(shared, fake, &first), 1);
    assert_int_equal(shared_program_lend(shared, fake, &second), 1);
    assert_ptr_equal(first.sites.items, second.sites.items);
    MiragePlacement later = fake->module.placement;
    later.first_counter = FAKE_COUNTERS;
    later.first_site = FAKE_SITES;
    Error error;
    assert_true(program_add(&second, fake->module.table, &later, &error));
    assert_int_equal(second.sites.count, 2 * FAKE_SITES);
    assert_int_equal(second.sites.items[1].constants[0], 'b');
    assert_int_equal(first.sites.items[FAKE_SITES].outcomes, 0);
    program_free(&first);
    program_free(&second);

    fake->module.placement = later;
    assert_int_equal(shared_program_lend(shared, fake, &first), 0);
    shared_program_free(shared);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_restart_keeps_old_coverage_to_itself_and_passes_on_new),
        cmocka_unit_test(restarts_get_time_only_on_a_plateau_and_never_all_of_it),
        cmocka_unit_test(a_plateau_is_half_of_the_time_without_progress),
        cmocka_unit_test(workers_borrow_one_program_and_one_that_loads_more_leaves_it_alone),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fake_worker_stop();
    return failures;
}
