"""A real nats-server on loopback, its keys and certificates, and a client that can say anything."""
import base64
import binascii
import contextlib
import ctypes
import json
import os
import shutil
import socket
import struct
import subprocess
import threading
import time

PATIENCE = 120


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Server:
    """Keeps its port and its data when it is started again. `inside` enters a namespace."""

    def __init__(self, folder, settings="", jetstream=True, host="127.0.0.1", inside=()):
        folder.mkdir()
        self.folder, self.host, self.inside = folder, host, inside
        self.settings = settings + (f'\njetstream {{store_dir: "{folder}/data"}}' * jetstream)
        self.port, self.process = -1, None

    def start(self):
        (self.folder / "config").write_text(
            f'host: {self.host}\nport: {self.port}\nports_file_dir: "{self.folder}"\n'
            + self.settings)
        program = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
        assert program, "nats-server is missing: run scripts/packages.sh install test"
        log = self.folder / "log"
        with log.open("w") as file:
            self.process = subprocess.Popen([*self.inside, program, "-c", self.folder / "config"],
                                            stdout=file, stderr=file)
        ports = self.folder / f"nats-server_{self.process.pid}.ports"

        def ready():
            assert self.process.poll() is None, log.read_text()
            return "Server is ready" in log.read_text() and ports.exists() and ports.read_text()

        self.port = int(json.loads(wait_for(ready, "the server"))["nats"][0].rpartition(":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def lose_data(self):
        shutil.rmtree(self.folder / "data")

    def url(self, name="c", secret="", scheme="nats"):
        return f"{scheme}://{secret}{'@' * bool(secret)}{self.host}:{self.port}/{name}"

    def request(self, subject, body=b"", header=b""):
        """Sends one message, and returns the answer's JSON."""
        with socket.create_connection((self.host, self.port), PATIENCE) as connection:
            sizes = f"{len(header)} {len(header) + len(body)}"
            connection.sendall(b'CONNECT {"verbose":false,"headers":true}\r\nSUB answer 1\r\n'
                               + f"HPUB {subject} answer {sizes}\r\n".encode() + header + body
                               + b"\r\n")
            lines = connection.makefile("rb")
            while not (line := lines.readline()).startswith(b"MSG"):
                assert line and not line.startswith(b"-ERR"), line
            return json.loads(lines.read(int(line.split()[-1])))

    @contextlib.contextmanager
    def answering(self, subjects, answer):
        """Stands in for a stream. Yields a list that gets the subjects that it has answered."""
        answered = []

        def serve():
            for line in lines:
                if line.startswith((b"MSG", b"HMSG")):
                    _, subject, _, reply, *sizes = line.decode().split()
                    lines.read(int(sizes[-1]))
                    answered.append(subject)
                    connection.sendall(f"PUB {reply} {len(answer)}\r\n{answer}\r\n".encode())

        with socket.create_connection((self.host, self.port), PATIENCE) as connection:
            connection.sendall(b'CONNECT {"verbose":false,"headers":true}\r\n'
                               + f"SUB {subjects} 1\r\nPING\r\n".encode())
            lines = connection.makefile("rb")
            assert b"PONG\r\n" in lines
            thread = threading.Thread(target=serve)
            thread.start()
            try:
                yield answered
            finally:
                connection.shutdown(socket.SHUT_RDWR)
                thread.join()

    def consumers(self):
        return {each["name"]
                for each in self.request("$JS.API.CONSUMER.LIST.mirage_log_c")["consumers"]}

    def keys(self, stream, name="c"):
        """How many messages each key of one of a campaign's streams has."""
        answer = self.request(f"$JS.API.STREAM.INFO.mirage_{stream}_{name}",
                              b'{"subjects_filter":">"}')
        return {subject.split(".", 3)[3]: count
                for subject, count in answer.get("state", {}).get("subjects", {}).items()}

    def has(self, content):
        return f"input.{hash_name(content)}" in self.keys("log")


class _Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def hash_name(content):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = _Hash
    value = function(content, ctypes.c_size_t(len(content)))
    return f"{value.high:016x}{value.low:016x}"


ENTRY, DONOR, FINDING, BUG = 1, 2, 3, 4


def record(content, kind=ENTRY, build=0, size=None, carried=None):
    """A message for the log, as docs/cluster.md describes it."""
    return (struct.pack("<BBQII", 1, kind, build, 0, len(content) if size is None else size)
            + hash_name(content).encode() + (content if carried is None else carried))


def openssl(*arguments, cwd):
    return subprocess.run(["openssl", *arguments], cwd=cwd, check=True, capture_output=True).stdout


def make_certificate(folder, name, signer=None, address="IP:127.0.0.1"):
    """Writes NAME.pem and NAME.key. Without a signer, they are an authority's."""
    signing = ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key", "-addext",
               f"subjectAltName={address}", "-addext", "basicConstraints=CA:FALSE"]
    openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem",
            *(signing if signer else []), cwd=folder)


def _base32(raw):
    checked = raw + struct.pack("<H", binascii.crc_hqx(raw, 0))
    return base64.b32encode(checked).decode().rstrip("=")


def _base64(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class NKey:
    """An Ed25519 key in NATS's notation. `role` is O, A or U: operator, account or user."""

    def __init__(self, folder, name, role):
        self.folder, self.file = folder, f"{name}.pem"
        openssl("genpkey", "-algorithm", "ed25519", "-out", self.file, cwd=folder)
        private, public = (openssl("pkey", "-in", self.file, "-outform", "DER", *flags,
                                   cwd=folder)[-32:] for flags in ([], ["-pubout"]))
        letter = ord(role) - ord("A")
        self.public = _base32(bytes([letter << 3]) + public)
        self.seed = _base32(struct.pack(">H", (ord("S") - ord("A")) << 11 | letter << 6) + private)

    def vouch_for(self, other, kind, **claims):
        """A JWT."""
        parts = ({"typ": "JWT", "alg": "ed25519-nkey"},
                 {"iss": self.public, "sub": other.public, "iat": 1, "name": kind,
                  "nats": {"type": kind, "version": 2, **claims}})
        signed = ".".join(_base64(json.dumps(part).encode()) for part in parts)
        (self.folder / "signed").write_text(signed)
        return signed + "." + _base64(openssl("pkeyutl", "-sign", "-rawin", "-in", "signed",
                                              "-inkey", self.file, cwd=self.folder))
