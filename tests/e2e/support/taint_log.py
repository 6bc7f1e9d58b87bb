"""Reads the logs of taint runs, and evaluates their nodes as abi/taint.h defines them."""
import json
import re
import struct
import subprocess
from collections import namedtuple
from types import SimpleNamespace

from e2e.support.paths import ROOT

HEADER = (ROOT / "src/abi/taint.h").read_text()
OPS = re.findall(r"^    MIRAGE_OP_(\w+),", HEADER, re.MULTILINE)
LENGTH = (1 << 24) + 1
FIRST_NODE = LENGTH + 1

Node = namedtuple("Node", "op bits detail left right constant value first last")


class Unknown(Exception):
    """The nodes do not say what a value would be."""


def signed(value, bits):
    return value - (value >> (bits - 1) << bits)


def real(value, bits):
    return struct.unpack("f" if bits == 32 else "d", value.to_bytes(bits // 8, "little"))[0]


def real_bits(value, bits):
    return int.from_bytes(struct.pack("f" if bits == 32 else "d", value), "little")


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def compare(a, b, node):
    if node.detail & 16:
        a, b = signed(a, node.bits), signed(b, node.bits)
    return int(node.detail & (1 if a == b else 2 if a > b else 4) != 0)


def on_signed(function):
    return lambda a, b, n: function(signed(a, n.bits), signed(b, n.bits))


def on_reals(function):
    return lambda a, b, n: real_bits(function(real(a, n.bits), real(b, n.bits)), n.bits)


OPERATIONS = {
    "ADD": lambda a, b, n: a + b,
    "SUB": lambda a, b, n: a - b,
    "MUL": lambda a, b, n: a * b,
    "UDIV": lambda a, b, n: a // b,
    "SDIV": on_signed(quotient),
    "UREM": lambda a, b, n: a % b,
    "SREM": on_signed(lambda a, b: a - b * quotient(a, b)),
    "SHL": lambda a, b, n: a << b,
    "LSHR": lambda a, b, n: a >> b,
    "ASHR": lambda a, b, n: signed(a, n.bits) >> b,
    "ROTL": lambda a, b, n: a << b | a >> (n.bits - b),
    "AND": lambda a, b, n: a & b,
    "OR": lambda a, b, n: a | b,
    "XOR": lambda a, b, n: a ^ b,
    "UMIN": lambda a, b, n: min(a, b),
    "UMAX": lambda a, b, n: max(a, b),
    "SMIN": on_signed(min),
    "SMAX": on_signed(max),
    "FADD": on_reals(lambda a, b: a + b),
    "FSUB": on_reals(lambda a, b: a - b),
    "FMUL": on_reals(lambda a, b: a * b),
    "FDIV": on_reals(lambda a, b: a / b),
    "COMPARE": compare,
    "CONCAT": lambda a, b, n: a | b << n.detail,
    "EXTRACT": lambda a, b, n: a >> n.detail,
    "BSWAP": lambda a, b, n: int.from_bytes(a.to_bytes(n.bits // 8, "little"), "big"),
    "ABS": lambda a, b, n: abs(signed(a, n.bits)),
    "SEXT": lambda a, b, n: signed(a, n.detail),
    "SIGNED_FLOAT": lambda a, b, n: real_bits(signed(a, n.detail), n.bits),
    "UNSIGNED_FLOAT": lambda a, b, n: real_bits(a, n.bits),
    "FLOAT_INTEGER": lambda a, b, n: int(real(a, n.detail)),
    "FLOAT_FLOAT": lambda a, b, n: real_bits(real(a, n.detail), n.bits),
}


class Log:
    def __init__(self, line, data):
        fields = json.loads(line)
        self.data = data
        self.status = fields["status"]
        self.compares = [SimpleNamespace(**record) for record in fields["compares"]]
        self.nodes = [Node(OPS[op], *rest) for op, *rest in fields["nodes"]]
        self.arena = bytes.fromhex(fields["arena"])

    def at(self, source, line):
        return [record for record in self.compares
                if (record.file, record.line) == (source.name, line)]

    def operands(self):
        """The label and the value of each labelled operand that is a number."""
        return [(label, value) for record in self.compares if not record.memory
                for label, value in zip(record.labels, record.values) if label]

    def evaluate(self, label, data):
        """What the value with `label` would be if the input were `data`."""
        if label < FIRST_NODE:
            return len(data) if label == LENGTH else data[label - 1]
        node = self.nodes[label - FIRST_NODE]
        return self._compute(node, data) & ((1 << node.bits) - 1)

    def _compute(self, node, data):
        text = data[node.first:node.last + 1]
        if node.op == "INPUT":
            return int.from_bytes(text, "little")
        if node.op == "NUMBER":
            try:
                return int(text, node.detail) if node.detail else real_bits(float(text), node.bits)
            except ValueError:
                return 0
        if node.op in ("OPAQUE", "RANGE"):
            if data != self.data:
                raise Unknown
            return node.value
        left, right = (self.evaluate(label, data) if label else node.constant
                       for label in (node.left, node.right))
        if node.op != "TABLE":
            return OPERATIONS[node.op](left, right, node)
        start = node.constant + left * node.bits // 8
        return int.from_bytes(self.arena[start:start + node.bits // 8], "little")


def run_taint(build_dir, folder, command, inputs, mode="log"):
    """One log for each input, all from one executor."""
    paths = [folder / f"input-{index}" for index in range(len(inputs))]
    for path, data in zip(paths, inputs):
        path.write_bytes(data)
    result = subprocess.run([build_dir / "tools/taint_dump", mode, *paths, "--", *command],
                            cwd=folder, stdout=subprocess.PIPE, text=True, check=True, timeout=300)
    logs = [Log(line, data) for line, data in zip(result.stdout.splitlines(), inputs)]
    assert [log.status for log in logs] == [0] * len(inputs)
    return logs
