/* Takes standard input for the replies of an AFL++ fork server. A program and no harness, since the
 * reader exits when a handshake makes no sense. */
#define _GNU_SOURCE 1
#include "helpers/afl_server.c" /* NOLINT(bugprone-suspicious-include): the handshake is private */

int main(void) {
    static MirageTokens tokens;
    AflServer server = {.commands = STDOUT_FILENO, .replies = STDIN_FILENO};
    handshake(&server, expect_word(&server), &tokens);
    if (tokens.count > MIRAGE_MAX_TOKENS || server.map_size > MIRAGE_MAX_COUNTERS)
        abort();
    pid_t child;
    int ending;
    while (afl_server_begin_run(&server, &child) && afl_server_end_run(&server, &ending))
        continue;
    return 0;
}
