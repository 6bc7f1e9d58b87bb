#include "unit.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/rng.h"

TEST(replace_grows_and_shrinks_in_the_middle) {
    Buffer buffer = {0};
    buffer_assign(&buffer, TEXT("one two three"));
    buffer_replace(&buffer, 4, 3, TEXT("twenty-two"));
    assert_true(bytes_equal(buffer_bytes(&buffer), TEXT("one twenty-two three")));
    buffer_replace(&buffer, 3, 11, TEXT(""));
    assert_true(bytes_equal(buffer_bytes(&buffer), TEXT("one three")));
    buffer_resize(&buffer, 11);
    assert_true(bytes_equal(buffer_bytes(&buffer), TEXT("one three\0\0")));
    buffer_free(&buffer);
}

TEST(map_agrees_with_an_array) {
    uint32_t expected[1000] = {0};
    Map map = {0};
    Rng rng = {1};
    for (int i = 0; i < 3000; i++) {
        uint64_t key = rng_below(&rng, 1000);
        expected[key]++;
        ++*map_at(&map, key << 40);
    }
    for (uint64_t key = 0; key < 1000; key++)
        assert_int_equal(map_get(&map, key << 40), expected[key]);
    map_free(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replace_grows_and_shrinks_in_the_middle),
        cmocka_unit_test(map_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
