/* Stands in for a build by a fuzzer that descends from the first AFL, with MemLock's conventions:
 * inline probes that the optimiser has seen, a fixed map with other counters right behind it, and
 * hooks at each function's entry and return. AREA names the map's pointer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MAP_SIZE (1 << 16)
#define PROBE(number) (AREA[previous ^ (number)]++, previous = (number) >> 1)

static struct {
    unsigned char map[MAP_SIZE], behind[MAP_SIZE];
} shared;
unsigned char *AREA = shared.map;
__thread unsigned previous;
static volatile int calls, returns;

APART void note_call(void) {
    calls++;
}

APART void note_return(void) {
    returns++;
}

APART static int count(const unsigned char *counters) {
    int hit = 0;
    for (int i = 0; i < MAP_SIZE; i++)
        hit += counters[i] != 0;
    return hit;
}

static unsigned char *volatile spare_map;

APART static const char *parse(void) {
    note_call();
    PROBE(0x1234);
    /* NOLINTNEXTLINE(misc-redundant-expression): each call reads another byte. */
    if (getchar() == 'a' && getchar() == 'b' && getchar() == 'c')
        puts("found");
    note_return();
    return __builtin_return_address(0);
}

/* What a compiler makes of probes once it knows `previous`. */
APART static void folded(void) {
    PROBE(0x2222);
    AREA[0x101]++, AREA[0x202]++, AREA[0x303]++, AREA[0x404]++, AREA[0x505]++;
}

APART static int lies_in_a_file(const char *code) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4200];
    while (maps && fgets(line, sizeof line, maps)) {
        char *rest = NULL;
        unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        if ((unsigned long)code - start < end - start) {
            fclose(maps);
            return strchr(line, '/') != NULL;
        }
    }
    abort();
}

int main(void) {
    if (getenv("EARLY_SHM_ID"))
        AREA = spare_map;
    PROBE(0x4321);
    const char *code = parse();
    folded();
    printf("hits %d\nbehind %d\n", count(shared.map), count(shared.behind));
    printf("calls %d\nreturns %d\n", calls, returns);
    printf("file %d\n", lies_in_a_file(code));
    printf("heap %d\n", (long)sbrk(8 << 20) != -1);
    return 0;
}
