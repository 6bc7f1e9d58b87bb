"""Each command works on a server, a bug repeats over a real socket, and a mistake is explained."""
import json
import socket
import struct
import subprocess
import zipfile

import pytest
from e2e.support.live_campaigns import HARNESS, MAZE
from e2e.support.paths import ROOT
from e2e.support.restricted_systems import refuse_namespaces
from e2e.support.servers import LOGIN, SERVER, bug_of, command, free_port, messages, run

REAL = ["--real-socket", "--allow-network"]


@pytest.fixture(name="server")
def server_fixture(compile_target):
    return compile_target(SERVER)


@pytest.fixture(name="ordinary", scope="module")
def ordinary_fixture(tmp_path_factory):
    binary = tmp_path_factory.mktemp("ordinary") / "server"
    subprocess.run(["gcc", "-g", "-w", ROOT / SERVER, "-o", binary, "-pthread"], check=True)
    return binary


def test_the_folder_remembers_the_socket(fuzz, mirage, tmp_path, server):
    wordy = messages(b"hello", LOGIN + b"and more", b"again", b"SEGV!", b"after")
    campaign = fuzz("--runs", 0, *command(server, "epoll"), seeds=[wordy, b"HELOxxxx"])
    bug, = campaign.bugs
    line = next(line for line in (bug / "report.txt").read_text().splitlines() if " repro " in line)
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 1
    assert run(mirage, tmp_path, "repro", bug, "--", server, "select", "tcp", 8080).returncode == 1

    (tmp_path / "wordy").write_bytes(wordy)
    assert run(mirage, tmp_path, "tmin", "wordy", "-o", "small",
               *command(server, "epoll")).returncode == 0
    assert (tmp_path / "small").read_bytes() == messages(LOGIN, b"SEGV")

    assert "protocol.h" in run(mirage, tmp_path, "stuck", "out").stdout
    assert "protocol.h" in run(mirage, tmp_path, "cov", "out").stdout
    assert run(mirage, tmp_path, "report", "out").returncode == 0
    few = json.loads(run(mirage, tmp_path, "cmin", "--json", "out", "-o", "few").stdout)
    assert few["files_kept"] and few["counters"] > 10
    resumed = fuzz("--runs", 300)
    assert "resumed" in resumed.output and resumed.status["edges"] >= campaign.status["edges"] > 0


def test_repro_tells_another_stack_from_another_bug(fuzz, mirage, tmp_path, server):
    bug, = fuzz("--runs", 0, *command(server, "poll"),
                seeds=[messages(LOGIN, b"SEGV"), b"hello"]).bugs
    same, alike = (run(mirage, tmp_path, "repro", bug, *target).stdout for target in (
        command(server, "poll"), command(server, "datagrams", "udp")))
    assert same.startswith(f"Bug:    {bug.name}")
    assert f"fails as {bug.name} does, with another stack" in alike and "no longer" not in alike


