/* Hits a thousand counters, and different ones for odd and even first bytes. */
#include <stdio.h>

#define TEN(step) step step step step step step step step step step

static volatile int choice, sink;

/* NOLINTNEXTLINE(readability-function-size) */
int main(void) {
    choice = getchar() % 2;
    TEN(TEN(TEN(if (choice) sink++;))) /* NOLINT(bugprone-macro-repeated-side-effects) */
    return 0;
}
