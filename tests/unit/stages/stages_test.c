/* Each stage solves a target of its own kind, with only what it needs turned on. */
#include "fake_worker.h"

#include "stages/stage.h"
#include "stages/stage_set.h"

#define MAGIC 0x4d495247U
#define MAGIC_TEXT "GRIM"
#define RUNS 20000U
#define CONSTANT MIRAGE_SITE_CONSTANT

extern const Stage study_stage, scout_stage;

static const uint8_t zeros[512];
static const Bytes blank = {zeros, sizeof zeros};

static void seed(FakeTarget target, Bytes input) {
    runner_add(fake_worker_start(target), input);
}

/* Gives turns to the rows in `on` until the runs are used up, or none has work. */
static void fuzz_rows(TechniqueSet on) {
    Runner *runner = worker.runner;
    runner_run(runner, 0);
    runner_end_seeding(runner);
    runner_limit_runs(runner, runner_stats(runner)->runs + RUNS);
    StageSet *set = stage_set_new(
        runner, &(StageSetOptions){
                    .without = ~on, .phantom_share = -1, .seed = 1, .custom = worker.custom});
    for (unsigned idle = 0; runner_can_run(runner) && idle < 100;)
        idle += !stage_set_take_turn(set);
    stage_set_free(set);
}

/* Returns whether the site is then passed. */
static bool solves(const char *techniques, uint32_t site) {
    fuzz_rows(technique_set(techniques));
    return fake_covers(site);
}

static TechniqueSet row_of(const Stage *stage) {
    size_t row = 0;
    while (technique_at(row).stage != stage)
        row++;
    return (TechniqueSet)1 << row;
}

static void first_byte(void) {
    fake_is(0, fake_read(0, 1));
}

static void first_word(void) {
    fake_is(0, fake_read(0, 4));
}

static const FakeTarget magic = {first_word, .sites = {{32, CONSTANT, MAGIC}}};

TEST(havoc_meets_a_byte_but_not_a_word) {
    seed((FakeTarget){first_byte, .sites = {{8, CONSTANT, 'Q'}}}, TEXT("ab"));
    assert_true(solves("havoc", 0));
    seed(magic, TEXT("abcd"));
    assert_false(solves("havoc", 0));
}

TEST(trim_drops_the_bytes_that_an_entry_does_not_need) {
    seed(magic, TEXT(MAGIC_TEXT " and then a long tail that the target never reads"));
    fuzz_rows(technique_set("havoc trim"));
    const Entry *best = corpus_feature(runner_corpus(worker.runner), FAKE_EQUAL(0))->best;
    assert_true(bytes_equal(best->input, TEXT(MAGIC_TEXT)));
}

TEST(a_study_and_a_scout_each_copy_an_operand) {
    const Stage *stages[] = {&study_stage, &scout_stage};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        seed(magic, TEXT("abcdtail"));
        fuzz_rows(row_of(stages[i]) | technique_set("operands frontier"));
        assert_int_equal(fake_account("operands").finds, 1);
        assert_true(bytes_equal(buffer_bytes(&worker.found.items[1]), TEXT(MAGIC_TEXT "tail")));
    }
}

static void product(void) {
    fake_is(0, fake_compute(MIRAGE_OP_MUL, 8, 4, 40503, (uint32_t)fake_read(8, 4).bits * 40503));
}

TEST(a_goal_that_one_solver_misses_goes_to_the_next) {
    FakeTarget target = {product, .sites = {{32, CONSTANT, MAGIC}}};
    seed(target, blank);
    assert_false(solves("solver taint operands", 0));
    seed(target, blank);
    assert_true(solves("solver taint operands arithmetic", 0));
    assert_int_equal(fake_account("arithmetic").finds, 1);
}

static void nested_words(void) {
    if (fake_is(0, fake_read(0, 4)) && !fake_is(1, fake_read(4, 4)))
        fake_fail(RUN_CRASH);
}

TEST(a_study_goes_on_from_an_input_that_crashes) {
    seed((FakeTarget){nested_words, .sites = {{32, CONSTANT, MAGIC}, {32, CONSTANT, ~MAGIC}}},
         blank);
    assert_true(solves("solver taint operands", 1));
}

static size_t stray_changes;