def capture(port, *payloads):
    """Of raw IP, with a segment for each payload."""
    data, sequence = struct.pack("<IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, 65535, 101), 0
    for payload in payloads:
        packet = struct.pack(">BBH4xBB2x8sHHI4xBB6x", 0x45, 0, 40 + len(payload), 64, 6,
                             bytes([127, 0, 0, 1] * 2), 50000, port, sequence, 0x50, 0x18) + payload
        data += struct.pack("<4I", 0, 0, len(packet), len(packet)) + packet
        sequence += len(payload)
    return data


def test_a_capture_is_a_seed(fuzz, mirage, tmp_path, server):
    data = capture(80, LOGIN, b"SEGV")
    assert fuzz("--runs", 0, *command(server, "poll"), seeds=[data, b"hello"]).code == 1
    assert bug_of(mirage, tmp_path, data, *command(server, "poll"))
    refused = fuzz(*command(server, "datagrams", "udp"), seeds=[data], out="other")
    assert refused.code == 2 and "seed-0 holds no whole UDP packet" in refused.output


def test_a_capture_in_an_archive_is_a_seed(fuzz, mirage, tmp_path, server):
    with zipfile.ZipFile(tmp_path / "talks.zip", "w") as archive:
        archive.writestr("good.pcap", capture(80, LOGIN, b"COPY"))
        archive.writestr("bad.pcap", capture(80, LOGIN, b"SEGV"))
    assert fuzz("--runs", 0, "-i", "talks.zip", *command(server, "poll")).code == 1
    run(mirage, tmp_path, "cmin", "talks.zip", "-o", "few", *command(server, "poll"))
    assert [path.read_bytes() for path in tmp_path.glob("few/*")] == [messages(LOGIN, b"COPY")]
    refused = fuzz("-i", "talks.zip", *command(server, "datagrams", "udp"), out="other")
    assert refused.code == 2 and "pcap in talks.zip holds no whole UDP packet" in refused.output


def test_cmin_keeps_a_captures_messages(mirage, tmp_path, server):
    (tmp_path / "many").mkdir()
    (tmp_path / "many/good").write_bytes(capture(80, LOGIN, b"COPY"))
    (tmp_path / "many/bad").write_bytes(capture(80, LOGIN, b"SEGV"))
    told = run(mirage, tmp_path, "cmin", "many", "-o", "few", *command(server, "poll")).stdout
    assert [path.read_bytes() for path in tmp_path.glob("few/*")] == [messages(LOGIN, b"COPY")]
    assert "Left out (crash): 'conversation 1 in many/bad'" in told


def test_a_capture_may_be_larger_than_any_input(mirage, tmp_path, server):
    data = capture(8080, LOGIN, b"SEGV") + capture(80, bytes(60000))[24:] * 300
    assert bug_of(mirage, tmp_path, data, *command(server, "poll"))


@pytest.mark.parametrize("flag", ["--real-socket", "--gdb"])
def test_another_server_on_the_port_gets_no_message(mirage, tmp_path, ordinary, flag):
    """The target itself waits at another socket."""
    (tmp_path / "given").write_bytes(messages(LOGIN, b"SEGV"))
    with socket.create_server(("127.0.0.1", 0)) as own:
        result = run(mirage, tmp_path, "repro", flag, "--allow-network", "given", "--listen",
                     f"tcp:{own.getsockname()[1]}", "--", ordinary, "poll", "server.sock", 0,
                     preexec_fn=refuse_namespaces)
        assert result.returncode == 2 and "another program has the socket" in result.stderr
        own.setblocking(False)
        with pytest.raises(BlockingIOError):
            own.accept()


@pytest.mark.parametrize("style,transport,parts", [
    ("poll", "tcp", [LOGIN, b"QUIT", b"SEGV"]), ("threads", "tcp", [LOGIN, b"LAST"]),
    ("fork", "tcp", [LOGIN, b"SEGV"]), ("daemon", "tcp", [LOGIN, b"SEGV"]),
    ("epoll", "server.sock", [LOGIN, b"SEGV"]), ("datagrams", "udp", [LOGIN, b"", b"SEGV"]),
    ("client", "tcp", [LOGIN, b"SEGV"]), ("client", "udp", [LOGIN, b"SEGV"])])
def test_a_bug_repeats_over_a_real_socket(mirage, tmp_path, monkeypatch, ordinary, style, transport,
                                          parts):
    monkeypatch.setenv("SLOW_WORDS", "1")
    bug = bug_of(mirage, tmp_path, messages(*parts), *REAL,
                 *command(ordinary, style, transport, free_port()))
    assert bug["kind"] == "segmentation-fault" and bug["stack"][0]["function"] == "crash"


def test_a_failure_by_the_stopped_clock_is_no_bug(fuzz, monkeypatch, server):
    monkeypatch.setenv("SLOW_WORDS", "1")
    rate, seeds = messages(LOGIN, b"RATE"), [messages(LOGIN, b"SEGV"), b"hello"]
    campaign = fuzz("--runs", 0, *command(server, "poll"), seeds=[rate, *seeds])
    assert [bug.name.rsplit("-", 1)[0] for bug in campaign.bugs] == ["segmentation-fault"]
    assert "(arithmetic-error) only with Mirage's stand-in" in campaign.output
    assert rate in [path.read_bytes() for path in campaign.out.glob("pending/*")]


def test_a_blocked_server_is_a_hang(fuzz, monkeypatch, server):
    monkeypatch.setenv("SLOW_WORDS", "1")
    campaign = fuzz("--runs", 0, "--timeout", 200, *command(server, "poll"),
                    seeds=[messages(LOGIN, b"WAIT"), b"hello"])
    assert [bug.name.rsplit("-", 1)[0] for bug in campaign.bugs] == ["timeout"]


def test_a_server_that_ends_before_it_listens_has_not_passed(mirage, tmp_path):
    (tmp_path / "given").write_bytes(LOGIN)
    result = run(mirage, tmp_path, "repro", *REAL, "given", "--listen", f"tcp:{free_port()}", "--",
                 "/bin/false")
    assert result.returncode == 2 and "does not use that socket" in result.stderr


def test_a_real_socket_shows_only_what_the_build_can(mirage, tmp_path, server, ordinary):
    overrun = messages(LOGIN, b"COPY" + bytes(17))
    checked = bug_of(mirage, tmp_path, overrun, *REAL, *command(server, "poll", port=free_port()))
    assert checked["kind"] == "heap-buffer-overflow"
    assert not bug_of(mirage, tmp_path, overrun, *REAL,
                      *command(ordinary, "poll", port=free_port()))


def test_a_server_that_never_closes_is_no_timeout(mirage, tmp_path, ordinary):
    assert not bug_of(mirage, tmp_path, b"hello", *REAL, "--timeout", 20000,
                      *command(ordinary, "datagrams", "udp", free_port()))


def test_gdb_gets_the_messages(mirage, tmp_path, ordinary):
    (tmp_path / "given").write_bytes(messages(LOGIN, b"SEGV"))
    target = command(ordinary, "poll", port=free_port())
    assert "add --real-socket" in run(mirage, tmp_path, "repro", "given", *target).stderr
    debugged = run(mirage, tmp_path, "repro", "--gdb", "--allow-network", "given", *target)
    assert "SIGSEGV" in debugged.stdout and "crash ()" in debugged.stdout, debugged.stderr


@pytest.mark.parametrize("style,transport,option", [
    ("blocking", "tcp", "--listen tcp:{port}"), ("datagrams", "udp", "--listen udp:{port}"),
    ("epoll", "server.sock", "--listen unix:server.sock"),
    ("client", "tcp", "--connect tcp:{port}")])
def test_a_forgotten_option_is_suggested(fuzz, server, style, transport, option):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # it does not listen, and so refuses the client
        port = own.getsockname()[1]
        campaign = fuzz("--timeout", 300, "--", server, style, transport, port)
    assert campaign.code == 2 and option.format(port=port) in campaign.output, campaign.output


@pytest.mark.parametrize("flags,advice", [
    (["--listen", "tcp:81"], "it waits at tcp:8080, so name one of those"),
    (["--listen", "udp:8080"], "it waits at tcp:8080"),
    (["--listen", "8080"], "takes tcp:PORT, udp:PORT or unix:PATH"),
    (["--listen", "tcp:70000"], "a port from 1 to 65535"),
    (["--listen", "tcp:localhost:80"], "a port from 1 to 65535"),
    (["--listen", "unix:"], "takes a path"),
    (["--listen", "tcp:8080", "--connect", "tcp:8080"], "contradicts"),
    (["--listen", "tcp:8080", "-f", "input"], "drop it, or -f")])
def test_a_wrong_socket_is_explained(fuzz, server, flags, advice):
    campaign = fuzz(*flags, "--", server, "poll", "tcp", 8080)
    assert campaign.code == 2 and advice in campaign.output, campaign.output
    assert not campaign.out.exists()


def test_a_target_that_is_no_server_is_explained(fuzz, compile_target, server):
    for target, advice in (([server, "none", "tcp", 8080], "exited with status 0 before it waited"),
                           ([server, "poll", "tcp", "@@"], "drop it, or '@@'"),
                           ([compile_target(MAZE, *HARNESS)], "a harness takes its input")):
        campaign = fuzz("--listen", "tcp:8080", "--", *target)
        assert campaign.code == 2 and advice in campaign.output, campaign.output
