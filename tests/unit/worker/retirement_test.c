#include "folder.h"
#include "table.h"

#include "worker/retirement.h"

#include <string.h>
#include <sys/resource.h>

#define COUNTERS 64U
#define LARGEST 100000U

static uint8_t filler[LARGEST];

static Bytes input_of(uint32_t counter, size_t size) {
    memset(filler, (int)counter, size);
    return (Bytes){filler, size};
}

typedef struct RetiringWorker {
    Corpus *corpus;
    Retirement retirement;
} RetiringWorker;

/* Both workers get ever smaller entries for each counter. Returns the bytes left in memory. */
static size_t shrink_entries(void) {
    InputSpace *space = input_space_new(".");
    BytePool *pool = byte_pool_new();
    RetiringWorker workers[2];
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        workers[i] =
            (RetiringWorker){corpus_new_sharing(space, pool), {space, .least_bytes = LARGEST}};
    LIST(Bytes) first_places = {0};
    for (size_t size = LARGEST; size >= 100; size /= 10)
        for (uint32_t counter = 0; counter < COUNTERS; counter++) {
            Bytes input = input_space_add(space, input_of(counter, size));
            LIST_ADD(&first_places, input);
            for (size_t i = 0; i < COUNT_OF(workers); i++)
                corpus_add(workers[i].corpus, input, TRACE(HIT(counter, 1)), 1);
            for (size_t i = 0; i < COUNT_OF(workers); i++)
                retirement_step(&workers[i].retirement, workers[i].corpus);
        }
    for (size_t i = 0; i < first_places.count; i++) {
        const Entry *entry = corpus_entry(workers[0].corpus, i);
        const Entry *twin = corpus_entry(workers[1].corpus, i);
        Bytes expected = input_of(i % COUNTERS, entry->input.size);
        assert_true(bytes_equal(first_places.items[i], expected));
        assert_true(bytes_equal(entry->input, expected));
        assert_ptr_equal(entry->input.data, twin->input.data);
        assert_ptr_equal(entry->packed_trace.data, twin->packed_trace.data);
    }
    assert_in_range(corpus_active_count(workers[1].corpus), COUNTERS, 3 * COUNTERS);
    size_t left = input_space_in_memory(space);
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        corpus_free(workers[i].corpus);
    free(first_places.items);
    byte_pool_free(pool);
    input_space_free(space);
    return left;
}

TEST(covered_entries_leave_memory_and_every_address_keeps_its_bytes) {
    assert_in_range(shrink_entries(), 1, 2 * LARGEST);
}

TEST(without_room_for_a_file_they_stay_in_memory) {
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max});
    size_t left = shrink_entries();
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(left, COUNTERS * 111100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(covered_entries_leave_memory_and_every_address_keeps_its_bytes),
        IN_FOLDER(without_room_for_a_file_they_stay_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
