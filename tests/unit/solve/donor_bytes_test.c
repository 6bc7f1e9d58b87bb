#include "unit.h"

#include "solve/donor_bytes.h"

static MirageTaintArea area;

/* The log of a run with one compare, whose left operand depends on some offsets or on the length.
 */
static void load(TaintLog *log, Bytes input, const uint32_t *offsets, size_t count) {
    MirageLabel label = count ? offsets[0] + 1 : MIRAGE_LABEL_LENGTH;
    area.node_count = 0;
    for (size_t i = 1; i < count; i++) {
        area.nodes[area.node_count] = (MirageNode){.left = label,
                                                   .right = offsets[i] + 1,
                                                   .first = offsets[0],
                                                   .last = offsets[i],
                                                   .weight = (uint16_t)(2 * i + 1),
                                                   .op = MIRAGE_OP_OPAQUE,
                                                   .bits = 32};
        label = MIRAGE_FIRST_NODE + area.node_count++;
    }
    area.compares[0] = (MirageCompare){.label = {label}};
    area.compare_count = 1;
    log_load(log, &area, input);
}

/* Checks the inputs that a transplant makes, and their order. */
static void check(Bytes donor, const uint32_t *from, size_t from_count, Bytes entry,
                  const uint32_t *to, size_t to_count, const Bytes *expected, size_t count) {
    TaintLog log = {0};
    DonorBytes taken;
    Patch patches[DONOR_BYTES_MAX_PATCHES];
    Buffer result = {0};
    load(&log, donor, from, from_count);
    assert_true(donor_bytes_take(&log, log.compares.items, MIRAGE_SITE_INTEGER, &taken));
    load(&log, entry, to, to_count);
    assert_int_equal(
        donor_bytes_place(&taken, &log, log.compares.items, MIRAGE_SITE_INTEGER, patches), count);
    for (size_t i = 0; i < count; i++) {
        patch_apply(&patches[i], entry, &result);
        assert_true(bytes_equal(buffer_bytes(&result), expected[i]));
    }
    buffer_free(&result);
    log_free(&log);
}

TEST(scattered_bytes_move_to_other_offsets) {
    check(TEXT("A.B..C"), (uint32_t[]){0, 2, 5}, 3, TEXT("--------"), (uint32_t[]){3, 4, 7}, 3,
          &TEXT("---AB--C"), 1);
}

TEST(a_longer_field_overwrites_and_also_replaces) {
    check(TEXT("x1234"), (uint32_t[]){1, 2, 3, 4}, 4, TEXT("n=7;rest"), (uint32_t[]){2}, 1,
          (Bytes[]){TEXT("n=1234st"), TEXT("n=1234;rest")}, 2);
}

TEST(a_length_alone_is_transplanted) {
    check(TEXT("abc"), NULL, 0, TEXT("uvwxyz"), NULL, 0, &TEXT("uvw"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scattered_bytes_move_to_other_offsets),
        cmocka_unit_test(a_longer_field_overwrites_and_also_replaces),
        cmocka_unit_test(a_length_alone_is_transplanted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
