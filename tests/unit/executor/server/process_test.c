#include "folder.h"

#include "executor/server/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_target_is_ended_if_the_fuzzer_is_gone_as_soon_as_it_has_started) {
    char *argv[] = {"/bin/sleep", "1000", NULL};
    Workspace workspace;
    Error error = {0};
    assert_true(workspace_open(&workspace, &(Surroundings){0}, argv, &error));
    InvocationPaths paths = {workspace.input, NULL, workspace.folder, workspace.folder};
    Invocation invocation = {0};
    invocation_build(&invocation, argv[0], argv, &paths, SANITIZE_FOR_FUZZING);
    int channel = open("/dev/null", O_RDONLY | O_CLOEXEC);
    Process process;
    assert_true(process_start(&process, &invocation, &workspace, channel, &error));

    close(workspace.cleanup.socket);
    assert_int_equal(waitpid(workspace.cleanup.id, NULL, 0), workspace.cleanup.id);
    workspace.cleanup = (CleanupProcess){0};
    kill(process.id, SIGTERM);
    siginfo_t ending;
    assert_int_equal(waitid(P_PID, (id_t)process.id, &ending, WEXITED | WNOWAIT), 0);
    assert_int_equal(ending.si_status, SIGKILL);

    process_stop(&process);
    close(channel);
    invocation_free(&invocation);
    workspace_close(&workspace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_target_is_ended_if_the_fuzzer_is_gone_as_soon_as_it_has_started),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
