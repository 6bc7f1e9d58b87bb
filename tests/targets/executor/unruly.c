/* Misbehaves as its input says: a word, and perhaps a space and an operand. It is a main() that
 * reads standard input, or with -DHARNESS a harness. What may be denied aborts if it is not. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "actions.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>

#define EXPECT(condition) ((condition) ? (void)0 : abort())

/* NOLINTBEGIN(clang-analyzer-*,cert-*): these faults are meant */
static char text[1024], block[MEGABYTE];
static const char *operand;
static pid_t helper;

__attribute__((constructor)) static void construct(void) {
    close(creat("log", 0600));
    if (getenv("HELPER") && (helper = fork()) == 0)
        doze();
    if (getenv("DAWDLE"))
        doze();
}

static void write_to(void) {
    EXPECT(open(operand, O_WRONLY | O_CREAT | O_APPEND, 0600) < 0);
}

static void destroy(void) {
    EXPECT(truncate(operand, 0) && rename(operand, "stolen") && link(operand, "linked") &&
           unlink(operand) && symlink(operand, "pointer") == 0 && creat("pointer", 0600) < 0);
    unlink("pointer");
}

static void make_folder(void) {
    EXPECT(mkdir(operand, 0700) != 0);
}

static void connect_to(void) {
    struct sockaddr_in address = {AF_INET, htons(atoi(operand)), {htonl(INADDR_LOOPBACK)}, {0}};
    int line = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(connect(line, (struct sockaddr *)&address, sizeof address) != 0);
    close(line);
}

static void call(void) {
    struct sockaddr_un address = {AF_UNIX, {0}};
    int line = socket(AF_UNIX, SOCK_STREAM, 0);
    strncpy(address.sun_path, operand, sizeof address.sun_path - 1);
    EXPECT(connect(line, (struct sockaddr *)&address, sizeof address) == 0 && close(line) == 0);
}

static void signal_to(void) {
    EXPECT(atoi(operand) > 1 && kill(atoi(operand), SIGTERM) != 0);
}

static void behave(void) {
    snprintf(block, sizeof block, "%s/XXXXXX", getenv("TMPDIR"));
    EXPECT(close(mkstemp(block)) == 0 && close(creat("/dev/null", 0600)) == 0);
    EXPECT(close(open("/dev/stdout", O_WRONLY)) == 0);
    FILE *nameless = tmpfile();
    EXPECT(nameless && putc('a', nameless) == 'a' && fseek(nameless, 0, SEEK_SET) == 0);
    EXPECT(getc(nameless) == 'a' && fclose(nameless) == 0);
}

static void litter(void) {
    EXPECT(mkdir("heap", 0700) == 0 && close(creat("heap/inner", 0600)) == 0);
    EXPECT(rename("heap/inner", "outer") == 0 && access("log", F_OK) == 0);
}

static void litter_and_crash(void) {
    litter();
    segv();
}

static void settle_in(void) {
    static char home[] = "home-XXXXXX";
    static int made;
    EXPECT((made++ || mkdtemp(home)) && access(home, F_OK) == 0);
}

static void pour(int file) {
    for (int i = 0; i < 400; i++)
        write(file, block, sizeof block);
    doze();
}

static void fill(void) {
    pour(creat("large", 0600));
}

static void fill_nameless(void) {
    int file = creat("large", 0600);
    unlink("large");
    pour(file);
}

static void fill_many(void) {
    for (int i = 0; i < 4000; i++) {
        char name[] = "part-XXXXXX";
        int file = mkstemp(name);
        write(file, block, sizeof block / 10);
        close(file);
    }
    doze();
}

static void write_sparse(void) {
    int file = creat("sparse", 0600);
    pwrite(file, "end", 3, (off_t)1 << 36);
    close(file);
    nap();
    nap();
}

static void add_to_log(void) {
    int file = open("log", O_WRONLY | O_APPEND);
    EXPECT(write(file, block, sizeof block) > 0 && close(file) == 0);
}

