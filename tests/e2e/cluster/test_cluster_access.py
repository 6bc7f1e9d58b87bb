"""Reaching a cluster: wrong set-ups, TLS and credentials, and where secrets must not appear."""
import re
import socket
import subprocess
import textwrap
from pathlib import Path

import pytest
from e2e.support.cluster_hosts import CRASHING, FIRST, PLAIN, Lab
from e2e.support.nats_server import NKey, make_certificate, wait_for
from e2e.support.paths import ROOT

SECRET = "s3cr3t-w0rd"


@pytest.fixture
def lab(tmp_path, mirage, compile_target):
    lab = Lab(tmp_path, mirage, compile_target("tests/targets/cluster.c"))
    yield lab
    lab.close()


def refusal(lab, url, env=None):
    host = lab.visit("refused", url, env=env)
    assert host.process.returncode == 2 and not host.out.exists(), host.output
    assert SECRET not in host.output
    return host.output


def assert_works(lab, url, env=None):
    a = lab.visit("a", url, seeds=[FIRST], env=env)
    assert FIRST in lab.visit("b", url, env=env).corpus, a.output
    assert len(lab.status(url, env)["hosts"]) == 2


def test_the_recipe_in_the_docs_lets_nobody_else_in(lab):
    page = (ROOT / "docs/cluster.md").read_text()
    recipe = textwrap.dedent(re.search(r"(    .*\n)+    nats-server .*\n", page)[0])
    recipe = recipe.replace("10.0.0.1", "127.0.0.1").replace("4222", "-1")
    log = lab.folder / "log"
    with log.open("w") as file:
        server = lab.spawn(["sh", "-ec", recipe.replace("nats-server ", "exec nats-server ")],
                           env={"PATH": lab.env["PATH"] + ":/usr/sbin", "HOME": lab.folder},
                           stderr=file)
    wait_for(lambda: server.poll() is not None or "Server is ready" in log.read_text(), "the start")
    port = int(re.search(r"client connections on 127\.0\.0\.1:(\d+)", log.read_text())[1])
    url = f"nats://127.0.0.1:{port}/c"
    assert "refuses the credentials" in refusal(lab, url)

    credentials = lab.folder / "mirage-nats/credentials"
    user, password = subprocess.check_output(
        ["sh", "-c", f". {credentials}; printenv NATS_USER NATS_PASSWORD"], text=True).split()
    assert_works(lab, url, {"NATS_USER": user, "NATS_PASSWORD": password})
    assert len(password) >= 32 and password not in Path(f"/proc/{server.pid}/cmdline").read_text()
    assert not any(path.stat().st_mode & 0o77 for path in (credentials, credentials.parent))


def test_a_wrong_set_up_is_named(lab):
    server = lab.server(jetstream=False)
    assert "--jetstream" in (text := refusal(lab, server.url())) and "lacks JetStream" in text
    assert "lacks JetStream" in lab.command("status", server.url()).stderr
    server.kill()
    assert f"{server.url()}: cannot connect" in refusal(lab, server.url(secret=f"me:{SECRET}"))
    assert "campaign's name" in refusal(lab, server.url("", f"me:{SECRET}"))
    assert "nats://" in refusal(lab, f"me:{SECRET}@127.0.0.1")


def test_an_account_without_jetstream_or_permission_is_named(lab):
    server = lab.server("""accounts {
        A {users [{user: plain, password: p}]}
        B {jetstream: enabled, users [{user: mute, password: p, permissions {publish: "x"}}]}}""")
    assert "lacks JetStream" in refusal(lab, server.url(secret="plain:p"))
    assert "Permissions Violation" in refusal(lab, server.url(secret="mute:p"))


def test_a_server_that_comes_back_without_jetstream_is_named(lab):
    server = lab.server()
    host = lab.host("a", server.url(), seeds=[PLAIN])
    host.awaits(PLAIN)
    server.kill()
    host.says("Fuzzing goes on")
    server.settings = ""
    server.start()
    host.says("lacks JetStream")
    assert host.stop() == 0


def test_any_of_several_servers_will_do(lab):
    dead, alive = lab.server(), lab.server()
    dead.kill()
    assert_works(lab, f"nats://{dead.host}:{dead.port},{alive.host}:{alive.port}/c")


@pytest.mark.parametrize("settings, in_url, env", [
    (f'user: me, password: "{SECRET}/@"', f"me:{SECRET}%2f%40", {}),
    (f'user: me, password: "{SECRET}"', "", {"NATS_USER": "me", "NATS_PASSWORD": SECRET}),
    (f'token: "{SECRET}"', SECRET, {}),
    (f'token: "{SECRET}"', "", {"NATS_TOKEN": SECRET})],
    ids=["password in URL", "password", "token in URL", "token"])
