/* mirage fuzz. */
#include "cli/campaign/watch.h"

#include <signal.h>

ExitStatus command_fuzz(Arguments *arguments, Error *error) {
    /* A limit on the size of files then fails a write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    Setup setup = {0};
    ExitStatus status =
        setup_prepare(&setup, arguments, error) ? watch_campaign(&setup, error) : EXIT_TROUBLE;
    setup_free(&setup);
    return status;
}
