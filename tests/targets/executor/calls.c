/* Makes the system calls that its input spells, mostly about the input itself, and shows in its
 * trace all that they returned. The input is the file that the first argument names, or else
 * standard input; its first bytes are pairs of a call and an operand. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(array) (array)[operand % COUNT_OF(array)]
#define SCRIPT_SIZE 48

/* NOLINTBEGIN(clang-analyzer-*,cert-*): wrong calls are the point */
static const char *path = "/dev/stdin";
static char buffer[9000];
static uint32_t digest;
static volatile int sink;
static int current;
static unsigned operand;

static long note(long result) {
    digest = (digest ^ (uint32_t)(result < 0 ? -errno : result ^ result >> 32)) * 0x9e3779b1U + 1;
    digest ^= digest >> 15;
    return result;
}

static void note_bytes(const char *bytes, long size) {
    uint32_t sum = 0;
    for (long i = 0; i < size; i++)
        sum = sum * 31 + (uint8_t)bytes[i];
    note(sum);
}

static void note_status(int failed, const struct stat *status) {
    if (note(failed) == 0 && S_ISREG(status->st_mode))
        note(status->st_size + 3 * status->st_blocks + status->st_mode + (long)status->st_nlink);
}

static void use(long opened) {
    if (note(opened) >= 0)
        current = (int)opened;
}

static const long offsets[] = {0, 1, -1, 50, -50, 4096, 1L << 33, INT64_MAX, INT64_MIN, 1L << 62};
static const size_t sizes[] = {0, 1, 7, 4096, sizeof buffer};

static const char *some_path(void) {
    const char *paths[] = {path,    path,    path,        "input",   "./input",
                           "other", "alias", "/dev/null", "missing", "/proc/self/fd/3"};
    return PICK(paths);
}

static void read_badly(void) {
    char *places[] = {NULL, (char *)"constant", (char *)-1};
    note(read(current, PICK(places), 4));
    note(fstat(current, (struct stat *)PICK(places)));
    note(open(places[operand % 2 * 2], O_RDONLY));
}

static void map(void) {
    struct stat status;
    if (fstat(current, &status) == 0 && status.st_size > 0) {
        char *bytes = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, current, 0);
        note(bytes == MAP_FAILED ? -1 : (uint8_t)bytes[0]);
    }
}

/* By code that cannot be patched, and by code that keeps a value in a vector register. */
static void seek_by_hand(void) {
    long result = SYS_lseek;
    __asm__ volatile("jmp 1f; 1: syscall; jmp 2f; 2:"
                     : "+a"(result)
                     : "D"(current), "S"(2L), "d"(SEEK_CUR)
                     : "rcx", "r11", "memory");
    errno = (int)-result;
    note(result);
    double kept = operand;
    __asm__ volatile("lea -256(%%rsp), %%rsp; movq $8, 16(%%rsp);"
                     "mov 16(%%rsp), %%rax; syscall; lea 256(%%rsp), %%rsp"
                     : "=&a"(result), "+x"(kept)
                     : "D"(current), "S"(3L), "d"(SEEK_CUR)
                     : "rcx", "r11", "memory");
    errno = (int)-result;
    note(result + (result < 0 ? 0 : (long)kept));
}

/* Its times differ from run to run, but not within one. */
static void look_twice(void) {
    struct stat before, after;
    if (stat(path, &before) == 0 && readlink("missing", buffer, 1) < 0 && stat(path, &after) == 0)
        note(memcmp(&before.st_mtim, &after.st_mtim, 2 * sizeof after.st_mtim) == 0);
}

static void print(void) {
    note(printf("%s %5u %.2f\n", "text", operand, operand / 7.0));
    note(fprintf(stderr, "%-*x|%g\n", (int)operand, operand, 0.5));
    note(wprintf(L"wide"));
}

static void print_to_file(void) {
    struct stat status;
    if (fflush(stdout) == 0 && freopen("printed", "w", stdout)) {
        printf("%u", operand);
        printf("%u", operand);
        fflush(stdout);
        note_status(stat("printed", &status), &status);
    }
}

/* Those that the stand-in can answer come first, and are the more frequent. */
static void call(unsigned number) {
    static const int flags[] = {O_RDONLY, O_RDONLY, O_CLOEXEC, O_NOCTTY, O_NONBLOCK, O_DIRECTORY};
    struct stat status;
    switch (number < 96 ? number % 12 : number % 16 + 12) {
    case 0:
        return use(open(some_path(), flags[operand / 10 % COUNT_OF(flags)]));
    case 1:
    case 2:
        return note_bytes(buffer, note(read(current, buffer, PICK(sizes))));
    case 3:
        return note_bytes(buffer, note(pread(current, buffer, 9, PICK(offsets))));
    case 4:
        return (void)note(lseek(current, PICK(offsets), (int)(operand / 10 % 3)));
    case 5:
        return note_status(fstat(current, &status), &status);
    case 6:
        return note_status((operand & 16 ? stat : lstat)(some_path(), &status), &status);
    case 7:
        return (void)note(current > STDERR_FILENO ? close(current) : isatty(current));
    case 8:
        note(fcntl(current, F_GETFD));
        return (void)note(fcntl(current, F_SETFD, operand & FD_CLOEXEC));
    case 9:
        current = operand % 5 ? 2 + (int)operand % 5 : STDIN_FILENO;
        return (void)note(posix_fadvise(current, 0, 0, (int)operand % 6));
    case 10:
        return print();
    case 11:
        return note_bytes(buffer, note(syscall(SYS_read, current, buffer, 5)));
    case 12:
        return read_badly();
    case 13:
        return map();
    case 14:
        return seek_by_hand();
    case 15:
        return look_twice();
    case 16:
        return print_to_file();
    case 17:
        return use(dup(current));
    case 18:
        return use(open(some_path(), O_RDWR | O_CREAT | (operand & 16 ? O_TRUNC : 0), 0600));
    case 19:
        return (void)note(write(current, "written", 7));
    case 20:
        return (void)note(operand & 1 ? symlink("input", "alias") : link("input", "other"));
    case 21:
        return (void)note(operand & 1 ? unlink("input") : rename("input", "other"));
    case 22:
        return note_bytes(buffer, note(readv(current, &(struct iovec){buffer, 11}, 1)));
    case 23:
        return (void)note(fcntl(current, F_GETFL));
    case 24:
        return (void)note(ioctl(current, FIONREAD, buffer) ? -1 : buffer[0]);
    case 25:
        return (void)note(close(STDIN_FILENO));
    case 26:
        return (void)note(lseek(current, 0, SEEK_HOLE));
    default:
        return (void)note(access(some_path(), R_OK));
    }
}
/* NOLINTEND(clang-analyzer-*,cert-*) */

#define SHOW(bit)                                                                                  \
    if (digest >> (bit) & 1)                                                                       \
        sink++;
#define SHOW_4(first) SHOW(first) SHOW((first) + 1) SHOW((first) + 2) SHOW((first) + 3)

int main(int argc, char **argv) {
    unsigned char script[SCRIPT_SIZE];
    if (argc > 1)
        current = open(path = argv[1], O_RDONLY);
    long size = current < 0 ? 0 : read(current, script, sizeof script);
    for (long at = 0; at + 1 < size; at += 2) {
        operand = script[at + 1];
        call(script[at]);
    }
    SHOW_4(0) SHOW_4(4) SHOW_4(8) SHOW_4(12) SHOW_4(16) SHOW_4(20) return 0;
}