def test_secrets_work_and_appear_nowhere(lab, settings, in_url, env):
    server = lab.server(f"authorization {{{settings}}}")
    assert "refuses the credentials" in refusal(lab, server.url())
    assert "refuses the credentials" in refusal(lab, server.url(secret=f"you:{SECRET}"))

    url = server.url(secret=in_url)
    host = lab.host("a", url, seeds=[PLAIN, CRASHING], env={**env, "MY_CLUSTER": url})
    host.until(lambda: host.bugs, "the bug")
    seen = [Path(f"/proc/{host.process.pid}/{name}").read_text() for name in ("cmdline", "environ")]
    server.kill()
    host.says("Fuzzing goes on")
    server.start()
    host.says("connected again")
    host.stop()
    assert "CLUSTER_HINT=" in next(host.out.glob("bugs/*/report.txt")).read_text()

    for words in (["status"], ["status", "--json"], ["bugs"], ["report", "-o", "page.html"]):
        result = lab.command(*words, url, env=env)
        assert result.returncode in (0, 1), result.stderr
        seen += [result.stdout, result.stderr]
    for words in (["fuzz", f"--clutser={url}"], ["fuzz", url], [url], ["status", "a", url]):
        seen.append(lab.command(*words).stderr)
    seen += [path.read_text(errors="replace") for path in lab.folder.rglob("*")
             if path.is_file() and path.name != "config"]
    assert not [text for text in seen if SECRET in text]


def test_tls_verifies_the_server_and_the_client(lab):
    for name, signer in (("ca", None), ("other", None), ("server", "ca"), ("client", "ca")):
        make_certificate(lab.folder, name, signer)
    make_certificate(lab.folder, "misnamed", "ca", "DNS:elsewhere.invalid")

    def serve(name, more=""):
        return lab.server(f'tls {{cert_file: "{lab.folder}/{name}.pem", timeout: 60, '
                          f'key_file: "{lab.folder}/{name}.key", {more}}}')

    url = serve("server", f'ca_file: "{lab.folder}/ca.pem", verify: true').url(scheme="tls")
    env = {"NATS_CA": "ca.pem", "NATS_CERT": "client.pem", "NATS_KEY": "client.key"}
    assert_works(lab, url, env)
    assert "TLS fails" in refusal(lab, url, {**env, "NATS_CA": "other.pem"})
    assert "NATS_CERT" in refusal(lab, url, {"NATS_CA": "ca.pem"})
    assert "NATS_CA" in refusal(lab, url, {"NATS_CA": "absent.pem"})
    assert "TLS fails" in refusal(lab, serve("misnamed").url(scheme="tls"), env)
    assert "TLS is asked for" in refusal(lab, lab.server().url(scheme="tls"))


def test_an_nkey_works(lab):
    user, stranger = (NKey(lab.folder, name, "U") for name in ("user", "stranger"))
    url = lab.server(f"authorization {{users [{{nkey: {user.public}}}]}}").url()
    env = {"NATS_NKEY": "seed", "NATS_USER": user.public}
    (lab.folder / "seed").write_text(stranger.seed + "\n")
    assert "refuses the credentials" in refusal(lab, url, env)
    (lab.folder / "seed").write_text(user.seed + "\n")
    assert_works(lab, url, env)


def test_a_creds_file_works(lab):
    operator, system, account, user = (NKey(lab.folder, f"key-{index}", role)
                                       for index, role in enumerate("OAAU"))
    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    limits = {**unlimited, **dict.fromkeys(("conn", "disk_storage", "streams", "consumer"), -1)}
    url = lab.server(f"""
        operator: {operator.vouch_for(operator, "operator")}
        system_account: {system.public}
        resolver: MEMORY
        resolver_preload {{
            {system.public}: {operator.vouch_for(system, "account")}
            {account.public}: {operator.vouch_for(account, "account", limits=limits)}
        }}""").url()
    (lab.folder / "creds").write_text("".join(
        f"-----BEGIN {label}-----\n{text}\n------END {label}------\n\n" for label, text in (
            ("NATS USER JWT", account.vouch_for(user, "user", **unlimited)),
            ("USER NKEY SEED", user.seed))))
    assert "refuses the credentials" in refusal(lab, url)
    assert "NATS_CREDS" in refusal(lab, url, {"NATS_CREDS": "signed"})
    assert_works(lab, url, {"NATS_CREDS": "creds"})
    assert not [path for path in lab.folder.rglob("*") if path.is_file() and path.name != "creds"
                and user.seed.encode() in path.read_bytes()]


def test_a_refused_login_is_tried_again(lab):
    """Valid credentials are refused now and then."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        client = lab.spawn([lab.mirage, "status", f"nats://127.0.0.1:{server.getsockname()[1]}/c"],
                           env=lab.env, stderr=subprocess.PIPE, text=True)
        for _ in range(3):
            with server.accept()[0] as connection, connection.makefile("rb") as lines:
                connection.sendall(b'INFO {"auth_required":true,"max_payload":1048576}\r\n')
                assert lines.readline().startswith(b"CONNECT") and lines.readline()
                connection.sendall(b"-ERR 'Authorization Violation'\r\n")
        assert "refuses the credentials" in client.communicate(timeout=60)[1]
