"""Wrong usage and set-up: one clear message, exit status 2, and nothing changed."""
import json
import os
import re
import struct
import subprocess

import pytest
from e2e.support.paths import ROOT


@pytest.fixture(scope="module")
def target(compile_target):
    return compile_target("tests/targets/tokens.c", "-fsanitize=fuzzer")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def refused(fuzz, tmp_path):
    def check(*arguments, saying):
        before = contents(tmp_path)
        campaign = fuzz(*arguments)
        assert campaign.code == 2, campaign.output
        assert re.fullmatch(r"mirage: .*\n", campaign.output)
        assert saying in campaign.output
        assert contents(tmp_path) == before

    return check


@pytest.mark.parametrize("flags, saying", [
    (["--frobnicate"], "unknown option --frobnicate"),
    (["--run", "1"], "unknown option --run"),
    (["--\033[2J"], r"unknown option --\x1b[2J"),
    (["stray"], "unexpected argument 'stray'"),
    (["--runs"], "--runs needs a value"),
    (["--runs", "-1"], "--runs takes a whole number"),
    (["-j", "0"], "--jobs takes a whole number from 1"),
    (["--time", "1week"], "--time takes a time"),
    (["--max-len", "16777217"], "from 1 to 16777216"),
    (["--stop-on-bug=no"], "takes no value"),
    (["--without", "havoc,magic"], "cannot turn off 'magic'"),
    (["--without", "seeds"], "cannot turn off 'seeds'"),
    (["--without", "phantom", "--phantom-share", "50"], "contradicts"),
    (["-i", "nowhere"], "cannot read nowhere: No such file"),
    (["-x", "nowhere"], "cannot read nowhere: No such file"),
])
def test_wrong_flags(refused, target, flags, saying):
    refused(*flags, "--", target, saying=saying)


def test_no_target(refused):
    refused(saying="no target is given")


def test_a_missing_target(refused):
    refused("--", "./missing", saying="missing: No such file")


def test_an_uninstrumented_target(refused):
    refused("--", "/bin/true", saying="is not instrumented")


def test_a_target_of_another_abi(refused, target, tmp_path):
    header = (ROOT / "src/abi/version.h").read_text()
    note = struct.pack("<8sI", b"Mirage", int(re.search(r"MIRAGE_ABI_VERSION (\d+)", header)[1]))
    binary = target.read_bytes()
    assert binary.count(note) == 1
    (tmp_path / "other").write_bytes(binary.replace(note, struct.pack("<8sI", b"Mirage", 999)))
    (tmp_path / "other").chmod(0o755)
    refused("--", "./other", saying="another version of Mirage")


def test_a_wrong_target_does_not_replace_the_remembered_one(refused, fuzz, target):
    fuzz("--runs", 1000, "--", target)
    refused("--", "/bin/true", saying="is not instrumented")


def test_a_bad_dictionary(refused, target, tmp_path):
    (tmp_path / "words.dict").write_text('"good"\nbad\n')
    refused("-x", "words.dict", "--", target, saying="words.dict:2: ")


def test_a_folder_of_something_else(refused, target, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "thesis.tex").write_text("years of work")
    refused("--", target, saying="out is not an output folder of Mirage")


def test_a_file_in_place_of_the_folder(refused, target, tmp_path):
    (tmp_path / "out").write_text("a file")
    refused("--", target, saying="Not a directory")


def test_a_folder_of_a_newer_format(refused, fuzz, target):
    campaign = fuzz("--runs", 1000, "--", target)
    (campaign.out / "status.json").write_text(json.dumps({**campaign.status, "format": 2}))
    refused("--", target, saying="out has the newer format 2")


@pytest.mark.parametrize("flag, mode", [("-i", 0o000), ("-o", 0o000), ("-o", 0o500)])
def test_a_folder_without_permission(mirage, target, tmp_path, flag, mode):
    (tmp_path / "locked").mkdir(mode)
    # Root is bound by permissions only once it has given up its right to pass them.
    plain = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    command = [*(plain if os.geteuid() == 0 else []), mirage, "fuzz", "--runs", "0", flag, "locked"]
    result = subprocess.run([*command, "--", target], cwd=tmp_path, capture_output=True, text=True)
    (tmp_path / "locked").chmod(0o700)
    if result.stderr.startswith("setpriv:"):
        pytest.skip(result.stderr)
    assert result.returncode == 2
    assert re.fullmatch(r"mirage: .*locked.*: Permission denied\n", result.stderr)


@pytest.mark.parametrize("words", [[], ["fuz"], ["--frobnicate"]])
def test_a_wrong_command(mirage, words):
    result = subprocess.run([mirage, *words], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert "mirage --help" in result.stderr


def test_version_and_help(mirage):
    assert re.fullmatch(rb"mirage \d+\.\d+\.\d+\n", subprocess.check_output([mirage, "--version"]))
    assert b"  fuzz " in subprocess.check_output([mirage, "--help"])


def test_the_docs_have_every_flag_and_key(mirage, fuzz, target):
    docs = ROOT / "docs"
    text = subprocess.check_output([mirage, "fuzz", "--help"], text=True)
    names = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M)
    names += re.findall(r"^ {10}(\w+)", text, re.M)
    assert len(names) > 20
    assert [name for name in names if f"`{name}" not in (docs / "commands.md").read_text()] == []
    keys = fuzz("--runs", 0, "--", target).status
    assert [key for key in keys if f"`{key}`" not in (docs / "output.md").read_text()] == []