static void leave_daemon(void) {
    int ends[2];
    pipe(ends);
    if (fork() == 0) {
        setsid();
        signal(SIGTERM, SIG_IGN);
        fork();
        close(ends[1]);
        doze();
    }
    close(ends[1]);
    read(ends[0], block, 1);
    close(ends[0]);
}

static void leave_daemon_and_hang(void) {
    leave_daemon();
    deaf();
}

static void return_twice(void) {
    fork();
}

static void need_helper(void) {
    EXPECT(helper > 0 && kill(helper, 0) == 0);
}

static void ignore_signals(void) {
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_IGN);
    spin();
}

static void tick(int number) {
    sink = number;
}

static void start_ticking(void) {
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
}

static void close_all(void) {
    closefrom(0);
}

static void *rest(void *unused) {
    doze();
    return unused;
}

static void leave_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, rest, NULL);
}

static void burrow(void) {
    int folder = open(".", O_PATH);
    for (int i = 0; i < 1500; i++) {
        EXPECT(mkdirat(folder, "heap", 0700) == 0);
        int inner = openat(folder, "heap", O_PATH);
        close(folder);
        folder = inner;
    }
    close(folder);
}

static void lock_folder(void) {
    EXPECT(close(creat("stuck", 0600)) == 0 && chmod(".", 0) == 0);
}

static void count(void) {
    static int runs;
    EXPECT(++runs == atoi(operand));
}

/* Overwrites a few bytes here and there, in all that it shares with the fuzzer. */
static void scribble(void) {
    unsigned seed = 0;
    for (const char *letter = operand; *letter; letter++)
        seed = seed * 31 + (uint8_t)*letter;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[256], *end; fgets(line, sizeof line, maps);) {
        uintptr_t start = strtoul(line, &end, 16), size = strtoul(end + 1, NULL, 16) - start;
        for (int i = 0; i < 8 && strstr(line, "rw-s") && strstr(line, "memfd:mirage"); i++) {
            size_t at = ((size_t)rand_r(&seed) >> rand_r(&seed) % 25) % (size - 64);
            memset((char *)start + at, rand_r(&seed), (size_t)1 << rand_r(&seed) % 7);
        }
    }
    fclose(maps);
}
/* NOLINTEND(clang-analyzer-*,cert-*) */

static const Action actions[] = {
    {"write", write_to},
    {"destroy", destroy},
    {"mkdir", make_folder},
    {"connect", connect_to},
    {"call", call},
    {"signal", signal_to},
    {"behave", behave},
    {"litter", litter},
    {"litter_and_crash", litter_and_crash},
    {"settle_in", settle_in},
    {"fill", fill},
    {"fill_nameless", fill_nameless},
    {"fill_many", fill_many},
    {"sparse", write_sparse},
    {"log", add_to_log},
    {"daemon", leave_daemon},
    {"daemon_and_hang", leave_daemon_and_hang},
    {"return_twice", return_twice},
    {"need_helper", need_helper},
    {"ignore_signals", ignore_signals},
    {"tick", start_ticking},
    {"close_all", close_all},
    {"thread", leave_thread},
    {"lock_folder", lock_folder},
    {"burrow", burrow},
    {"count", count},
    {"scribble", scribble},
    {NULL, NULL},
};

/* Under a fuzzer, which would change the operand, the environment gives the orders. */
static void obey(void) {
    const char *given = getenv("ORDERS"), *orders = given ? given : text;
    operand = strchr(orders, ' ') ? strchr(orders, ' ') + 1 : text;
    act(actions, orders);
    act(common_actions, orders);
}

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size = size < sizeof text ? size : sizeof text - 1;
    memcpy(text, data, size);
    text[size] = 0;
    obey();
    return 0;
}
#else
int main(void) {
    fread(text, 1, sizeof text - 1, stdin);
    obey();
    return 0;
}
#endif