/* Taint shows which byte decides, but not how. */
static void scrambled_byte(void) {
    uint32_t scrambled = (uint32_t)rng_mix(fake_read(300, 1).bits);
    fake_is(0, fake_compute(MIRAGE_OP_OPAQUE, 300, 1, 0, scrambled));
    stray_changes += fake_input().size != blank.size || memcmp(fake_input().data, zeros, 300) != 0;
}

static void seed_scrambled_byte(void) {
    seed((FakeTarget){scrambled_byte, .sites = {{32, CONSTANT, (uint32_t)rng_mix(0xa7)}}}, blank);
    stray_changes = 0;
}

TEST(hot_bytes_changes_only_the_deciding_byte) {
    seed_scrambled_byte();
    assert_true(solves("taint", 0));
    assert_int_equal(stray_changes, 0);
}

TEST(a_sweep_tries_each_value_of_the_deciding_byte_once) {
    seed_scrambled_byte();
    assert_false(solves("solver taint", 0));
    assert_true(solves("solver taint sweep", 0));
    assert_int_equal(fake_account("sweep").runs, 256);
    assert_int_equal(stray_changes, 0);
}

TEST(tokens_inserts_the_constant_of_an_open_site) {
    seed(magic, TEXT("abcd"));
    assert_true(solves("tokens", 0));
}

/* A length, a body and a trailer. The second site wants a longer body, and has no label. */
static void record(void) {
    uint32_t length = (uint32_t)fake_read(0, 1).bits;
    FakeValue end = fake_compute(MIRAGE_OP_ADD, 0, 1, 1, length + 1);
    if (fake_is(0, fake_read((uint32_t)end.bits, 4)))
        fake_is(1, fake_unlabelled(length > 8));
}

TEST(lengths_grows_a_record_and_its_field_together) {
    FakeTarget target = {record, .sites = {{32, CONSTANT, MAGIC}, {1, CONSTANT, 1}}};
    seed(target, TEXT("\004body" MAGIC_TEXT));
    assert_false(solves("solver taint", 1));
    assert_true(solves("solver taint lengths", 1));
    assert_true(fake_account("lengths").new_edges > 0);
}

static uint32_t sum_of(const uint8_t *bytes) {
    uint32_t sum = 0;
    for (size_t i = 0; i < 12; i++)
        sum = (uint32_t)rng_mix(sum + bytes[i]);
    return sum;
}

/* A sum, and the twelve bytes that it covers. */
static void checksummed(void) {
    if (fake_input().size < 16)
        return;
    FakeValue sum = fake_node((MirageNode){sum_of(fake_input().data + 4), .first = 4, .last = 15,
                                           .op = MIRAGE_OP_RANGE, .bits = 32});
    if (fake_equal(0, fake_read(0, 4), sum))
        fake_is(1, fake_unlabelled(fake_input().data[9] >> 4));
}

TEST(checksums_mutates_behind_a_sum_and_repairs_it) {
    uint8_t input[16] = {0};
    uint32_t sum = sum_of(input + 4);
    memcpy(input, &sum, sizeof sum);
    seed((FakeTarget){checksummed, .sites = {{32, MIRAGE_SITE_FORCIBLE, 0}, {8, CONSTANT, 7}}},
         (Bytes){input, sizeof input});
    assert_false(solves("solver taint havoc", 1));
    assert_true(solves("solver taint checksums", 1));
}

static void hoisted_word(void) {
    fake_hoist(1, fake_read(4, 4));
    if (fake_is(0, fake_read(0, 4)))
        fake_is(1, fake_read(4, 4));
}

static const FakeTarget nest = {
    hoisted_word,
    .sites = {{32, CONSTANT, MAGIC}, {32, CONSTANT | MIRAGE_SITE_HOISTED, 0x64636261}}};

TEST(the_phantom_approaches_a_word_bit_by_bit) {
    seed(nest, TEXT("....Xbcf"));
    fuzz_rows(technique_set("phantom"));
    size_t donors = 0;
    for (size_t i = 0; i < worker.donated.count; i++) {
        Buffer donor = worker.donated.items[i];
        donors += donor.size >= 8 && memcmp(donor.data + 4, "abcd", 4) == 0;
    }
    assert_int_equal(donors, 1);
}

