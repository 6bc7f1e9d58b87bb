"""Under ASan and LeakSanitizer, a snapshot gives each run the verdict of a new process."""
import random
import re

import pytest
from e2e.support.executor_driver import TARGETS, TRACES, sealed, statuses
from e2e.support.executor_driver import execute_fixture  # noqa: F401
from e2e.support.paths import ROOT

ASAN = "-fsanitize=address"
POISON = TARGETS + "poison.cpp"
WORDS = [word for word in re.findall(r'^    \{"(\w+)"', (ROOT / POISON).read_text(), re.M)
         if word not in ("late", "suspend")]
KEPT, LOST = "fgiloprt", "ABCFLOPS"


@pytest.fixture(name="poison")
def poison_fixture(execute, compile_target):
    linked, opened = (compile_target(TARGETS + "poison_library.c", ASAN, "-shared", "-fPIC", flag)
                      for flag in ("-DLINKED", "-Wl,-Bsymbolic"))

    def start(*flags):
        target = compile_target(POISON, ASAN, "-w", "-Wl,--no-as-needed", linked, *flags)
        options = "detect_leaks=0:detect_odr_violation=0"
        return execute(target, opened, env={"ASAN_OPTIONS": options})
    return start


def verdicts(words):
    return ["crash" if word.startswith("bad_") else "ok" for word in words]


def test_the_words_mean_what_they_say_in_fresh_processes(poison):
    driver = poison()
    assert [driver.fresh(word)["status"] for word in WORDS] == verdicts(WORDS)


@pytest.mark.parametrize("flags", [(), ("-fsanitize=undefined", "-no-pie")], ids=str)
def test_no_poison_is_left_or_lost(poison, flags):
    rng = random.Random(1)
    words = []
    for word in rng.sample(WORDS * 3, len(WORDS) * 3):
        words += [word, "use"]
    # Pages that lie idle for this long are closed again.
    words += ["print"] * 200 + WORDS + ["scatter"] * 20 + ["use"]
    reply = poison(*flags).run(words)
    assert (reply["kind"], reply["reason"]) == ("snapshot", None)
    assert list(zip(words, statuses(reply))) == list(zip(words, verdicts(words)))


def test_a_librarys_destructor_finds_the_programs_globals_unpoisoned(poison):
    driver = poison()
    reply = driver.run(["print", "late", "late", "bad_global"])
    assert (reply["kind"], statuses(reply)) == ("snapshot", ["ok", "ok", "ok", "crash"])
    assert driver.fresh("late")["status"] == "ok"


def test_a_write_to_the_shadow_that_cannot_fault_is_no_crash(poison):
    reply = poison().run(["print", "suspend", "use"])
    assert statuses(reply) == ["ok"] * 3 and "blocks SIGSEGV" in reply["reason"]


@pytest.mark.parametrize("sanitizer", ["address", "leak"])
def test_the_rest_of_the_process_is_restored_as_without_a_sanitizer(execute, compile_target,
                                                                    sanitizer):
    target = compile_target(TARGETS + "state.c", "-lm", f"-fsanitize={sanitizer}")
    words = ["globals", "heap", "library", "mappings", "descriptors", "handlers", "timers",
             "exit_in_handler", "exit", "_exit", "segv", "abort", "recurse", "catch_segv"]
    inputs = [sealed(word) for word in random.Random(2).sample(words * 3, len(words) * 3)]
    restored, forked = (execute(target, kind=kind).run(inputs, reports=TRACES)
                        for kind in ("snapshot", "fork"))
    assert restored["kind"] == "snapshot" and "ok" in statuses(restored)
    assert statuses(restored) == statuses(forked)


@pytest.fixture(name="leaks", params=["address", "leak"])
def leaks_fixture(request, execute, compile_target):
    return execute(compile_target(TARGETS + "leaks.c", f"-fsanitize={request.param}"))


def marks(driver, inputs):
    reply = driver.run(list(inputs))
    assert reply["kind"] == "snapshot" and set(statuses(reply)) == {"ok"}
    return [run["leak_mark"] for run in reply["runs"]]


def test_just_the_runs_that_leak_are_marked(leaks):
    letters = KEPT + LOST
    expected = [letter in LOST for letter in letters]
    assert [leaks.fresh(letter)["status"] == "crash" for letter in letters] == expected
    assert [bool(mark) for mark in marks(leaks, letters * 3)] == expected * 3


def test_a_mark_stands_for_a_place_and_a_known_one_hides_no_new_one(leaks):
    first, again, _, *others = marks(leaks, ["A", "gA", "AAgg", "AB", "AS", "AL", "AO"])
    assert first == again and len({first, *others}) == 5


def test_a_block_that_only_the_stack_holds_has_one_mark(leaks):
    assert len(set(marks(leaks, "sss"))) == 1


def test_the_search_for_leaks_survives_a_protected_block(leaks):
    assert marks(leaks, ["xA", "A"])[1]
