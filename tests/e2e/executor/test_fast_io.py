"""A snapshot answers calls about the input itself and formats no output, and neither may show."""
import random

import pytest
from e2e.support.executor_driver import TARGETS, TRACES, statuses
from e2e.support.executor_driver import execute_fixture  # noqa: F401


@pytest.fixture(name="fast_io")
def fast_io_fixture(compile_target):
    return compile_target(TARGETS + "fast_io.c")


def script(rng):
    calls = [rng.randrange(96 if rng.random() < 0.85 else 128) if rng.random() < 0.9
             else rng.randrange(96, 128) for _ in range(24)]
    pairs = "".join(chr(call) + chr(rng.randrange(128)) for call in calls)
    return pairs + "".join(rng.choices("abc", k=rng.choice([0, 9, 4048, 6000])))


@pytest.mark.parametrize("flags, arguments", [
    ((), ["@@"]), ((), []), (("-static",), ["@@"]),
    (("-D_FORTIFY_SOURCE=2", "-Wl,-z,now", "-w"), ["@@"])], ids=str)
def test_random_calls_return_what_the_kernel_and_libc_would(execute, compile_target, flags,
                                                            arguments):
    target = compile_target(TARGETS + "calls.c", "-w", *flags)
    rng = random.Random(len(flags) + len(arguments))
    # A difference in the first run, which is sampled, would only turn fast I/O off.
    inputs = [""] + [script(rng) for _ in range(300)]
    restored = execute(target, *arguments).run(inputs, reports=TRACES)
    forked = execute(target, *arguments, kind="fork").run(inputs, reports=TRACES)
    assert restored["kind"] == "snapshot" and set(statuses(restored)) == {"ok"}
    for text, ours, theirs in zip(inputs, restored["runs"], forked["runs"]):
        assert ours["trace"] == theirs["trace"], [ord(letter) for letter in text[:48]]


@pytest.mark.parametrize("word", ["read_often", "read_by_hand"])
def test_reads_of_the_input_do_not_reach_the_kernel(execute, fast_io, word):
    assert statuses(execute(fast_io).run(["ok", word, word])) == ["ok", "ok", "ok"]
    assert statuses(execute(fast_io, kind="fork").run(["ok", word])) == ["ok", "crash"]


@pytest.mark.parametrize("word", ["seek_by_hand", "write_with_all_blocked"])
def test_what_fast_io_cannot_serve_turns_it_off_but_not_the_snapshot(execute, fast_io, word):
    reply = execute(fast_io).run(["ok", word, word, "read_often"])
    assert (reply["kind"], statuses(reply)) == ("snapshot", ["ok", "ok", "ok", "crash"])


def test_a_bad_string_still_crashes_printf(execute, fast_io):
    assert statuses(execute(fast_io).run(["ok", "print_bad_string"] * 2)) == ["ok", "crash"] * 2


def test_a_call_that_waits_is_interrupted(execute, fast_io):
    reply = execute(fast_io, timeout=300).run(["interrupt_read", "wait_for_pipe", "read_often"])
    assert statuses(reply) == ["ok", "timeout", "ok"]