TEST(a_transplant_joins_a_donor_and_an_entry) {
    seed(nest, TEXT(MAGIC_TEXT "...."));
    runner_use(
        worker.runner,
        (RunPlan){.account = "phantom", .variant = MIRAGE_PHANTOM, .end_watched = FAKE_SITES});
    runner_add(worker.runner, TEXT("....abcd"));
    assert_false(solves("solver taint", 1));
    assert_true(solves("solver taint transplant", 1));
    assert_true(bytes_equal(buffer_bytes(&worker.found.items[worker.found.count - 1]),
                            TEXT(MAGIC_TEXT "abcd")));
    assert_int_equal(donors_transplants(runner_donors(worker.runner)).won, 1);
}

static void count(void) {
    uint64_t found = 0;
    for (size_t i = 0; i < fake_input().size; i++)
        found += fake_input().data[i] == 'x';
    fake_is(0, fake_unlabelled(found));
}

TEST(a_climb_raises_a_count_that_coverage_does_not_show) {
    seed((FakeTarget){count, .sites = {{32, CONSTANT, 600}}}, TEXT("axb"));
    assert_false(solves("havoc", 0));
    assert_true(solves("climb", 0));
}

static Bytes make_magic(void) {
    return TEXT(MAGIC_TEXT);
}

TEST(custom_runs_what_the_harness_makes) {
    seed(magic, blank);
    assert_false(solves("custom", 0));
    FakeTarget target = magic;
    target.mutate = make_magic;
    seed(target, blank);
    assert_true(solves("custom", 0));
}

/* Mostly small numbers, so that many records get past the first checks. */
static void scribbled_hazards(void) {
    static Rng rng = {1};
    first_word();
    if (fake->variant != MIRAGE_TAINT)
        return;
    fake->taint.hazard_count = MIRAGE_MAX_HAZARDS;
    for (MirageHazard *hazard = fake->taint.hazards;
         hazard < fake->taint.hazards + MIRAGE_MAX_HAZARDS; hazard++) {
        uint32_t words[sizeof *hazard / sizeof(uint32_t)];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = (uint32_t)(rng_one_in(&rng, 8) ? rng_next(&rng)
                                                      : rng_below(&rng, 2) * rng_below(&rng, 24));
        memcpy(hazard, words, sizeof words);
        hazard->kind = (uint8_t)rng_below(&rng, MIRAGE_HAZARD_KINDS + 1);
        hazard->amount_bits = (uint8_t)rng_below(&rng, 70);
        if (rng_one_in(&rng, 2))
            hazard->label[rng_below(&rng, MIRAGE_HAZARD_OPERANDS)] = MIRAGE_FIRST_NODE;
    }
}

TEST(hazards_survives_records_that_the_target_has_scribbled_over) {
    seed((FakeTarget){scribbled_hazards, .sites = {{32, CONSTANT, MAGIC}}},
         TEXT("sixteen letters\n"));
    fuzz_rows(technique_set("hazards operands arithmetic"));
    assert_true(fake_account("hazards").runs > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(havoc_meets_a_byte_but_not_a_word),
        cmocka_unit_test(trim_drops_the_bytes_that_an_entry_does_not_need),
        cmocka_unit_test(a_study_and_a_scout_each_copy_an_operand),
        cmocka_unit_test(a_goal_that_one_solver_misses_goes_to_the_next),
        cmocka_unit_test(a_study_goes_on_from_an_input_that_crashes),
        cmocka_unit_test(hot_bytes_changes_only_the_deciding_byte),
        cmocka_unit_test(a_sweep_tries_each_value_of_the_deciding_byte_once),
        cmocka_unit_test(tokens_inserts_the_constant_of_an_open_site),
        cmocka_unit_test(lengths_grows_a_record_and_its_field_together),
        cmocka_unit_test(checksums_mutates_behind_a_sum_and_repairs_it),
        cmocka_unit_test(the_phantom_approaches_a_word_bit_by_bit),
        cmocka_unit_test(a_transplant_joins_a_donor_and_an_entry),
        cmocka_unit_test(a_climb_raises_a_count_that_coverage_does_not_show),
        cmocka_unit_test(custom_runs_what_the_harness_makes),
        cmocka_unit_test(hazards_survives_records_that_the_target_has_scribbled_over),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fake_worker_stop();
    return failed;
}
