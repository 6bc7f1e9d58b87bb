/* Keeps a limit that the target sets on its own memory from counting the runtime's terabytes. */
#include "runtime/base/reserve.h"
#include "runtime/memory/libc/wrapper.h"

#include <sys/resource.h>

static rlim_t add_reserved(rlim_t limit) {
    size_t count;
    const Range *ranges = mirage_reserve_ranges(&count);
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(limit, ranges[i].end - ranges[i].start, &limit))
            return RLIM_INFINITY;
    return limit;
}

WRAPPER(int, setrlimit, int resource, const struct rlimit *limit) {
    if (resource != RLIMIT_AS && resource != RLIMIT_DATA)
        return setrlimit(resource, limit);
    struct rlimit raised = {add_reserved(limit->rlim_cur), add_reserved(limit->rlim_max)},
                  now = {0};
    /* The target may pass on a maximum that has been raised before. */
    getrlimit(resource, &now);
    raised.rlim_max = raised.rlim_max < now.rlim_max ? raised.rlim_max : now.rlim_max;
    raised.rlim_cur = raised.rlim_cur < raised.rlim_max ? raised.rlim_cur : raised.rlim_max;
    return setrlimit(resource, &raised);
}

SAME_WRAPPER(setrlimit64, setrlimit);
