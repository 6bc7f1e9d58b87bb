/* Two functions check all twenty fields, and an error is only noted, so most fields add no
 * coverage. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Reader {
    const uint8_t *at;
    bool has_failed;
} Reader;

__attribute__((noinline)) static void expect_tag(Reader *reader, const char *tag) {
    if (reader->has_failed || memcmp(reader->at, tag, strlen(tag)) != 0)
        reader->has_failed = true;
    else
        reader->at += strlen(tag);
}

__attribute__((noinline)) static void expect_near(Reader *reader, uint32_t least) {
    uint32_t value;
    if (reader->has_failed)
        return;
    memcpy(&value, reader->at, sizeof value);
    if (value < least || value > least + 3)
        reader->has_failed = true;
    reader->at += sizeof value;
}

#define EXPECT(tag, least) (expect_tag(&reader, tag), expect_near(&reader, least))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 60)
        return 0;
    Reader reader = {data, false};
    EXPECT("b0", 1000);
    EXPECT("c1", 70000);
    EXPECT("d2", 5);
    EXPECT("e3", 1U << 30);
    EXPECT("f4", 99999);
    EXPECT("g5", 31);
    EXPECT("h6", 424242);
    EXPECT("i7", 8888888);
    EXPECT("j8", 123456);
    EXPECT("k9", 654321);
    if (!reader.has_failed)
        abort();
    return 0;
}
