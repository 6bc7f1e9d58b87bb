#include "folder.h"

#include "exchange/exchange.h"
#include "store/entries.h"

#include <pthread.h>

#define THREADS 4
#define INPUTS 200

TEST(seeds_follow_entries_by_size_and_once_each) {
    put_file("out/corpus/x", TEXT("entry"));
    put_file("seeds/a", TEXT("long"));
    put_file("seeds/deep/b c", TEXT(""));
    put_file("seeds/copy", TEXT("entry"));
    put_file("seeds/huge", TEXT("sixsix"));
    put_file("single", TEXT("ab"));
    Error error = {0};
    Store *store = store_new("out");
    Seeds seeds = {0};
    PathList paths = {.items = (char *[]){"seeds", "single", "seeds/a"}, .count = 3};
    assert_true(seeds_load(&seeds, store, &paths, 5, &error));
    const Bytes expected[] = {TEXT("entry"), TEXT(""), TEXT("ab"), TEXT("long")};
    assert_int_equal(seeds.inputs.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_true(bytes_equal(seeds.inputs.items[i], expected[i]));
    assert_int_equal(seeds.entry_count, 1);
    assert_int_equal(seeds.too_large.count, 1);
    assert_string_equal(seeds.too_large.items[0], "seeds/huge");
    seeds_free(&seeds);
    store_free(store);
}

static void *publish_all(void *exchange) {
    Error error = {0};
    for (uint8_t value = 0; value < INPUTS; value++)
        if (!exchange_publish(exchange, 1, &(Bytes){&value, 1}, &error))
            return exchange;
    return NULL;
}

static void publish_from_threads(Exchange *exchange) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, publish_all, exchange), 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
}

TEST(each_input_is_offered_and_saved_once) {
    put_file("seed", TEXT("\0"));
    Error error = {0};
    Store *store = store_new("out");
    Seeds seeds = {0};
    assert_true(store_claim(store, &error));
    assert_true(seeds_load(&seeds, store, &(PathList){(char *[]){"seed"}, 1, 1}, 9, &error));
    Exchange *exchange = exchange_new(&seeds, store, NULL);
    publish_from_threads(exchange);

    Offer offer;
    for (size_t i = 0; i < INPUTS; i++) {
        assert_true(exchange_offer(exchange, i, &offer));
        assert_int_equal(offer.input.data[0], i);
        assert_int_equal(offer.finder, i == 0 ? FROM_SEEDS : 1);
    }
    assert_false(exchange_offer(exchange, INPUTS, &offer));
    assert_true(entries_flush(store, &error));
    PathList files = {0};
    assert_true(entries_find(store, &files, &error));
    assert_int_equal(files.count, INPUTS);
    assert_int_equal(exchange_corpus_size(exchange), INPUTS);
    path_list_free(&files);
    exchange_free(exchange);
    seeds_free(&seeds);
    store_free(store);
}

TEST(a_seed_that_was_dropped_can_be_found_again) {
    put_file("seeds/a", TEXT("dull"));
    put_file("seeds/b", TEXT("kept"));
    Error error = {0};
    Store *store = store_new("out");
    Seeds seeds = {0};
    assert_true(store_claim(store, &error));
    assert_true(seeds_load(&seeds, store, &(PathList){(char *[]){"seeds"}, 1, 1}, 9, &error));
    Exchange *exchange = exchange_new(&seeds, store, NULL);
    Bytes kept = TEXT("kept"), dull = TEXT("dull");
    assert_true(exchange_publish(exchange, 0, &kept, &error));
    exchange_drop_seeds(exchange);
    assert_null(seeds.inputs.items[0].data);
    assert_true(bytes_equal(kept, TEXT("kept")));

    Offer offer;
    assert_true(exchange_publish(exchange, 0, &dull, &error));
    assert_true(exchange_offer(exchange, 2, &offer) && bytes_equal(offer.input, TEXT("dull")));
    exchange_free(exchange);
    seeds_free(&seeds);
    store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(seeds_follow_entries_by_size_and_once_each),
        IN_FOLDER(each_input_is_offered_and_saved_once),
        IN_FOLDER(a_seed_that_was_dropped_can_be_found_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
