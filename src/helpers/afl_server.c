#include "helpers/afl_server.h"

#include "abi/afl.h"
#include "runtime/base/die.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_DICTIONARY_BYTES (1U << 24)
#define KNOWN_OPTIONS                                                                              \
    (AFL_NEW_MAP_SIZE | AFL_NEW_SHARED_INPUT | AFL_NEW_DICTIONARY | AFL_NEW_LOGS_SIZES |           \
     AFL_NEW_BUG_MAP | AFL_NEW_IJON | AFL_NEW_C11)

static bool receive(const AflServer *server, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(server->replies, (char *)data + done, size - done);
        if (got <= 0 && (got == 0 || errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

static bool send_word(const AflServer *server, uint32_t word) {
    return write(server->commands, &word, sizeof word) == sizeof word;
}

static _Noreturn void refuse(const char *problem, uint32_t word) {
    fprintf(stderr, "its AFL++ fork server %s (%#x)\n", problem, word);
    exit(1);
}

static uint32_t expect_word(const AflServer *server) {
    uint32_t word = 0;
    if (!receive(server, &word, sizeof word))
        refuse("ended in the middle of its handshake", 0);
    return word;
}

/* Its size, and then each token after one byte of length. */
static void receive_dictionary(const AflServer *server, MirageTokens *tokens) {
    uint32_t size = expect_word(server), count = 0;
    uint8_t *bytes = size <= MAX_DICTIONARY_BYTES ? malloc(size + 1) : NULL;
    if (!bytes || !receive(server, bytes, size))
        refuse("did not send the dictionary whose size it gave", size);
    for (uint32_t at = 0; at < size && bytes[at] < size - at; at += 1 + bytes[at]) {
        if (bytes[at] > sizeof tokens->items[0].bytes || count == MIRAGE_MAX_TOKENS)
            continue;
        tokens->items[count].size = bytes[at];
        memcpy(tokens->items[count++].bytes, bytes + at + 1, bytes[at]);
    }
    tokens->count = count;
    free(bytes);
}

static void handshake_old(AflServer *server, uint32_t options, MirageTokens *tokens) {
    if ((options & AFL_OLD_OPTIONS) != AFL_OLD_OPTIONS)
        return;
    if ((options & AFL_OLD_ERROR) == AFL_OLD_ERROR)
        refuse("cannot use the shared memory", options);
    if ((options & AFL_OLD_BOGUS_OPTIONS) == AFL_OLD_BOGUS_OPTIONS)
        options &= 0xf0ffffffU;
    if (options & AFL_OLD_MAP_SIZE)
        server->map_size = ((options & 0xfffffeU) >> 1) + 1;
    else if (options & AFL_OLD_NEWER_COMPARES) /* which tell it unless it is too large for that */
        server->map_size = MIRAGE_MAX_COUNTERS;
    server->shares_input = options & AFL_OLD_SHARED_INPUT;
    uint32_t taken = options & (AFL_OLD_SHARED_INPUT | AFL_OLD_DICTIONARY);
    if (taken)
        send_word(server, AFL_OLD_OPTIONS | taken);
    if (taken & AFL_OLD_DICTIONARY)
        receive_dictionary(server, tokens);
}

static void handshake_new(AflServer *server, uint32_t greeting, MirageTokens *tokens) {
    if (greeting != AFL_NEW_GREETING + AFL_NEW_VERSION)
        refuse("has a newer protocol than Mirage knows", greeting);
    send_word(server, ~greeting);
    uint32_t options = expect_word(server);
    if (options & ~KNOWN_OPTIONS)
        refuse("has options that Mirage does not know", options);
    if (options & AFL_NEW_MAP_SIZE)
        server->map_size = expect_word(server);
    uint32_t maxima = (options & AFL_NEW_IJON ? AFL_IJON_MAXIMA_SIZE : 0) +
                      (options & AFL_NEW_BUG_MAP ? AFL_BUG_MAP_SIZE : 0);
    if (server->map_size <= MIRAGE_MAX_COUNTERS)
        server->map_size = server->map_size > maxima ? server->map_size - maxima : 0;
    server->has_maxima =
        options & AFL_NEW_IJON && server->map_size <= MIRAGE_MAX_COUNTERS - AFL_IJON_MAXIMA_SIZE;
    server->shares_input = options & AFL_NEW_SHARED_INPUT;
    if (options & AFL_NEW_DICTIONARY)
        receive_dictionary(server, tokens);
    uint32_t last = expect_word(server);
    if (last != greeting)
        refuse("did not end its handshake with its greeting", last);
}

static void handshake(AflServer *server, uint32_t greeting, MirageTokens *tokens) {
    server->map_size = AFL_DEFAULT_MAP_SIZE;
    if ((greeting & 0xffff0000U) == AFL_NEW_ERROR)
        refuse("cannot use the shared memory", greeting);
    if ((greeting & ~0xffU) == AFL_NEW_GREETING)
        handshake_new(server, greeting, tokens);
    else
        handshake_old(server, greeting, tokens);
    if (!server->map_size || server->map_size > MIRAGE_MAX_COUNTERS)
        refuse("wants a map that is empty, or over the limit of 16 MB", server->map_size);
}

static _Noreturn void become_program(char *const *argv, bool silent, int commands, int replies) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    if (dup2(commands, AFL_COMMAND_FD) >= 0 && dup2(replies, AFL_REPLY_FD) >= 0 &&
        (!silent || dup2(STDOUT_FILENO, STDERR_FILENO) >= 0))
        execv(argv[0], argv);
    perror(argv[0]);
    _exit(127);
}

bool afl_server_start(AflServer *server, char *const *argv, bool silent, MirageTokens *tokens,
                      int *ending) {
    int commands[2], replies[2];
    if (pipe2(commands, O_CLOEXEC) != 0 || pipe2(replies, O_CLOEXEC) != 0)
        mirage_die("cannot make the pipes for the fork server");
    pid_t process = fork();
    if (process < 0)
        mirage_die("cannot start a process for the fork server");
    if (process == 0)
        become_program(argv, silent, commands[0], replies[1]);
    close(commands[0]);
    close(replies[1]);
    *server = (AflServer){.process = process, .commands = commands[1], .replies = replies[0]};

    uint32_t greeting;
    if (receive(server, &greeting, sizeof greeting)) {
        handshake(server, greeting, tokens);
        return true;
    }
    close(server->commands);
    close(server->replies);
    waitpid(process, ending, 0);
    return false;
}

bool afl_server_begin_run(const AflServer *server, pid_t *child) {
    return send_word(server, 0) && receive(server, child, sizeof *child) && *child > 0;
}

bool afl_server_end_run(const AflServer *server, int *ending) {
    return receive(server, ending, sizeof *ending);
}
