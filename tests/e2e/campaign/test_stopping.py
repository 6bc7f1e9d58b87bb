"""Requests to stop are met quickly and with a summary, whatever the campaign is waiting for."""
import contextlib
import os
import pty
import signal
import subprocess
import termios

import pytest
from e2e.support.executor_driver import eventually, processes_of
from e2e.support.live_campaigns import HANGING, MAZE, status_of, wait_for


def assert_stopped(process, out):
    """Far more than the second that it takes, and far less than what it was waiting for."""
    assert process.wait(timeout=15) == 0
    assert not status_of(out)["running"]


def test_while_an_old_hang_is_being_rechecked(fuzz, start, maze, tmp_path):
    assert fuzz("--runs", 0, "--timeout", 20, "--", maze, seeds=[HANGING]).code == 1
    process = start("--timeout", "1h")
    process.send_signal(signal.SIGTERM)
    assert process.wait(timeout=15) == 1
    assert "1 bug found" in process.stdout.read()
    assert not status_of(tmp_path / "out")["running"]
    assert eventually(lambda: not processes_of(maze))


def test_a_reader_that_has_stalled_holds_up_nothing(start, maze, tmp_path):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"x" * 4096)
    os.set_blocking(writer, True)
    process = start("--", maze, stdout=writer, stderr=subprocess.DEVNULL)
    wait_for(lambda: list(tmp_path.glob("out/corpus/*")), process)
    process.terminate()
    assert_stopped(process, tmp_path / "out")
    os.close(reader)
    os.close(writer)


def test_after_a_closed_pipe_the_summary_goes_to_standard_error(start, maze, tmp_path):
    process = start("--", maze, stderr=subprocess.PIPE)
    process.stdout.close()
    assert_stopped(process, tmp_path / "out")
    assert "No bugs found.\nNext, " in process.stderr.read()


def on_terminal(start, maze, hangup):
    ours, theirs = pty.openpty()

    def control_it():
        signal.signal(signal.SIGHUP, hangup)
        os.login_tty(theirs)

    process = start("--", maze, preexec_fn=control_it, pass_fds=[theirs],
                    env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    return process, ours


def test_control_c_leaves_the_terminal_as_it_was(start, maze, tmp_path):
    process, terminal = on_terminal(start, maze, signal.SIG_DFL)
    modes = termios.tcgetattr(terminal)
    os.write(terminal, b"\x03")
    output = b""
    with contextlib.suppress(OSError):  # how a terminal tells that its other end has closed
        while chunk := os.read(terminal, 4096):
            output += chunk
    assert_stopped(process, tmp_path / "out")
    assert b"No bugs found.\r\nNext, " in output
    assert termios.tcgetattr(terminal) == modes and b"\033[?" not in output
    os.close(terminal)


def test_a_closed_terminal(start, maze, tmp_path):
    process, terminal = on_terminal(start, maze, signal.SIG_DFL)
    os.close(terminal)
    assert_stopped(process, tmp_path / "out")


def test_under_nohup_a_closed_terminal_changes_nothing(start, maze, tmp_path):
    process, terminal = on_terminal(start, maze, signal.SIG_IGN)
    os.close(terminal)
    seconds = status_of(tmp_path / "out")["seconds"]
    wait_for(lambda: status_of(tmp_path / "out")["seconds"] > seconds + 0.5, process)
    assert status_of(tmp_path / "out")["running"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_hanging_target_does_not_outlive_the_fuzzer(start, compile_target, tmp_path, number):
    target = compile_target(MAZE)
    (tmp_path / "seed").write_bytes(HANGING)
    process = start("-i", "seed", "--timeout", "1h", "--", target)
    assert processes_of(target)
    process.send_signal(number)
    process.wait(timeout=15)
    assert eventually(lambda: not processes_of(target))
