/* Preloaded, stops the clock for programs that write the date into their output. */
#include <time.h>

time_t time(time_t *timer) {
    if (timer)
        *timer = 0;
    return 0;
}
