/* One overflow of a heap block, which crashes in another place for each length of the input. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    void (*finish)(void);
    const char *title;
    int *count;
} Record;

static int count;
static volatile size_t sink;

static void finish(void) {
    sink = 0;
}

static void count_record(const Record *record) {
    ++*record->count;
}

static void measure_title(const Record *record) {
    sink = strlen(record->title);
}

static void finish_record(const Record *record) {
    record->finish();
}

int main(int argc, char **argv) {
    char text[96];
    ssize_t size = argc > 1 ? read(open(argv[1], O_RDONLY), text, sizeof text) : -1;
    if (size < 0)
        return 2;
    char *name = malloc(24);
    Record *record = malloc(sizeof *record);
    *record = (Record){finish, "title", &count};
    memcpy(name, text, (size_t)size); /* never compared with 24 */
    count_record(record);
    measure_title(record);
    finish_record(record);
    free(record);
    free(name);
    return 0;
}
