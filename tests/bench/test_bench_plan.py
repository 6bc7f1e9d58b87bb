"""Choosing programs and fuzzers, and ordering their trials."""

from pathlib import Path

import pytest

from bench import cli
from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout
from bench.core.building import toolchains
from bench.core.running import schedule, selection


def test_trials_interleave_rotate_and_skip_what_cannot_run() -> None:
    trials = schedule.interleave(selection.chosen_programs("jhead,pcre2"),
                                 selection.chosen_fuzzers("mirage,libfuzzer"), 5, 2)
    assert list(map(str, trials)) == [
        "jhead-mirage-5s-1", "pcre2-mirage-5s-1", "pcre2-libfuzzer-5s-1",
        "jhead-mirage-5s-2", "pcre2-libfuzzer-5s-2", "pcre2-mirage-5s-2"]


def test_groups_expand_without_repeats() -> None:
    assert selection.names("b,both", "ab", {"both": ["a", "b"]}) == ["b", "a"]


def test_an_unknown_name_lists_the_choices() -> None:
    with pytest.raises(BenchError, match="'redelf'.*readelf"):
        selection.chosen_programs("redelf")


def test_a_definition_adds_a_configuration_of_mirage() -> None:
    (fuzzer,) = selection.chosen_fuzzers("", ["mirage-half=--phantom-share 50"])
    assert (fuzzer.name, fuzzer.toolchain.name) == ("mirage-half", "mirage")


@pytest.mark.parametrize("definition", ["half=-x", "mirage-plain=-x", "mirage-a/b=-x", "mirage-a"])
def test_a_definition_needs_a_new_and_plain_name(definition: str) -> None:
    with pytest.raises(BenchError, match="mirage-NAME=FLAGS"):
        selection.chosen_fuzzers("", [definition])


def test_builds_go_stale_with_the_compiler_but_not_with_the_fuzzer(tmp_path: Path) -> None:
    layout = Layout(tmp_path, tmp_path / "bin", tmp_path)
    paths = [tmp_path / name for name in ("bin/mirage", "bin/mirage-cc", "lib/mirage/plugin.so")]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("old")
    mirage = toolchains.TOOLCHAINS["mirage"]
    changed = []
    for path in paths:
        before = toolchains.compiler_digest(layout, mirage)
        path.write_text("new")
        changed.append(toolchains.compiler_digest(layout, mirage) != before)
    assert changed == [False, True, True]


def test_a_missing_compiler_is_one_message(tmp_path: Path,
                                           capsys: pytest.CaptureFixture[str]) -> None:
    status = cli.main(["build", "-t", "mirage", "--work", str(tmp_path),
                       "--mirage-bin", str(tmp_path)])
    assert status == 2
    assert "mirage-cc is missing" in capsys.readouterr().err


@pytest.mark.parametrize("command", cli.COMMANDS, ids=lambda command: command.name)
def test_each_command_has_its_help(command: cli.Command,
                                   capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(SystemExit, match="0"):
        cli.main([command.name, "--help"])
    assert command.summary in " ".join(capsys.readouterr().out.split())
