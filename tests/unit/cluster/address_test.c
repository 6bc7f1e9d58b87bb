#include "unit.h"

#include "base/rng.h"
#include "base/text.h"
#include "cluster/address.h"

#include <stdio.h>

TEST(a_url_has_servers_a_name_and_credentials) {
    char url[] = "tls://me:p%40/:@s@one,[::1]:7/my-name";
    Address address;
    Error error = {0};
    assert_true(address_take(&address, url, &error));
    assert_string_equal(address.shown, "tls://one,[::1]:7/my-name");
    assert_string_equal(url, "tls://***********@one,[::1]:7/my-name");
    assert_string_equal(address.name, "my-name");
    assert_string_equal(address.user, "me");
    assert_string_equal(address.password, "p@/:@s");
    assert_true(address.tls && address.servers.count == 2);
    assert_string_equal(address.servers.items[0], "nats://one:4222");
    assert_string_equal(address.servers.items[1], "nats://[::1]:7");
    address_free(&address);
}

TEST(malformed_urls_are_refused) {
    static const char *const urls[] = {
        "host/name",    "http://h/n",   "nats://h",         "nats://h/",   "nats:///n",
        "nats://h:/n",  "nats://h:0/n", "nats://h:65536/n", "nats://h,/n", "nats://[::1/n",
        "nats://h/a.b", "nats://h/a/b", "nats://h/*",       "nats://h/a b"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        char *url = memory_format("%s", urls[i]);
        Address address;
        Error error = {0};
        assert_false(address_take(&address, url, &error));
        assert_contains(error.message, "URL");
        address_free(&address);
        free(url);
    }
}

TEST(secrets_leave_the_environment) {
    static char token[] = "NATS_TOKEN=secret", copy[] = "ANY=nats://u:p@h/n", kept[] = "KEPT=h/n";
    putenv(token);
    putenv(copy);
    putenv(kept);
    char url[] = "nats://u:p@h/n";
    Address address;
    Error error = {0};
    assert_true(address_take(&address, url, &error));
    assert_null(address.token); /* the URL's own come first */
    assert_true(!getenv("NATS_TOKEN") && !getenv("ANY") && getenv("KEPT"));
    assert_true(!strstr(token, "secret") && !strstr(copy, "u:p"));
    address_free(&address);
}

static void add_noise(Buffer *text, Rng *rng) {
    static const char characters[] = "ab1:/@%,[].";
    for (uint64_t count = rng_below(rng, 4); count; count--)
        text_add(text, "%c", characters[rng_below(rng, sizeof characters - 1)]);
}

TEST(no_url_gives_its_secret_away) {
    Rng rng = {1};
    for (int i = 0; i < 5000; i++) {
        Buffer text = {0};
        text_add(&text, "nats://");
        add_noise(&text, &rng);
        text_add(&text, "SECRET");
        add_noise(&text, &rng);
        text_add(&text, "@");
        add_noise(&text, &rng);
        text_add(&text, rng_one_in(&rng, 2) ? "/name" : "");
        char *url = text_take(&text), *message = memory_format("'%s' is wrong", url);
        Address address;
        Error error = {0};
        bool ok = address_take(&address, url, &error);
        address_redact(message);
        assert_null(strstr(ok ? address.shown : error.message, "SECRET"));
        assert_true(!strstr(url, "SECRET") && !strstr(message, "SECRET"));
        address_free(&address);
        free(message);
        free(url);
    }
}

TEST(redacting_spares_the_rest_of_a_message) {
    char message[] = "nats://u:p@h/n is no target: write ./program @@";
    address_redact(message);
    assert_string_equal(message, "nats://***@h/n is no target: write ./program @@");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_url_has_servers_a_name_and_credentials),
        cmocka_unit_test(malformed_urls_are_refused),
        cmocka_unit_test(secrets_leave_the_environment),
        cmocka_unit_test(no_url_gives_its_secret_away),
        cmocka_unit_test(redacting_spares_the_rest_of_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
