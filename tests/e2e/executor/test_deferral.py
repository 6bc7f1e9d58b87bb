"""What main() does before it touches the input is done once, and no run can tell."""
import time

import pytest
from e2e.support.executor_driver import TARGETS, TRACES, statuses
from e2e.support.executor_driver import execute_fixture  # noqa: F401

INPUTS = ["a", "bbbbbbb", "overflow", "ccc"] * 5
STATUSES = ["ok", "ok", "crash", "ok"] * 5
ORDERS = [("none", "@@"), ("none",), ("hole", "@@"), ("reopen",), ("atfork",), ("freed",)]
EARLY_LOOKS = [("stat", "@@"), ("stat",), ("fstat",), ("statx", "@@"), ("ioctl",), ("twice", "@@"),
               ("map", "@@"), ("map",), ("pid", "@@")]


@pytest.fixture(name="prefix")
def prefix_fixture(compile_target):
    return compile_target(TARGETS + "prefix.c")


def draws_once(driver, **request):
    runs = driver.run(["random"] * 12, reports=TRACES, **request)["runs"]
    return len({str(run["trace"]) for run in runs}) == 1


@pytest.mark.parametrize("arguments", ORDERS + EARLY_LOOKS, ids=" ".join)
def test_runs_agree_with_whole_ones(execute, prefix, arguments):
    driver = execute(prefix, *arguments)
    reply = driver.run(INPUTS, reports=TRACES)
    forked = execute(prefix, *arguments, kind="fork").run(INPUTS, reports=TRACES)
    assert (reply["kind"], statuses(reply)) == ("snapshot", STATUSES)
    assert [run["trace"] for run in reply["runs"]] == [run["trace"] for run in forked["runs"]]
    assert draws_once(driver)


def test_a_forked_run_does_it_all(execute, prefix):
    assert not draws_once(execute(prefix, "none", kind="fork"))


def test_the_phantom_is_deferred_too(execute, prefix):
    assert draws_once(execute(prefix, "none", "@@"), do="phantom")


@pytest.mark.parametrize("order, status", [("crash", "crash"), ("spin", "timeout")])
def test_a_failure_before_the_input_is_that_of_each_run(execute, prefix, order, status):
    reply = execute(prefix, order, timeout=100 if order == "spin" else 10000).run(["a", "b"])
    assert statuses(reply) == [status] * 2


def test_what_cannot_be_undone_from_there_costs_only_the_deferral(execute, prefix):
    driver = execute(prefix, "protect", "@@")
    reply = driver.run(INPUTS * 3)
    assert (reply["kind"], statuses(reply)) == ("snapshot", STATUSES * 3)
    assert not draws_once(driver)


def test_the_time_since_the_start_causes_no_crash(execute, prefix):
    driver = execute(prefix, "clock", "@@")
    driver.run(["a"] * 1000)
    time.sleep(1.1)
    assert statuses(driver.run(["a", "b"])) == ["ok", "ok"]
    assert not draws_once(driver, do="phantom")


def test_a_run_that_skips_nothing_has_the_time_for_it(execute, prefix):
    driver = execute(prefix, "slow", "@@", timeout=1)
    assert statuses(driver.run(["a"], do="taint")) == ["ok"]


def test_the_snapshots_copy_takes_no_run_over_the_memory_limit(execute, prefix):
    assert statuses(execute(prefix, "large", "@@", memory=100).run(["a", "b"])) == ["ok", "ok"]
