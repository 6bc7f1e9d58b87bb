"""Starts servers and hosts for a test, and ends them all afterwards."""
import json
import os
import subprocess

from e2e.support.nats_server import PATIENCE, Server, wait_for

FIRST, SECOND, THIRD = b"the first key...", b"the second key..", b"the third key..."
CRASHING = b"the crashing key"
PLAIN = b"nothing special, and long enough.."


class Host:
    """A `mirage fuzz --cluster` in the background."""

    def __init__(self, process, out, log, hint):
        self.process, self.out, self.log, self.hint = process, out, log, hint

    @property
    def output(self):
        return self.log.read_text()

    @property
    def status(self):
        path = self.out / "status.json"
        return json.loads(path.read_text()) if path.exists() else {}

    @property
    def corpus(self):
        return {path.read_bytes() for path in self.out.glob("corpus/*")}

    @property
    def bugs(self):
        return sorted(path.name for path in self.out.glob("bugs/*"))

    def until(self, condition, what):
        def check():
            alive = self.process.poll() is None
            result = condition()
            assert result or alive, self.output
            return result

        return wait_for(check, f"{what} on {self.out.name}")

    def awaits(self, key):
        """Returns the entry that starts with the key."""
        return self.until(lambda: next((entry for entry in self.corpus if entry.startswith(key)),
                                       None), key)

    def says(self, text, times=1):
        self.until(lambda: self.output.count(text) >= times, repr(text))

    def finds(self, key):
        """Lets this host alone find a key, by fuzzing."""
        draft = self.hint.with_suffix(".draft")
        draft.write_bytes(key)
        draft.rename(self.hint)
        return self.awaits(key)

    def wait(self):
        return self.process.wait(PATIENCE)

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()


class Lab:
    def __init__(self, folder, mirage, target):
        self.folder, self.mirage, self.target = folder, mirage, target
        self.servers, self.processes = [], []
        self.env = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(folder / "cache"),
                    "XDG_STATE_HOME": os.environ["XDG_STATE_HOME"]}

    def server(self, *arguments, **options):
        server = Server(self.folder / f"server-{len(self.servers)}", *arguments, **options)
        self.servers.append(server)
        return server.start()

    def spawn(self, command, **options):
        process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, **options)
        self.processes.append(process)
        return process

    def host(self, name, url, *flags, seeds=(), target=None, env=None, inside=()):
        """The same name resumes."""
        command = [*inside, self.mirage, "fuzz", "-j", "1", "--timeout", "10000", "-o", name,
                   "--cluster", url, *map(str, flags)]
        for index, seed in enumerate(seeds):
            (self.folder / f"{name}-{index}").write_bytes(seed)
            command += ["-i", f"{name}-{index}"]
        log, hint = self.folder / f"{name}.log", self.folder / "hints" / name
        # Only there does a target see files that are made after its start.
        hint.parent.mkdir(exist_ok=True)
        command += ["--allow-write", hint.parent]
        with log.open("w") as file:
            process = self.spawn([*command, "--", target or self.target], stdout=file, stderr=file,
                                 env={**self.env, "CLUSTER_HINT": str(hint), **(env or {})})
        return Host(process, self.folder / name, log, hint)

    def visit(self, name, url, *flags, **options):
        """A host that only runs its seeds and what the cluster has."""
        host = self.host(name, url, "--runs", 1, *flags, **options)
        host.wait()
        return host

    def command(self, *arguments, env=None):
        return subprocess.run([self.mirage, *map(str, arguments)], cwd=self.folder, text=True,
                              env={**self.env, **(env or {})}, capture_output=True,
                              timeout=PATIENCE)

    def status(self, url, env=None):
        result = self.command("status", url, "--json", env=env)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def hosts(self, url):
        """By the names of their folders."""
        return {host["name"].partition(":")[2]: host for host in self.status(url)["hosts"]}

    def close(self):
        for process in self.processes + [server.process for server in self.servers]:
            if process:
                process.kill()
                process.wait()
