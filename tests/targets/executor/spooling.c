/* Passes its input through the file that SPOOL names, and reads the one that TABLE names. It traps
 * on an input that starts with '!', and aborts if its files do not behave as they do by hand. It is
 * a main() that reads standard input, or with -DHARNESS a harness.
 *
 * WAY is how the file is used: "plain", "exclusive", "folder" or "shared" (memory). With WHEN, only
 * an input that starts with that text uses it. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : abort())
#define EXCLUSIVE (O_RDWR | O_CREAT | O_EXCL)

/* NOLINTBEGIN(clang-analyzer-*,cert-*): these faults are meant */
static char text[256], block[1 << 20];

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static int is(const char *name, const char *value) {
    return strcmp(setting(name), value) == 0;
}

__attribute__((constructor)) static void construct(void) {
    EXPECT(is("LOCK", "") || close(open(setting("LOCK"), EXCLUSIVE, 0600)) == 0);
}

static int open_spool(const char *path) {
    if (is("WAY", "shared"))
        return shm_open(path, EXCLUSIVE, 0600);
    if (is("WAY", "folder")) {
        EXPECT(mkdir(path, 0700) == 0);
        snprintf(block, sizeof block, "%s/inner", path);
        return open(block, EXCLUSIVE, 0600);
    }
    return open(path, is("WAY", "exclusive") ? EXCLUSIVE : O_RDWR | O_CREAT | O_TRUNC, 0600);
}

static void spool(const char *path) {
    char back[sizeof text];
    int file = open_spool(path);
    EXPECT(file >= 0 && write(file, text, sizeof text) == sizeof text);
    for (int i = 0; i < atoi(setting("MEGABYTES")); i++)
        EXPECT(write(file, block, sizeof block) == sizeof block);
    usleep(atoi(setting("PAUSE")));
    EXPECT(pread(file, back, sizeof back, 0) == sizeof back && !memcmp(back, text, sizeof back));
    close(file);
}

/* Then changes it, in the way that the input says. */
static void use_table(const char *path) {
    int file = open(path, O_RDONLY);
    EXPECT(file >= 0 && read(file, block, sizeof block) == 5 && !memcmp(block, "table", 5));
    close(file);
    if (strcmp(text, "append") == 0) {
        file = open(path, O_WRONLY | O_APPEND);
        EXPECT(write(file, "more", 4) == 4 && close(file) == 0);
    }
    if (strcmp(text, "remove") == 0 || strcmp(text, "replace") == 0)
        EXPECT(unlink(path) == 0 && access(path, F_OK) != 0);
    if (strcmp(text, "replace") == 0)
        EXPECT(mkdir(path, 0700) == 0);
}

static void work(void) {
    EXPECT(is("LOCK", "") || access(setting("LOCK"), F_OK) == 0);
    if (!is("SPOOL", "") && strncmp(text, setting("WHEN"), strlen(setting("WHEN"))) == 0)
        spool(setting("SPOOL"));
    if (!is("TABLE", ""))
        use_table(setting("TABLE"));
    if (text[0] == '!')
        __builtin_trap();
}
/* NOLINTEND(clang-analyzer-*,cert-*) */

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memset(text, 0, sizeof text);
    memcpy(text, data, size < sizeof text ? size : sizeof text - 1);
    work();
    return 0;
}
#else
/* Each argument must be as it was given, which ARGUMENTS tells. */
int main(int argc, char **argv) {
    size_t used = 0;
    for (int i = 1; i < argc; i++)
        used += (size_t)snprintf(block + used, sizeof block - used, " %s", argv[i]);
    EXPECT(argc < 2 || is("ARGUMENTS", block + 1));
    EXPECT(read(STDIN_FILENO, text, sizeof text - 1) >= 0);
    work();
    return 0;
}
#endif
