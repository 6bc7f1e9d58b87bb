/* For preloading: it is always the second day of 1970. */
#include <time.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
time_t time(time_t *now) {
    if (now)
        *now = 86400;
    return 86400;
}
