#include "containment/cleanup_process.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell, since a fork would keep the fuzzer's memory, and die with it under `killall`. Its input
 * ends when the fuzzer does. The pause lets servers end what has left their groups. */
static const char script[] = "while read -r line; do case $line in "
                             "+*) groups=\"$groups ${line#+}\" ;; *) groups=$line ;; "
                             "esac; done; sleep 0.3; "
                             "for group in $groups; do kill -s KILL -- \"-$group\"; done; "
                             "chmod -R u+rwx -- \"$FOLDER\"; rm -rf -- \"$FOLDER\"";

static pid_t spawn(int input, const char *folder) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDOUT_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    const char *path = getenv("PATH");
    char *environment[] = {memory_format("FOLDER=%s", folder),
                           memory_format("PATH=/usr/bin:/bin:%s", path ? path : ""), NULL};
    char *arguments[] = {"sh", "-c", (char *)script, NULL};
    pid_t id;
    int failure = posix_spawn(&id, "/bin/sh", &actions, &attributes, arguments, environment);
    free(environment[0]);
    free(environment[1]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure ? 0 : id;
}

void cleanup_process_start(CleanupProcess *cleanup, const char *folder) {
    int ends[2];
    *cleanup = (CleanupProcess){0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    *cleanup = (CleanupProcess){spawn(ends[1], folder), ends[0]};
    close(ends[1]);
    if (!cleanup->id)
        close(ends[0]);
}

void cleanup_process_set_groups(const CleanupProcess *cleanup, const pid_t *groups, size_t count) {
    if (!cleanup->id)
        return;
    Buffer text = {0};
    for (size_t i = 0; i < count; i++)
        if (groups[i])
            text_add(&text, "%d ", groups[i]);
    text_add(&text, "\n");
    send(cleanup->socket, text.data, text.size, MSG_NOSIGNAL);
    buffer_free(&text);
}

void cleanup_process_add_own_group(const CleanupProcess *cleanup) {
    char line[16];
    int size = snprintf(line, sizeof line, "+%d\n", getpgrp());
    if (cleanup->id)
        send(cleanup->socket, line, (size_t)size, MSG_NOSIGNAL);
}

void cleanup_process_cancel(CleanupProcess *cleanup) {
    if (!cleanup->id)
        return;
    kill(cleanup->id, SIGKILL);
    while (waitpid(cleanup->id, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(cleanup->socket);
    *cleanup = (CleanupProcess){0};
}
