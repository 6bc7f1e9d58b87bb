"""-i with an archive, whose names and sizes may be anything."""
import io
import struct
import subprocess
import tarfile
import zipfile

import pytest
from e2e.support.filled_folders import facts
from e2e.support.harness_folders import CRASH, WORDS, pack


@pytest.fixture(name="replay")
def replay_fixture(fuzz, compile_target):
    words = compile_target(WORDS, "-fsanitize=fuzzer")
    return lambda name, *flags: fuzz("--runs", 0, "-i", name, *flags, "--", words)


def member(name, content=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, io.BytesIO(content)


@pytest.mark.parametrize("name, mode", [("a.tar", "w"), ("a.TGZ", "w:gz"), ("a.tar.xz", "w:xz")])
def test_names_and_links_lead_nowhere(replay, tmp_path, name, mode):
    (tmp_path / "secret").write_bytes(CRASH)
    with tarfile.open(tmp_path / name, mode) as archive:
        archive.addfile(*member("../escaped", b"one"))
        archive.addfile(*member(str(tmp_path / "absolute"), b"two"))
        archive.addfile(*member("\udcff\033[31m/.\u00e9", b"three"))
        archive.addfile(*member("folder", type=tarfile.DIRTYPE))
        archive.addfile(*member("soft", type=tarfile.SYMTYPE, linkname=str(tmp_path / "secret")))
        archive.addfile(*member("hard", type=tarfile.LNKTYPE, linkname="secret"))
        archive.addfile(*member("pipe", type=tarfile.FIFOTYPE))
    campaign = replay(name)
    assert campaign.code == 0 and campaign.status["seeds"] == 4
    assert "3 files, and the archive itself" in campaign.output
    assert "2 links or special files" in campaign.output
    assert {path.name for path in tmp_path.iterdir()} == {"secret", name, "out"}
    assert not (tmp_path.parent / "escaped").exists()


def test_an_archive_in_a_folder_or_by_another_name_is_one_seed(replay, tmp_path):
    (tmp_path / "in").mkdir()
    pack(tmp_path / "in/a.zip", CRASH)
    pack(tmp_path / "a.docx", CRASH)
    campaign = replay("in", "-i", "a.docx")
    assert campaign.code == 0 and "using" not in campaign.output
    assert replay("in/a.zip").code == 1


def test_an_empty_archive_gives_no_seeds(replay, tmp_path):
    pack(tmp_path / "a_seed_corpus.zip")
    campaign = replay("a_seed_corpus.zip")
    assert campaign.code == 0 and "0 files" in campaign.output


def test_members_that_are_too_large_are_named_up_to_a_point(replay, tmp_path):
    pack(tmp_path / "a.zip", CRASH, *[bytes(100 + size) for size in range(30)])
    campaign = replay("a.zip", "--max-len", 50)
    assert campaign.code == 1 and "seeds/1 in a.zip is left out" in campaign.output
    assert "10 more are left out" in campaign.output


def flip_content(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a", CRASH)
    path.write_bytes(path.read_bytes().replace(b"please", b"PLEASE"))


def encrypt(path):
    (path.parent / "plain").write_bytes(CRASH)
    subprocess.run(["zip", "-qj", "-P", "password", path, path.parent / "plain"], check=True)


def claim_gigabytes(path):
    pack(path, b"small")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, 22, 3 << 30)
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 3 << 30)
    path.write_bytes(data)


def cut_tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(*member("a", bytes(range(256)) * 1000))
    path.write_bytes(path.read_bytes()[:-200])


@pytest.mark.parametrize("name, make, message", [
    ("a.zip", flip_content, "is damaged"), ("a.tgz", cut_tar, "is damaged"),
    ("a.zip", lambda path: path.write_text("a pointer of Git LFS\n"), "is no archive"),
    ("a.zip", lambda path: path.touch(), "has no bytes"), ("a.zip", encrypt, "is encrypted"),
    ("a.zip", claim_gigabytes, "unpacks to over"), ("a.zip", lambda path: None, "cannot read")])
def test_bad_archives_are_refused(replay, tmp_path, name, make, message):
    make(tmp_path / name)
    campaign = replay(name)
    assert campaign.code == 2 and message in campaign.output and not campaign.out.exists()


def test_cmin_takes_an_archive(mirage, compile_target, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    pack(tmp_path / "a.zip", b"fine", CRASH, b"fine")
    result = facts(mirage, tmp_path, "cmin", "-i", "a.zip", "-o", "small", "--",
                   compile_target(WORDS, "-fsanitize=fuzzer"))
    assert result["left_out"] == [{"path": "seeds/1 in a.zip", "reason": "crash"}]
    assert [path.read_bytes() for path in tmp_path.glob("small/*")] == [b"fine"]
    assert not list(tmp_path.glob("temporary/*"))
