/* What every command of `mirage` exits with. */
#ifndef MIRAGE_CLI_IO_EXIT_STATUS_H
#define MIRAGE_CLI_IO_EXIT_STATUS_H

typedef enum ExitStatus {
    EXIT_NO_BUG,
    EXIT_BUGS,
    EXIT_TROUBLE /* wrong usage or set-up; the command has set the error */
} ExitStatus;

#endif
